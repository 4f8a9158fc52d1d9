import { formatMessage, getErrorMessage } from '@dsh-belay/core-engine/internal'
import type { Account } from '../accounts/account.ts'
import type { Lease } from '../accounts/lease.ts'
import { createQuotaMessage } from '../notice-messages.ts'
import { ReservationStore } from '../store/reservations.ts'
import type { Budget } from '../usage/budgets.ts'
import { NO_TOKENS } from '../usage/tokens.ts'
import type { DispatchDependencies } from './dependencies.ts'
import { estimatePromptTokens } from './request.ts'
import type { LlmRequestState } from './request-state.ts'

type BudgetGuardDependencies = Pick<DispatchDependencies, 'store' | 'pools' | 'prices' | 'budgets' | 'usageRecorder'>

/** Used when neither the request nor its model sets a maximum token count. */
const ASSUMED_MAX_TOKENS = 32_768
/** Other processes cannot wake a waiting request, so their reservations are polled. */
const POLL_INTERVAL_MS = 100

/** Why a request may not spend now: a refusal, or a budget that in-flight requests could exhaust. */
export type BudgetBlock = { refusal: string } | { atRisk: Budget }

/** Reserves the maximum cost of in-flight requests, so that together they exceed a budget by no more than one would. */
export class BudgetGuard {
  readonly #dependencies: BudgetGuardDependencies
  readonly #reservations: ReservationStore
  readonly #waiters = new Set<() => void>()

  constructor(dependencies: BudgetGuardDependencies) {
    this.#dependencies = dependencies
    this.#reservations = new ReservationStore(dependencies.store)
  }

  /** Fails closed: a budget that cannot be checked counts as exhausted. */
  findBlock(call: LlmRequestState): BudgetBlock | undefined {
    const { budgets } = this.#dependencies
    if (!budgets.areEnforced) return undefined
    try {
      const refusal = budgets.getRefusalReason(call.billingSessionId)
      const atRisk = refusal ? undefined : this.#findBudgetAtRisk(call)
      return refusal ? { refusal } : atRisk && { atRisk }
    } catch (error) {
      return {
        refusal: formatMessage(createQuotaMessage('quota-budget.reason-unchecked', { error: getErrorMessage(error) })),
      }
    }
  }

  /** Whether `account` is usable regardless of budgets. */
  isFree(account: Account): boolean {
    const { prices, pools } = this.#dependencies
    return prices.isFree(pools.getPricingContext(account))
  }

  /** Reserves the request's maximum cost until `lease` is released. Returns false if a budget no longer permits it. */
  tryReserve(call: LlmRequestState, lease: Lease): boolean {
    const { budgets, prices, pools, usageRecorder } = this.#dependencies
    const { account } = lease
    if (!budgets.areEnforced || this.isFree(account)) return true
    const { amount } = prices.computeCharge(pools.getPricingContext(account), {
      ...NO_TOKENS,
      input: estimatePromptTokens(call.options),
      output: call.options.maxTokens ?? call.capabilities.getModelInfo(account)?.defaultMaxTokens ?? ASSUMED_MAX_TOKENS,
    })
    const release = this.#reservations.tryReserve({ session: call.billingSessionId ?? '', ...amount }, () => {
      usageRecorder.invalidate()
      return !this.findBlock(call)
    })
    if (!release) return false
    lease.onRelease.push(() => {
      release()
      for (const wakeWaiter of this.#waiters) wakeWaiter()
    })
    return true
  }

  /** Resolves when a local reservation is released or `signal` aborts, and otherwise after the poll interval. */
  waitForRelease({ signal }: LlmRequestState): Promise<void> {
    return new Promise((resolve) => {
      const wakeWaiter = () => {
        clearTimeout(timer)
        signal?.removeEventListener('abort', wakeWaiter)
        this.#waiters.delete(wakeWaiter)
        resolve()
      }
      const timer = setTimeout(wakeWaiter, POLL_INTERVAL_MS)
      signal?.addEventListener('abort', wakeWaiter)
      this.#waiters.add(wakeWaiter)
    })
  }

  /** Skips nested requests, which would deadlock on their parent's reservation. */
  #findBudgetAtRisk({ billingSessionId, isNested }: LlmRequestState): Budget | undefined {
    if (isNested) return undefined
    const { budgets } = this.#dependencies
    const reservations = this.#reservations.listReservations()
    return budgets.getBudgets(billingSessionId).find(({ period, spent, limit }) => {
      const counted = reservations.filter(({ session }) => period !== 'session' || session === billingSessionId)
      return counted.reduce((sum, reservation) => sum + reservation[budgets.currency], spent) >= limit
    })
  }
}
