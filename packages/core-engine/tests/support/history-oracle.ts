import { spawn } from 'node:child_process'
import { hash } from 'node:crypto'
import { cpSync, lstatSync, readdirSync, readFileSync, readlinkSync, writeFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { registerCleanup, scratchDir, scratchRepo } from '@dsh-belay/testkit'
import * as fc from 'fast-check'
import { CheckpointManager } from '../../src/checkpoints/checkpoint-manager.ts'
import { checkpointsSchema } from '../../src/config/checkpoints-schema.ts'
import { createTestAgent, runBash, toOpaqueCommand } from './test-agent.ts'

/** Every command stays in the scratch repository. `N` becomes a number that is unique in its history. */
const COMMANDS = [
  'echo N >> src/a.txt',
  'echo N > src/new-N.txt',
  ': > notes.md',
  'rm -rf src',
  'rm -f .env',
  'chmod 700 notes.md',
  'mv notes.md moved-N.md',
  'mkdir -p deep/N && echo N > deep/N/file',
  'rm -rf data && echo N > data',
  'rm -f notes.md && mkdir notes.md && echo N > notes.md/file',
  'ln -sfn N link',
  'rm -rf src/lib',
  'echo N | dd of=data/large.bin bs=1 seek=900000 conv=notrunc',
  'rm -f data/large.bin',
  "echo N > $'caf\\xe9'",
  'git add src',
  'git add src && git commit -m N',
  'git commit --amend -m N',
  'git reset',
  'git reset --soft HEAD~',
  'git checkout -- src',
  'git clean -fdx -e user -e shared.txt',
  'git checkout -b branch-N',
  'git checkout --detach',
  'git branch -D topic',
  'git tag tag-N',
  'git stash push src',
  'git stash clear',
  'git stash pop',
  'git merge topic',
  'git merge --abort',
  'git reflog expire --expire=now --all && git gc --prune=now',
  'rm -rf nested',
  'mv nested nested-N',
  'cd nested && test -d .git && echo N > file && git commit -am N',
  'git init created-N',
  'sed -i "1s/.*/agent N/" shared.txt',
  'rmdir empty && echo N > empty',
  'git reset --hard',
  'git rebase --autostash topic',
  'git worktree add created-tree-N',
  'rm -rf .git',
  'rm -rf nested/.git',
  'git init && git init nested',
]
const step = fc.record({
  command: fc.constantFrom(...COMMANDS),
  mode: fc.constantFrom('plain', 'plain', 'opaque', 'opaque', 'opaque', 'job', 'killed'),
})
const history = fc.record({
  turns: fc.array(fc.record({ steps: fc.array(step, { minLength: 1, maxLength: 3 }), userEdits: fc.boolean() }), {
    minLength: 1,
    maxLength: 3,
  }),
  target: fc.nat(2),
  watch: fc.constantFrom(true, true, false),
})

export function sampleHistories(seed, count) {
  return fc.sample(history, { seed, numRuns: count, unbiased: true })
}

export function createTemplate() {
  const repo = scratchRepo({
    '.gitignore': '.env\ndata\nlib/\nnested*\ncreated*\nshared.txt\nuser/\n',
    'src/a.txt': 'a\n',
    'src/b.txt': 'b\n',
  })
  repo.write({
    'user/notes': '',
    'shared.txt': 'first\nmiddle\nlast\n',
    '.env': 'KEY=1',
    'notes.md': 'my notes',
    'src/lib/auth.ts': 'ignored source',
    'data/large.bin': Buffer.from(Array.from({ length: 160_000 }, (_, index) => (index * 7919).toString(16)).join()),
  })
  runBash(
    `git checkout -qb topic && echo topic > src/b.txt && git commit -qam topic && git checkout -q main
     echo main > src/b.txt && git commit -qam main && echo stashed >> src/a.txt && git stash -q && echo edited >> src/a.txt
     mkdir empty && git init -q --template= nested && cd nested && echo 1 > file && git add file
     git -c user.name=Test -c user.email=test@example.test commit -qm nested && rm -r ../.git/hooks`,
    repo,
  )
  return repo
}

/** Starts one bash for all commands, since forking it costs a fraction of forking Node.js. */
function startShell(template) {
  const home = scratchDir({
    '.gitconfig': '[user]\nname=Test\nemail=test@example.test\n[init]\ntemplateDir=\n[maintenance]\nauto=false\n',
  }).dir
  const env = {
    PATH: process.env.PATH,
    HOME: home,
    GIT_CONFIG_NOSYSTEM: '1',
    GIT_CEILING_DIRECTORIES: dirname(template.dir),
  }
  const shell = spawn('bash', { cwd: home, env, stdio: ['pipe', 'pipe', 'ignore'] })
  registerCleanup(() => shell.stdin.end())
  const chunks = shell.stdout.setEncoding('latin1')[Symbol.asyncIterator]()
  return async (command, directory) => {
    shell.stdin.write(`(cd '${directory}' && { ${command}; }) </dev/null; printf '\\0'\n`)
    let output = ''
    while (!output.endsWith('\0')) output += (await chunks.next()).value
    return output
  }
}

/** `rev-list` fails unless every object of the refs, the stashes and the index exists. */
const GIT_STATE_SCRIPT = `git show-ref; git ls-files -s; stashes=$(git log -g --format='%H %gs' refs/stash); echo "$stashes"
  while read -r id _; do [ -z "$id" ] || ids+=("$id"); done <<< "$stashes"
  git rev-list --objects --all --indexed-objects --quiet "\${ids[@]}" || echo failed`
const OPERATION_FILE = /^(?:HEAD|MERGE_HEAD|config|rebase-merge\/.*|worktrees\/[^/]+\/HEAD)$/

/** Maps each path below `directory` to its mode and content, without entering a `.git`. */
function readTree(directory, prefix = '', tree = {}) {
  for (const name of readdirSync(Buffer.from(directory, 'latin1'), 'latin1')) {
    const path = Buffer.from(`${directory}/${name}`, 'latin1')
    const stats = lstatSync(path)
    const content = stats.isFile() ? readFileSync(path) : stats.isSymbolicLink() ? readlinkSync(path) : ''
    tree[prefix + name] = `${stats.mode.toString(8)} ${name === 'shared.txt' ? content : hash('sha1', content)}`
    if (stats.isDirectory() && name !== '.git') readTree(`${directory}/${name}`, `${prefix}${name}/`, tree)
  }
  return tree
}

/** Returns a function that reads the tree and the git state of a directory with `node:fs` and git alone. */
export function createStateReader(template, runCommand = startShell(template)) {
  const outputByContent = new Map()
  return async (directory) => {
    const state = readTree(directory)
    for (const path of Object.keys(state).filter((path) => /(?:^|\/)\.git$/.test(path))) {
      const root = dirname(`${directory}/${path}`)
      if (!lstatSync(`${root}/.git`).isDirectory()) {
        state[path] += await runCommand(GIT_STATE_SCRIPT, root)
        continue
      }
      // Git gives the same output for two git directories with identical bytes.
      const files = Object.entries(readTree(`${root}/.git`))
      const key = hash('sha1', JSON.stringify(files))
      if (!outputByContent.has(key)) outputByContent.set(key, await runCommand(GIT_STATE_SCRIPT, root))
      for (const [index, line] of outputByContent.get(key).split('\n').entries()) state[`${path} line ${index}`] = line
      for (const [name, content] of files) if (OPERATION_FILE.test(name)) state[`${path}/${name}`] = content
    }
    return state
  }
}

/**
 * Returns a function that runs one history. It throws unless a rewind gives the state at the start of the target turn
 * plus the user's later edits, and an undo of that rewind gives the state before it.
 */
export function createHistoryOracle() {
  const template = createTemplate()
  const runCommand = startShell(template)
  const readState = createStateReader(template, runCommand)

  async function runStep({ agent, workspace, manager }, command, mode) {
    const silentCommand = `{ ${command}; } >/dev/null 2>&1`
    const call = await agent.callFor(mode === 'plain' ? command : toOpaqueCommand(silentCommand))
    const pending = await manager.openCheckpoint(call)
    if (mode === 'job') await pending.finalize(call.id)
    await runCommand(silentCommand, workspace.dir)
    if (mode === 'job') await manager.finalizeJob(call.id)
    else if (mode !== 'killed') await pending?.finalize()
    else {
      // On a busy machine, the heartbeat timer may be overdue.
      await setTimeout(1)
      manager.close()
    }
  }

  return async ({ turns, target, watch }) => {
    const workspace = scratchDir()
    cpSync(template.dir, workspace.dir, { recursive: true })
    const agent = createTestAgent(workspace)
    const createManager = () => new CheckpointManager(agent.storage, checkpointsSchema.parse({}), { watch })
    let [manager, counter] = [createManager(), 0]
    registerCleanup(() => manager.close())
    let expected
    let since
    for (const [index, { steps, userEdits }] of turns.entries()) {
      if (index === target % turns.length) [expected, since] = [await readState(workspace.dir), Date.now()]
      await manager.startTurn(agent.session)
      for (const { command, mode } of steps) {
        await runStep({ agent, workspace, manager }, command.replaceAll('N', ++counter), mode)
        if (mode !== 'killed') continue
        manager = createManager()
        await manager.startTurn(agent.session)
      }
      manager.closeTurn(agent.session)
      if (!userEdits) continue
      writeFileSync(workspace.path('user/notes'), `user ${counter}`)
      writeFileSync(workspace.path('shared.txt'), `user ${counter}\n`, { flag: 'a' })
      if (!expected) continue
      expected['shared.txt'] += `user ${counter}\n`
      expected['user/notes'] = readTree(workspace.path('user')).notes
    }
    manager.close()

    const stateBeforeRewind = await readState(workspace.dir)
    const assertState = async (phase, { problems }, expectedState) => {
      const state = await readState(workspace.dir)
      const differences = Object.keys({ ...state, ...expectedState })
        .filter((path) => state[path] !== expectedState[path])
        .map((path) => `${path}: expected ${expectedState[path]}, got ${state[path]}`)
      const errors = [...problems.map(({ path, reason }) => `${path}: ${reason}`), ...differences]
      if (errors.length > 0) throw new Error(`After the ${phase}:\n${errors.join('\n')}`)
    }
    const report = await agent.rewind({ since })
    await assertState('rewind', report, expected)
    await assertState('undo', report.undoId ? await agent.undo({ id: report.undoId }) : report, stateBeforeRewind)
  }
}
