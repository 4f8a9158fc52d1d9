import { randomBytes } from 'node:crypto'
import { linkSync, readFileSync, writeFileSync } from 'node:fs'
import { setTimeout } from 'node:timers/promises'
import { scratchDir, scratchRepo } from '@dsh-belay/testkit'
import { describe, expect, it, vi } from 'vitest'
import { mergeLines } from '../../src/checkpoints/revert/merge-lines.ts'
import { diagnoseCheckpoints } from '../../src/cli/diagnostics.ts'
import { createTestAgent, readFileTree, runBash, toOpaqueCommand } from '../support/test-agent.ts'

const createFiles = (directory, count) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`${directory}/${index}`, `${index}`]))
const IDENTITY = '-c user.name=Test -c user.email=test@example.test'

function createRepository() {
  const repo = scratchRepo({ '.gitignore': 'lib/\ndata/\n', 'a.txt': 'one\ntwo\nthree\n', 'src/b.txt': 'b\n' })
  return repo.write({
    'a.txt': 'one\ntwo\nthree\nmy unsaved line\n',
    'src/lib/auth.ts': 'source',
    ...createFiles('data', 600),
  })
}

describe('a loss', () => {
  it.each([
    ['true', 'rm -r data', 'data/0'],
    ['true', "sed -i '/unsaved/d' a.txt", 'a.txt'],
    ['true', 'rm -rf .git', '.git'],
    ['git stash -q', 'git stash clear', 'the git stash'],
    ['git add a.txt && git show HEAD:a.txt > a.txt', 'git reset -q', 'a.txt (staged)'],
    [
      'git commit -qam mine',
      'git reset -q --hard HEAD~ && git reflog expire --expire=now --all && git gc -q --prune=now',
      'commits of main',
    ],
    ['git clone -q . nested', 'rm -rf nested', 'nested/.git'],
    [
      `git -c protocol.file.allow=always submodule add -q ./ module; git -C module ${IDENTITY} commit -q --allow-empty -m mine; echo x > module/new`,
      'rm -rf module .git/modules',
      'module/',
    ],
    [
      "git config filter.strip.clean 'sed /output/d'; echo '*.nb filter=strip' > .gitattributes; printf 'code\\noutput\\n' > a.nb; git add -A; git commit -qm nb",
      'rm a.nb',
      'a.nb',
    ],
  ])('after `%s`, a script that runs `%s` is reported and undone', async (setup, command, lostName) => {
    const repo = createRepository()
    runBash(setup, repo)
    const readState = () => [
      readFileTree(repo),
      repo.git('ls-files', '-s'),
      repo.git('log', '--all', '--format=%H'),
      repo.git('status', '--short'),
    ]
    const expected = readState()
    const agent = createTestAgent(repo)
    expect((await agent.run(toOpaqueCommand(command))).notices).toEqual([expect.stringContaining(lostName)])
    expect((await agent.undo()).problems).toEqual([])
    expect(readState()).toEqual(expected)
  })

  it('of ignored source in a directory that is named like build output is undone', async () => {
    const repo = createRepository()
    const agent = createTestAgent(repo)
    await agent.run('rm -rf src')
    await agent.undo()
    expect(repo.read('src/lib/auth.ts')).toBe('source')
  })

  it('is reported when it was predicted but the user did not approve it', async () => {
    expect((await createTestAgent(scratchDir({ a: 'a' })).run('rm a')).notices).toEqual([
      expect.stringMatching(/work-destroyed.*: a\./),
    ])
  })

  it('is reported when a sweeping discard takes a file that appeared while a program ran', async () => {
    const agent = createTestAgent(scratchRepo({ a: 'a' }))
    await agent.run(toOpaqueCommand('echo saved > draft.md'))
    expect((await agent.run('git clean -fd')).notices).toEqual([expect.stringContaining("may be the user's: draft.md")])
  })

  it('by a background job is reported, and the newest version returns', async () => {
    const directory = scratchDir({ a: 'old' })
    const agent = createTestAgent(directory)
    await agent.run(`${toOpaqueCommand('true')} &`)
    await agent.run('echo newest > b')
    directory.write({ a: 'old and new' })
    await agent.checkpointManager.recordBackgroundChanges(agent.session)
    directory.remove('a')
    await vi.waitUntil(() => agent.backgroundNotices.length > 0, 20_000)
    await agent.undo()
    expect(directory.read('a')).toBe('old and new')
  })

  it("is undone after the host was killed, and the user's later edit stays", async () => {
    const repo = createRepository().write({ 'notes.md': 'notes' })
    const agent = createTestAgent(repo)
    await agent.checkpointManager.openCheckpoint(await agent.callFor('make clean'))
    agent.checkpointManager.close()
    await setTimeout(1200)
    runBash(': > notes.md; git checkout -q a.txt; echo later > data/0', repo)
    expect((await agent.undo()).restored.sort()).toEqual([repo.path('a.txt'), repo.path('notes.md')])
    expect(repo.read('data/0')).toBe('later\n')
  })
})

describe('later work', () => {
  it('is merged with an undo, or named as a conflict that only force overrides', async () => {
    const directory = scratchDir({ a: '1\n2\n3\n', b: '1\n' })
    const agent = createTestAgent(directory)
    const { id } = await agent.run('sed -i s/1/agent/ a b')
    directory.write({ a: 'agent\n2\nuser\n', b: 'user\n' })
    expect((await agent.undo({ id })).problems).toMatchObject([{ path: directory.path('b') }])
    expect([directory.read('a'), directory.read('b')]).toEqual(['1\n2\nuser\n', 'user\n'])
    await agent.undo({ id, force: true })
    expect([directory.read('a'), directory.read('b')]).toEqual(['1\n2\nuser\n', '1\n'])
  })

  it('keeps the branch and the tree when the user has committed since', async () => {
    const repo = scratchRepo({ a: '1' })
    repo.commit({ b: '2' })
    const agent = createTestAgent(repo)
    await agent.run('git reset -q --hard HEAD~')
    repo.commit({ c: '3' })
    const commit = repo.git('rev-parse', 'HEAD')
    expect((await agent.undo()).problems).toContainEqual({
      path: repo.dir,
      reason: expect.stringContaining('main has later commits'),
    })
    expect([repo.git('rev-parse', 'HEAD'), repo.git('status', '--short').trim()]).toEqual([commit, ''])
  })

  it.each([
    ['a\nb\n', 'a\n', 'a\nb\nc\n', 'a\nc\n'],
    ['a\n', 'a\nb\n', 'a\nc\n', undefined],
    ['a\r\nb\r\n', 'A\r\nb\r\n', 'a\r\nB\r\n', 'A\r\nB\r\n'],
  ])('mergeLines(%j, %j, %j) is %j', (base, first, second, expected) => {
    expect(mergeLines(Buffer.from(base), Buffer.from(first), Buffer.from(second))?.toString()).toBe(expected)
  })
})

describe('rewindHistory', () => {
  it('reverts the changes of a job that ended while a snapshot was being taken', async () => {
    const directory = scratchDir({ a: 'a' })
    const { checkpointManager, session, callFor, rewind } = createTestAgent(directory)
    await checkpointManager.startTurn(session)
    await (await checkpointManager.openCheckpoint(await callFor('make'))).finalize('job')
    runBash('echo new > b; sleep 0.4', directory)
    const snapshot = checkpointManager.recordBackgroundChanges(session)
    for (let count = 0; count < 5; count++) await Promise.resolve()
    await Promise.all([checkpointManager.finalizeJob('job'), snapshot])
    expect((await rewind()).removed).toEqual([directory.path('b')])
  })

  it('goes back one turn each time, or only for the given paths, and lists a push by a script', async () => {
    const [repo, remote] = [scratchRepo({ a: '0' }), scratchDir()]
    runBash(`git init -q --bare ${remote.dir} && git remote add origin ${remote.dir}`, repo)
    const agent = createTestAgent(repo)
    await agent.runTurn('echo 1 > a', toOpaqueCommand('git push -q origin main'))
    await agent.runTurn('echo 2 > a; echo 2 > b')
    expect((await agent.rewind({ paths: [repo.path('b')] })).removed).toEqual([repo.path('b')])
    await agent.rewind()
    expect(repo.read('a')).toBe('1\n')
    expect((await agent.rewind()).irreversibleActions).toEqual([expect.stringContaining('push to origin/main')])
    expect(repo.read('a')).toBe('0')
  })
})

describe('a snapshot', () => {
  it('reports what is past the limits before the call, and saves small files first', async () => {
    const directory = scratchDir({
      ...createFiles('samples', 20),
      'src/deep/new.ts': 'source',
      video: Buffer.alloc(2 ** 21),
    })
    const agent = createTestAgent(directory, { maxFiles: 10, maxFileMegabytes: 1 })
    const pending = await agent.checkpointManager.openCheckpoint(await agent.callFor('rm video'))
    expect(agent.backgroundNotices).toEqual([expect.stringContaining('[belay:not-covered]')])
    expect(pending.uncoveredLoss).toContain('video')
    await pending.finalize()
    expect((await agent.run(toOpaqueCommand('rm -r src video'))).notices[0]).toContain('No checkpoint covers video,')
    await agent.undo()
    expect(directory.read('src/deep/new.ts')).toBe('source')
  })

  it('stores an insertion into a large file as a few chunks', async () => {
    const content = randomBytes(8 * 2 ** 20)
    const directory = scratchDir({ large: content })
    const agent = createTestAgent(directory)
    const { id } = await agent.run(toOpaqueCommand('(echo x; cat large) > new; mv new large'))
    expect(agent.checkpointManager.store.storedBytes).toBeLessThan(10 * 2 ** 20)
    await agent.undo({ id })
    expect(readFileSync(directory.path('large')).equals(content)).toBe(true)
  })

  it('misses no change when the event queue overflows, or through a hard link', async () => {
    const repo = scratchRepo({ a: 'a', 'sub/b': 'b' }).write({ x: '', y: '' })
    const agent = createTestAgent(repo)
    const listChanges = async (write) => {
      const pending = await agent.checkpointManager.openCheckpoint(await agent.callFor('make'))
      write()
      return (await pending.finalize()).changes.map(({ path }) => path)
    }
    const overflowQueue = () => {
      for (let index = 0; index < 20_000; index++) writeFileSync(repo.path(index % 2 ? 'x' : 'y'), 'x', { flag: 'a' })
      repo.write({ a: 'changed' })
    }
    expect(await listChanges(overflowQueue)).toContain(repo.path('a'))
    const writeThroughLink = () => {
      linkSync(repo.path('sub/b'), repo.path('link'))
      writeFileSync(repo.path('link'), 'changed')
    }
    expect(await listChanges(writeThroughLink)).toContain(repo.path('sub/b'))
  })
})

describe('the store', () => {
  it('does not restore a damaged blob, and doctor reports it', async () => {
    const directory = scratchDir({ a: 'precious' })
    const agent = createTestAgent(directory)
    await agent.run('rm a')
    agent.checkpointManager.store.database.run(
      'UPDATE blob_contents SET content = ? WHERE content = ?',
      Buffer.from('precioux'),
      Buffer.from('precious'),
    )
    expect((await agent.undo()).problems).toMatchObject([
      { reason: expect.stringContaining('does not match its hash') },
    ])
    expect([directory.exists('a'), diagnoseCheckpoints(agent.storage)[0].level]).toEqual([false, 'problem'])
  })

  it('undoes a loss when the audit log is damaged', async () => {
    const directory = scratchDir({ a: 'a' })
    const agent = createTestAgent(directory)
    await agent.run('rm a')
    writeFileSync(`${agent.storage.root}/core-engine.db`, 'not a database'.repeat(100))
    await agent.undo()
    expect(directory.read('a')).toBe('a')
  })

  it('stays within twice keepMegabytes, and retains an only copy', async () => {
    const directory = scratchDir({ notes: 'precious' })
    const agent = createTestAgent(directory, { keepMegabytes: 10 })
    await agent.run(toOpaqueCommand(': > notes'))
    for (let index = 0; index < 10; index++) await agent.run(toOpaqueCommand('head -c 3000000 /dev/urandom > data.bin'))
    expect(agent.checkpointManager.store.storedBytes).toBeLessThan(20 * 2 ** 20)
    await agent.undo()
    expect(directory.read('notes')).toBe('precious')
  })
})
