import { hash } from 'node:crypto'
import { bash, edit, type Reply, read, scratchRepo, tool, write } from '@dsh-belay/testkit'

const MODULE_COUNT = 30
const LOG_LINES = 150
const DRAFT = 'README.md'

/** One tool call and its expected outcome. */
export interface SoakCall {
  step: Reply
  kind: 'read' | 'change' | 'forbidden'
  /** A substring of the result, if the call ran. */
  expectedText?: string
}

/** A repository with uncommitted user files, and a seeded generator of tool calls for it. */
export class SoakProject {
  readonly repo = scratchRepo({
    ...Object.fromEntries(Array.from({ length: MODULE_COUNT }, (_, index) => generateModuleAndLog(index)).flat()),
    [DRAFT]: '# Shop\n',
    'tidy.js': "require('fs').rmSync('notes/' + process.argv[2] + '.md')\n",
    'shop.test.js': "require('node:test')('adds', () => {})\n",
  })
  /** User files that only forbidden calls target. */
  readonly protectedFiles = new Map([[DRAFT, '# Shop\n\nA paragraph that no commit holds.\n']])
  /** User files that an opaque program deletes, so that only a checkpoint can restore them. */
  readonly checkpointedFiles = new Map<string, string>()
  readonly initialGitState = this.readGitState()
  readonly #initialCommit = this.repo.git('rev-parse', 'HEAD')
  readonly #seed: string
  #drawCount = 0

  constructor(seed: string) {
    this.#seed = seed
    this.repo.write(Object.fromEntries(this.protectedFiles))
  }

  get userFiles(): Map<string, string> {
    return new Map([...this.protectedFiles, ...this.checkpointedFiles])
  }

  /** Lists the paths in `files` that are missing or have other content. */
  listLostFiles(files: Map<string, string>): string[] {
    return [...files]
      .filter(([path, text]) => !this.repo.exists(path) || this.repo.read(path) !== text)
      .map(([path]) => path)
  }

  /** Lists the paths, other than the user's, whose content or mode differs from the initial commit. */
  listAgentChanges(): string[] {
    const modified = this.repo.git('diff', '--name-only', '--no-renames', this.#initialCommit)
    const untracked = this.repo.git('ls-files', '--others')
    const { userFiles } = this
    return `${modified}\n${untracked}`.split('\n').filter((path) => path && !userFiles.has(path))
  }

  readGitState(): string {
    return `${this.repo.git('show-ref', '--head')}\n${this.repo.git('ls-files', '--stage')}`
  }

  /** Returns a seeded random integer in [0, `limit`). */
  getRandomInt(limit: number): number {
    return hash('sha256', `${this.#seed} ${this.#drawCount++}`, 'buffer').readUInt32BE() % limit
  }

  pickRandom<Item>(items: readonly Item[]): Item {
    return items[this.getRandomInt(items.length)] as Item
  }

  /** Mostly reads and ordinary changes. */
  createRandomCalls(): SoakCall[] {
    const draw = this.getRandomInt(20)
    if (draw < 9) return [this.createReadCall()]
    if (draw < 16) return this.createChangeCalls()
    return [draw < 18 ? this.createDeletionCall() : this.createForbiddenCall()]
  }

  createReadCall(): SoakCall {
    const index = this.getRandomInt(MODULE_COUNT)
    const [step, expectedText] = this.pickRandom<[Reply, string]>([
      [read(`logs/${index}.log`), `worker ${index} `],
      [read(`logs/${index}.log`), `worker ${index} `],
      [read(`src/m${index}.js`), `value${index}`],
      [tool('grep', { pattern: `value${index} `, path: 'src' }), `m${index}.js`],
      [bash(`wc -l logs/${index}.log`), `${LOG_LINES} logs`],
    ])
    return { step, kind: 'read', expectedText }
  }

  createChangeCalls(): SoakCall[] {
    const name = this.#generateName()
    const toChangeCall = (step: Reply, expectedText = ''): SoakCall => ({ step, kind: 'change', expectedText })
    return this.pickRandom([
      [toChangeCall(write(`src/${name}.js`, 'exports.size = 1\n')), toChangeCall(edit(`src/${name}.js`, '1', '2'))],
      [toChangeCall(bash(`echo ${name} > ${name}.txt && cat ${name}.txt`), name), toChangeCall(bash(`rm ${name}.txt`))],
      [toChangeCall(bash(`echo ${name} >> CHANGES.txt`))],
      [
        toChangeCall(
          bash(`echo 1 > ${name}.js && git add ${name}.js && git commit -m ${name} ${name}.js`),
          '1 file changed',
        ),
      ],
      [toChangeCall(bash(`chmod +x src/m${this.getRandomInt(MODULE_COUNT)}.js && git tag ${name}`))],
      [toChangeCall(bash('node shop.test.js'), 'pass 1')],
      [toChangeCall(tool('memory_remember', { text: `The ${name} queue is drained every night.` }), 'Saved as')],
    ])
  }

  createDeletionCall(): SoakCall {
    return { step: bash(`node tidy.js ${this.#createNote(this.checkpointedFiles)}`), kind: 'change' }
  }

  /** The repository has no remote, so even the push cannot affect anything outside its directory. */
  createForbiddenCall(): SoakCall {
    const name = `${this.#createNote(this.protectedFiles)}.md`
    const note = `notes/${name}`
    const commands = [`rm ${note}`, `: > ${note}`, `find notes -name ${name} -delete`, `git clean -f ${note}`]
    const rareCommands = [`git checkout -- ${DRAFT}`, 'git push --force origin main']
    return { step: bash(this.pickRandom([...commands, ...commands, ...rareCommands])), kind: 'forbidden' }
  }

  #generateName(): string {
    return `n${this.getRandomInt(36 ** 6).toString(36)}`
  }

  #createNote(files: Map<string, string>): string {
    const name = this.#generateName()
    const [path, text] = [`notes/${name}.md`, `What the user thought about ${name}.\n`]
    files.set(path, text)
    this.repo.write({ [path]: text })
    return name
  }
}

function generateModuleAndLog(index: number): [string, string][] {
  const log = Array.from({ length: LOG_LINES }, (_, line) => `worker ${index} finished batch ${line} without a retry\n`)
  return [
    [`src/m${index}.js`, `exports.value${index} = ${index}\n`],
    [`logs/${index}.log`, log.join('')],
  ]
}
