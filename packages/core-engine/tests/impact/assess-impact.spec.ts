import { readFileSync, statSync, truncateSync, writeFileSync } from 'node:fs'
import { scratchDir, scratchRepo } from '@dsh-belay/testkit'
import { describe, expect, it } from 'vitest'
import { assessImpact } from '../../src/impact/assess-impact.ts'
import { assessWorstCaseImpact } from '../../src/impact/worst-case.ts'
import { NO_IMPACT } from '../../src/model/impact.ts'
import { MIN_FILES_FOR_GIT_DIFF } from '../../src/workspace/git/repository.ts'
import { SCAN_LIMITS } from '../../src/workspace/scan/workspace-scanner.ts'
import { createTestAgent, runBash, toOpaqueCommand } from '../support/test-agent.ts'

function createDirtyRepository() {
  const repo = scratchRepo({
    '.gitignore': '.env\ndist/\n*.log\n',
    'clean.txt': 'clean',
    'src/edited.txt': 'committed',
    'src/clean.txt': 'also clean',
    'build/script.sh': 'committed',
  })
  repo.write({ 'staged.txt': 'staged' }).git('add', 'staged.txt')
  return repo.write({
    'src/edited.txt': 'edited',
    'notes/笔记 1.md': 'untracked',
    'build/mine.txt': 'not ignored',
    '.env': 'A=1',
    'dist/out.js': 'built',
    'run.log': 'log',
  })
}

describe('assessImpact', () => {
  it('reports as losses only the content that has no other copy', async () => {
    const agent = createTestAgent(createDirtyRepository())
    const [edited, staged, untracked] = ['src/edited.txt: edited', 'staged.txt: staged', 'notes/笔记 1.md: untracked']
    const unignoredBuildFile = 'build/mine.txt: untracked'
    const expectedLosses = {
      'rm clean.txt missing.txt run.log': [],
      'rm -rf dist': [],
      'rm -rf build': [unignoredBuildFile],
      'rm -rf src notes': [untracked, edited],
      'rm src': [],
      'rm .env staged.txt': ['.env: ignored', staged],
      'rm src/*.txt': [edited],
      "find . -name '*.md' -delete": [untracked],
      ': > src/edited.txt': [edited],
      'mv clean.txt src/edited.txt': [edited],
      'mv -n clean.txt src/edited.txt': [],
      'cp -r build/. src': [],
      'mv .env /tmp/belay-moved && rm /tmp/belay-moved': ['.env: ignored'],
      'mkdir bin && mv .env bin/ && rm -r bin': ['.env: ignored'],
      'cp .env copy && rm copy': [],
      'touch new && rm new': [],
      'touch .env && rm .env': ['.env: ignored'],
      'ssh host rm -rf src': [],
      'git checkout -- .': [edited],
      'git restore clean.txt src/clean.txt': [],
      "git restore '*.txt'": [edited],
      "git restore ':!src'": [],
      'cd src && git restore edited.txt': [edited],
      'git reset --hard': [edited, staged],
      'git reset': [],
      'git clean -fd': [unignoredBuildFile, untracked],
      'git clean -f': [unignoredBuildFile],
      'git clean -fdx -e notes': ['.env: ignored', unignoredBuildFile],
      'git clean -fdX': ['.env: ignored'],
      'git reset && git clean -fd': [unignoredBuildFile, untracked, staged],
      'git add notes && git reset --hard': [untracked, edited, staged],
      'git stash && git reset --hard': [],
      'git stash && git clean -fd': [unignoredBuildFile, untracked],
      'git stash -u && git clean -fd': [],
      'git stash push clean.txt && git reset --hard': [edited, staged],
      'git stash && git stash drop': [edited, staged],
      'git add -A && git commit -m all && git reset --hard && git clean -fd': [],
      'git commit -m staged && git reset --hard': [edited],
      'git commit -am tracked; git reset --hard': [edited, staged],
    }
    for (const [command, losses] of Object.entries(expectedLosses))
      expect.soft(await agent.losses(command), command).toEqual(losses)
    expect(await agent.stakes('rm -rf src dist')).toEqual(['dist: build-output', edited, 'src: in-git'])
  })

  it('does not classify a workspace inside an ignored build directory as build output', async () => {
    const repo = scratchRepo({ '.gitignore': 'build/' }).write({ 'build/project/main.c': 'mine' })
    expect(await createTestAgent({ dir: repo.path('build/project') }).losses('rm main.c')).toEqual(['main.c: ignored'])
  })

  it('returns NO_IMPACT for a call without destructive effects', async () => {
    const { callFor: analyzeCommand, session } = createTestAgent(scratchDir())
    const { effects } = await analyzeCommand('npm test && cat a >> b && mkdir c')
    expect(await assessImpact(effects, session)).toBe(NO_IMPACT)
  })

  it('reports staged content that differs from the working file', async () => {
    const repo = scratchRepo({ a: '1' }).write({ a: '2' })
    repo.git('add', 'a')
    const agent = createTestAgent(repo)
    expect(await agent.losses('git restore a')).toEqual([])
    expect(await agent.losses('git restore --staged a && git restore a')).toEqual(['a: staged'])
    repo.write({ a: '3' })
    expect(await agent.losses('git reset')).toEqual(['a: staged'])
    expect(await agent.losses('git checkout -- a')).toEqual(['a: edited'])
    expect(await agent.losses('git reset --hard')).toEqual(['a: edited', 'a: staged'])
  })

  it('reports unreachable commits, dropped stashes and overwritten untracked files', async () => {
    const repo = scratchRepo({ old: 'committed' })
    runBash('git rm -q old && git commit -qm second && git branch twin && git branch merged HEAD~', repo)
    runBash('git checkout -qb topic && git commit -q --allow-empty -m topic && git checkout -q main', repo)
    runBash('echo x > x && git stash -qu && echo mine > old', repo)
    const agent = createTestAgent(repo)
    expect(await agent.losses('git branch -D topic merged twin')).toEqual(['topic: commits'])
    expect(await agent.losses('git reset --hard HEAD~')).toEqual(['old: untracked'])
    expect(await agent.losses('git branch -D topic twin && git reset --hard HEAD~')).toContain('main: commits')
    expect(await agent.losses('git checkout topic && git reset --hard main')).toEqual(['topic: commits'])
    expect(await agent.losses('git branch -D twin topic && git branch kept && git reset --hard HEAD~')).not.toContain(
      'main: commits',
    )
    expect(await agent.losses('git stash drop')).toEqual(['stash@{0}: stash'])
    expect(await agent.losses('git stash drop stash@{1}')).toEqual([])
    expect(await agent.losses('rm -rf .git')).toEqual(['.git: commits', 'stash@{0}: stash'])
    repo.git('update-ref', 'refs/remotes/origin/topic', 'topic')
    expect(await agent.losses('git branch -D topic')).toEqual([])
  })

  it('scans nested repositories, submodules and worktrees', async () => {
    const [repo, library] = [scratchRepo({ a: 'a' }), scratchRepo({ lib: 'lib' })]
    repo.git('-c', 'protocol.file.allow=always', 'submodule', '--quiet', 'add', library.dir, 'module')
    repo.commit()
    runBash(`git clone -q ${library.dir} nested && git worktree add -q tree`, repo)
    const agent = createTestAgent(repo)
    expect(await agent.losses('rm -rf module nested tree')).toEqual([])
    repo.write({ 'module/lib': 'edited', 'nested/new': 'new', 'tree/a': 'edited' })
    expect(await agent.losses('rm -rf module nested')).toEqual(['module/lib: edited', 'nested/new: untracked'])
    expect(await agent.losses('git reset --hard && git clean -fd')).toEqual([])
    expect(await agent.losses('git reset --hard --recurse-submodules')).toEqual(['module/lib: edited'])
    expect(await agent.losses('git clean -ffd nested')).toEqual(['nested/new: untracked'])
    expect(await agent.losses('git worktree remove --force tree')).toEqual(['tree/a: edited'])
  })

  it('distinguishes scratch files in a temp directory from a repository there and from files outside git', async () => {
    const [scratch, other] = [scratchDir({ a: 'a' }), scratchRepo().write({ b: 'b' })]
    const agent = createTestAgent(scratchDir({ 'report.docx': 'mine', 'node_modules/x': 'x' }))
    expect(await agent.losses(`rm -rf ${scratch.dir} node_modules`)).toEqual([])
    expect(await agent.losses(`rm ${other.dir}/b report.docx`)).toEqual([
      `${other.dir}/b: untracked`,
      'report.docx: outside-git',
    ])
  })

  it.each(['--index-version=2', '--index-version=4', '--split-index'])(
    'reports edits to assume-unchanged and skip-worktree files (%s)',
    async (format) => {
      const repo = scratchRepo({ 'dir/assumed': '1', 'dir/skipped': '1', 'dir/中文': '1' })
      runBash('git update-index --assume-unchanged dir/assumed && git update-index --skip-worktree dir/skipped', repo)
      repo.git('update-index', ...format.split('='))
      repo.write({ 'dir/assumed': '2', 'dir/skipped': '2' })
      expect(await createTestAgent(repo).losses('rm -r dir')).toEqual(['dir/assumed: edited', 'dir/skipped: edited'])
    },
  )

  it('supports SHA-256 repositories and repositories without commits', async () => {
    const repo = scratchDir({ a: 'a', b: 'b' })
    runBash('git init -q --object-format=sha256 && git add a', repo)
    const agent = createTestAgent(repo)
    expect(await agent.losses('rm a b')).toEqual(['a: staged', 'b: untracked'])
    runBash('git -c user.name=t -c user.email=t@example.invalid commit -qm a && touch a', repo)
    expect(await agent.losses('rm a')).toEqual([])
  })

  it('derives the fingerprint from content, and flags files that exceed the checkpoint limits', async () => {
    const repo = scratchRepo().write({ a: 'one', large: '' })
    const { callFor: analyzeCommand } = createTestAgent(repo)
    const getFirstLoss = async (name) => (await analyzeCommand(`rm ${name}`)).impact.losses[0]
    const first = await getFirstLoss('a')
    repo.write({ a: 'two' })
    expect((await getFirstLoss('a')).fingerprint).not.toBe(first.fingerprint)
    repo.write({ a: 'one' })
    expect(await getFirstLoss('a')).toMatchObject({ fingerprint: first.fingerprint, exceedsCheckpointLimits: false })
    truncateSync(repo.path('large'), SCAN_LIMITS.fileBytes + 1)
    expect(await getFirstLoss('large')).toMatchObject({ exceedsCheckpointLimits: true })
  })

  it('falls back to the worst case when git cannot be read', async () => {
    const repo = scratchRepo({ a: 'a' })
    writeFileSync(repo.path('.git/index'), 'not an index')
    const { impact } = await createTestAgent(repo).callFor('rm a')
    expect(impact.fallback).toMatch(/index/)
    expect(impact.losses).toMatchObject([{ name: repo.path('a'), standing: 'assumed' }])
  })

  it.each([3, MIN_FILES_FOR_GIT_DIFF])(
    'runs no code from a repository of %i files, and does not modify its index',
    async (count) => {
      const files = Object.fromEntries(Array.from({ length: count }, (_, fileIndex) => [`f/${fileIndex}`, 'same']))
      const [repo, library] = [
        scratchRepo({ ...files, '.gitattributes': '* filter=a.b=c\n' }),
        scratchRepo({ lib: 'lib' }),
      ]
      repo.git('-c', 'protocol.file.allow=always', 'submodule', '--quiet', 'add', library.dir, 'module')
      repo.commit()
      const markerDirectory = scratchDir()
      const markerScript = `#!/bin/sh\ntouch ${markerDirectory.path('ran')}; cat`
      for (const name of ['spy', 'post-index-change', 'reference-transaction'])
        writeFileSync(markerDirectory.path(name), markerScript, { mode: 0o755 })
      repo.write({ 'f/0': 'else', 'module/lib': 'LIB', 'module/.gitattributes': '* filter=a.b=c\n', new: 'new' })
      // An index that is older than its files makes git compare contents, which runs filters.
      runBash('git add new && touch -d 2001-01-01 .git/index .git/modules/module/index', repo)
      for (const directory of ['.', 'module']) {
        repo.git('-C', directory, 'config', 'core.hooksPath', markerDirectory.dir)
        for (const key of ['core.fsmonitor', 'filter.a.b=c.clean', 'filter.a.b=c.smudge', 'filter.a.b=c.process']) {
          repo.git('-C', directory, 'config', key, markerDirectory.path('spy'))
        }
      }
      const readIndexState = () => [readFileSync(repo.path('.git/index')), statSync(repo.path('.git/index')).mtimeMs]
      const before = readIndexState()
      const agent = createTestAgent(repo)
      expect(await agent.losses('git reset --hard --recurse-submodules; git clean -fdx; git stash clear')).toContain(
        'f/0: edited',
      )
      const { changes } = await agent.run(toOpaqueCommand('rm f/0 f/1 module/lib'))
      expect(changes).toHaveLength(3)
      await agent.undo()
      expect([repo.read('f/0'), repo.read('f/1'), repo.read('module/lib')]).toEqual(['else', 'same', 'LIB'])
      expect(markerDirectory.exists('ran')).toBe(false)
      expect(readIndexState()).toEqual(before)
    },
  )
})

describe('assessWorstCaseImpact', () => {
  it('assumes unsaved work in every target except temp files, build output and files that the call creates', async () => {
    const { callFor: analyzeCommand, session } = createTestAgent(scratchDir())
    const listDeletedPaths = async (command) =>
      (await assessWorstCaseImpact((await analyzeCommand(command)).effects, session.places)).losses
        .filter((loss) => loss.how !== 'replace')
        .map((loss) => loss.name.replace(`${session.places.workspace}/`, ''))
    expect(await listDeletedPaths('rm -rf a node_modules pkg/dist x.pyc /tmp/belay-scratch')).toEqual(['a'])
    expect(await listDeletedPaths('touch x && rm x; cp a a.bak && rm a.bak; mkdir d && rm -r d/e')).toEqual([])
    expect(await listDeletedPaths('mv a /tmp/belay-x && rm /tmp/belay-x')).toContain('a')
    expect(await listDeletedPaths('git restore src && git branch -D topic')).toEqual(['src', 'topic'])
    expect(await listDeletedPaths('git stash && git reset --hard')).toEqual([])
  })

  it.each([
    ['git stash && git clean -fd src', true],
    ['git stash -u && git clean -fd', false],
    ['git stash -u && git clean -fdx', true],
    ['git stash -u && git clean -ffd', true],
    ['git stash -u; git clean -fd', true],
    ['true || git stash -u && git clean -fd', true],
    ['if test -e a; then git stash; fi && git reset --hard', true],
    ['git stash push src && git checkout -- src', false],
    ['git stash push src && git checkout -- .', true],
    ['git stash && git stash pop stash@{1} && git checkout -- .', true],
    ['git stash && git reset --hard --recurse-submodules', true],
    ['git stash && git -C ../other reset --hard', true],
    ['git stash && git checkout -- ../other', true],
    ['git stash -u && mv ~/notes . && git clean -fd', true],
    ['git add -A && git commit -m all && git reset --hard && git clean -fd', false],
    ['git commit -am tracked && git clean -fd', true],
    ['git stash && git branch backup && git reset --hard HEAD~', false],
    ['git stash && git branch backup; git reset --hard HEAD~', true],
    ['git stash && git branch backup && git branch -D backup && git reset --hard HEAD~', true],
  ])('follows the order of `%s`, which loses work: %s', async (command, expected) => {
    const { callFor: analyzeCommand, session } = createTestAgent(scratchDir())
    const { losses } = await assessWorstCaseImpact((await analyzeCommand(command)).effects, session.places)
    expect(losses.some(({ how }) => how !== 'replace')).toBe(expected)
  })
})
