import type { StreamChunk } from '@deepseek-ai/dsh-llm'
import { formatMessage, getErrorMessage, recognizeMessage, toSummary } from '@dsh-belay/core-engine/internal'
import type { Account } from '../accounts/account.ts'
import { Lease } from '../accounts/lease.ts'
import { formatDuration } from '../messages.ts'
import { createQuotaMessage } from '../notice-messages.ts'
import type { DenialReason } from '../pool/pool.ts'
import type { Budget } from '../usage/budgets.ts'
import { BudgetGuard } from './budget-guard.ts'
import type { DispatchDependencies } from './dependencies.ts'
import type { LlmRequestState } from './request-state.ts'

type AdmissionDependencies = Pick<
  DispatchDependencies,
  'notifier' | 'auditLog' | 'store' | 'pools' | 'prices' | 'budgets' | 'usageRecorder' | 'coordinator' | 'synchronizer'
>

const REMOTE_LEASE_RETRY_MS = 200

/** The host retries neither code, so its retries do not multiply ours. */
const CODES = { 'quota-budget': 'BELAY_BUDGET', 'quota-unavailable': 'BELAY_UNAVAILABLE' }

const ABORTED: StreamChunk = {
  type: 'finish',
  reason: { kind: 'aborted', failure: { code: 'ABORTED', message: 'The request was cancelled while it waited.' } },
}

/** The host retries this code, so a config reload does not end a waiting turn. */
const RELOADED: StreamChunk = {
  type: 'finish',
  reason: { kind: 'error', failure: { code: 'TRANSPORT', message: 'quota-nexus was unloaded during this request.' } },
}

function createRefusalChunk(rule: keyof typeof CODES, text: string): StreamChunk {
  return {
    type: 'finish',
    reason: { kind: 'error', failure: { code: CODES[rule], message: `[belay:${rule}] ${text}` } },
  }
}

/** Decides whether a request may be sent now, based on the budgets, the pool and the Redis leases. */
export class AdmissionController {
  readonly #dependencies: AdmissionDependencies
  readonly #budgetGuard: BudgetGuard
  #notifiedScope = ''

  constructor(dependencies: AdmissionDependencies) {
    this.#dependencies = dependencies
    this.#budgetGuard = new BudgetGuard(dependencies)
  }

  /** Returns a lease, or the finish chunk that ends the request. */
  async admitRequest(call: LlmRequestState): Promise<Lease | StreamChunk> {
    const { synchronizer, pools } = this.#dependencies
    if (call.isTest) return new Lease(call.pool.accounts[0] as Account)
    for (;;) {
      if (pools.isClosed) return RELOADED
      synchronizer.reloadState()
      await synchronizer.syncWithRedis()
      const block = this.#budgetGuard.findBlock(call)
      call.requiresFreeAccount = Boolean(block)
      const lease = block && !this.#hasFreeAccount(call) ? 'unavailable' : await call.pool.acquire(call)
      if (lease instanceof Lease) {
        if (await this.#confirmLease(call, lease)) return lease
        lease.release()
      } else if (!block || lease !== 'unavailable') {
        return this.#createDenialChunk(call, lease)
      } else {
        const finishChunk =
          'refusal' in block
            ? this.#refuseSpending(call, block.refusal)
            : await this.#waitForReservations(call, block.atRisk)
        if (finishChunk) return finishChunk
      }
    }
  }

  getExclusionReason(call: LlmRequestState, account: Account): string | undefined {
    return call.requiresFreeAccount && !this.#budgetGuard.isFree(account) ? 'the budget does not permit it' : undefined
  }

  #hasFreeAccount({ pool }: LlmRequestState): boolean {
    return pool.accounts.some((account) => this.#budgetGuard.isFree(account))
  }

  /** Spending and breaker states may have changed while the request waited for `lease`. */
  async #confirmLease(call: LlmRequestState, lease: Lease): Promise<boolean> {
    if (call.hasWaited) await this.#dependencies.synchronizer.syncState()
    const isGranted = (call.direct && lease.isForced) || (await this.#acquireRemoteLease(lease))
    if (!isGranted || (lease.account.blockingBreaker && !lease.isForced)) return false
    if (!this.#budgetGuard.tryReserve(call, lease)) return false
    call.hasProbed ||= lease.isForced
    return true
  }

  async #acquireRemoteLease(lease: Lease): Promise<boolean> {
    const { route } = lease.account
    const { coordinator } = this.#dependencies
    if (!coordinator || !Number.isFinite(route.maxConcurrent)) return true
    const releaseLease = await coordinator.acquireLease(route.name, route.maxConcurrent)
    if (releaseLease) lease.onRelease.push(releaseLease)
    else route.fullUntil = performance.now() + REMOTE_LEASE_RETRY_MS
    return Boolean(releaseLease)
  }

  /** Returns the chunk that ends the request, if it cannot wait. */
  async #waitForReservations(call: LlmRequestState, { period, scope }: Budget): Promise<StreamChunk | undefined> {
    if (call.signal?.aborted) return ABORTED
    if (performance.now() >= call.deadline)
      return this.#refuseSpending(call, formatMessage(createQuotaMessage('quota-budget.reason-in-flight', { period })))
    if (scope !== this.#notifiedScope)
      this.#dependencies.notifier.notifyUser(
        `Requests in flight could use up the ${period} budget, so others wait for them.`,
      )
    this.#notifiedScope = scope
    await this.#budgetGuard.waitForRelease(call)
    return undefined
  }

  #createDenialChunk(call: LlmRequestState, denial: DenialReason): StreamChunk {
    if (denial === 'aborted') return ABORTED
    if (this.#dependencies.pools.isClosed) return RELOADED
    const { pool, maxWaitMs } = call
    const reason =
      denial === 'queue-full'
        ? `${pool.queueLength} requests are already waiting for ${pool.name}, and its queue takes no more.`
        : `No account of ${pool.name} can take this request${maxWaitMs ? ` within ${formatDuration(maxWaitMs)}` : ''}.`
    const advice = 'Add an account to a pool, raise maxWaitSeconds, or run `belay quota reset` once the cause is fixed.'
    return createRefusalChunk('quota-unavailable', [reason, ...call.listUnavailableAccounts(), advice].join('\n'))
  }

  #refuseSpending({ session, options: { purpose } }: LlmRequestState, summary: string): StreamChunk {
    const { auditLog, notifier } = this.#dependencies
    const auditContext = { session: session?.id, workspace: session?.places.workspace }
    try {
      auditLog.append({
        type: 'deny',
        verdict: 'deny',
        rule: 'quota-budget',
        ...auditContext,
        data: { ...toSummary(recognizeMessage(summary, 'quota-budget.reason')), purpose },
      })
    } catch (error) {
      notifier.notifyUser(`This refusal could not be recorded: ${getErrorMessage(error)}`)
    }
    return createRefusalChunk('quota-budget', summary)
  }
}
