import {
  defineSessionState,
  type Finding,
  type Gate,
  type Outcome,
  perCall,
  perSession,
  type Session,
  type ToolCallContext,
} from '@dsh-belay/core-engine/api'
import { expandGitRemovals, limitList, sha256, toRelativePath, toSummary } from '@dsh-belay/core-engine/internal'
import { CRITICAL_PATH_RULE_ID, createFinding, formatViolationNotice } from '../critical-paths/messages.ts'
import { findProtectedChanges, type ProtectedChange } from '../critical-paths/protected-changes.ts'
import { isRepair, predictText } from '../critical-paths/repair.ts'
import { createStrictMessage } from '../messages.ts'
import type { SpecApproval } from '../store/spec-approval-store.ts'
import { readText } from '../syntax/check.ts'
import type { CriticalPathDependencies } from './critical-path-dependencies.ts'
import { createDryRunGate } from './dry-run-gate.ts'
import { readPreviousText } from './syntax-gate.ts'

const MAX_PREVIOUS_VERSIONS = 200

/** The results of `judge` for one call, used by `before` and `after`. */
interface CallState {
  /** The protected files that the call may change if it is allowed. */
  allowedPaths: Set<string>
  /** The expected text after each repair, by path. */
  repairs: Map<string, string>
  approvals: SpecApproval[]
}

const createCallState = (): CallState => ({ allowedPaths: new Set(), repairs: new Map(), approvals: [] })

/** The digest of each protected file's text before its last change. Restoring that text counts as a repair. */
const previousVersions = defineSessionState('strict-gate.previous-versions', () => ({
  files: [] as { path: string; digest: string }[],
}))

function setPreviousVersion(session: Session, path: string, text: string | undefined): void {
  previousVersions.update(session, (state) => {
    state.files = state.files.filter((file) => file.path !== path).slice(1 - MAX_PREVIOUS_VERSIONS)
    if (text !== undefined) state.files.push({ path, digest: sha256(text) })
  })
}

/**
 * Denies a change to a protected file until its specification is accepted, and reports changes that bypassed the check.
 */
export function createCriticalPathGate({
  belay,
  settings,
  getProtectedPaths,
  verifier,
  approvalStore,
  incrementCounter,
}: CriticalPathDependencies): Gate {
  const getCallState = perCall(createCallState)
  /** The call that started each running job, by job id. A job does not outlive the host, so this is not stored. */
  const getJobCalls = perSession(() => new Map<string, ToolCallContext>())

  async function getRepairedText({ path, effects: [effect, ...others] }: ProtectedChange, session: Session) {
    const text = effect && others.length === 0 ? readText(path) : undefined
    if (!effect || typeof text !== 'string') return undefined
    const nextText = predictText(text, effect)
    if (nextText === undefined) return undefined
    const previousVersion = previousVersions.get(session).files.find((file) => file.path === path)
    return previousVersion?.digest === sha256(nextText) || (await isRepair(path, text, nextText)) ? nextText : undefined
  }

  async function evaluateCall(call: ToolCallContext): Promise<Finding[]> {
    const { session, id, signal } = call
    const protectedPaths = getProtectedPaths(session)
    await approvalStore.getBaselineCommit(session)
    if (call.remote) return []
    // A re-evaluation replaces the results of the first one.
    const callState = Object.assign(getCallState(call), createCallState())
    const findings: Finding[] = []
    for (const change of findProtectedChanges(await expandGitRemovals(call), protectedPaths, settings.protectedTools)) {
      const repaired = await getRepairedText(change, session)
      if (repaired !== undefined) {
        callState.repairs.set(change.path, repaired)
        continue
      }
      callState.allowedPaths.add(change.path)
      const status = await verifier.verifyFile(change, { session, protectedPaths, callId: id, signal })
      if (
        status.kind === 'accepted' ||
        callState.approvals.some(({ spec }) => 'spec' in status && spec === status.spec)
      )
        continue
      const name = toRelativePath(session.places.workspace, change.path)
      const finding = createFinding({ name, rule: change.rule }, status, settings.maxDiagnostics)
      if (status.kind !== 'unapproved') return [finding]
      callState.approvals.push(status.approval)
      findings.push(finding)
    }
    return findings
  }

  /** Returns the call that caused the changes in `outcome`. Those of a job arrive with a later call. */
  function findOriginatingCall(call: ToolCallContext, { jobId, status }: Outcome): ToolCallContext {
    if (jobId === undefined) return call
    const jobCalls = getJobCalls(call.session)
    const originatingCall = jobCalls.get(jobId) ?? call
    if (status === 'started') jobCalls.set(jobId, originatingCall)
    else jobCalls.delete(jobId)
    return originatingCall
  }

  /** Counts the repairs, and returns the protected files that changed without authorization. */
  async function recordChanges(call: ToolCallContext, { changes }: Outcome): Promise<string[]> {
    const { session } = call
    const callState = getCallState(call)
    const violatedPaths: string[] = []
    for (const change of changes) {
      const { path } = change
      if (!getProtectedPaths(session).findRule(path)) continue
      if (callState.repairs.has(path) && callState.repairs.get(path) === readText(path)) {
        incrementCounter(session, 'repairs')
        setPreviousVersion(session, path, undefined)
        continue
      }
      if (!callState.allowedPaths.has(path)) violatedPaths.push(toRelativePath(session.places.workspace, path))
      setPreviousVersion(session, path, await readPreviousText(change))
    }
    return violatedPaths
  }

  return {
    name: 'strict-critical-paths',
    judge: (call) => (call.assumeUnsaved ? createDryRunGate(settings).judge?.(call) : evaluateCall(call)),
    before(call) {
      // In enforce mode, a call with an explicit review reaches `before` only if the user approved it.
      if (belay.mode !== 'enforce') return
      for (const approval of getCallState(call).approvals)
        approvalStore.saveApproval(call.session.places.workspace, approval)
    },
    async after(call, outcome) {
      const { session } = call
      const originatingCall = findOriginatingCall(call, outcome)
      const { id, summary } = originatingCall
      const hasFinding = outcome.decision.findings.some(({ rule }) => rule.startsWith(CRITICAL_PATH_RULE_ID))
      if (hasFinding && outcome.status === 'refused') incrementCounter(session, 'refusals')
      const violatedPaths = await recordChanges(originatingCall, outcome)
      if (violatedPaths.length === 0) return undefined
      incrementCounter(session, 'notices')
      const entry = {
        type: 'breach',
        session: session.id,
        workspace: session.places.workspace,
        call: id,
        rule: `${CRITICAL_PATH_RULE_ID}-changed`,
        data: toSummary(
          createStrictMessage('critical-path-changed.summary', { summary, names: limitList(violatedPaths) }),
        ),
      }
      belay.storage.runBestEffort(() => belay.storage.ledger.append(entry))
      return { notice: formatViolationNotice(violatedPaths, outcome.undoId) }
    },
  }
}
