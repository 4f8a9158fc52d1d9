import { scratchDir, scratchRepo } from '@dsh-belay/testkit'
import { describe, expect, it } from 'vitest'
import { createTestAgent, runBash, toOpaqueCommand } from '../support/test-agent.ts'

const createIgnoringRepository = (path) =>
  scratchRepo({ '.gitignore': 'lib/\nbuild/\ndist/\nvendor/\n', 'package.json': '{}', 'src/a.ts': 'a' }).write({
    [path]: 'content',
  })

describe('an ignored file below a name of build output', () => {
  it.each([
    ['src/lib/auth.ts', 'rm -rf src'],
    ['src/lib/auth.js', toOpaqueCommand('rm -rf src/lib')],
    ['lib/auth.ts', 'rm -rf lib'],
    ['tools/build/release.sh', 'rm -rf tools'],
  ])('is reported and restored if it is source code: %s', async (path, command) => {
    const repo = createIgnoringRepository(path)
    const agent = createTestAgent(repo)
    expect((await agent.run(command)).notices).toEqual([expect.stringContaining(`destroyed: ${path}.`)])
    await agent.undo()
    expect(repo.read(path)).toBe('content')
  })

  it.each(['lib/index.js', 'lib/index.d.ts', 'build/lib/module.py', 'src/dist/a.js', 'src/vendor/a.go', 'src/lib/a.o'])(
    'is not reported if it is output: %s',
    async (path) => {
      expect((await createTestAgent(createIgnoringRepository(path)).run('rm -rf src lib build')).notices).toEqual([])
    },
  )
})

it('reports an explicit deletion of a committed file from which a clean filter strips content', async () => {
  const repo = scratchRepo({ '.gitattributes': '*.nb filter=strip' })
  repo.git('config', 'filter.strip.clean', 'sed /output/d')
  repo.write({ 'a.nb': 'code\noutput\n', 'b.nb': 'code\n' })
  runBash('touch -d 2020-01-01 *.nb', repo)
  repo.commit()
  const agent = createTestAgent(repo)
  expect((await agent.run('rm a.nb b.nb')).notices).toEqual([expect.stringContaining('destroyed: a.nb.')])
  await agent.undo()
  expect(repo.read('a.nb')).toBe('code\noutput\n')
})

it('reports a deleted file although an identical one moved', async () => {
  const directory = scratchDir({ 'a/deleted': 'same', 'a/moved': 'same' })
  const agent = createTestAgent(directory)
  const { notices } = await agent.run(toOpaqueCommand('rm a/deleted; mv a/moved .'))
  expect(notices).toEqual([expect.stringContaining('destroyed: a/deleted.')])
  expect((await agent.undo()).restored).toEqual([directory.path('a/deleted')])
})

it("names the commits of a removed worktree's detached HEAD, and restores them after a prune", async () => {
  const repo = scratchRepo({ a: 'a' })
  runBash('git worktree add -q --detach tree && git -C tree commit -q --allow-empty -m mine', repo)
  const agent = createTestAgent(repo)
  const { notices } = await agent.run(toOpaqueCommand('git worktree remove tree'))
  expect(notices).toEqual([expect.stringContaining('commits of the worktree tree')])
  repo.git('prune')
  expect((await agent.undo()).problems).toEqual([])
  expect(repo.git('-C', 'tree', 'log', '-1', '--format=%s')).toBe('mine')
})

it('names an empty directory whose path a later file took, until forced', async () => {
  const directory = scratchDir()
  runBash('mkdir empty', directory)
  const agent = createTestAgent(directory)
  await agent.runTurn('rmdir empty')
  directory.write({ empty: 'later' })
  expect((await agent.rewind()).problems).toMatchObject([{ path: directory.path('empty') }])
  const { undoId } = await agent.rewind({ force: true })
  expect(() => directory.read('empty')).toThrow('EISDIR')
  await agent.undo({ id: undoId })
  expect(directory.read('empty')).toBe('later')
})

describe('an undo without an id, after it reported a conflict', () => {
  async function createConflict() {
    const directory = scratchDir({ older: 'older', newer: 'newer' })
    const agent = createTestAgent(directory)
    await agent.runTurn('rm older', 'rm newer')
    directory.write({ newer: 'later work' })
    expect(await agent.undo()).toMatchObject({ restored: [], problems: [{ path: directory.path('newer') }] })
    return { directory, agent }
  }

  it('restores the loss before it, and then reports the conflict again', async () => {
    const { directory, agent } = await createConflict()
    expect(await agent.undo()).toMatchObject({ restored: [directory.path('older')], problems: [] })
    expect((await agent.undo()).problems).toMatchObject([{ path: directory.path('newer') }])
  })

  it('restores the same loss once the conflict is gone', async () => {
    const { directory, agent } = await createConflict()
    directory.remove('newer')
    expect((await agent.undo()).restored).toEqual([directory.path('newer')])
  })

  it('restores the same loss with force', async () => {
    const { directory, agent } = await createConflict()
    expect((await agent.undo({ force: true })).restored).toEqual([directory.path('newer')])
  })
})
