import { randomBytes } from 'node:crypto'
import { readdirSync, statSync, truncateSync } from 'node:fs'
import { setTimeout } from 'node:timers/promises'
import { scratchRepo } from '@dsh-belay/testkit'
import { describe, expect, it } from 'vitest'
import { pruneCheckpoints } from '../../src/checkpoints/store/retention.ts'
import { MIN_FILES_FOR_GIT_DIFF } from '../../src/workspace/git/repository.ts'
import { createTestAgent, runBash, toOpaqueCommand } from '../support/test-agent.ts'

describe('a pack that is larger than the limits', () => {
  async function deleteRepository() {
    const repo = scratchRepo({ large: randomBytes(3 * 2 ** 20) })
    runBash('git rm -q large && git commit -qm removed && git gc -q', repo)
    const agent = createTestAgent(repo, { maxFileMegabytes: 1, maxMegabytes: 1 })
    const { notices } = await agent.run(toOpaqueCommand('rm -rf .git'))
    const listLinks = () => readdirSync(`${agent.storage.root}/packs`).map((id) => `${agent.storage.root}/packs/${id}`)
    return { repo, agent, notices, listLinks }
  }

  it("is restored after a script's `rm -rf .git`, without a copy in the database", async () => {
    const { repo, agent, notices } = await deleteRepository()
    expect([...agent.backgroundNotices, ...notices]).toEqual([expect.stringContaining('The user can restore it')])
    const sql = 'SELECT total(length(content)) AS bytes FROM blob_contents'
    expect(agent.checkpointManager.store.database.get(sql).bytes).toBeLessThan(2 ** 20)
    expect((await agent.undo()).problems).toEqual([])
    expect(repo.git('fsck', '--full')).toBe('')
    expect(repo.git('cat-file', '-s', 'HEAD~:large')).toBe(String(3 * 2 ** 20))
  })

  it('is not restored if it is damaged', async () => {
    const { agent, listLinks } = await deleteRepository()
    const [link] = listLinks()
    const { size } = statSync(link)
    for (const length of [size / 2, size]) truncateSync(link, Math.floor(length))
    expect((await agent.undo()).problems).toMatchObject([{ reason: expect.stringContaining('damaged') }])
  })

  it('counts toward keepMegabytes once git has deleted it, and expires with its checkpoint', async () => {
    const { agent, listLinks } = await deleteRepository()
    const { store } = agent.checkpointManager
    const settings = { keepDays: 1, keepMegabytes: 100 }
    pruneCheckpoints(store, settings)
    expect(store.storedBytes).toBeGreaterThan(3 * 2 ** 20)
    pruneCheckpoints(store, settings, Date.now() + 2 * 86_400_000)
    expect(listLinks()).toEqual([])
  })
})

it('names an object database with too many loose objects before the call, in the loss and in the undo', async () => {
  const samples = Array.from({ length: 100 }, (_, index) => [`.git/objects/17/${String(index).padStart(38, '0')}`, ''])
  const repo = scratchRepo({ a: 'a' }).write(Object.fromEntries(samples))
  const agent = createTestAgent(repo)
  const { notices } = await agent.run(toOpaqueCommand('rm -rf .git'))
  expect(agent.backgroundNotices).toEqual([expect.stringContaining('do not cover .git/objects')])
  expect(notices).toEqual([expect.stringContaining('No checkpoint covers .git')])
  expect((await agent.undo()).problems).toMatchObject([{ path: repo.path('.git/objects') }])
})

it('finds each change in a rescan for which git compares the stat data', async () => {
  const files = Array.from({ length: MIN_FILES_FOR_GIT_DIFF }, (_, index) => [`files/${index}`, 'content'])
  const repo = scratchRepo(Object.fromEntries(files))
  await setTimeout(1000)
  repo.git('status')
  const agent = createTestAgent(repo, { watch: false })
  for (const [command, changedPath] of [
    ['cp -p files/0 old && echo changed | head -c 7 > files/0 && touch -r old files/0 && rm old', 'files/0'],
    ['echo staged > files/1 && git add files/1', 'files/1'],
    ['chmod 600 files/2', 'files/2'],
    ['rm files/3', 'files/3'],
    ['echo new > files/new', 'files/new'],
    ['git update-index --assume-unchanged files/4', undefined],
    ['echo hidden > files/4', 'files/4'],
  ]) {
    const { changes } = await agent.run(toOpaqueCommand(command))
    expect(
      changes.map(({ path }) => path),
      command,
    ).toEqual(changedPath ? [repo.path(changedPath)] : [])
  }
})
