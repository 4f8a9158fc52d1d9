import { dirname } from 'node:path'
import { requireReftableGit, scratchDir, scratchRepo } from '@dsh-belay/testkit'
import { afterEach, describe, expect, it, vi } from 'vitest'
import { readGitLines } from '../../src/workspace/git/run-git.ts'
import { createTestAgent, runBash } from '../support/test-agent.ts'

const COMMIT = 'git -c user.name=t -c user.email=t@example.invalid commit -q --allow-empty'

afterEach(() => vi.unstubAllEnvs())

function createRepoWithSubmodule() {
  const [repo, library] = [scratchRepo({ a: 'a' }), scratchRepo({ lib: 'lib' })]
  repo.git('-c', 'protocol.file.allow=always', 'submodule', '--quiet', 'add', library.dir, 'module')
  repo.commit()
  return repo
}

/** Leaves `command` stopped at a conflict in the file `a`. */
function createConflict(command) {
  const repo = scratchRepo({ a: 'base\n' })
  runBash('git checkout -qb topic && echo topic > a && git commit -qam topic && git checkout -q main', repo)
  runBash(`echo b > b && git add b && git commit -qm b && echo main > a && git commit -qam main && ! ${command}`, repo)
  return repo
}

describe('submodules', () => {
  it('git rm --force destroys the edits and untracked files of a submodule', async () => {
    const repo = createRepoWithSubmodule()
    const agent = createTestAgent(repo)
    expect(await agent.losses('git rm -f module')).toEqual([])
    repo.write({ 'module/lib': 'edited', 'module/new': 'new' })
    expect(await agent.losses('git rm -f module')).toEqual(['module/lib: edited', 'module/new: untracked'])
  })

  it('submodule.recurse applies unless the command overrides it', async () => {
    const repo = createRepoWithSubmodule().write({ 'module/lib': 'edited' })
    const agent = createTestAgent(repo)
    expect(await agent.losses('git -c submodule.recurse=true reset --hard')).toEqual(['module/lib: edited'])
    repo.git('config', 'submodule.recurse', 'yes')
    expect(await agent.losses('git reset --hard')).toEqual(['module/lib: edited'])
    expect(await agent.losses('git reset --hard --no-recurse-submodules')).toEqual([])
  })

  it('a recursive reset abandons the commits on the detached HEAD of a submodule', async () => {
    const repo = createRepoWithSubmodule()
    runBash(`cd module && git checkout -q --detach && ${COMMIT} -m work`, repo)
    expect(await createTestAgent(repo).losses('git reset --hard --recurse-submodules')).toEqual([
      'HEAD of module: commits',
    ])
  })
})

it('git worktree remove --force finds a worktree by name, with its detached commits', async () => {
  const repo = scratchRepo({ a: 'a' })
  runBash(
    'git worktree add -q --detach trees/fix && cd trees/fix && git commit -q --allow-empty -m work && echo 1 > a',
    repo,
  )
  expect(await createTestAgent(repo).losses('git worktree remove --force fix')).toEqual([
    'HEAD of fix: commits',
    'trees/fix/a: edited',
  ])
})

it('git worktree remove without --force loses the ignored files that are not build output', async () => {
  const repo = scratchRepo({ '.gitignore': '.env\nnode_modules\n', 'package.json': '{}' })
  runBash('git worktree add -q trees/fix && cd trees/fix && mkdir node_modules && echo 1 > node_modules/a.js', repo)
  expect(await createTestAgent(repo).losses('git worktree remove fix')).toEqual([])
  repo.write({ 'trees/fix/.env': 'PORT=1' })
  expect(await createTestAgent(repo).losses('git worktree remove fix')).toEqual(['trees/fix/.env: ignored'])
})

describe('operations in progress', () => {
  it.each(['git checkout -m a', 'git checkout --conflict=diff3 a', 'git restore --merge a'])(
    '`%s` destroys a staged resolution',
    async (command) => {
      const repo = createConflict('git merge topic')
      runBash('echo resolved > a && git add a', repo)
      expect(await createTestAgent(repo).losses(command)).toContain('a: staged')
    },
  )

  it('git rebase --abort destroys new commits, but not replayed ones', async () => {
    const repo = createConflict('git rebase topic')
    runBash('git reset -q --hard', repo)
    const agent = createTestAgent(repo)
    expect(await agent.losses('git rebase --abort')).toEqual([])
    repo.commit({ c: 'new work' })
    expect(await agent.losses('git rebase --abort')).toEqual([expect.stringMatching(/^HEAD of .*: commits$/)])
  })
})

it('finds a repository with unpushed commits below ignored build output', async () => {
  const [repo, library] = [scratchRepo({ '.gitignore': 'vendor\n' }), scratchRepo({ lib: 'lib' })]
  library.git('tag', 'v1')
  runBash(
    `git clone -q ${library.dir} vendor/example/lib && git clone -q --depth=1 -b v1 file://${library.dir} vendor/pinned`,
    repo,
  )
  const agent = createTestAgent(repo)
  expect(await agent.losses('rm -rf vendor')).toEqual([])
  runBash(`cd vendor/example/lib && ${COMMIT} -m patch`, repo)
  for (const command of ['rm -rf vendor', 'git clean -ffdx'])
    expect(await agent.losses(command)).toEqual(['vendor/example/lib/.git: commits'])
})

it.runIf(process.platform === 'linux')('finds files whose names are not UTF-8', async () => {
  const repo = scratchRepo({ a: 'a' })
  const [latin1, gbk] = [String.raw`$'caf\xe9'`, String.raw`$'\xb1\xca\xbc\xc7'`]
  runBash(
    `echo old > ${latin1} && git add -A && git commit -qm name && echo edited > ${latin1} && echo new > ${gbk}`,
    repo,
  )
  const agent = createTestAgent(repo)
  expect(await agent.losses('git reset --hard')).toEqual(['caf\udce9: edited'])
  expect(await agent.losses('git clean -fd')).toEqual([expect.stringMatching(/: untracked$/)])
})

it('reads the current branch of a reftable repository', async (test) => {
  vi.stubEnv('PATH', `${dirname(requireReftableGit(test))}:${process.env.PATH}`)
  const repo = scratchDir()
  runBash(
    `git init -q -b main --ref-format=reftable && ${COMMIT} -m one && ${COMMIT} -m two && ${COMMIT} -m three`,
    repo,
  )
  const agent = createTestAgent(repo)
  expect(await agent.losses('git reset --hard HEAD~2')).toEqual(['main: commits'])
  expect((await agent.callFor('git push --force')).effects[0]).toMatchObject({ kind: 'git-history', branch: 'main' })
  runBash(`git checkout -q --detach && ${COMMIT} -m detached`, repo)
  expect(await agent.losses('git checkout main')).toEqual(['HEAD: commits'])
})

it('treats a CRLF checkout with a split index as unmodified', async () => {
  const repo = scratchRepo({ a: 'one\ntwo\n' })
  runBash('git config core.autocrlf true && rm a && git checkout a && git update-index --split-index', repo)
  expect(repo.read('a')).toBe('one\r\ntwo\r\n')
  expect(await createTestAgent(repo).losses('git reset --hard')).toEqual([])
})

it('passes safe.directory from the environment to git, but no setting that runs a program', async () => {
  const variables = {
    COUNT: '2',
    KEY_0: 'core.pager',
    VALUE_0: 'program',
    KEY_1: 'safe.directory',
    VALUE_1: '/srv/project',
  }
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(`GIT_CONFIG_${name}`, value)
  const settings = await readGitLines(scratchRepo().dir, ['config', '--list'])
  expect(settings).toContain('safe.directory=/srv/project')
  expect(settings).not.toContain('core.pager=program')
})
