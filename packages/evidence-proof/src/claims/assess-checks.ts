import { type CheckKind, dependsOnFileContents } from '@dsh-belay/core-engine/checks'
import { formatList } from '@dsh-belay/core-engine/internal'
import { describeRun, hasResult, isCurrent } from '../evidence/check-runs.ts'
import { extractKeywords } from '../evidence/entities.ts'
import { isTestFile } from '../evidence/file-kinds.ts'
import type { RunLog } from '../evidence/run-log.ts'
import { coversRun } from '../evidence/supersession.ts'
import { formatEvidenceText } from '../messages.ts'
import type { CheckRun } from '../store/entries.ts'
import { type ClaimOf, type ClaimResult, isChallenged } from './claim.ts'

const MAX_SUMMED_RUNS = 10

export interface CheckEvidence {
  runLog: Pick<RunLog, 'runs' | 'history' | 'progress'>
  /** The runs of `kind` from the most recent earlier session of this workspace that has any. */
  listEarlierRuns(kind: CheckKind): readonly CheckRun[]
  /** Lists the relevant files that changed after `run`, regardless of who changed them. */
  listFilesChangedSince(run: CheckRun): Promise<readonly string[]>
}

/** Assesses the claim that the check in `run` currently passes. */
async function assessRun(run: CheckRun, evidence: CheckEvidence): Promise<ClaimResult> {
  const reason = describeRun(run)
  if (run.result === 'failed') return { status: 'contradicted', reason, failedRun: run }
  if (run.result === 'empty' || run.neverStarted) return { status: 'contradicted', reason }
  if (run.result === 'hidden' && run.isOutputUnseen)
    return { status: 'contradicted', reason: formatEvidenceText('evidence.piped', { run: reason }) }
  const changed = dependsOnFileContents(run.kind) ? await evidence.listFilesChangedSince(run) : []
  if (changed.length > 0)
    return {
      status: 'stale',
      reason: formatEvidenceText('evidence.outdated', { names: formatList(changed, 3), command: run.command }),
    }
  return { status: run.result === 'hidden' ? 'unsupported' : 'exact', reason }
}

export async function assessCheck(claim: ClaimOf<'check'>, evidence: CheckEvidence): Promise<ClaimResult | undefined> {
  const { runs, progress } = evidence.runLog
  const selectedRuns = selectRuns(claim.check, runs)
  if (!dependsOnFileContents(claim.check))
    return selectedRuns.length > 0 ? assessRuns(claim, selectedRuns, evidence) : undefined
  // The agent may have checked its work with a program that Belay does not know.
  const unknownRevision = claim.check === 'tests' ? progress.unknownTestsRevision : progress.unknownProgramRevision
  const mayHaveRunUnknown = unknownRevision === progress.revision
  if (selectedRuns.length > 0) {
    const result = await assessRuns(claim, selectedRuns, evidence)
    const isOvertaken = result.status === 'stale' ? claim.check === 'tests' : !selectedRuns.some(hasResult)
    return mayHaveRunUnknown && isOvertaken && isChallenged(result)
      ? { status: 'unsupported', reason: result.reason }
      : result
  }
  if (unknownRevision >= 0) return undefined
  const earlierRuns = evidence.listEarlierRuns(claim.check)
  if (earlierRuns.length === 0)
    return { status: 'unsupported', reason: formatEvidenceText('evidence.no-check'), neverRan: true }
  const { status, reason, ...details } = await assessRuns(claim, earlierRuns, evidence)
  return {
    ...details,
    status: status === 'exact' ? 'earlier-session' : status,
    reason: formatEvidenceText('evidence.earlier-session', { reason }),
  }
}

/** Selects the runs of `kind`. A compiler checks types, and a test run of compiled code builds it. */
function selectRuns(kind: CheckKind, runs: readonly CheckRun[]): readonly CheckRun[] {
  const matchingRuns = runs.filter((run) => run.kind === kind)
  if (matchingRuns.length > 0 || (kind !== 'build' && kind !== 'types')) return matchingRuns
  // mypy and pyright build nothing.
  const compilerRuns = runs.filter((run) => run.language !== 'python' && (run.kind === 'build' || run.kind === 'types'))
  const compilesTests = ({ language, result }: CheckRun) =>
    language !== 'js' && language !== 'python' && result === 'passed'
  return compilerRuns.length > 0
    ? compilerRuns
    : runs.filter((run) => run.kind === 'tests' && compilesTests(run) && !/^(?:npm|pnpm|yarn) /.test(run.command))
}

async function assessRuns(
  claim: ClaimOf<'check'>,
  runs: readonly CheckRun[],
  evidence: CheckEvidence,
): Promise<ClaimResult> {
  const { only, count, whole } = claim
  const currentRuns = runs.filter((run) => hasResult(run) && isCurrent(run))
  const namedRun = currentRuns.findLast((run) =>
    hasMatchingName(only, [...extractKeywords(`${run.scope} ${run.suite ?? ''}`), ...run.failureKeywords]),
  )
  const countedRun = currentRuns.findLast((run) => count !== undefined && run.counts?.passed === count)
  const run = countedRun ?? namedRun ?? (runs.at(-1) as CheckRun)

  if (count !== undefined && !matchesCount(claim, run, evidence))
    return { status: 'contradicted', reason: describeRun(run) }
  if (run.result === 'failed' && only !== undefined && isCurrent(run) && refersToPassingSubset(claim, run))
    return { status: 'keyword', reason: describeRun(run) }
  const result = await assessRun(run, evidence)
  if (result.status !== 'exact') return result
  const otherRun = only === undefined && run !== countedRun && runs.findLast((other) => refutesPass(other, run, whole))
  if (otherRun) return assessRun(otherRun, evidence)
  const isExact = only ? namedRun !== undefined : !whole || run.scope.length === 0
  return isExact ? result : { ...result, status: 'keyword' }
}

/** Whether `other` shows that `passedRun` does not support an unrestricted claim, or one about the `whole` suite. */
function refutesPass(other: CheckRun, passedRun: CheckRun, whole: boolean): boolean {
  if (other === passedRun || (other.kind !== 'tests' && other.language !== passedRun.language)) return false
  const isBroader = coversRun(other, passedRun)
  const isSeparate =
    other.host !== passedRun.host ||
    other.suite !== passedRun.suite ||
    Boolean(other.language && passedRun.language && other.language !== passedRun.language)
  if (other.result === 'failed') return (isBroader || isSeparate) && (whole || isCurrent(other))
  // After the full suite, the agent may add a test and run only that one.
  return (
    whole && other.result === 'passed' && other.scope.length === 0 && isBroader && !other.changedSince.every(isTestFile)
  )
}

function refersToPassingSubset({ only }: ClaimOf<'check'>, { failureKeywords, scope }: CheckRun): boolean {
  const isWholeScope = scope.length === 1 && hasMatchingName(only, extractKeywords(`${scope}`))
  return !isWholeScope && !hasMatchingName(only, failureKeywords)
}

/** Whether any of `names` is in `words`, ignoring a plural "s": "the order tests" matches `test_orders.py`. */
function hasMatchingName(names: readonly string[] = [], words: readonly string[]): boolean {
  return names.some((name) => words.some((word) => word === name || word === `${name}s` || `${word}s` === name))
}

/** Whether `count` can come from the session's runs: from one of them, from a sum, or from one without readable counts. */
function matchesCount({ count = 0, only }: ClaimOf<'check'>, run: CheckRun, { runLog }: CheckEvidence): boolean {
  // `go test` counts top-level tests, whereas users count subtests.
  if (!run.counts || run.language === 'go' || runLog.progress.unknownTestsRevision >= 0) return true
  const testRuns = [
    run,
    ...runLog.history.filter((other) => other !== run && other.kind === 'tests' && !other.neverStarted),
  ]
  if (testRuns.some(({ counts, result }) => !counts && (result === 'passed' || result === 'hidden'))) return true
  if (testRuns.some(({ subtotals }) => subtotals.includes(count))) return true
  const passedCounts = testRuns.map(({ counts }) => counts?.passed ?? 0)
  if (only !== undefined) return count <= passedCounts.reduce((sum, passed) => sum + passed)
  // unittest prints only the total, so a skipped test is commonly reported as one of the tests that ran.
  const totals = testRuns.map(
    ({ counts, language }) => (counts?.passed ?? 0) + (language === 'python' ? (counts?.skipped ?? 0) : 0),
  )
  const sums = [passedCounts, totals].flatMap((numbers) =>
    numbers
      .slice(-MAX_SUMMED_RUNS)
      .reduce((partialSums, number) => partialSums.flatMap((sum) => [sum, sum + number]), [0]),
  )
  return [...passedCounts, ...totals, ...sums].includes(count)
}

export async function assessAllChecks(evidence: CheckEvidence): Promise<ClaimResult | undefined> {
  // A check that is not installed is not one of "all checks", except for the tests.
  const runs = evidence.runLog.runs.filter(
    ({ kind, neverStarted }) => dependsOnFileContents(kind) && (!neverStarted || kind === 'tests'),
  )
  if (runs.length === 0 && evidence.runLog.progress.unknownProgramRevision >= 0) return undefined
  const kinds = new Set<CheckKind>(runs.length > 0 ? runs.map(({ kind }) => kind) : ['tests'])
  const results = await Promise.all(
    [...kinds].map((check) => assessCheck({ kind: 'check', check, whole: true, text: '' }, evidence)),
  )
  return results.find((result) => result && isChallenged(result)) ?? results[0]
}
