import { chmodSync, symlinkSync, writeFileSync } from 'node:fs'
import { scratchDir, scratchRepo } from '@dsh-belay/testkit'
import { describe, expect, it } from 'vitest'
import { pruneCheckpoints } from '../../src/checkpoints/store/retention.ts'
import { createCheckpointsPane } from '../../src/status/checkpoints-pane.ts'
import { MIN_FILES_FOR_GIT_DIFF } from '../../src/workspace/git/repository.ts'
import { createTestAgent, readFileTree, runBash, toOpaqueCommand } from '../support/test-agent.ts'

const HOUR_MS = 3_600_000

function createDirtyRepository() {
  const repo = scratchRepo({ '.gitignore': '.env\ndist/\n', 'clean.txt': 'clean', 'src/a.js': 'committed', both: '1' })
  repo.write({ both: '2', 'staged.txt': 'staged' }).git('add', '--all')
  repo.write({
    both: '3',
    'src/a.js': '\ufeffedited\r\n',
    'notes/我的 notes.bin': new Uint8Array([0, 255, 10, 13]),
    'run.sh': '#!/bin/sh',
    '.env': 'API_KEY=hunter2hunter2',
  })
  chmodSync(repo.path('run.sh'), 0o750)
  chmodSync(repo.path('notes'), 0o700)
  symlinkSync('../missing', repo.path('notes/link'))
  return repo
}

const readGitState = (repo) =>
  ['ls-files --stage', 'show-ref --head', 'stash list', 'branch'].map((args) => repo.git(...args.split(' ')))

describe('undoCheckpoint', () => {
  it.each([
    'rm -rf notes src run.sh .env clean.txt',
    'git reset --hard && git clean -fdx',
    'git checkout -- .',
    'mv run.sh src/a.js',
    'rm -r notes && echo file > notes && rm both && mkdir both && touch both/x',
    'unseen: git reset -q --hard && git clean -qfdx',
    'unseen: mv src moved && ln -s moved src && rm moved/a.js',
  ])('restores files, modes, symlinks and staged content after %s', async (command) => {
    const repo = createDirtyRepository()
    const before = [readFileTree(repo), readGitState(repo)]
    const agent = createTestAgent(repo)
    const { id, undoId: reportedId } = await agent.run(
      command.replace(/^unseen: (.*)/, (_, innerCommand) => toOpaqueCommand(innerCommand)),
    )
    const after = [readFileTree(repo), readGitState(repo)]
    expect(after).not.toEqual(before)
    expect(reportedId).toBe(id)

    await agent.undo({ id, dryRun: true })
    expect([readFileTree(repo), readGitState(repo)]).toEqual(after)
    const { undoId, problems } = await agent.undo({ id })
    expect(problems).toEqual([])
    expect([readFileTree(repo), readGitState(repo)]).toEqual(before)
    await agent.undo({ id: undoId })
    expect([readFileTree(repo), readGitState(repo)]).toEqual(after)
    expect(agent.storage.ledger.list({ type: 'undo' }).map((record) => record.call)).toEqual([undoId, id])
  })

  it.each(['git branch -D topic', 'git stash clear', 'git reset --hard HEAD~', 'git checkout -f topic'])(
    'restores what %s dropped, even after git gc',
    async (command) => {
      const repo = createDirtyRepository()
      runBash(
        'git stash -q && git checkout -qb topic && git commit -q --allow-empty -m topic && git checkout -q main',
        repo,
      )
      runBash('echo 4 > both && git commit -qam unpushed && echo 5 > both && git add both && echo 6 > both', repo)
      const before = [readFileTree(repo), readGitState(repo)]
      const agent = createTestAgent(repo)
      await agent.run(command)
      runBash('git reflog expire --expire-unreachable=now HEAD main && git gc -q --prune=now', repo)
      expect((await agent.undo()).problems).toEqual([])
      expect([readFileTree(repo), readGitState(repo)]).toEqual(before)
      repo.git('fsck', '--no-dangling')
    },
  )

  it.each(['rm -rf nested', 'git worktree remove --force tree'])(
    'restores a whole repository after %s',
    async (command) => {
      const repo = scratchRepo({ a: 'committed', b: 'committed' })
      runBash('git clone -q . nested && git worktree add -q tree && echo edited | tee nested/a > tree/a', repo)
      const readState = () => [
        readFileTree(repo),
        ...['nested', 'tree'].map((directory) => repo.git('-C', directory, 'status', '--short')),
      ]
      const before = readState()
      const agent = createTestAgent(repo)
      await agent.run(command)
      expect((await agent.undo()).problems).toEqual([])
      expect(readState()).toEqual(before)
    },
  )

  it("restores the user's last loss and changes nothing else when no id is given", async () => {
    const directory = scratchDir({ first: '1', second: '2', edited: 'one' })
    const agent = createTestAgent(directory)
    await agent.run('rm first')
    await agent.run('rm second && echo new > created && echo two >> edited')
    await agent.run('echo x > scratch')
    await agent.run('rm scratch')
    directory.write({ second: 'written since' })

    const { undoId } = await agent.undo({ directory: directory.path('some/where'), force: true })
    expect(Object.keys(readFileTree(directory)).sort()).toEqual(['created', 'edited', 'second'])
    expect([directory.read('second'), directory.read('edited')]).toEqual(['2', 'onetwo\n'])
    await agent.undo({ id: undoId })
    expect(directory.read('second')).toBe('written since')
    expect((await agent.undo()).restored).toEqual([directory.path('first')])
    expect((await agent.undo()).restored).toEqual([directory.path('scratch')])
    await expect(agent.undo()).rejects.toThrow('no loss to undo')
    await expect(agent.undo({ id: 'nope' })).rejects.toThrow('no checkpoint "nope"')
  })

  it('restores the CRLF bytes of files that git stores with LF', async () => {
    const repo = scratchRepo({ '.gitattributes': '*.txt text eol=crlf\n', 'a.txt': 'a\r\n', 'b.txt': 'b\r\n' })
    const agent = createTestAgent(repo)
    expect(await agent.losses('rm a.txt')).toEqual([])
    await agent.undo({ id: (await agent.run(`rm a.txt; ${toOpaqueCommand('rm b.txt')}`)).id })
    expect([repo.read('a.txt'), repo.read('b.txt')]).toEqual(['a\r\n', 'b\r\n'])
  })
})

describe('CheckpointManager', () => {
  it('opens no store for a read, and keeps no checkpoint for a call that changed nothing', async () => {
    const agent = createTestAgent(createDirtyRepository())
    expect(await agent.checkpointManager.openCheckpoint(await agent.callFor('cat .env | wc -l'))).toBeUndefined()
    expect(agent.checkpointManager.store.exists).toBe(false)
    expect(await agent.run(toOpaqueCommand('true'))).toMatchObject({ changes: [], notices: [], undoId: undefined })
    expect(agent.checkpointManager.store.listCheckpoints({})).toEqual([])
  })

  it('reports each change with its previous content, including files that were clean in git', async () => {
    const repo = createDirtyRepository()
    const { changes } = await createTestAgent(repo).run(
      toOpaqueCommand('echo + >> clean.txt; rm both; echo n > new; mkdir dist; touch dist/x run.sh'),
    )
    const actualChanges = await Promise.all(
      changes.map(async (change) => [change.path, change.kind, (await change.before())?.toString()]),
    )
    expect(actualChanges.sort()).toEqual([
      [repo.path('both'), 'deleted', '3'],
      [repo.path('clean.txt'), 'modified', 'clean'],
      [repo.path('new'), 'created', undefined],
    ])
  })

  it('saves files when git cannot read the repository', async () => {
    const repo = createDirtyRepository().write({ '.git/index': 'damaged' })
    const agent = createTestAgent(repo)
    await agent.run(toOpaqueCommand('rm .env clean.txt'))
    await agent.undo()
    expect([repo.read('.env'), repo.read('clean.txt')]).toEqual(['API_KEY=hunter2hunter2', 'clean'])
  })

  it('detects changes in a repository that is large enough to use git diff-files', async () => {
    const repo = scratchRepo(
      Object.fromEntries(Array.from({ length: MIN_FILES_FOR_GIT_DIFF }, (_, index) => [`f/${index}`, 'same'])),
    )
    repo.write({ 'f/0': 'edited', 'f/new': 'new' }).git('update-index', '--assume-unchanged', 'f/1')
    const before = readFileTree(repo.write({ 'f/1': 'hidden' }))
    const agent = createTestAgent(repo)
    expect((await agent.run('git add f/0 && touch f/5')).changes).toEqual([])
    const { id, changes } = await agent.run(
      toOpaqueCommand('rm f/0 f/1 f/new; echo x >> f/2; chmod +x f/3; ln -sf 5 f/4'),
    )
    expect(changes).toHaveLength(6)
    await agent.undo({ id })
    expect(readFileTree(repo)).toEqual(before)
  })

  it('rejects when the store cannot be written', async () => {
    const agent = createTestAgent(createDirtyRepository())
    writeFileSync(agent.storage.root, 'a file where the directory should be')
    await expect(agent.checkpointManager.openCheckpoint(await agent.callFor('rm .env'))).rejects.toThrow(
      /EEXIST|ENOTDIR/,
    )
  })

  it('emits a notice when unsaved work is replaced or destroyed, but not when it is edited, moved or stashed', async () => {
    const repo = createDirtyRepository().write({
      'draft.js': 'let total = sum(prices)',
      'essay.md': 'my own words here',
    })
    const agent = createTestAgent(repo)
    const notices = async (command) => {
      const { id, notices } = await agent.run(command)
      return notices.join().replace(id, 'ID')
    }
    expect(
      await notices(toOpaqueCommand('echo "let total = sum( prices );" > draft.js; mv run.sh moved.sh; rm clean.txt')),
    ).toBe('')
    expect(await notices('git stash -q')).toBe('')
    expect(await notices('git stash pop -q')).toBe('')
    expect(await notices('echo new > .env')).toMatch(/replaced-unsaved.* \.env\. .*`belay undo ID`/)
    expect(await notices('echo newer > .env')).toBe('')
    expect(await notices(toOpaqueCommand('rm draft.js; git checkout -q src; echo generated > essay.md'))).toMatch(
      /work-destroyed.*draft\.js, essay\.md and src\/a\.js\. .*`belay undo ID`/,
    )
  })

  it("redacts secrets in the pane's preview, and supports undo from the pane", async () => {
    const repo = createDirtyRepository().write({ 'config.js': 'const port = 5433, password = "hunter2hunter2"' })
    const agent = createTestAgent(repo)
    const { id } = await agent.run('rm .env config.js')
    const pane = createCheckpointsPane(agent.storage)
    const request = { workspace: repo.dir, values: {}, itemId: id }
    expect((await pane.load(request)).items).toMatchObject([{ id, title: 'rm .env config.js' }])
    const preview = JSON.stringify(await pane.detail(request))
    expect(preview).toContain('port = 5433')
    expect(preview).not.toContain('hunter2')
    await pane.actions[0].run(request)
    expect(repo.read('.env')).toBe('API_KEY=hunter2hunter2')
  })
})

describe('file provenance', () => {
  it("reports no loss for a backup that reverts the session's edits, and keeps the file the user's", async () => {
    const agent = createTestAgent(createDirtyRepository())
    await agent.run('cp src/a.js a.bak')
    await agent.run('echo one >> src/a.js')
    await agent.run("sed -i 's/one/two/' src/a.js")

    expect((await agent.run('mv a.bak src/a.js')).notices).toEqual([])
    expect(await agent.losses('rm src/a.js')).toEqual(['src/a.js: edited'])
  })

  it("reports a backup that replaces the user's later edit", async () => {
    const repo = createDirtyRepository()
    const agent = createTestAgent(repo)
    await agent.run('cp src/a.js a.bak')
    await agent.run('echo one >> src/a.js')
    repo.write({ 'src/a.js': `${repo.read('src/a.js')}by the user\n` })

    expect((await agent.run('mv a.bak src/a.js')).notices.join()).toContain('replaced-unsaved')
  })

  it('includes clean or new files that the session or a sub-agent wrote, until another writer changes them', async () => {
    const repo = createDirtyRepository()
    const agent = createTestAgent(repo)
    await agent.run('echo 1 > one && echo + >> clean.txt && echo + >> src/a.js')
    await agent.run(toOpaqueCommand('echo 2 > two; echo 3 > three'), {
      ...agent.session,
      id: 'child',
      parent: agent.session,
    })
    await agent.run('mv two second')
    repo.write({ three: 'changed by the user' })
    expect(await agent.losses('rm one second three clean.txt src/a.js')).toEqual([
      'src/a.js: edited',
      'three: untracked',
    ])
    expect(await agent.losses('rm one', { ...agent.session, id: 'other' })).toEqual(['one: untracked'])
  })

  it('excludes files that the session moved or restored from a stash', async () => {
    const repo = createDirtyRepository().write({ p: 'p', q: 'q' })
    const agent = createTestAgent(repo)
    await agent.run('mv p p2 && sed -i s/p/P/ p2')
    await agent.run(toOpaqueCommand('mv q q2; mv run.sh clean.txt'))
    expect(await agent.losses('rm p2 q2 clean.txt')).toHaveLength(3)
    await agent.run('git stash -q')
    await agent.run('git stash pop -q')
    expect(await agent.losses('git restore src')).toEqual(['src/a.js: edited'])
  })

  it("includes the session's commits unless they contain the user's work", async () => {
    const repo = scratchRepo({ a: 'a' })
    const agent = createTestAgent(repo)
    await agent.run('echo 1 > mine && git add mine && git commit -qm mine')
    expect(await agent.losses('git reset --hard HEAD~')).toEqual([])
    repo.write({ a: 'edited by the user' })
    await agent.run('git commit -qam theirs')
    expect(await agent.losses('git reset --hard HEAD~')).toEqual(['main: commits'])
  })
})

describe('pruneCheckpoints', () => {
  it('evicts routine checkpoints before a loss, and deletes all checkpoints older than keepDays', async () => {
    const directory = scratchDir({ precious: 'p'.repeat(400_000), log: 'l'.repeat(300_000) })
    const agent = createTestAgent(directory)
    const { store } = agent.checkpointManager
    const loss = await agent.run('rm precious')
    const edits = []
    for (let count = 0; count < 6; count++) edits.push(await agent.run('echo line >> log'))

    pruneCheckpoints(store, { keepDays: 1, keepMegabytes: 1.5 }, Date.now() + HOUR_MS)
    expect(store.listCheckpoints({}).map(({ id }) => id)).toEqual([edits[5].id, edits[4].id, loss.id])
    expect(store.storedBytes).toBeLessThan(1.5 * 2 ** 20)
    await agent.undo()
    expect(directory.read('precious')).toHaveLength(400_000)
    pruneCheckpoints(store, { keepDays: 1, keepMegabytes: 1 }, Date.now() + 25 * HOUR_MS)
    expect([store.listCheckpoints({}), store.storedBytes]).toEqual([[], 0])
  })
})
