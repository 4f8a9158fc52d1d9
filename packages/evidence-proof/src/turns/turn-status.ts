import { dependsOnFileContents } from '@dsh-belay/core-engine/checks'
import { formatList, type TurnStatus } from '@dsh-belay/core-engine/internal'
import { describeRun, hasResult, isCurrent } from '../evidence/check-runs.ts'
import { classifyFailures } from '../evidence/new-failures.ts'
import type { RunLog } from '../evidence/run-log.ts'
import { formatEvidenceText } from '../messages.ts'
import type { CheckRun } from '../store/entries.ts'

const MAX_DESCRIBED_RUNS = 3
const MAX_LISTED_NAMES = 3

export interface TurnResult {
  status: TurnStatus
  /** One line: what ran, its result, and what changed since. */
  summary: string
  /** The failed runs behind the status `failed`. */
  failedRuns: CheckRun[]
}

/** Derives the status of the current turn from recorded runs and changes. The answer's wording plays no part. */
export function deriveTurnStatus({
  runs,
  history,
  progress,
}: Pick<RunLog, 'runs' | 'history' | 'progress'>): TurnResult {
  const checks = runs.filter(({ kind }) => dependsOnFileContents(kind))
  const startedChecks = checks.filter(({ neverStarted }) => !neverStarted)
  const hasRun = history.some(
    ({ turn, neverStarted, isBaseline }) => turn === progress.turn && !neverStarted && !isBaseline,
  )
  if (!hasRun && progress.changedPaths.length === 0)
    return { status: 'unchanged', summary: formatEvidenceText('turn-summary.unchanged'), failedRuns: [] }

  const latestTests = startedChecks.findLast(({ kind }) => kind === 'tests')
  // An edit after a failure does not show that it was fixed, unless a later run replaces it as the latest.
  const isLatestInTurn = (run: CheckRun) =>
    run.turn === progress.turn && (run === latestTests || run === startedChecks.at(-1))
  const failedRuns = checks.filter((run) => run.result === 'failed' && (isCurrent(run) || isLatestInTurn(run)))
  const status = failedRuns.length > 0 ? 'failed' : deriveStatusWithoutFailure(startedChecks, latestTests)

  // The latest run of each kind, and any other that failed. Failures come first, because the line may be cut.
  const otherRuns = checks.filter((run) => run === checks.findLast(({ kind }) => kind === run.kind)).reverse()
  const describedRuns = [...new Set([...failedRuns.toReversed(), ...otherRuns])].slice(0, MAX_DESCRIBED_RUNS)
  const parts = describedRuns.map((run) => describeRunState(run, history))
  if (!startedChecks.some(hasResult) && progress.changedPaths.length > 0) {
    const names = formatList(progress.changedPaths, MAX_LISTED_NAMES)
    parts.unshift(formatEvidenceText(checks.length > 0 ? 'turn-summary.changed' : 'turn-summary.unchecked', { names }))
  }
  return { status, summary: parts.join('; '), failedRuns }
}

function deriveStatusWithoutFailure(checks: readonly CheckRun[], latestTests: CheckRun | undefined): TurnStatus {
  const isUnknown = (run: CheckRun | undefined) => run !== undefined && !hasResult(run) && isCurrent(run)
  if (isUnknown(latestTests)) return 'unverified'
  if (checks.some((run) => run.result === 'passed' && isCurrent(run))) return 'verified'
  return checks.some(hasResult) && !isUnknown(checks.at(-1)) ? 'stale' : 'unverified'
}

function describeRunState(run: CheckRun, history: readonly CheckRun[]): string {
  let text = describeRun(run)
  const appendNames = (key: 'run.new' | 'run.pre-existing' | 'run.outdated', names: readonly string[]) => {
    if (names.length > 0) text = formatEvidenceText(key, { run: text, names: formatList(names, MAX_LISTED_NAMES) })
  }
  if (run.result === 'failed') {
    const { newTests, preExistingTests } = classifyFailures(run, history)
    appendNames('run.new', newTests)
    if (run.revision) appendNames('run.pre-existing', preExistingTests)
  }
  if (!hasResult(run)) return text
  appendNames('run.outdated', run.changedSince)
  return isCurrent(run) ? formatEvidenceText('run.current', { run: text }) : text
}
