import { parseFailedTestName, parseNumberedFailure } from './failed-tests.ts'
import {
  createCounts,
  getCountKey,
  parseSummaryLine,
  parseUnittestVerdict,
  type SummaryLine,
  type TestCounts,
} from './test-summaries.ts'

/** The parsed output of a test runner. */
export interface TestReport {
  /** What the output alone shows. `empty`: no test ran, or all were skipped. Absent if it shows no result. */
  result?: 'passed' | 'failed' | 'empty' | undefined
  /** Whether `result` is `failed`. The failure may be one that `counts` does not include, such as a teardown error. */
  failing: boolean
  /** Whether the output has a test runner's own result lines, so that the program that printed it ran tests. */
  hasSummary: boolean
  /** Absent if the output does not count tests. `go test` without `-v` lists only packages. */
  counts?: TestCounts | undefined
  /** Other counts that a claim may quote: passing files, or the passing tests of each binary. */
  subtotals: number[]
  /** The names of the failed tests that the output shows. */
  failedTests: string[]
  /** Whether the summary has several parts, so that an output filter could drop a failing one. */
  piecewise: boolean
}

const MAX_LINE_LENGTH = 1000
const MAX_FAILED_TESTS = 200

/** pnpm and turbo prefix each line with the package and script names. */
const SCRIPT_PREFIX = /^\S+[: ]test(?::[\w-]+)?: /
const PASSING_FILES = /^Test (?:Files|Suites:) .*?(\d+) passed/
const UNITTEST_TOTAL = /^Ran (\d+) tests? in /
const GO_TEST = /^--- (PASS|FAIL|SKIP): /
const GO_PACKAGE = /^(?:ok|FAIL)\s+\S+\s+(?:[\d.]+s|\(cached\))(?!.*\[no tests to run])/
const TAP_PLAN = /^1\.\.\d+$/
const TAP_RESULT = /^(not )?ok \d+\b(.*# (?:skip|todo))?/i
/** node:test reports a file in which no test matched as one passing test with the file's name. */
const NODE_EMPTY_FILE = /^(?:✔|ok \d+ -) \S+\.[cm]?[jt]s(?: \([\d.]+ms\))?$/
const NODE_TEST_FILTER = /--test-(?:name-pattern|skip-pattern|only)\b/
const PYTEST_PROGRESS = /^(?:\S+\.py )?([.FEsxX]+) +\[ *(\d+)%]$/
const PYTEST_MARKS: Record<string, keyof TestCounts> = { '.': 'passed', F: 'failed', E: 'failed' }
const CTEST_SKIPPED = /^\d+ - \S+ \(Skipped\)$/
const NO_TESTS =
  /^No tests? (?:files )?(?:found|were found|executed)|^(?:\[INFO] )?(?:Tests are skipped|No tests to run)\.|^(?:ok|\?)\s.*\[no (?:tests to run|test files)]|^> Task \S*:test (?:NO-SOURCE|SKIPPED)|^No examples found/
/** Failures that a summary does not count. */
const RUN_FAILURE =
  /^(?:Errors +\d+ errors?|Vitest caught \d+ unhandled|Test (?:Files|Suites:) +\d+ failed|error: (?:test failed|could not compile)|npm (?:ERR!|error) |ELIFECYCLE|(?:\[INFO] )?BUILD FAIL|make(?:\[\d+])?: \*\*\*|FAIL\t|✖ failing tests:|!{3,} .+ !{3,}$|INTERNALERROR>|\d+ (?:errors? (?:was|were) not a part of any test|interrupted$|uncaught exceptions?$|unhandled rejections?$)|FAILED \((?:failures|errors)=|DO \*NOT\* COMMIT!)/
/** A test's own log may contain such a line, so it counts only if there is no summary. */
const FAILURE_MARK = /^(?:× |FAIL(?:ED)?\b)/

/** Returns the text of an output event of `go test -json`, an empty string for another event, or else `line`. */
function unwrapGoEvent(line: string): string {
  if (!/^\{"(?:Time|Action)":/.test(line)) return line
  try {
    return String(JSON.parse(line).Output ?? '').trimEnd()
  } catch {
    return line
  }
}

function addCounts(total: TestCounts | undefined, counts: Partial<TestCounts>): TestCounts {
  const { passed, failed, skipped } = total ?? createCounts()
  return {
    passed: Math.max(0, passed + (counts.passed ?? 0)),
    failed: failed + (counts.failed ?? 0),
    skipped: skipped + (counts.skipped ?? 0),
  }
}

/** Yields each line of `output`, trimmed and as printed, with the counts that it summarizes. */
function* scanLines(output: string): Generator<{ line: string; rawLine: string; summary: SummaryLine | undefined }> {
  let unittestTotal: number | undefined
  for (const outputLine of output.split(/\r?\n/)) {
    if (outputLine.length > MAX_LINE_LENGTH) continue
    const rawLine = unwrapGoEvent(outputLine).replace(SCRIPT_PREFIX, '')
    const line = rawLine.trim()
    if (line === '') continue
    const verdict = unittestTotal === undefined ? undefined : parseUnittestVerdict(line, unittestTotal)
    const total = UNITTEST_TOTAL.exec(line)?.[1]
    if (verdict || total) unittestTotal = verdict ? undefined : Number(total)
    yield { line, rawLine, summary: verdict ?? parseSummaryLine(line) }
  }
}

/** Counts the tests of a runner that printed one mark or line per test but no summary: go, bats and `pytest -qq`. */
function countResultLines(rawLines: readonly string[]): TestCounts | undefined {
  const hasTapPlan = rawLines.some((line) => TAP_PLAN.test(line))
  const progress = rawLines.flatMap((line) => (line.endsWith('%]') && [PYTEST_PROGRESS.exec(line)]) || [])
  const [firstLine, lastLine] = [progress[0], progress.at(-1)]
  const marks = progress.map((match) => match?.[1] ?? '').join('')
  // A filter such as `tail` drops the first lines, in which case their share of the marks is below their percentage.
  const isProgressComplete =
    lastLine?.[2] === '100' && Number(firstLine?.[2]) <= (100 * (firstLine?.[1]?.length ?? 0)) / marks.length + 1
  let counts: TestCounts | undefined
  for (const mark of isProgressComplete ? marks : '')
    counts = addCounts(counts, { [PYTEST_MARKS[mark] ?? 'skipped']: 1 })
  for (const line of rawLines) {
    const tap = hasTapPlan ? TAP_RESULT.exec(line) : null
    const word = tap ? (tap[2] ? 'skip' : tap[1] ? 'fail' : 'pass') : GO_TEST.exec(line)?.[1]
    if (word) counts = addCounts(counts, { [getCountKey(word)]: 1 })
  }
  return counts
}

/**
 * Parses `output`, which must have no ANSI colors. The output of several runs is added up. A node:test file of
 * top-level assertions prints the same as one whose tests were filtered out, so it passes only if `command` has no filter.
 */
export function parseTestOutput(output: string, command?: string): TestReport {
  const scanned = [...scanLines(output)]
  const lines = scanned.map(({ line }) => line)
  const hasLine = (pattern: RegExp) => lines.some((line) => pattern.test(line))
  const countLines = (pattern: RegExp) => lines.filter((line) => pattern.test(line)).length
  const summaries = scanned.flatMap(({ summary }) => summary ?? [])

  let counts = summaries.reduce<TestCounts | undefined>((total, summary) => addCounts(total, summary.counts), undefined)
  if (counts) {
    // tape and CTest count a skipped test as passed.
    const tapeSkips = hasLine(/^# skip +\d+$/) ? counts.skipped : 0
    const ctestSkips = countLines(CTEST_SKIPPED)
    const mayBeFiltered = command === undefined || NODE_TEST_FILTER.test(command) || hasLine(NODE_TEST_FILTER)
    const emptyFiles = mayBeFiltered && hasLine(/^[#ℹ] pass \d/) ? countLines(NODE_EMPTY_FILE) : 0
    counts = addCounts(counts, { passed: -(tapeSkips + ctestSkips + emptyFiles), skipped: ctestSkips })
  }
  counts ??= countResultLines(scanned.map(({ rawLine }) => rawLine))

  const names = lines.flatMap((line) => parseFailedTestName(line) ?? [])
  const failing =
    (counts?.failed ?? 0) > 0 ||
    hasLine(RUN_FAILURE) ||
    // In TAP, node:test does not count a suite whose hook failed.
    (hasLine(TAP_PLAN) && hasLine(/^not ok \d(?!.*# TODO)/)) ||
    (!counts && (names.length > 0 || hasLine(FAILURE_MARK)))
  if (names.length === 0 && counts?.failed)
    names.push(...[...new Set(lines.flatMap((line) => parseNumberedFailure(line) ?? []))].slice(0, counts.failed))

  const hasGoPackage = hasLine(GO_PACKAGE)
  const hasPassed = counts ? counts.passed > 0 : hasGoPackage
  const isEmpty = counts !== undefined || hasLine(NO_TESTS)
  return {
    result: failing ? 'failed' : hasPassed ? 'passed' : isEmpty ? 'empty' : undefined,
    failing,
    hasSummary: counts !== undefined || hasGoPackage,
    counts,
    subtotals: [
      ...summaries.map((summary) => summary.counts.passed),
      ...lines.map((line) => Number(PASSING_FILES.exec(line)?.[1] ?? 0)),
    ].filter(Boolean),
    failedTests: failing ? [...new Set(names)].slice(0, MAX_FAILED_TESTS) : [],
    piecewise: hasGoPackage || hasLine(GO_TEST) || summaries.some(({ isPartial }) => isPartial),
  }
}

/** Splits the output of consecutive runs after each complete summary. Trailing text belongs to the last part. */
export function splitTestOutput(output: string): string[] {
  const parts: string[][] = [[]]
  for (const { rawLine, summary } of scanLines(output)) {
    parts.at(-1)?.push(rawLine)
    if (summary && (!summary.isPartial || /^[#ℹ] todo /.test(rawLine))) parts.push([])
  }
  const trailingLines = parts.length > 1 ? (parts.pop() ?? []) : []
  return parts.map((part, index) => (index === parts.length - 1 ? part.concat(trailingLines) : part).join('\n'))
}
