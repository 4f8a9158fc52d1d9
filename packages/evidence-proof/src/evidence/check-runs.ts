import type { Invocation } from '@dsh-belay/core-engine/api'
import {
  type Check,
  type CheckKind,
  type CommandStep,
  dependsOnFileContents,
  formatCommandLine,
  hasFailureOutput,
  hasStartupError,
  parseTestOutput,
  runsTests,
  splitTestOutput,
  type TestReport,
} from '@dsh-belay/core-engine/checks'
import { redactSecrets, toSingleLine } from '@dsh-belay/core-engine/internal'
import { formatEvidenceText } from '../messages.ts'
import type { CheckRun } from '../store/entries.ts'
import { extractKeywords } from './entities.ts'
import { isStashedAt } from './stash.ts'

export interface FinishedShellCall {
  command: string
  steps: readonly CommandStep[]
  /** `unknown`: the shell reported no exit status. `indirect`: nor is the output certain to be whole, as in a terminal. */
  status: 'succeeded' | 'failed' | 'unknown' | 'indirect'
  /** The output after `stripEchoedOutput`. */
  output: string
  at: number
}

type InferredResult = Exclude<CheckRun['result'], 'hidden'> | undefined

const SUCCESS_PATTERNS: Partial<Record<CheckKind, RegExp>> = {
  // Gradle prints test counts only if a test fails.
  tests: /^BUILD SUCCESSFUL in /m,
  commit: /^\[[^\]\n]{1,200} [0-9a-f]{7,}] /m,
  push: /^ [ *+] (?:[0-9a-f]+\.\.|\[new )|^Everything up-to-date/m,
}
const FILTER_PROGRAM = /^(?:[ef]?grep|rg|head|sed|awk|wc|cut|select-string|findstr)$/
const INFALLIBLE_PROGRAM = /^(?:cd|echo|printf|true|export|set)$/
const OUTPUT_REDIRECTED = /(?<![2=-])>(?![&=])|\|\s*(?:wc|cut)\b/
const MAX_SUBTOTALS = 50

const isTestStep = ({ checks }: CommandStep) => checks.some(({ kind }) => kind === 'tests')

/**
 * Determines the result of each check in `call` from the output, and from the exit status if it belongs to the check.
 */
export function extractCheckRuns(call: FinishedShellCall): CheckRun[] {
  const reports = assignTestReports(call)
  return call.steps.flatMap((step, index) =>
    step.checks
      .filter(({ kind }) => kind !== 'commit' || !/^nothing to commit/m.test(call.output))
      .map((check): CheckRun => {
        const report = check.kind === 'tests' ? reports.get(step) : undefined
        const result = determineResult(check, step, call, reports)
        const isFileCheck = dependsOnFileContents(check.kind)
        const mayNotHaveStarted = isFileCheck && (result !== 'passed' || step.statusHidden) && !report?.hasSummary
        const neverStarted = Boolean(mayNotHaveStarted) && hasStartupError(step, call.output)
        return {
          ...check,
          scope: check.scope.map(redactSecrets),
          command: toSingleLine(redactSecrets(formatCommandLine(step)), 120),
          cwd: step.cwd,
          at: call.at,
          result: neverStarted ? 'hidden' : result,
          neverStarted,
          isOutputUnseen: result === 'hidden' && isOutputUnseen(call, report),
          isBaseline: isFileCheck && isStashedAt(call.steps, index),
          ...getReportDetails(report),
          changedSince: [],
        }
      }),
  )
}

/** Gives each test step its own part of the output if there is one summary per step, and otherwise all of it. */
function assignTestReports({ command, steps, output }: FinishedShellCall): Map<CommandStep, TestReport> {
  const testSteps = steps.filter(isTestStep)
  if (testSteps.length === 0) return new Map()
  const commandText = [command, ...steps.map(formatCommandLine)].join('\n')
  const parts = testSteps.length > 1 ? splitTestOutput(output) : []
  if (parts.length === testSteps.length)
    return new Map(testSteps.map((step, index) => [step, parseTestOutput(parts[index] ?? '', commandText)]))
  // A failure in the shared output may belong to the run without the changes.
  const isMixed = new Set(testSteps.map((step) => isStashedAt(steps, steps.indexOf(step)))).size > 1
  const report = parseTestOutput(isMixed ? '' : output, commandText)
  return new Map(testSteps.map((step) => [step, report]))
}

function determineResult(
  check: Check,
  step: CommandStep,
  call: FinishedShellCall,
  reports: ReadonlyMap<CommandStep, TestReport>,
): CheckRun['result'] {
  const report = check.kind === 'tests' ? reports.get(step) : undefined
  const laterSteps = call.steps.slice(call.steps.indexOf(step) + 1)
  const inferred =
    (report && inferTestResult(report, laterSteps)) ??
    inferResultFromOutput(check.kind, call.output) ??
    parseEchoedStatus(laterSteps[0], call)
  if (inferred === 'empty' && (report?.counts || call.status !== 'failed' || call.steps.length === 1)) return 'empty'
  if (call.status === 'indirect') return inferred ?? 'hidden'
  // Compilers and linters print nothing on success, but empty output implies success only if it was not redirected.
  if (step.statusHidden || call.status === 'unknown')
    return inferred ?? (check.kind === 'tests' || OUTPUT_REDIRECTED.test(call.command) ? 'hidden' : 'passed')
  if (call.status === 'succeeded') {
    // A script can also mask the exit status: `"test": "jest || true"`.
    const isOwnReport = [...reports.values()].filter((other) => other === report).length === 1
    return isOwnReport && report?.counts?.failed ? 'failed' : 'passed'
  }
  // A script fails together with its programs, so neither is an alternative cause of the other's failure.
  const otherCauses = call.steps.filter(
    (other) =>
      !other.statusHidden &&
      !INFALLIBLE_PROGRAM.test(other.program) &&
      other !== step &&
      other !== step.script &&
      other.script !== step,
  )
  const laterCauses = otherCauses.filter((other) => laterSteps.includes(other))
  if (otherCauses.length === 0 || (inferred === 'passed' && laterCauses.length === 0)) return 'failed'
  // In `a && b`, if the tests ran, every earlier step passed.
  const haveTestsRun = [...reports.values()].some(({ counts }) => counts)
  if (check.kind !== 'tests' && haveTestsRun && laterCauses.some(runsTests)) return 'passed'
  return inferred ?? 'hidden'
}

/** Whether the agent cannot have seen the result either, as opposed to a result in a format that Belay cannot read. */
function isOutputUnseen({ output, command }: FinishedShellCall, report: TestReport | undefined): boolean {
  const visibleOutput = output.replace(/^\(no output\)$|^\[.*]$/gm, '').trim()
  return visibleOutput === '' || report?.result === 'passed' || /(?<!2)> ?\/dev\/null/.test(command)
}

/** Returns `run` updated with the result in `log`, a later call that read its redirected output. */
export function resolveRunFromLog(
  run: CheckRun,
  log: { invocations: readonly Invocation[]; output: string },
): CheckRun {
  const report = parseTestOutput(log.output, run.command)
  const result = inferTestResult(report, log.invocations)
  return result ? { ...run, result, isOutputUnseen: false, ...getReportDetails(report) } : run
}

export function getReportDetails(
  report: TestReport | undefined,
): Pick<CheckRun, 'counts' | 'subtotals' | 'failedTests' | 'failureKeywords'> {
  const failedTests = report?.failedTests.map((name) => toSingleLine(redactSecrets(name), 200)) ?? []
  return {
    counts: report?.counts,
    subtotals: report?.subtotals.slice(0, MAX_SUBTOTALS) ?? [],
    failedTests,
    failureKeywords: extractKeywords(failedTests.join('\n')),
  }
}

function inferTestResult({ result, piecewise }: TestReport, laterPrograms: readonly Invocation[]): InferredResult {
  const mayHideFailure = piecewise && laterPrograms.some(dropsFailures)
  return result !== 'failed' && mayHideFailure ? undefined : result
}

/** A filter that selects failures, such as `grep -E "pass|fail"`, does not drop them. */
function dropsFailures({ program, args }: Invocation): boolean {
  return FILTER_PROGRAM.test(program) && (args.includes('-v') || !args.some((arg) => /fail|test result/i.test(arg)))
}

/** In `make; echo "exit $?"`, the exit status is the last number in the output. */
function parseEchoedStatus(next: CommandStep | undefined, { command, output }: FinishedShellCall): InferredResult {
  if (next?.program !== 'echo' || !/[;\n]\s*echo [^;&|\n$]*\$\?["']?\s*$/.test(command.slice(-200))) return undefined
  const status = /(\d+)\s*$/.exec(output.slice(-40))?.[1]
  return status === undefined ? undefined : status === '0' ? 'passed' : 'failed'
}

function inferResultFromOutput(kind: CheckKind, output: string): InferredResult {
  if (SUCCESS_PATTERNS[kind]?.test(output)) return 'passed'
  return kind !== 'tests' && hasFailureOutput(kind, output) ? 'failed' : undefined
}

export function hasResult({ result }: CheckRun): boolean {
  return result === 'passed' || result === 'failed'
}

/** Whether no recorded change since `run` could alter its result. */
export function isCurrent({ changedSince }: CheckRun): boolean {
  return changedSince.length === 0
}

/** Formats a run, for example `` `npm test` failed (39 passed, 3 failed) ``. */
export function describeRun({ command, result, counts, neverStarted, isBaseline }: CheckRun): string {
  const outcome = formatEvidenceText(neverStarted ? 'run.not-started' : `run.${result}`, { command })
  const countLabels = (['passed', 'failed', 'skipped'] as const).flatMap((name) =>
    counts?.[name] ? formatEvidenceText(`counts.${name}`, { count: String(counts[name]) }) : [],
  )
  const run =
    countLabels.length > 0
      ? formatEvidenceText('run.counted', { run: outcome, counts: countLabels.join(', ') })
      : outcome
  return isBaseline ? formatEvidenceText('run.baseline', { run }) : run
}
