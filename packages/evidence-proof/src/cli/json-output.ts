import type { InitializedCase } from '../case/init.ts'
import type { ExportedCase } from '../delivery/export.ts'
import type { Delivery } from '../delivery/verify.ts'
import type { CheckRun } from '../store/entries.ts'
import type { StoredClaim, StoredTurn } from '../store/evidence-store.ts'
import type { TranscriptReview } from '../turns/transcript.ts'
import type { VerifierResult } from '../verifier/verifier.ts'

/**
 * The `--json` output of `belay proof` and `belay claims`. Its field names are a released format. Signed objects are included as they are,
 * because `case/statements.ts` defines their fields.
 */

export function serializeInitializedCase(created: InitializedCase, patchFile: string) {
  const { caseDirectory, keysDirectory, order, frozenFiles } = created
  return { case: caseDirectory, keys: keysDirectory, order, frozenFiles, patch: patchFile }
}

export function serializeVerifierResult(result: VerifierResult) {
  return { verdict: result.verdict, reason: result.reason, tests: result.tests, output: result.output }
}

export function serializeExportedCase(exported: ExportedCase) {
  return { delivery: exported.delivery, verdict: exported.verdict, reason: exported.reason }
}

export function serializeDelivery({ state, acceptance }: Delivery, diff: string | undefined) {
  return {
    intact: true,
    verdict: state.outcome.verdict,
    reason: state.outcome.reason,
    acceptance: acceptance ?? null,
    order: state.order,
    log: state.head,
    changes: state.netChanges,
    tests: state.lastVerdict?.tests,
    diff,
  }
}

export function serializeClaimsList(list: {
  turns: StoredTurn[]
  runs: (CheckRun & { session: string })[]
  claims: StoredClaim[]
}) {
  return {
    turns: list.turns.map((turn) => ({
      at: turn.at,
      session: turn.session,
      status: turn.status,
      summary: turn.summary,
      problems: turn.problems,
    })),
    runs: list.runs.map(({ counts, ...run }) => ({
      at: run.at,
      session: run.session,
      kind: run.kind,
      command: run.command,
      result: run.neverStarted ? 'not-started' : run.result,
      counts: counts && { passed: counts.passed, failed: counts.failed, skipped: counts.skipped },
      failedTests: run.failedTests,
      baseline: run.isBaseline ?? false,
    })),
    claims: list.claims.map((claim) => ({
      at: claim.at,
      session: claim.session,
      origin: claim.origin,
      text: claim.text,
      standing: claim.status,
      reason: claim.reason,
    })),
  }
}

export function serializeTranscriptReview(review: TranscriptReview) {
  const claims = review.claims.map((claim) => ({
    text: claim.text,
    standing: claim.status,
    reason: claim.reason,
    challenged: claim.isChallenged,
  }))
  return {
    status: review.status,
    challenged: claims.some(({ challenged }) => challenged),
    claims,
    summary: review.summary,
  }
}
