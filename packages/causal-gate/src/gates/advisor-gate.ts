import {
  type Finding,
  type Gate,
  type Outcome,
  perCall,
  perSession,
  type Session,
  type ToolCallContext,
  toReason,
} from '@dsh-belay/core-engine/api'
import { createAuditEntry, isReadOnly, recognizeMessage } from '@dsh-belay/core-engine/internal'
import { type Advice, type Advisor, evaluateQuorum, queryAdvisors } from '../advisors/advisor.ts'
import { FailureRateAdvisor } from '../advisors/failure-rate-advisor.ts'
import { RiskScoreAdvisor } from '../advisors/risk-score-advisor.ts'
import type { Settings } from '../config.ts'
import type { CausalGateStore } from '../store.ts'
import { createGateMessage } from './messages.ts'

const labels = { stage: 'advisor' }

/** Holds the advice, so that the re-evaluation of a call does not query the advisors again. */
const getCallState = perCall((): { advice?: Advice[] } => ({}))
/** Names of the advisors whose objection is already in the audit log. */
const getRecordedAdvisors = perSession(() => new Set<string>())

/** The gate that runs the advisors and evaluates their quorum. */
export class AdvisorGate implements Gate {
  readonly name = 'causal-gate (advisors)'
  readonly #advisors: Set<Advisor>
  readonly #failureRateAdvisor: FailureRateAdvisor
  readonly #riskScoreAdvisor: RiskScoreAdvisor
  readonly #store: CausalGateStore
  readonly #settings: Settings['advisors']

  constructor(store: CausalGateStore, settings: Settings['advisors']) {
    this.#store = store
    this.#settings = settings
    this.#failureRateAdvisor = new FailureRateAdvisor(store)
    this.#riskScoreAdvisor = new RiskScoreAdvisor(store)
    this.#advisors = new Set([this.#failureRateAdvisor, this.#riskScoreAdvisor])
  }

  addAdvisor(advisor: Advisor): () => void {
    this.#advisors.add(advisor)
    return () => this.#advisors.delete(advisor)
  }

  /**
   * Returns the advice of each advisor, then the quorum result. A blocking advisor that is not installed is `silent`.
   */
  async collectAdvice(call: ToolCallContext): Promise<Advice[]> {
    const opinions = await queryAdvisors(this.#advisors, call, this.#settings.timeoutMs)
    const advice = [...opinions, evaluateQuorum(opinions, this.#settings.quorum)]
    const missingAdvisors = this.#settings.blocking.filter((name) => !advice.some(({ advisor }) => advisor === name))
    return [
      ...advice,
      ...missingAdvisors.map(
        (advisor): Advice => ({ advisor, stance: 'silent', reason: 'no such advisor is installed' }),
      ),
    ]
  }

  async judge(call: ToolCallContext): Promise<Finding[]> {
    if (call.effects.every(isReadOnly)) return []
    const state = getCallState(call)
    state.advice ??= await this.collectAdvice(call)
    return this.#createBlockingFindings(state.advice)
  }

  after(call: ToolCallContext, outcome: Outcome) {
    const { advice } = getCallState(call)
    if (!advice) return undefined
    const { storage } = this.#store
    storage.runBestEffort(() => {
      this.#failureRateAdvisor.recordOutcome(call, outcome)
      this.#riskScoreAdvisor.recordOutcome(call, outcome)
    })
    const objections = advice.filter(({ stance }) => stance === 'object')
    if (objections.length === 0 || outcome.status === 'refused') return undefined
    // `FailureRateAdvisor` objects to every rerun of a failing test, so an objection without a quorum is recorded once
    // per advisor.
    const quorumObjection = objections.find(({ advisor }) => advisor === 'mp-rcp')
    const recordedAdvisors = getRecordedAdvisors(call.session)
    if (!quorumObjection && objections.every(({ advisor }) => recordedAdvisors.has(advisor))) return undefined
    for (const { advisor } of objections) recordedAdvisors.add(advisor)
    const reason = objections.map(({ advisor, reason }) => `${advisor}: ${reason}`).join('\n')
    const entry = createAuditEntry('advice', call, outcome.decision, { reason, labels })
    storage.runBestEffort(() => storage.ledger.append(entry, { durable: false }))
    return quorumObjection && { append: `[belay:advice] ${quorumObjection.reason}.` }
  }

  ended(session: Session): void {
    this.#riskScoreAdvisor.clearSession(session)
  }

  #createBlockingFindings(advice: readonly Advice[]): Finding[] {
    return advice
      .filter(
        ({ advisor, stance }) =>
          this.#settings.blocking.includes(advisor) && (stance === 'object' || stance === 'silent'),
      )
      .map(({ advisor, stance, reason }) => ({
        verdict: 'review',
        rule: 'advisor',
        ...toReason(
          createGateMessage(stance === 'object' ? 'advisor.object' : 'advisor.silent', {
            advisor,
            reason: recognizeMessage(reason, 'advisor.cause.'),
          }),
        ),
        alternative: 'Resolve the reported cause first, or ask the user.',
        labels,
      }))
  }
}
