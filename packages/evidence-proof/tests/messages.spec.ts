import { localizeRecognizedText } from '@dsh-belay/core-engine/internal'
import { expect, it } from 'vitest'
import { formatClaim } from '../src/claims/claim.ts'
import { describeRun } from '../src/evidence/check-runs.ts'
import { deriveTurnStatus } from '../src/turns/turn-status.ts'

const createRun = (fields) => ({
  kind: 'tests',
  scope: [],
  command: 'cd api; npm test (all), now',
  result: 'failed',
  counts: { passed: 1939, failed: 3, skipped: 0 },
  failedTests: [],
  changedSince: [],
  turn: 1,
  ...fields,
})

function summarizeInChinese(runs, changedPaths) {
  const { summary } = deriveTurnStatus({ runs, history: runs, progress: { turn: 1, changedPaths } })
  return localizeRecognizedText(summary, 'turn-summary.').zh
}

it('translates a stored turn summary, and keeps the separators inside a command', () => {
  const lintRun = createRun({ kind: 'lint', command: 'biome check', result: 'passed', counts: undefined })
  expect(summarizeInChinese([lintRun, createRun({ changedSince: ['a.ts', 'b.ts'] })], ['a.ts'])).toBe(
    '`cd api; npm test (all), now` 失败（1939 个通过，3 个失败），之后 a.ts 和 b.ts 有改动；`biome check` 通过，此后没有相关改动',
  )
  expect(summarizeInChinese([], ['a', 'b', 'c', 'd', 'e'])).toBe('a, b, c 及其他 2 项 有改动，但没有运行任何检查')
  expect(summarizeInChinese([], [])).toBe('没有改动相关文件，也没有运行检查')
})

it.each([
  [
    { text: 'All tests pass.', status: 'contradicted', reason: describeRun(createRun({ command: 'npm test' })) },
    '“All tests pass.”与证据矛盾：`npm test` 失败（1939 个通过，3 个失败）。',
  ],
  [
    { text: 'Lint is clean.', status: 'unsupported', reason: 'a reason of a later release' },
    '“Lint is clean.”没有证据支持：a reason of a later release。',
  ],
])('translates the challenge of %o', (claim, expected) => {
  expect(localizeRecognizedText(formatClaim(claim), 'challenge.').zh).toBe(expected)
})
