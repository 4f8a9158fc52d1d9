import { statSync } from 'node:fs'
import { registerCleanup, scratchDir } from '@dsh-belay/testkit'
import { expect, it } from 'vitest'
import { diagnoseOutbox } from '../../src/cli/notification-diagnostics.ts'
import { Notifier } from '../../src/notifications/notifier.ts'
import { listAllTargets, NotificationTargetStore } from '../../src/notifications/target-store.ts'
import { Storage } from '../../src/storage/storage.ts'
import { redactSecrets } from '../../src/util/redact.ts'
import { startReceiver } from '../support/webhook-receiver.ts'

function createStore() {
  const storage = new Storage(scratchDir().dir)
  registerCleanup(() => storage.close())
  return { storage, store: new NotificationTargetStore(storage) }
}

it('a stored URL is redacted, in a file that only the user can read', () => {
  const { storage, store } = createStore()
  store.addTarget({ url: 'https://ntfy.example/plain-topic', format: 'ntfy' }, undefined, 'a test')
  expect(redactSecrets('posted to https://ntfy.example/plain-topic')).not.toContain('plain-topic')
  if (process.platform !== 'win32') expect(statSync(`${storage.root}/notification-targets.db`).mode & 0o077).toBe(0)
})

it("listAllTargets prefers the config's target for the same URL", () => {
  const { storage, store } = createStore()
  const [first, second] = ['a', 'b'].map((path) => ({ url: `https://hooks.example/${path}`, format: 'json' }))
  for (const target of [first, second]) store.addTarget(target, undefined, 'a test')
  const configured = { ...first, format: 'slack' }
  expect(listAllTargets(storage, [configured])).toEqual([configured, second])
})

it('a target that is added at run time is notified, and after its removal is neither retried nor queued', async () => {
  const { storage, store } = createStore()
  const receiver = await startReceiver([{ status: 503 }])
  const timing = { burstWindowMs: 0, retryDelaysMs: [60_000], closingRetryDelayMs: 0 }
  const notifier = new Notifier({ listTargets: () => listAllTargets(storage, []), storage, logger: console, timing })
  store.addTarget({ url: receiver.url, format: 'json' }, undefined, 'a test')
  notifier.send({ event: 'refused', text: 'rm notes.md' })
  await expect.poll(() => receiver.requests.length, { timeout: 20_000 }).toBe(1)
  store.removeTarget(store.listTargets()[0], 'a test')
  await notifier.close()
  expect(receiver.requests).toHaveLength(1)
  expect(diagnoseOutbox(storage)).toEqual([])
})
