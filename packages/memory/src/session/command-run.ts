/** Parses a shell call and its output: whether it ran tests, whether it failed, and its error. */
import { stripVTControlCharacters } from 'node:util'
import type { Outcome, ToolCallContext } from '@dsh-belay/core-engine/api'
import {
  formatCommandLine,
  hasHiddenFailure,
  parseTestOutput,
  runsTests,
  type TestCounts,
} from '@dsh-belay/core-engine/checks'
import { toSingleLine } from '@dsh-belay/core-engine/internal'
import { mayExposeCredentials, sanitizeOutput } from '../extraction/extracted-record.ts'
import { containsError } from '../extraction/patterns.ts'

const OUTPUT_EDGE_LENGTH = 8000
const OMITTED_OUTPUT = '(output not kept)'
const FINISHED_STATUSES = new Set(['succeeded', 'failed', 'unknown'])
/** For these programs, exit status 1 means "false" and is not a failure. */
const PREDICATE_PROGRAMS = new Set(['grep', 'rg', 'diff', 'cmp', 'test', '[', 'which', 'pgrep'])

export interface CommandRun {
  /** Equal for repeated runs of the same command. */
  identity: string
  /** The command, formatted for display. */
  command: string
  /** `unknown` where the host reported no exit status, or a pipe hid the exit status of tests that printed no totals. */
  result: 'passed' | 'failed' | 'unknown'
  /** Only for a test run: its counts, or an empty string if it printed none. */
  totals?: string
  error?: string
}

/** Returns `undefined` unless `call` is a shell command that has finished. */
export function parseCommandRun(call: ToolCallContext, { status, exitCode, text }: Outcome): CommandRun | undefined {
  if (call.kind !== 'shell' || !FINISHED_STATUSES.has(status)) return undefined
  const tests = call.invocations.find(runsTests)
  const isPredicateResult = !tests && exitCode === 1 && PREDICATE_PROGRAMS.has(call.invocations.at(-1)?.program ?? '')
  const report = tests && parseTestOutput(stripVTControlCharacters(text))
  const failed =
    (status === 'failed' && !isPredicateResult) || hasHiddenFailure(call.invocations, text) || report?.failing
  const totals = report && formatTestCounts(report.counts)
  const run = {
    identity: tests ? formatCommandLine(tests) : call.summary,
    command: `\`${toSingleLine(sanitizeOutput(call.summary), 160)}\``,
    ...(totals !== undefined && { totals }),
  }
  const isPrivate =
    failed &&
    [call.summary, ...call.invocations.map(formatCommandLine)].some((line) =>
      mayExposeCredentials(line, call.session.places),
    )
  if (failed)
    return { ...run, result: 'failed', error: isPrivate ? OMITTED_OUTPUT : extractError(splitOutputLines(text)) }
  const isUnknown = !isPredicateResult && (status !== 'succeeded' || (tests?.statusHidden && !totals))
  return { ...run, result: isUnknown ? 'unknown' : 'passed' }
}

function formatTestCounts(counts: TestCounts | undefined): string {
  return counts ? `${counts.passed} passed, ${counts.failed} failed` : ''
}

function splitOutputLines(output: string): string[] {
  const sanitized = sanitizeOutput(output)
  const edges =
    sanitized.length > 2 * OUTPUT_EDGE_LENGTH
      ? `${sanitized.slice(0, OUTPUT_EDGE_LENGTH)}\n${sanitized.slice(-OUTPUT_EDGE_LENGTH)}`
      : sanitized
  return edges
    .split('\n')
    .map((line) => line.trim())
    .filter(Boolean)
}

/** The first lines that name an error, or else the last ones. */
function extractError(lines: readonly string[]): string {
  const errors = [...new Set(lines.filter(containsError))]
  return toSingleLine((errors.length > 0 ? errors.slice(0, 3) : lines.slice(-3)).join(' | '), 300)
}
