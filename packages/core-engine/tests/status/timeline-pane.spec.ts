import { registerCleanup, scratchDir } from '@dsh-belay/testkit'
import * as fc from 'fast-check'
import { expect, it, vi } from 'vitest'
import { DeferredApprovalStore } from '../../src/approvals/deferred-approval-store.ts'
import { StatusRegistry } from '../../src/status/status-registry.ts'
import { createTimelinePane } from '../../src/status/timeline-pane.ts'
import { Storage } from '../../src/storage/storage.ts'

function createTimelineFixture() {
  const storage = new Storage(scratchDir().dir)
  registerCleanup(() => storage.close())
  const registry = new StatusRegistry()
  const pane = createTimelinePane(storage, registry)
  return { storage, registry, pane, oldest: () => pane.load({ values: {} }).items.at(-1) }
}

it('the timeline offers "Allow once" only while the approval is pending', () => {
  vi.useFakeTimers({ toFake: ['Date'] })
  registerCleanup(() => vi.useRealTimers())
  const { storage, oldest } = createTimelineFixture()
  const approvals = new DeferredApprovalStore(storage)
  const runAllowAction = () => approvals.grantApproval('c1', 'the panel')
  storage.ledger.append({ type: 'answer', call: 'c1', verdict: 'deny', data: { summary: 'rm a', answer: 'rejected' } })
  approvals.addPending({ id: 'c1', summary: 'rm a', session: { places: { workspace: '/w' } } }, 'unsaved', ['a'])
  expect(oldest().links).toMatchObject([{ action: 'allow', itemId: 'c1' }])
  runAllowAction()
  expect(oldest().links).toEqual([])
  vi.setSystemTime(Date.now() + 25 * 3_600_000)
  expect(oldest().links).toMatchObject([{ action: 'allow', itemId: 'c1' }])
  runAllowAction()
  expect(approvals.consumeApprovals('/w', ['a'])).toEqual(['c1'])
  expect(() => approvals.grantApproval('C1', 'belay allow')).toThrow('it has been approved')
  expect(oldest().links).toEqual([])
})

it('the timeline uses the labels that plugins register, and strips list markers from titles', () => {
  const { storage, registry, oldest } = createTimelineFixture()
  registry.add({
    id: 'example',
    labels: { advice: { en: 'Advice', zh: '建议' }, 'stage advisor': { en: 'stage advisor', zh: '阶段 顾问' } },
  })
  const data = { summary: '- one\n- two', via: 'the panel', labels: { stage: 'advisor' } }
  storage.ledger.append({ type: 'advice', data })
  expect(oldest().title).toBe('one\ntwo')
  expect(oldest().badges.map(({ text }) => text.zh)).toEqual(['建议', '经由 本页面', '阶段 顾问'])
})

it('each call has exactly one row across all pages, however its records interleave', async () => {
  const record = fc.record({ call: fc.nat(40).map(String), verdict: fc.constantFrom('allow', 'review', 'deny') })
  const records = fc.array(record, { maxLength: 130, size: 'max' })
  const property = fc.property(records, fc.constantFrom('', 'deny'), (entries, verdict) => {
    const { storage, pane } = createTimelineFixture()
    for (const entry of entries)
      storage.ledger.append({ type: 'answer', ...entry, data: { summary: entry.call } }, { durable: false })
    const titles = []
    let cursor
    do {
      const page = pane.load({ values: { verdict }, cursor })
      titles.push(...page.items.map(({ title }) => title))
      cursor = page.next
    } while (cursor)
    const expectedCalls = entries.filter((entry) => !verdict || entry.verdict === verdict).map(({ call }) => call)
    expect(titles).toEqual([...new Set(expectedCalls)].reverse())
  })
  await fc.assert(property, { seed: 1, numRuns: 10 })
})
