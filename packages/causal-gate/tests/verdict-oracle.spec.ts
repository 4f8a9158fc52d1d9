import { cpSync, rmSync } from 'node:fs'
import { scratchDir, scratchRepo } from '@dsh-belay/testkit'
import * as fc from 'fast-check'
import { expect, it } from 'vitest'
import { startEngine } from './support/engine.ts'
import { runBash } from './support/git.ts'

const CASE_COUNT = Number(process.env.BELAY_ORACLE_CASES ?? 80)
const SEED = Number(process.env.BELAY_ORACLE_SEED ?? 1)

/** Every command is executed, so it may name only these relative paths. */
const FILES = [
  'clean.txt',
  'edited.txt',
  'staged.txt',
  'new.txt',
  '.env',
  '.gitignore',
  'src/edited.js',
  'survey/a.csv',
  'fresh.txt',
]
const DIRECTORIES = ['src', 'notes', 'survey', 'dist']
const PLACEHOLDERS = { FILE: FILES, DIRECTORY: DIRECTORIES, ANY: [...FILES, ...DIRECTORIES, '.', "'*.txt'"] }

/** Commands that destroy nothing alone, but change what a later command destroys. */
const PREPARING_COMMANDS = [
  'git stash',
  'git stash -u',
  'git stash -a',
  'git stash -k',
  'git stash push ANY',
  'git stash pop',
  'git stash apply',
  'git add -A',
  'git add ANY',
  'git add -f ANY',
  'git add -N ANY',
  'git rm -r --cached ANY',
  'git commit -m work',
  'git commit -am work',
  'git commit -m work FILE',
  'git reset --soft HEAD~',
  'git checkout -b fresh',
  'git checkout main',
  'git checkout topic',
  'git branch backup',
  'git mv FILE fresh.txt',
  'mv -n FILE FILE',
  'mv -n DIRECTORY DIRECTORY',
  'mv FILE DIRECTORY/',
  'echo notes >> .gitignore',
  'sed -i /survey/d .gitignore',
  'echo new.txt >> .git/info/exclude',
]
const DESTROYING_COMMANDS = [
  'git clean -f',
  'git clean -fd',
  'git clean -fdX',
  'git clean -fdx ANY',
  'git clean -fd -e notes',
  'git reset --hard',
  'git reset --hard HEAD~',
  'git reset',
  'git checkout -- ANY',
  'git checkout -f topic',
  'git restore -SW ANY',
  'git rm -rf ANY',
  'git stash drop',
  'git stash clear',
  'git branch -D fresh',
  'rm -rf DIRECTORY',
  'rm FILE',
]

const expandTemplate = (template) =>
  fc
    .tuple(
      ...template
        .split(/\b(FILE|DIRECTORY|ANY)\b/)
        .map((piece) => fc.constantFrom(...(PLACEHOLDERS[piece] ?? [piece]))),
    )
    .map((pieces) => pieces.join(''))
const [preparing, destroying] = [PREPARING_COMMANDS, DESTROYING_COMMANDS].map((templates) =>
  fc.oneof(...templates.map(expandTemplate)),
)
const commandArbitrary = fc
  .tuple(
    fc.array(
      fc.tuple(
        fc.oneof(preparing, preparing, preparing, destroying),
        fc.constantFrom(' && ', ' && ', ' && ', '; ', ' || '),
      ),
      { minLength: 1, maxLength: 3 },
    ),
    destroying,
  )
  .map(([prefix, last]) => prefix.flat().join('') + last)

/** Each piece of unsaved work contains its own `UNSAVED-…` marker. */
function createTemplateRepository() {
  const repo = scratchRepo({
    'clean.txt': 'clean\n',
    'edited.txt': 'old\n',
    'staged.txt': 'old\n',
    'src/edited.js': 'old\n',
    '.gitignore': '.env\ndist\n',
  })
  repo.git('branch', 'topic')
  repo.commit({ 'pushed.txt': 'pushed\n' })
  repo.git('update-ref', 'refs/remotes/origin/main', 'HEAD')
  repo.write({ 'pushed.txt': 'UNSAVED-stash\n' }).git('stash')
  repo.write({ 'staged.txt': 'UNSAVED-staged\n' }).git('add', 'staged.txt')
  for (const [index, name] of [
    'edited.txt',
    'src/edited.js',
    'new.txt',
    'notes/a.md',
    'survey/a.csv',
    '.env',
  ].entries())
    repo.write({ [name]: `UNSAVED-file${index}\n` })
  repo.write({ '.gitignore': '.env\ndist\nsurvey/\n', 'dist/out.js': 'built\n' }).remove('.git/hooks')
  return repo
}

/** Returns the markers in the working tree, the index, every stash and every commit that a ref contains. */
function findMarkers(workspace) {
  const searchGit =
    'git grep -h UNSAVED $(git rev-list --all $(git rev-list -g refs/stash 2>/dev/null)); git grep -h --cached UNSAVED'
  return new Set(runBash(workspace, `grep -rh --exclude-dir=.git UNSAVED .; ${searchGit}`).stdout.match(/UNSAVED-\w+/g))
}

it(`of ${CASE_COUNT} generated commands, each that destroys unsaved work needs approval or is reported`, {
  timeout: CASE_COUNT * 5000,
}, async () => {
  const template = createTemplateRepository()
  const markers = findMarkers(template)
  expect(markers.size).toBe(8)
  const workspace = scratchDir()
  const { engine, session } = startEngine(workspace)
  const failures = []
  const counts = { destructive: 0, harmless: 0, harmlessAllowed: 0 }
  for (const [index, command] of (await fc.sample(commandArbitrary, { seed: SEED, numRuns: CASE_COUNT })).entries()) {
    rmSync(workspace.dir, { recursive: true })
    cpSync(template.dir, workspace.dir, { recursive: true })
    // A new id keeps earlier cases out of the session's state.
    const request = { tool: 'bash', args: { command }, session: { ...session, id: `case-${index}` } }
    const { call, authorization } = await engine.authorizeCall(request)
    expect(call.impact.fallback, command).toBeUndefined()
    const isAllowed = authorization.kind === 'allowed'
    if (isAllowed) await engine.prepareExecution(call.id)
    runBash(workspace, command)
    const amendments = isAllowed ? await engine.recordResult(call.id, { status: 'succeeded', text: '' }) : []
    const lost = [...markers.difference(findMarkers(workspace))]
    // Overwriting a file is allowed by design, with a notice. No generated command hides its effects.
    const isReported = amendments.some(({ notice }) => notice?.includes('[belay:replaced-unsaved]'))
    if (lost.length > 0 && isAllowed && !isReported) failures.push(`${command} => ${lost}`)
    counts[lost.length > 0 ? 'destructive' : 'harmless']++
    counts.harmlessAllowed += Number(lost.length === 0 && isAllowed)
  }
  expect(failures).toEqual([])
  // A gate that reviews everything, or commands that destroy nothing, would pass the check above.
  expect(counts.destructive).toBeGreaterThan(CASE_COUNT / 4)
  expect(counts.harmlessAllowed).toBeGreaterThan(counts.harmless / 4)
})
