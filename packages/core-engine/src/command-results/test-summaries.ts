export interface TestCounts {
  passed: number
  failed: number
  skipped: number
}

/** The counts in one summary line of a test runner. */
export interface SummaryLine {
  counts: TestCounts
  /** Whether the line is only a part of the run's summary, so that an output filter could drop a failing part. */
  isPartial: boolean
}

/** Lines that count each result, as in `1 failed, 2 passed`. */
const ITEMIZED_SUMMARIES: readonly (readonly [pattern: RegExp, isPartial: boolean])[] = [
  [/^Tests:? +\d+ (?:passed|failed|skipped|todo)/, false], // vitest, jest
  [
    /^(?:=+ )?(?:tests finished: )?(?:\d+ (?:passed|failed|skipped|errors?|x(?:fail|pass)ed|deselected)\b.*|no tests ran) in [\d.]+ ?s/,
    false,
  ], // pytest, sympy
  [/^(?:=+ )?tests finished: \d+ /, false], // sympy, if the line is wrapped
  [/^Summary \[.*] \d+ tests? run:/, false], // nextest
  [/^(?:ok|FAILED) \| \d+ passed/, false], // deno
  [/^test result: (?:ok|FAILED)\./, true], // cargo
  [
    /^\d+ (?:tests? )?(?:passing|failing|pending|pass|fail|skip|passed|failed|skipped|flaky|todo)(?: \([\d.]+ ?m?s?\))?$/,
    true,
  ], // mocha, bun, playwright, ava
]
/** Lines that give a total and count only the tests that did not pass. */
const TOTAL_SUMMARIES: readonly (readonly [pattern: RegExp, isPartial: boolean])[] = [
  [/^(?:\[\w+] )?Tests run: (\d+), Failures: \d+, Errors: \d+, Skipped: \d+(?:, Flakes: \d+)?$/, true], // maven
  [/^(?:Passed|Failed)! +- Failed: .* Total: +(\d+)/, true], // dotnet
  [/^(\d+) tests? completed, \d+ /, true], // gradle
  [/^OK \((\d+) tests?(?:, \d+ assertions?)?\)/, false], // phpunit, junit
  [/^Tests: (\d+), Assertions: /, false], // phpunit
  [/^\d+% tests passed, \d+ tests? failed out of (\d+)/, false], // ctest
  [/^(\d+) (?:examples?|tests?|specs?|runs), (?:\d+ assertions, )?\d+ failures?/, false], // rspec, mix, bats, jasmine, minitest
]
const ITEM = /(\d+) (?:tests? )?(pass|flaky|fail|error|exception|skip|pending|ignored|todo|xfail|expected)/g
const NOT_PASSED_ITEM = /(\d+) (?:tests? )?(fail|error|skip|pending)|(Fail|Error|Skip|Incomplete)\w*: +(\d+)/g
/** node:test and tape print one count per line. */
const TAP_TOTAL = /^[#ℹ] (pass|fail|cancelled|skip|skipped|todo) +(\d+)$/
const UNITTEST_ITEM = /(expected failures|unexpected successes|failures|errors|skipped|SKIP)=(\d+)/g

export const createCounts = (): TestCounts => ({ passed: 0, failed: 0, skipped: 0 })

/** A flaky test passed on a retry. An expected failure proves nothing, so it counts as skipped. */
export function getCountKey(word: string): keyof TestCounts {
  if (/^(?:pass|flaky)/i.test(word)) return 'passed'
  return /^(?:fail|error|exception|cancel|unexpected)/i.test(word) ? 'failed' : 'skipped'
}

function sumItems(items: Iterable<readonly [word: string, count: string | undefined]>, total?: number): TestCounts {
  const counts = createCounts()
  for (const [word, count] of items) counts[getCountKey(word)] += Number(count)
  if (total !== undefined) counts.passed = Math.max(0, total - counts.failed - counts.skipped)
  return counts
}

export function parseSummaryLine(line: string): SummaryLine | undefined {
  for (const [pattern, isPartial] of TOTAL_SUMMARIES) {
    const total = pattern.exec(line)?.[1]
    if (total === undefined) continue
    const items = line.matchAll(NOT_PASSED_ITEM).map(([, n, word, label, m]) => [word ?? label ?? '', n ?? m] as const)
    return { counts: sumItems(items, Number(total)), isPartial }
  }
  for (const [pattern, isPartial] of ITEMIZED_SUMMARIES) {
    if (pattern.test(line))
      return { counts: sumItems(line.matchAll(ITEM).map(([, count, word = '']) => [word, count])), isPartial }
  }
  const [, word, count] = TAP_TOTAL.exec(line) ?? []
  return word ? { counts: sumItems([[word, count]]), isPartial: true } : undefined
}

/** Parses unittest's `OK` or `FAILED (failures=1)`, which follows `Ran <total> tests`. */
export function parseUnittestVerdict(line: string, total: number): SummaryLine | undefined {
  if (!/^(?:OK|FAILED|NO TESTS RAN)(?: \(.*\))?$/.test(line)) return undefined
  const items = line.matchAll(UNITTEST_ITEM).map(([, word = '', count]) => [word, count] as const)
  return { counts: sumItems(items, total), isPartial: false }
}
