import { type BreakerKind, type BreakerState, mergeBreakerStates, NO_FAILURES } from '../store/breaker-state.ts'

const MAX_COOLDOWN_MS = 7 * 86_400_000
const MAX_RETRY_AFTER_JITTER_MS = 250

export interface Backoff {
  /** Number of consecutive failures that opens the breaker. */
  threshold: number
  firstMs: number
  maxMs: number
}

export function createBackoffs(cooldownMs: number): Record<BreakerKind, Backoff> {
  return {
    rate: { threshold: 1, firstMs: 1000, maxMs: 60_000 },
    server: { threshold: 1, firstMs: 500, maxMs: 30_000 },
    balance: { threshold: 1, firstMs: cooldownMs, maxMs: 3_600_000 },
    spending: { threshold: 1, firstMs: cooldownMs, maxMs: 3_600_000 },
    credential: { threshold: 3, firstMs: cooldownMs, maxMs: 3_600_000 },
  }
}

/** Closed below `threshold` failures, open until `deadline`, then half-open with one probe request at a time. */
export class CircuitBreaker {
  state: BreakerState
  /** Monotonic time, so that a system clock change neither ends nor extends a cooldown. */
  deadline = 0
  probeCount = 0
  readonly #backoff: Backoff

  constructor(identity: Pick<BreakerState, 'route' | 'model' | 'kind'>, backoff: Backoff) {
    this.state = { ...identity, ...NO_FAILURES, clearedAt: 0 }
    this.#backoff = backoff
  }

  get isOpenOrHalfOpen(): boolean {
    return this.state.failures >= this.#backoff.threshold
  }

  /**
   * A request that was in flight when the breaker opened may extend the cooldown, but does not increment `failures`.
   */
  recordFailure(
    reason: string,
    { retryAfterMs, isProbe }: { retryAfterMs?: number | undefined; isProbe: boolean },
  ): void {
    const countsAsFailure = isProbe || !this.isOpenOrHalfOpen
    if (!countsAsFailure && !retryAfterMs) return
    const failures = this.state.failures + Number(countsAsFailure)
    // A probe's stated delay is newer than the cooldown, so it also replaces a longer one, in every process.
    if (isProbe && retryAfterMs) this.clearFailures()
    const now = performance.now()
    this.deadline = Math.max(this.deadline, now + this.#computeCooldownMs(failures, retryAfterMs))
    this.state = {
      ...this.state,
      failures,
      reason,
      failedAt: Math.max(Date.now(), this.state.clearedAt + 1),
      until: Math.ceil(Date.now() + this.deadline - now),
    }
  }

  /**
   * Clears failures up to `clearedAt`; by default only the locally known ones, so that a later remote failure is kept.
   */
  clearFailures(clearedAt = 0): void {
    this.state = {
      ...this.state,
      ...NO_FAILURES,
      clearedAt: Math.max(clearedAt, this.state.failedAt, this.state.clearedAt),
    }
    this.deadline = 0
  }

  /** Merges the state from another process. Returns whether `state` changed. */
  mergeState(other: BreakerState): boolean {
    const previous = this.state
    this.state = mergeBreakerStates(previous, other)
    if (this.state.until !== previous.until) {
      this.deadline = performance.now() + Math.min(this.state.until - Date.now(), MAX_COOLDOWN_MS)
    }
    return this.state !== previous
  }

  #computeCooldownMs(failures: number, retryAfterMs: number | undefined): number {
    const { threshold, firstMs, maxMs } = this.#backoff
    if (failures < threshold) return 0
    if (retryAfterMs)
      return Math.min(
        retryAfterMs + Math.random() * Math.min(retryAfterMs / 20, MAX_RETRY_AFTER_JITTER_MS),
        MAX_COOLDOWN_MS,
      )
    return Math.min(firstMs * 2 ** (failures - threshold), maxMs) * (0.8 + Math.random() * 0.2)
  }
}
