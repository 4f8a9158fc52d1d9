import type { Decision, Finding, ToolCallContext } from '../model/gate.ts'
import { getRootSession } from '../model/session.ts'
import type { Notifier } from '../notifications/notifier.ts'
import { getBlockingFindings, mergeFindings } from '../policy/decision.ts'
import { defineSessionState } from '../session/session-state.ts'
import type { AuditEntry } from '../storage/audit-log.ts'
import type { Storage } from '../storage/storage.ts'
import { stripRuleIds } from '../util/text.ts'
import { computeApprovalKeys, computeEffectKeys } from './approval-keys.ts'
import { createAuditEntry } from './audit-entry.ts'
import { DeferredApprovalStore } from './deferred-approval-store.ts'
import { type EffectIdentities, resolveEffectIdentities } from './effect-identity.ts'
import { type ApprovalResponse, formatDenial, formatReasons, formatUnapprovedMessage } from './messages.ts'
import { type ApprovalPrompt, buildApprovalPrompt } from './prompt.ts'

/** The maximum number of prompts for a call whose affected items keep changing while the user responds. */
const MAX_APPROVAL_PROMPTS = 4
/** The `ask` record already holds them. */
const WITHOUT_DETAILS = { diff: undefined, detail: undefined }

export type Authorization =
  { kind: 'allowed' } | { kind: 'refused'; message: string } | { kind: 'approval-required'; prompt: ApprovalPrompt }

export const ALLOWED: Authorization = { kind: 'allowed' }

export interface ApprovalDependencies {
  storage: Storage
  notifier: Notifier
  mode: 'enforce' | 'observe'
  unattended: 'deny' | 'checkpoint'
}

interface Review {
  call: ToolCallContext
  decision: Decision
  findings: readonly Finding[]
  approvalKeys: readonly string[]
}

const sessionApprovals = defineSessionState('core-engine.approvals', () => ({ digests: [] as string[] }))

/** Turns the decisions about one call into authorizations, given the user's approvals, and audits each. */
export class CallApprovals {
  readonly #dependencies: ApprovalDependencies
  /** The approval keys that were granted for this call only. */
  readonly #approvedKeys = new Set<string>()
  #pendingReview: Review | undefined
  #effectIdentities: EffectIdentities = new Map()
  #cancelQuestionNotification: (() => void) | undefined
  #promptCount = 0
  #isApprovedByUser = false

  constructor(dependencies: ApprovalDependencies) {
    this.#dependencies = dependencies
  }

  get isApprovedByUser(): boolean {
    return this.#isApprovedByUser
  }

  /** Whether a review of this call has passed, by the user's approval or by `unattended: checkpoint`. */
  get hasPassedReview(): boolean {
    return this.#approvedKeys.size > 0
  }

  /** Call before `enforceDecision`, so that an approval of another spelling of the command applies. */
  async identifyEffects(call: ToolCallContext, { verdict }: Decision): Promise<void> {
    if (verdict === 'review') this.#effectIdentities = await resolveEffectIdentities(call)
  }

  /** The returned `decision` is `evaluated` without the reviews that an earlier approval covers. */
  enforceDecision(call: ToolCallContext, evaluated: Decision): { decision: Decision; authorization: Authorization } {
    if (evaluated.verdict === 'allow') return { decision: evaluated, authorization: ALLOWED }
    if (this.#dependencies.mode === 'observe') {
      if (!call.recheck) this.#audit(createAuditEntry('observe', call, evaluated))
      return { decision: evaluated, authorization: ALLOWED }
    }
    const approved = evaluated.findings.filter((finding) => this.#isApproved(finding, call))
    const decision = { ...mergeFindings(evaluated.findings, approved), labels: evaluated.labels }
    if (decision.verdict === 'review') return { decision, authorization: this.#startReview(call, decision) }
    if (decision.verdict === 'deny') {
      this.#audit(createAuditEntry('deny', call, decision))
      this.#notifyRefusal(call, getBlockingFindings(decision), `belay audit list --call ${call.id}`)
      return { decision, authorization: { kind: 'refused', message: formatDenial(getBlockingFindings(decision)) } }
    }
    if (!call.recheck) this.recordOverride(call, evaluated, 'an approval for this session')
    return { decision, authorization: ALLOWED }
  }

  /** Resolves the prompt that `enforceDecision` returned last. */
  recordResponse(response: ApprovalResponse): Authorization {
    const review = this.#pendingReview
    if (!review) throw new Error('recordResponse was called for a call that has no pending approval prompt')
    this.#pendingReview = undefined
    this.#cancelQuestionNotification?.()
    const { call, findings, approvalKeys } = review
    if (response.kind === 'session') {
      sessionApprovals.update(getRootSession(call.session), ({ digests }) => digests.push(...approvalKeys))
    }
    if (response.kind === 'once' || response.kind === 'session') {
      this.#isApprovedByUser = true
      return this.#passReview(review, 'answer', { answer: response.kind })
    }
    const { storage, unattended } = this.#dependencies
    const isUnattended = response.kind !== 'rejected' && response.kind !== 'cancelled'
    const isUndoable = findings.every((finding) => finding.undoable && !finding.explicit)
    if (isUnattended && isUndoable && unattended === 'checkpoint') {
      return this.#passReview(review, 'override', { via: 'unattended: checkpoint' })
    }
    const entry = createAuditEntry('answer', call, review.decision, { answer: response.kind, ...WITHOUT_DETAILS })
    this.#audit({ ...entry, verdict: 'deny' })
    storage.runBestEffort(() =>
      new DeferredApprovalStore(storage).addPending(call, formatReasons(findings), approvalKeys),
    )
    if (isUnattended) this.#notifyRefusal(call, findings, `belay allow ${call.id}`)
    return { kind: 'refused', message: formatUnapprovedMessage(call, findings, response) }
  }

  /** Audits that `call` passes despite `decision`. `via` names what overrode it. */
  recordOverride(call: ToolCallContext, decision: Decision, via: string): void {
    this.#audit({ ...createAuditEntry('override', call, decision, { via }), verdict: 'allow' })
  }

  #isApproved(finding: Finding, call: ToolCallContext): boolean {
    if (finding.verdict !== 'review') return false
    // If the file system was unreadable, the loss may differ from the one that was approved for the session.
    const acceptsSessionApproval = !finding.explicit && call.impact.fallback === undefined
    const sessionKeys = new Set(
      acceptsSessionApproval ? sessionApprovals.get(getRootSession(call.session)).digests : [],
    )
    return this.#listKeySets([finding], call).some((keys) =>
      keys.every((key) => this.#approvedKeys.has(key) || sessionKeys.has(key)),
    )
  }

  /** An approval applies if it includes every key of either set: the exact one, or the one by effects. */
  #listKeySets(findings: readonly Finding[], call: ToolCallContext): string[][] {
    return [
      findings.flatMap((finding) => computeApprovalKeys(finding, call)),
      findings.flatMap((finding) => computeEffectKeys(finding, call, this.#effectIdentities)),
    ]
  }

  #startReview(call: ToolCallContext, decision: Decision): Authorization {
    const { storage } = this.#dependencies
    const findings = getBlockingFindings(decision)
    const keySets = this.#listKeySets(findings, call)
    const approvalKeys = [...new Set(keySets.flat())]
    const review = { call, decision, findings, approvalKeys }
    const consumedIds = storage.runBestEffort(() =>
      keySets
        .values()
        .map((keys) => new DeferredApprovalStore(storage).consumeApprovals(call.session.places.workspace, keys))
        .find((ids) => ids.length > 0),
    )
    if (consumedIds?.length) {
      this.#isApprovedByUser = true
      return this.#passReview(review, 'override', { via: `belay allow ${consumedIds.join(' ')}` })
    }
    this.#audit(createAuditEntry('ask', call, decision))
    this.#pendingReview = review
    if (++this.#promptCount > MAX_APPROVAL_PROMPTS) return this.recordResponse({ kind: 'cancelled' })
    this.#cancelQuestionNotification = this.#dependencies.notifier.scheduleQuestion({
      session: call.session,
      text: `${describeCall(call, findings)}\nAnswer it in DSH.`,
      command: `belay audit list --call ${call.id}`,
    })
    return { kind: 'approval-required', prompt: buildApprovalPrompt(call, findings) }
  }

  #passReview({ call, decision, approvalKeys }: Review, type: string, data: object): Authorization {
    const { storage } = this.#dependencies
    for (const key of approvalKeys) this.#approvedKeys.add(key)
    storage.runBestEffort(() =>
      new DeferredApprovalStore(storage).removePending(call.session.places.workspace, approvalKeys),
    )
    this.#audit({ ...createAuditEntry(type, call, decision, { ...data, ...WITHOUT_DETAILS }), verdict: 'allow' })
    return ALLOWED
  }

  #notifyRefusal(call: ToolCallContext, findings: readonly Finding[], command: string): void {
    this.#dependencies.notifier.send({
      event: 'refused',
      session: call.session,
      text: describeCall(call, findings),
      command,
    })
  }

  /** A full or read-only store does not affect the verdict: a deny still blocks, and a review still prompts. */
  #audit(entry: AuditEntry): void {
    const { storage } = this.#dependencies
    storage.counters.add(`core-engine.${entry.type}`)
    storage.runBestEffort(() => storage.ledger.append(entry))
  }
}

function describeCall({ summary }: ToolCallContext, findings: readonly Finding[]): string {
  return `${summary}\n${stripRuleIds(formatReasons(findings))}`
}
