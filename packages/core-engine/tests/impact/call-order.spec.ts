import { scratchRepo } from '@dsh-belay/testkit'
import * as fc from 'fast-check'
import { expect, it } from 'vitest'
import { compilePathspecs } from '../../src/impact/simulation/pathspecs.ts'
import { createTestAgent, runBash } from '../support/test-agent.ts'

const COMMITTED_FILES = { '.gitignore': '.env\ndist\n', 'a.txt': 'a\n', 'b.txt': 'b\n' }

it.each([
  // The ignore rules change.
  [
    'echo survey/ >> .gitignore; mkdir survey; echo 1 > survey/x',
    'git stash && git clean -fd',
    ['survey/x: untracked'],
  ],
  [
    'echo survey/ >> .gitignore; mkdir survey; echo 1 > survey/x',
    'git stash -u && git clean -fd',
    ['survey/x: untracked'],
  ],
  ['echo survey/ >> .gitignore; mkdir survey; echo 1 > survey/x', 'git stash -a && git clean -fd', []],
  ['echo 1 > .env', 'rm .gitignore && git clean -f', ['.env: untracked']],
  ['echo 1 > .env', 'echo dist > .gitignore && git clean -f', ['.env: untracked']],
  ['echo 1 > .env', 'sed -i 1d .gitignore; git clean -f', ['.env: untracked']],
  [
    'git branch old; echo x >> .gitignore; git commit -qam x; echo 1 > x',
    'git checkout old && git clean -f',
    ['x: untracked'],
  ],
  [
    'echo x >> .git/info/exclude; echo 1 > x',
    'rm .git/info/exclude && git clean -f',
    ['.git/info/exclude: outside-git', 'x: untracked'],
  ],
  ['echo 1 > x', 'echo x >> .gitignore && git clean -fX', ['x: untracked']],
  ['echo 1 > x', 'echo x >> .gitignore && git clean -f', []],
  ['mkdir dist; echo 1 > dist/x', 'rm .gitignore && git clean -fd', []],
  // Files move.
  ['echo 1 > .env', 'mv .env settings && git clean -f', ['.env: untracked']],
  ['echo 1 > x', 'mv x a.txt && git checkout -- .', ['x: untracked']],
  ['echo 1 > a.txt', 'mv a.txt x && git clean -f', ['a.txt: edited']],
  ['echo 1 > a.txt', 'git mv a.txt x && git restore -SW x', ['a.txt: edited']],
  ['echo 1 > x; mkdir dist', 'mv x dist/ && git clean -fdX', ['x: untracked']],
  // The index changes.
  ['echo 1 > a.txt', 'git rm --cached a.txt && git clean -f', ['a.txt: edited']],
  ['echo 1 > .env', 'git add -f .env && git reset --hard', ['.env: ignored']],
  ['echo 1 > a.txt', 'git add -A && git checkout -- .', []],
  // Stashes and commits come and go.
  ['echo 1 > a.txt; git stash -q', 'git stash pop && git checkout -- .', ['stash@{0}: stash']],
  ['echo 1 > a.txt; git stash -q', 'git stash apply && git stash drop', []],
  [
    'echo 1 > a.txt; git stash -q; echo 2 > a.txt; git stash -q',
    'git stash drop && git stash drop',
    ['stash@{0}: stash', 'stash@{1}: stash'],
  ],
  ['echo 1 > a.txt', 'git stash && git reset --hard && git stash pop', []],
  ['echo 1 > a.txt; echo 1 > b.txt', 'git stash push a.txt && git checkout -- .', ['b.txt: edited']],
  ['echo 1 > a.txt', 'git stash -p && git checkout -- .', ['a.txt: edited']],
  [
    'echo 1 > a.txt',
    'git checkout -b t && git commit -am x && git checkout main && git branch -D t',
    ['a.txt: edited'],
  ],
  ['echo 1 > a.txt', 'git commit -am x && git branch keep && git reset --hard HEAD~', []],
  ['echo 1 > x', 'git add x && git commit -m x && rm x', []],
  ['echo 1 > x', 'git add x; git commit -m x; rm x', ['x: untracked']],
  ['echo 1 > x', 'true || git add -A && git clean -f', ['x: untracked']],
  ['echo 1 > x', 'if test -e y; then git stash -u; fi && git clean -f', ['x: untracked']],
  ['echo 1 > x', 'if test -e x; then git stash -u && git clean -f; fi', []],
])('after `%s`, the losses of `%s` are %j', async (setup, command, expectedLosses) => {
  const repo = scratchRepo(COMMITTED_FILES)
  runBash(setup, repo)
  expect(await createTestAgent(repo).losses(command)).toEqual(expectedLosses)
})

it('compilePathspecs selects the same files as git ls-files', async () => {
  const names = ['a.txt', 'ab.js', 'src/a.txt', 'src/b.js', 'src/deep/a.js', 'srcs/中.txt']
  const repo = scratchRepo(Object.fromEntries(names.map((name) => [name, ''])))
  const pathspec = fc
    .tuple(
      fc.constantFrom('', '', ':!', ':/', ':(exclude)', ':(top)'),
      fc.constantFrom('src', 'deep', 'a.txt', '*.js', 'a*', 's*/a.*', 'a?.js', '*'),
    )
    .map((parts) => parts.join(''))
  const property = fc.property(
    fc.constantFrom('.', 'src'),
    fc.array(pathspec, { minLength: 1, maxLength: 3 }),
    (cwd, pathspecs) => {
      const matchesPath = compilePathspecs(pathspecs, repo.path(cwd), repo.dir)
      const expected = repo
        .git('-C', cwd, 'ls-files', '-z', '--full-name', '--', ...pathspecs)
        .split('\0')
        .filter(Boolean)
      expect(names.filter((name) => matchesPath(repo.path(name)))).toEqual(expected)
    },
  )
  await fc.assert(property, { seed: 1, numRuns: 100 })
})
