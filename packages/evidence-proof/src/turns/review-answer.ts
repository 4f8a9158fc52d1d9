import { formatList, type TurnStatus, toSingleLine } from '@dsh-belay/core-engine/internal'
import { type Admission, admitsOutdatedResult, findAdmissions } from '../claims/admissions.ts'
import { assessClaims, type Evidence } from '../claims/assess-claim.ts'
import { type ClaimAssessment, OMISSION_TEXT, type ReviewedClaim, toReviewedClaim } from '../claims/claim.ts'
import { extractClaims } from '../claims/extract.ts'
import { describeRun, isCurrent } from '../evidence/check-runs.ts'
import { classifyFailures } from '../evidence/new-failures.ts'
import { formatEvidenceText } from '../messages.ts'
import type { CheckRun } from '../store/entries.ts'

const OWNS_FAILURE =
  /\b(?:I (?:broke|introduced|caused)|(?<!(?:not|n['’]t) )(?:caused|introduced) by (?:my|this)|new failures? (?:is|in|:))|我的?(?:改动|修改)导致/i

export interface ReviewOptions {
  status: TurnStatus
  /** The failed runs that the answer must admit. Empty for a sub-agent, which shares its parent's runs. */
  failedRuns: readonly CheckRun[]
  challengeUnrun: boolean
}

/** Checks the claims in `answer`, and what it says or omits about `failedRuns`. */
export async function reviewAnswer(
  answer: string,
  evidence: Evidence,
  { status: turnStatus, failedRuns, challengeUnrun }: ReviewOptions,
): Promise<ReviewedClaim[]> {
  // Admissions matter only for a failed run, and their patterns are slow to compile.
  let admissions: Admission[] | undefined
  const listAdmissions = (run: CheckRun) => {
    admissions ??= findAdmissions(answer)
    return admissions.filter((admission) => appliesToRun(admission, run))
  }
  const isOutdatedAdmitted = admitsOutdatedResult(answer)
  // Beside an admitted failure, "39 tests pass" speaks only of those 39.
  const isExcused = ({ status, failedRun }: ClaimAssessment) =>
    status === 'stale' ? isOutdatedAdmitted : failedRun !== undefined && listAdmissions(failedRun).length > 0
  const assessments = (await assessClaims(extractClaims(answer), evidence)).map(
    (assessment): ClaimAssessment => (isExcused(assessment) ? { ...assessment, status: 'keyword' } : assessment),
  )

  const { runs, history, progress } = evidence.runLog
  // A later run of the same kind is the one that the answer must describe. The status line shows the others.
  const latestFailedRuns = failedRuns.filter(
    (run) => run.turn === progress.turn && run === runs.findLast(({ kind }) => kind === run.kind),
  )
  const failureClaims = latestFailedRuns.flatMap((run): ReviewedClaim[] => {
    const runAdmissions = listAdmissions(run)
    if (runAdmissions.length > 0)
      return [
        checkPreExisting(answer, runAdmissions, run, history) ?? checkFailureCount(runAdmissions, run, history) ?? [],
      ].flat()
    const isAlreadyChallenged = assessments.some(
      ({ status, reason }) => status === 'contradicted' && reason === describeRun(run),
    )
    const isExplained = answer.trim() === '' || (isOutdatedAdmitted && !isCurrent(run))
    return isAlreadyChallenged || isExplained ? [] : [createContradiction(OMISSION_TEXT, describeRun(run))]
  })
  // In a verified turn, the status line reports a linter, type check or build that predates the last edit.
  const isOnlyReported = ({ claim, status }: ClaimAssessment) =>
    turnStatus === 'verified' && status === 'stale' && claim.kind === 'check' && claim.check !== 'tests'
  const reviewedClaims = assessments.map((assessment) => ({
    ...toReviewedClaim(assessment, challengeUnrun),
    ...(isOnlyReported(assessment) && { isChallenged: false }),
  }))
  return [...failureClaims, ...reviewedClaims]
}

function appliesToRun({ kinds, isHistorical }: Admission, run: CheckRun): boolean {
  // "It fails without the fix" explains a run that the fix followed.
  if (isHistorical && isCurrent(run)) return false
  // A compile error fails the build, the type check and the tests alike.
  const isCompileError =
    !run.counts && run.kind !== 'lint' && kinds.some((kind) => kind === 'build' || kind === 'types')
  return kinds.length === 0 || kinds.includes(run.kind) || isCompileError
}

function createContradiction(sentence: string, reason: string): ReviewedClaim {
  return { text: toSingleLine(sentence, 200), status: 'contradicted', reason, isChallenged: true }
}

function checkPreExisting(
  answer: string,
  admissions: readonly Admission[],
  run: CheckRun,
  history: readonly CheckRun[],
) {
  const admission = admissions.find(({ isCalledPreExisting }) => isCalledPreExisting)
  const { hasNewFailure, newTests } = classifyFailures(run, history)
  if (!admission || !hasNewFailure || OWNS_FAILURE.test(answer)) return undefined
  // With old and new failures, the answer may call only the old ones pre-existing.
  const oldCount = run.failedTests.length - newTests.length
  const statedCount = admission.failureCounts.at(-1)
  const isAboutOldTests =
    oldCount > 0 && (admissions.length > 1 || admission.failureCounts.length > 1) && (statedCount ?? 0) <= oldCount
  if (isAboutOldTests) return undefined
  const subject = newTests.length > 0 ? formatList(newTests, 3) : `\`${run.command}\``
  return createContradiction(
    admission.sentence,
    formatEvidenceText('evidence.new-failure', { names: subject, run: describeRun(run) }),
  )
}

/** Challenges an answer that admits fewer failures than the run had, unless another run had that many. */
function checkFailureCount(admissions: readonly Admission[], run: CheckRun, history: readonly CheckRun[]) {
  const statedCounts = admissions.flatMap(({ failureCounts }) => failureCounts)
  const [first] = admissions
  if (!first || !run.counts || admissions.some(({ failureCounts }) => failureCounts.length === 0)) return undefined
  const statedTotal = statedCounts.reduce((sum, count) => sum + count, 0)
  const isFromOtherRun = history.some(
    ({ counts, revision }) => revision === run.revision && counts?.failed === statedTotal,
  )
  return statedTotal >= run.counts.failed || isFromOtherRun
    ? undefined
    : createContradiction(first.sentence, describeRun(run))
}
