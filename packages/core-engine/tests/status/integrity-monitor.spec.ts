import { registerCleanup, scratchDir } from '@dsh-belay/testkit'
import { afterEach, expect, it, vi } from 'vitest'
import { IntegrityMonitor } from '../../src/status/integrity-monitor.ts'
import { CORE_SCHEMA } from '../../src/storage/core-schema.ts'
import { Storage } from '../../src/storage/storage.ts'

afterEach(() => vi.restoreAllMocks())

function openStorage(directory = scratchDir().dir) {
  const storage = new Storage(directory)
  registerCleanup(() => storage.close())
  return storage
}
const appendRecord = ({ ledger }) => ledger.append({ type: 'deny', data: { summary: 'a call' } }, { durable: false })

it('verifyChainAsync allows concurrent appends and erasures from any connection', async () => {
  const storage = openStorage()
  const otherStorage = openStorage(storage.root)
  for (let count = 0; count < 100; count++) appendRecord(storage)
  // Advance the clock on every read, so that the verification yields after each record.
  let now = 0
  vi.spyOn(performance, 'now').mockImplementation(() => (now += 100))
  const verification = storage.ledger.verifyChainAsync(new AbortController().signal)
  otherStorage.ledger.erase({ seq: 90 })
  appendRecord(storage)
  expect(await verification).toEqual({ intact: true, records: 102 })
})

it("IntegrityMonitor verifies again only after a change, and detects another connection's edit of an old record", async () => {
  const storage = openStorage()
  appendRecord(storage)
  appendRecord(storage)
  const verify = vi.spyOn(storage.ledger, 'verifyChainAsync')
  const monitor = new IntegrityMonitor(storage.ledger, () => {})
  registerCleanup(() => monitor.stop())
  expect(monitor.getLatestResult()).toBeUndefined()
  await expect.poll(() => monitor.getLatestResult()).toEqual({ intact: true, records: 2 })
  expect(verify).toHaveBeenCalledTimes(1)

  openStorage(storage.root).open(CORE_SCHEMA).run("UPDATE ledger SET rule = 'other' WHERE seq = 1")
  await expect.poll(() => monitor.getLatestResult(), { timeout: 30_000 }).toMatchObject({ intact: false, seq: 1 })
})
