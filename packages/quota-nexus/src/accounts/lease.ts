import type { BreakerKind, BreakerState } from '../store/breaker-state.ts'
import type { Account } from './account.ts'
import type { CircuitBreaker } from './breaker.ts'

/** Permission to send one request. If a breaker is open or half-open, the request is its probe. */
export class Lease {
  readonly account: Account
  /** Whether the lease was granted although the account was unavailable. */
  readonly isForced: boolean
  readonly onRelease: (() => void)[] = []
  /** Each probed breaker with its initial state, so that a success does not clear a later failure. */
  readonly #probed = new Map<CircuitBreaker, BreakerState>()
  #released = false

  constructor(account: Account, { isForced = false } = {}) {
    this.isForced = isForced
    this.account = account
    for (const breaker of account.allBreakers) {
      if (!breaker.isOpenOrHalfOpen) continue
      breaker.probeCount++
      this.#probed.set(breaker, breaker.state)
    }
    account.route.inFlight++
    account.route.updateAccountStatuses()
  }

  recordSuccess(): void {
    const { allBreakers, route } = this.account
    this.account.modelError = undefined
    for (const breaker of allBreakers) {
      if (breaker.state.failures === 0 || (breaker.isOpenOrHalfOpen && this.#probed.get(breaker) !== breaker.state))
        continue
      breaker.clearFailures()
      route.policy.publishState(breaker.state)
    }
    if (this.#probed.size === 0) return
    this.#endProbe()
    route.updateAccountStatuses()
  }

  recordFailure(kind: BreakerKind, reason: string, retryAfterMs?: number): void {
    const { breakers, route } = this.account
    const breaker = breakers[kind]
    breaker.recordFailure(reason, { retryAfterMs, isProbe: this.#probed.get(breaker) === breaker.state })
    route.policy.publishState(breaker.state)
    route.updateAccountStatuses()
  }

  /** Idempotent. */
  release(): void {
    if (this.#released) return
    this.#released = true
    this.#endProbe()
    for (const listener of this.onRelease) listener()
    this.account.route.inFlight--
    this.account.route.updateAccountStatuses()
  }

  #endProbe(): void {
    for (const breaker of this.#probed.keys()) breaker.probeCount--
    this.#probed.clear()
  }
}
