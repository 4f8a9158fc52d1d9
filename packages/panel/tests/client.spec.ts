import * as fc from 'fast-check'
import { expect, it } from 'vitest'
import { countRows, loadMorePages, refreshFirstPage } from '../src/client/data/pagination.ts'
import { splitCodeSpans } from '../src/client/ui/code-spans.ts'
import { splitDiffRuns } from '../src/client/ui/diff-runs.ts'
import { computeAxisMax, formatCountdown } from '../src/client/ui/format.ts'

const PAGE_SIZE = 5

it('pagination has no gap or duplicate for any interleaving of appends and scrolling', async () => {
  const steps = fc.array(fc.record({ appended: fc.nat(8), scrolled: fc.nat(12) }), { maxLength: 15 })
  await fc.assert(
    fc.asyncProperty(steps, async (history) => {
      let ids = []
      let loadCount = 0
      const load = async (cursor) => {
        loadCount++
        const page = ids.filter((id) => id < Number(cursor ?? Number.POSITIVE_INFINITY)).slice(0, PAGE_SIZE)
        return { items: page.map((id) => ({ id })), ...(page.length === PAGE_SIZE && { next: String(page.at(-1)) }) }
      }
      let current
      for (const { appended, scrolled } of history) {
        ids = Array.from({ length: ids.length + appended }, (_, id) => id).reverse()
        loadCount = 0
        current = await refreshFirstPage(load, current)
        expect(loadCount).toBe(1)
        const expectedCount = countRows(current) + scrolled
        current = await loadMorePages(load, current, expectedCount)
        expect(current.items.map(({ id }) => id)).toEqual(ids.slice(0, Math.max(expectedCount, countRows(current))))
      }
    }),
    { seed: 1 },
  )
})

it('splitDiffRuns classifies lines without changing the text', async () => {
  expect(splitDiffRuns('--- a/x\n+++ b/x\n@@ -1 +1,2 @@\n-a\n+b\n+c\n d').map(({ kind }) => kind)).toEqual([
    'heading',
    'removed',
    'added',
    'context',
  ])
  const diffs = fc.string({ unit: fc.constantFrom('+', '-', '@', '\n', '\r', 'a', '税') })
  const splitAndJoin = (diff) =>
    splitDiffRuns(diff)
      .map(({ text }) => text)
      .join('')
  await fc.assert(
    fc.property(diffs, (diff) => splitAndJoin(diff) === diff),
    { seed: 1 },
  )
})

it.each([
  ['[belay:unsaved-work] `rm a` needs approval.', ['', 'rm a', ' needs approval.']],
  ['Stopped: [belay:time-limit] Too long.', ['Stopped: Too long.']],
  ['运行 `npm test`。', ['运行 ', 'npm test', '。']],
  ['`echo: [belay:x] y`', ['', 'echo: [belay:x] y', '']],
  ['`echo `rm a`` needs approval.', ['`echo `rm a`` needs approval.']],
  ['`echo "`rm a`"` needs approval.', ['`echo "`rm a`"` needs approval.']],
])('splitCodeSpans splits %s', (text, expectedParts) => {
  expect(splitCodeSpans(text)).toEqual(expectedParts)
})

it('formatCountdown and computeAxisMax round up', () => {
  expect([-5, 1, 59_001, 3_723_000].map(formatCountdown)).toEqual(['0:00', '0:01', '1:00', '1:02:03'])
  expect([0, 0.32, 2, 51].map(computeAxisMax)).toEqual([1, 0.5, 2, 100])
})
