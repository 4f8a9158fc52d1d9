import { ALLOWED, type ApprovalDependencies, type Authorization, CallApprovals } from '../approvals/call-approvals.ts'
import type { ApprovalResponse } from '../approvals/messages.ts'
import type { CheckpointManager, CheckpointResult, PendingCheckpoint } from '../checkpoints/checkpoint-manager.ts'
import { recordIrreversibleEffects } from '../checkpoints/recording/turns.ts'
import { toReason } from '../messages/catalog.ts'
import { createRuleMessage } from '../messages/rule-messages.ts'
import { isReadOnly } from '../model/effect.ts'
import type { Decision, Finding, Gate, Outcome, ResultAmendment, ToolCallContext } from '../model/gate.ts'
import { mergeFindings } from '../policy/decision.ts'
import type { Logger } from '../util/logger.ts'
import { getErrorMessage } from '../util/text.ts'
import { createGateFailureAmendments } from './gate-failure.ts'
import { notifyLostWork } from './loss-notifications.ts'
import {
  type CallRequest,
  createCheckFailedFinding,
  type Evaluation,
  type PolicyEvaluator,
} from './policy-evaluator.ts'
import type { TurnMonitor } from './turn-monitor.ts'

export interface PipelineDependencies extends ApprovalDependencies {
  evaluator: PolicyEvaluator
  checkpointManager: CheckpointManager
  turns: TurnMonitor
  logger: Logger
}

export type ToolResult = Omit<Outcome, 'decision' | 'approved' | 'changes' | 'undoId'>

type PreparationStep = () => Promise<Authorization>

/**
 * The phases of one tool call, in order: `authorize`, `prepareExecution`, `recordResult`. If a phase returns
 * `approval-required`, the caller passes the user's response to `recordApproval` before it continues.
 */
export class ToolCallLifecycle {
  readonly #dependencies: PipelineDependencies
  readonly #request: CallRequest
  readonly #approvals: CallApprovals
  #evaluation: Evaluation
  #authorization = ALLOWED
  #remainingSteps: PreparationStep[] | undefined
  #checkpoint: PendingCheckpoint | undefined
  #cancelQuestionNotification: (() => void) | undefined

  static async create(dependencies: PipelineDependencies, request: CallRequest): Promise<ToolCallLifecycle> {
    dependencies.checkpointManager.attachSession(request.session)
    const { evaluator } = dependencies
    const evaluation = await evaluator.evaluateCall({ ...request, shell: evaluator.tools.getShellState(request) })
    const lifecycle = new ToolCallLifecycle(dependencies, request, evaluation)
    await lifecycle.#approvals.identifyEffects(evaluation.call, evaluation.decision)
    return lifecycle
  }

  private constructor(dependencies: PipelineDependencies, request: CallRequest, evaluation: Evaluation) {
    this.#dependencies = dependencies
    this.#request = request
    this.#approvals = new CallApprovals(dependencies)
    this.#evaluation = evaluation
  }

  get call(): ToolCallContext {
    return this.#evaluation.call
  }

  /** `hostFindings` are other plugins' requests for approval. They join Belay's prompt, if there is one. */
  authorize(hostFindings: readonly Finding[]): Authorization {
    const { call, decision, overridden } = this.#evaluation
    if (overridden.length > 0) this.#approvals.recordOverride(call, mergeFindings(overridden), 'an allow rule')
    const joinsPrompt =
      decision.verdict === 'review' && hostFindings.length > 0 && this.#dependencies.mode === 'enforce'
    return this.#enforce(call, joinsPrompt ? mergeFindings([...decision.findings, ...hostFindings]) : decision)
  }

  get isApprovedByUser(): boolean {
    return this.#approvals.isApprovedByUser
  }

  recordApproval(response: ApprovalResponse): Authorization {
    this.#authorization = this.#approvals.recordResponse(response)
    return this.#authorization
  }

  /** Re-evaluates the call, stores its checkpoint and runs the gates' `before` hooks. A repeated call resumes. */
  async prepareExecution(): Promise<Authorization> {
    this.#remainingSteps ??= this.#planPreparation()
    while (this.#authorization.kind === 'allowed') {
      const step = this.#remainingSteps.shift()
      if (!step) break
      this.#authorization = await step()
    }
    const { kind, session, summary } = this.call
    if (kind === 'question') {
      const text = `The agent asks: ${summary}\nAnswer it in DSH.`
      this.#cancelQuestionNotification ??= this.#dependencies.notifier.scheduleQuestion({ session, text })
    }
    return this.#authorization
  }

  /** Records what the call did, and returns the amendments from the checkpoint manager and the gates. */
  async recordResult(result: ToolResult): Promise<ResultAmendment[]> {
    const { evaluator, storage, mode, logger } = this.#dependencies
    const { call, decision, shellAfter } = this.#evaluation
    this.#cancelQuestionNotification?.()
    const checkpointResult = await this.#finalizeCheckpoint(result).catch((error) =>
      logger.warn(`could not determine which files changed: ${getErrorMessage(error)}`),
    )
    storage.counters.add('core-engine.calls')
    if (this.#authorization.kind === 'allowed' && result.status !== 'refused')
      storage.runBestEffort(() => recordIrreversibleEffects(this.#dependencies.checkpointManager.store, call))
    const outcome: Outcome = {
      ...result,
      ...(this.#authorization.kind !== 'allowed' && { status: 'refused' }),
      decision,
      approved: this.isApprovedByUser,
      changes: checkpointResult?.changes ?? [],
      undoId: checkpointResult?.undoId,
    }
    this.#dependencies.turns.recordCall(call, outcome, checkpointResult?.hasNewCommits)
    notifyLostWork(this.#dependencies.notifier, call.session, checkpointResult?.notices ?? [])
    evaluator.tools.saveShellState(call, shellAfter, outcome)
    const amendments: ResultAmendment[] = (checkpointResult?.notices ?? []).map((notice) => ({ notice }))
    for (const gate of evaluator.gates) {
      try {
        const amendment = await gate.after?.(call, outcome)
        if (amendment) amendments.push(amendment)
      } catch (error) {
        logger.warn(`${gate.name} failed after a call: ${getErrorMessage(error)}`)
        amendments.push(...createGateFailureAmendments(call.session, gate.name, error))
      }
    }
    return mode === 'observe' ? [] : amendments
  }

  #planPreparation(): PreparationStep[] {
    const hasExplicitChanges = this.call.effects.some((effect) => effect.kind !== 'opaque' && !isReadOnly(effect))
    return [
      ...(hasExplicitChanges || this.#approvals.hasPassedReview ? [() => this.#reevaluate()] : []),
      () => this.#openCheckpoint(),
      ...[...this.#dependencies.evaluator.gates].map((gate) => () => this.#runBeforeHook(gate)),
    ]
  }

  async #reevaluate(): Promise<Authorization> {
    const shell = this.#dependencies.evaluator.tools.getShellState(this.#request)
    this.#evaluation = await this.#dependencies.evaluator.evaluateCall({ ...this.#request, shell, previous: this.call })
    await this.#approvals.identifyEffects(this.call, this.#evaluation.decision)
    const authorization = this.#enforce(this.call, this.#evaluation.decision)
    // The affected items can change again while the user responds.
    if (authorization.kind === 'approval-required') this.#remainingSteps?.unshift(() => this.#reevaluate())
    return authorization
  }

  async #openCheckpoint(): Promise<Authorization> {
    try {
      this.#checkpoint = await this.#dependencies.checkpointManager.openCheckpoint(this.call)
      const uncoveredLoss = this.#checkpoint?.uncoveredLoss
      const wasDisclosed = this.isApprovedByUser && this.call.impact.losses.some((item) => item.exceedsCheckpointLimits)
      if (!uncoveredLoss || wasDisclosed) return ALLOWED
      const finding: Finding = {
        verdict: 'review',
        rule: 'not-covered',
        ...toReason(createRuleMessage('not-covered.reason', { names: uncoveredLoss })),
        alternative: 'Move it to another directory instead, or ask the user.',
      }
      return this.#enforce({ ...this.call, recheck: false }, mergeFindings([finding]))
    } catch (error) {
      const finding: Finding = {
        verdict: 'review',
        rule: 'checkpoint-failed',
        ...toReason(createRuleMessage('checkpoint-failed.reason', { error: getErrorMessage(error) })),
        alternative: 'Reading still works. Ask the user to run `belay doctor`.',
      }
      return this.#enforce({ ...this.call, recheck: false }, mergeFindings([finding]))
    }
  }

  async #runBeforeHook(gate: Gate): Promise<Authorization> {
    const { call, decision } = this.#evaluation
    try {
      await gate.before?.(call, decision)
      return ALLOWED
    } catch (error) {
      if (call.effects.every(isReadOnly)) return ALLOWED
      return this.#enforce(call, mergeFindings([createCheckFailedFinding(gate.name, error)]))
    }
  }

  #enforce(call: ToolCallContext, evaluated: Decision): Authorization {
    const { decision, authorization } = this.#approvals.enforceDecision(call, evaluated)
    this.#evaluation = { ...this.#evaluation, decision }
    this.#authorization = authorization
    return authorization
  }

  /** The call that reports a background job's end gets that job's changes. */
  async #finalizeCheckpoint({ jobId, status }: ToolResult): Promise<CheckpointResult | undefined> {
    const hasJobEnded = jobId !== undefined && status !== 'started'
    if (hasJobEnded) return this.#dependencies.checkpointManager.finalizeJob(jobId)
    return this.#checkpoint?.finalize(jobId, { isApproved: this.isApprovedByUser })
  }
}
