import type { BreakerKind, BreakerState } from '../store/breaker-state.ts'
import type { Balance, RateLimit } from '../store/health.ts'
import { type Backoff, CircuitBreaker } from './breaker.ts'
import { getUsedRatio } from './limits.ts'

/** Used fraction of a limit or balance from which other accounts are preferred. */
const LOW_QUOTA_RATIO = 0.95
const DEFAULT_RESET_MS = 60_000
const BALANCE_TTL_MS = 3_600_000

export interface BreakerPolicy {
  backoffs: Record<BreakerKind, Backoff>
  /** Called for each breaker state change that originates in this process. */
  publishState(state: BreakerState): void
}

/** One API key at one provider, with the state that all of its models share. */
export class Route {
  readonly name: string
  readonly policy: BreakerPolicy
  readonly accounts = new Map<string, Account>()
  readonly breakers: Record<'balance' | 'spending' | 'credential', CircuitBreaker>
  inFlight = 0
  maxConcurrent = Number.POSITIVE_INFINITY
  /** Monotonic time until which other machines are assumed to hold all of the route's leases. */
  fullUntil = 0
  balance: Balance | undefined
  /** The name of the route's credential, if it has no value. */
  missingCredential: string | undefined

  constructor(name: string, policy: BreakerPolicy) {
    this.name = name
    this.policy = policy
    this.breakers = {
      balance: this.createBreaker('balance', ''),
      spending: this.createBreaker('spending', ''),
      credential: this.createBreaker('credential', ''),
    }
  }

  createBreaker(kind: BreakerKind, model: string): CircuitBreaker {
    return new CircuitBreaker({ route: this.name, model, kind }, this.policy.backoffs[kind])
  }

  updateAccountStatuses(): void {
    for (const account of this.accounts.values()) account.updateStatus()
  }
}

export type AccountStatus = 'ready' | 'low' | 'busy' | 'resting'

/** One model on one route. */
export class Account {
  readonly route: Route
  readonly model: string
  readonly label: string
  readonly breakers: Record<BreakerKind, CircuitBreaker>
  readonly allBreakers: readonly CircuitBreaker[]
  /** Called when `status` or the cooldown deadline changes, and when a probe starts or ends. */
  readonly listeners = new Set<(account: Account) => void>()
  status: AccountStatus = 'ready'
  /** The open breaker with the latest deadline. */
  blockingBreaker: CircuitBreaker | undefined
  /** Whether to list the account even if no pool contains it. */
  isInUse = false
  /** URL of the latest response, which identifies the provider for pricing. */
  lastUrl: string | undefined
  /** Why the host or the provider does not know the model. */
  modelError: string | undefined
  limits: readonly RateLimit[] = []
  limitsSeenAt = 0
  #cooldownDeadline = 0
  #isProbed = false
  #limitLowUntil = 0
  #timer: NodeJS.Timeout | undefined
  #timerAt = Number.POSITIVE_INFINITY

  constructor(route: Route, model: string) {
    this.route = route
    this.model = model
    this.label = `${route.name}/${model}`
    this.breakers = {
      rate: route.createBreaker('rate', model),
      server: route.createBreaker('server', model),
      ...route.breakers,
    }
    this.allBreakers = Object.values(this.breakers)
    this.updateStatus()
  }

  setLimits(limits: readonly RateLimit[], seenAt: number): void {
    this.limits = limits
    this.limitsSeenAt = seenAt
    this.#limitLowUntil = 0
    for (const limit of limits) {
      if (getUsedRatio(limit) < LOW_QUOTA_RATIO) continue
      this.#limitLowUntil = Math.max(this.#limitLowUntil, limit.resetsAt ?? seenAt + DEFAULT_RESET_MS)
    }
    this.updateStatus()
  }

  /** Recomputes `status` and schedules a timer for its next time-based change. */
  updateStatus(): void {
    const now = performance.now()
    let blockingBreaker: CircuitBreaker | undefined
    let isProbed = false
    for (const breaker of this.allBreakers) {
      if (!breaker.isOpenOrHalfOpen) continue
      isProbed ||= breaker.probeCount > 0
      if (breaker.deadline > (blockingBreaker?.deadline ?? now)) blockingBreaker = breaker
    }
    const { inFlight, maxConcurrent, fullUntil } = this.route
    const lowMs = this.#getLowQuotaMs()
    const isBusy = isProbed || inFlight >= maxConcurrent || fullUntil > now
    const status = blockingBreaker ? 'resting' : isBusy ? 'busy' : lowMs > 0 ? 'low' : 'ready'
    const cooldownDeadline = blockingBreaker?.deadline ?? 0
    if (blockingBreaker) this.#scheduleUpdate(cooldownDeadline, now)
    else if (fullUntil > now) this.#scheduleUpdate(fullUntil, now)
    else if (lowMs > 0) this.#scheduleUpdate(now + Math.min(lowMs, BALANCE_TTL_MS), now)
    this.blockingBreaker = blockingBreaker
    if (status === this.status && cooldownDeadline === this.#cooldownDeadline && isProbed === this.#isProbed) return
    this.#isProbed = isProbed
    this.status = status
    this.#cooldownDeadline = cooldownDeadline
    for (const listener of this.listeners) listener(this)
  }

  close(): void {
    clearTimeout(this.#timer)
  }

  #getLowQuotaMs(): number {
    const { balance } = this.route
    const balanceLowUntil = balance && getUsedRatio(balance) >= LOW_QUOTA_RATIO ? balance.at + BALANCE_TTL_MS : 0
    const until = Math.max(this.#limitLowUntil, balanceLowUntil)
    return until && until - Date.now()
  }

  #scheduleUpdate(deadline: number, now: number): void {
    if (deadline >= this.#timerAt) return
    clearTimeout(this.#timer)
    this.#timerAt = deadline
    this.#timer = setTimeout(
      () => {
        this.#timerAt = Number.POSITIVE_INFINITY
        this.updateStatus()
      },
      Math.ceil(deadline - now),
    ).unref()
  }
}
