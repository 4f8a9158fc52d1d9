import { randomBytes } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { setTimeout } from 'node:timers/promises'
import { scratchDir, scratchRepo } from '@dsh-belay/testkit'
import { describe, expect, it, onTestFinished, vi } from 'vitest'
import { pruneCheckpoints } from '../../src/checkpoints/store/retention.ts'
import { computeBlobId } from '../../src/workspace/scan/file-version.ts'
import { createTestAgent, readFileTree, toOpaqueCommand } from '../support/test-agent.ts'

const DAY_MS = 86_400_000

describe('BlobStore', () => {
  it('protects an unreferenced blob from pruning until its lease ends', async () => {
    const directory = scratchDir({ large: randomBytes(2 ** 21) })
    const { store } = createTestAgent(directory).checkpointManager
    const pruneAll = () => pruneCheckpoints(store, { keepDays: 1, keepMegabytes: 0 })
    const content = Buffer.from('small')
    const id = computeBlobId(content)
    const writers = [
      [content, () => store.blobs.putBlob(content)],
      [content, () => store.blobs.putBlobs([{ id, content }])],
      [
        readFileSync(directory.path('large')),
        () => store.blobs.putLargeFile(directory.path('large'), { bytes: 2 ** 21, algorithm: 'sha1' }),
      ],
    ]
    for (const [expected, writeBlob] of writers) {
      await store.blobs.runWithLease(async () => {
        await writeBlob()
        pruneAll()
        expect(store.blobs.readBlob(computeBlobId(expected))?.equals(expected)).toBe(true)
      })
      pruneAll()
      expect(store.storedBytes).toBe(0)
    }
  })

  it('repairs a damaged blob when its content is stored again', () => {
    const { store } = createTestAgent(scratchDir()).checkpointManager
    const id = store.blobs.putBlob(Buffer.from('precious'))
    for (const sql of ["UPDATE blob_contents SET content = x'00'", 'DELETE FROM blob_contents']) {
      store.database.run(sql)
      store.blobs.putBlob(Buffer.from('precious'))
      expect(String(store.blobs.readBlob(id))).toBe('precious')
    }
  })
})

describe('a snapshot', () => {
  it('stores the files of a failed batch in the next step', async () => {
    const directory = scratchDir(
      Object.fromEntries(Array.from({ length: 5 }, (_, index) => [`data/${index}`, randomBytes(2 ** 19 + 1)])),
    )
    const expected = readFileTree(directory)
    const agent = createTestAgent(directory)
    vi.spyOn(agent.checkpointManager.store.blobs, 'putBlobs').mockImplementationOnce(() => {
      throw new Error('disk full')
    })
    await expect(agent.run(toOpaqueCommand('rm -r data'))).rejects.toThrow('disk full')
    await agent.run(toOpaqueCommand('rm -r data'))
    await agent.undo()
    expect(readFileTree(directory)).toEqual(expected)
  })

  it('keeps its blobs from pruning while it cannot be saved', async () => {
    const repo = scratchRepo({ a: 'a' })
    const agent = createTestAgent(repo)
    const { store } = agent.checkpointManager
    await agent.run(toOpaqueCommand('true'))
    repo.write({ notes: 'precious' })
    // A racy file would be read again in any case.
    await setTimeout(50)
    vi.spyOn(store, 'saveCheckpoint').mockImplementationOnce(() => {
      throw new Error('disk full')
    })
    await expect(agent.run(toOpaqueCommand('rm notes'))).rejects.toThrow('disk full')
    pruneCheckpoints(store, { keepDays: 1, keepMegabytes: 0 })
    await agent.run(toOpaqueCommand('rm notes'))
    expect((await agent.undo()).problems).toEqual([])
    expect(repo.read('notes')).toBe('precious')
    expect(store.queryRows('SELECT * FROM blob_leases')).toEqual([])
  })

  it('is taken again if it expired while the host was idle', async () => {
    const repo = scratchRepo({ a: 'a' }).write({ notes: 'precious' })
    const agent = createTestAgent(repo)
    // A racy file would be read again in any case.
    await setTimeout(50)
    await agent.runTurn()
    pruneCheckpoints(agent.checkpointManager.store, { keepDays: 1, keepMegabytes: 1 }, Date.now() + 2 * DAY_MS)
    await agent.runTurn(toOpaqueCommand('rm notes'))
    expect((await agent.undo()).problems).toEqual([])
    expect(repo.read('notes')).toBe('precious')
  })

  it('stores a racy file once git no longer holds its content', async () => {
    const repo = scratchRepo({ a: 'precious' })
    const agent = createTestAgent(repo)
    // With the clock in the past, every file is racy.
    vi.useFakeTimers({ toFake: ['Date'], now: Date.now() - 10_000 })
    onTestFinished(() => vi.useRealTimers())
    await agent.runTurn()
    repo.git('rm', '--cached', '--quiet', 'a')
    await agent.runTurn()
    expect(agent.checkpointManager.store.blobs.hasBlob(computeBlobId(Buffer.from('precious')))).toBe(true)
  })
})
