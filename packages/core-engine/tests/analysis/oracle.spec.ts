import { spawnSync } from 'node:child_process'
import { cpSync, lstatSync, readdirSync, readFileSync, readlinkSync, rmSync, symlinkSync } from 'node:fs'
import { isDeepStrictEqual } from 'node:util'
import { scratchDir, scratchRepo } from '@dsh-belay/testkit'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { getChangedTargets } from '../../src/model/effect.ts'
import { createStandaloneSession } from '../../src/model/session.ts'
import { compileGlob } from '../../src/paths/globs.ts'
import { isWithin, listPathAndAncestors, toRelativePath } from '../../src/paths/paths.ts'
import { createTestAgent } from '../support/test-agent.ts'
import { confinedCommand } from './confined-commands.ts'

const CASE_COUNT = Number(process.env.BELAY_ORACLE_CASES ?? 300)
const SEED = Number(process.env.BELAY_ORACLE_SEED ?? 1)
/**
 * Cases that random sampling rarely generates: an earlier command changes the result of a later glob, symlink, script
 * or `cd`.
 */
const REGRESSION_COMMANDS = [
  'gzip .env && mv .e* src/deep',
  'gzip clean.txt; for f in *; do mv "$f" "${f%.txt}.old"; done',
  "mv src/deep src || find src -delete; cd folder-link/; : > '报告 1.md'",
  'find src/ -delete; cd folder-link; echo text > link',
  'rm -rf src/* && cd src; truncate -s 2 [cn]*',
  'git clean -fd; cd notes; echo text > clean.txt',
  'git clean -fd && mv src/deep notes',
  'mv folder-link/ src/ && rmdir src/; mv folder-link/* fresh',
  'rm -r src && mv edited.txt folder-link',
  'git restore -SW src/ && cd fresh; git clean -fdx */*.js',
  'mv new.txt newer.txt; cd fresh; git clean -fdx */*.js',
  'git mv -f new.txt link; echo text >> link',
  'cd notes; git mv -f .env fresh.txt; mv *.txt notes',
  'gzip link; echo text | tee link',
  'false && mv folder-link src/ || cd folder-link; touch fresh',
  'true || ln -sf new.txt link; echo text >> link',
  'false && ln -sfn notes folder-link; rm folder-link/b.js',
  'false && ln -sfn notes folder-link; cd folder-link; rm b.js',
  'true || mkdir fresh; cd fresh; git clean -fdx *',
  'git clean -fdx .e*; chmod +x */*.js',
  'sed -i s/e/E/ *; sed -i s/e/E/ */*.js',
  'find src/ -delete || ln -sfn folder-link/ folder-link && rm -f */*.js src/',
  'rm folder-link; mkdir folder-link; echo text > folder-link/b.js',
  "echo 'rm new.txt' > run.sh; true || echo ls > run.sh; bash run.sh",
  "echo 'rm new.txt' > run.sh; echo ls > other.sh; true || cp other.sh run.sh; cat run.sh | sh",
  'echo new.txt > list; true || echo absent > list; xargs rm < list',
]

function createDirtyRepository() {
  const committed = {
    'clean.txt': 'clean\n',
    'edited.txt': 'old\n',
    'staged.txt': 'old\n',
    'src/a.js': 'a\n',
    'src/deep/b.js': 'b\n',
  }
  const repo = scratchRepo({ ...committed, '.gitignore': '.env\n' })
  repo.write({ 'staged.txt': 'staged\n' }).git('add', 'staged.txt')
  repo.write({ 'edited.txt': 'edited\n', 'new.txt': 'new\n', '.env': 'KEY=one\n', '报告 1.md': '报告\r\n' })
  repo.write({ 'src/new.js': 'newer\n', 'src/deep/b.js': 'edited b\n', 'notes/new.txt': 'a note\n' })
  symlinkSync('edited.txt', repo.path('link'))
  symlinkSync('src/deep', repo.path('folder-link'))
  repo.remove('.git/hooks')
  return repo
}

function isCoveredByTarget(target, path) {
  if (target.kind !== 'glob') return target.kind === 'unknown' || isWithin(path, target.path)
  const glob = compileGlob(target.glob)
  return listPathAndAncestors(path).some(
    (ancestor) => isWithin(ancestor, target.path) && glob.match(toRelativePath(target.path, ancestor)),
  )
}

/** Git discards are resolved against the repository, so `impact.stakes` is their prediction. */
function isChangePredicted({ effects, impact }, path) {
  if (effects.some(({ kind }) => kind === 'opaque' || kind === 'unresolved')) return true
  if (effects.flatMap(getChangedTargets).some((target) => isCoveredByTarget(target, path))) return true
  return impact.stakes.some(({ effect, name }) => effect.kind === 'git-discard' && isWithin(path, name))
}

/** Maps each path to its mode and content. Symlinks are not followed, and a directory maps to an empty string. */
function snapshotTree(directory, prefix = '', tree = {}) {
  for (const name of readdirSync(directory.path(prefix))) {
    if (name === '.git') continue
    const path = directory.path(prefix, name)
    const stats = lstatSync(path)
    if (stats.isDirectory()) snapshotTree(directory, `${prefix}${name}/`, tree)
    tree[prefix + name] = stats.isDirectory()
      ? ''
      : `${stats.mode} ${stats.isFile() ? readFileSync(path, 'latin1') : readlinkSync(path)}`
  }
  return tree
}

const listChangedPaths = (first, second) =>
  Object.keys({ ...first, ...second }).filter((path) => (first[path] ?? '') !== (second[path] ?? ''))

test(`in ${CASE_COUNT} bash executions, the analyzer predicts every change and undo restores every byte`, {
  timeout: CASE_COUNT * 1000,
}, async () => {
  const [template, directory] = [createDirtyRepository(), scratchDir()]
  const agent = createTestAgent(directory)
  const before = snapshotTree(template)
  const env = { PATH: process.env.PATH, HOME: directory.dir, GIT_CONFIG_NOSYSTEM: '1' }
  const failures = []
  const counts = { changed: 0, opaque: 0 }
  let needsReset = true
  for (const command of [
    ...REGRESSION_COMMANDS,
    ...(await fc.sample(confinedCommand, { seed: SEED, numRuns: CASE_COUNT })),
  ]) {
    if (needsReset) {
      for (const name of readdirSync(directory.dir)) rmSync(directory.path(name), { recursive: true })
      cpSync(template.dir, directory.dir, { recursive: true, verbatimSymlinks: true })
    }
    const call = await agent.callFor(command, createStandaloneSession(agent.session.places))
    const prepared = await agent.checkpointManager.openCheckpoint(call)
    spawnSync('bash', ['-c', command], { cwd: directory.dir, env, stdio: 'ignore', timeout: 10_000 })
    const changed = listChangedPaths(before, snapshotTree(directory))
    const unpredicted = changed.filter((path) => !isChangePredicted(call, directory.path(path)))
    if ((await prepared?.finalize())?.changes.length) await agent.undo({ id: call.id })
    const restored = snapshotTree(directory)
    const lost = listChangedPaths(before, restored).filter((path) => before[path])
    if (unpredicted.length + lost.length > 0) failures.push(JSON.stringify({ command, unforeseen: unpredicted, lost }))
    if (!REGRESSION_COMMANDS.includes(command)) {
      counts.changed += Number(changed.length > 0)
      counts.opaque += Number(call.effects.some(({ kind }) => kind === 'opaque' || kind === 'unresolved'))
    }
    needsReset = command.includes('git') || !isDeepStrictEqual(restored, before)
  }
  expect(failures.sort((a, b) => a.length - b.length)).toEqual([])
  // Fail if the commands change too little, or if the analyzer reports too many as opaque.
  expect(counts.changed).toBeGreaterThan(CASE_COUNT / 2)
  expect(counts.opaque).toBeLessThan(CASE_COUNT / 10)
})
