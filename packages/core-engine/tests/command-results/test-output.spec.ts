import { readFileSync } from 'node:fs'
import * as fc from 'fast-check'
import { expect, it } from 'vitest'
import { parseTestOutput } from '../../src/checks.ts'

/** Reads the real output of `runner` for two passing tests, a failing test named "refund" and a skipped test. */
const readRunnerOutput = (runner) => readFileSync(new URL(`outputs/${runner}.txt`, import.meta.url), 'utf8')

it.each([
  'vitest',
  'jest',
  'node',
  'node-tap',
  'pytest',
  'go',
  'go-json',
  'cargo',
  'tape',
  'mocha',
  'playwright',
  'pytest-qq',
  'unittest',
  'rspec',
  'minitest',
  'phpunit',
  'bats',
  'deno',
  'ctest',
  'gradle',
  'maven',
])('parseTestOutput parses the output of %s', (runner) => {
  for (const output of [readRunnerOutput(runner), readRunnerOutput(runner).replaceAll('\n', '\r\n')]) {
    const { counts, failing, failedTests } = parseTestOutput(output)

    expect({ counts, failing }).toEqual({ counts: { passed: 2, failed: 1, skipped: 1 }, failing: true })
    expect(failedTests).toEqual([expect.stringMatching(/refund/i)])
  }
})

it.each([
  [readRunnerOutput('vitest-unhandled'), [2, 0, 1], true],
  ['  5 passing (12ms)\n  1 pending\n  2 failing', [5, 2, 1], true],
  ['Ran 7 tests in 0.01s\n\nFAILED (failures=1, errors=1, skipped=2)', [3, 2, 2], true],
  [readRunnerOutput('ava'), [0, 1, 1], true],
  [readRunnerOutput('ava-passed'), [1, 0, 0], false],
  [readRunnerOutput('playwright-flaky'), [2, 0, 0], false],
  [readRunnerOutput('maven-flaky'), [3, 0, 1], false],
  ['FAILED to reach the cache, retrying\n3 passed, 1 warning in 0.2s', [3, 0, 0], false],
  ['a:test:  Tests  3 passed (3)\npackages/b test:  Tests  4 passed (4)', [7, 0, 0], false],
])('parseTestOutput parses summary %#', (output, [passed, failed, skipped], failing) => {
  expect(parseTestOutput(output)).toMatchObject({ counts: { passed, failed, skipped }, failing })
})

it.each([
  ['ok  \tshop/api\t0.2s\nok  \tshop/x\t0.1s [no tests to run]', 'passed'],
  ['ok  \tshop/api\t0.2s\nFAIL\tshop/db [build failed]', 'failed'],
])('parseTestOutput does not count the packages of go test as tests: %#', (output, result) => {
  expect(parseTestOutput(output)).toMatchObject({ result, counts: undefined })
})

it('parseTestOutput ignores log lines around the summary', async () => {
  const logLines = fc.array(fc.string({ unit: 'grapheme' }).map((text) => `log ${text}`))
  const count = fc.nat(100_000)
  await fc.assert(
    fc.property(logLines, count, count, (lines, passed, failed) => {
      const output = [...lines, `Tests:  ${failed} failed, ${passed} passed`, ...lines].join('\n')
      expect(parseTestOutput(output)).toMatchObject({ counts: { passed, failed }, failing: failed > 0 })
    }),
    { seed: 8 },
  )
})
