import type { Account } from '../accounts/account.ts'
import { getRemainingCooldownMs, getStatusLabel } from '../accounts/describe-status.ts'
import { formatDuration } from '../messages.ts'
import type { DispatchDependencies } from './dependencies.ts'
import type { LlmRequestState } from './request-state.ts'

type WaitDependencies = Pick<DispatchDependencies, 'notifier' | 'synchronizer'>

const TICK_MS = 1000
const MIN_ANNOUNCED_WAIT_MS = 1500

/** Tracks waiting requests, notifies the user, and polls for breaker resets by other processes. */
export class WaitMonitor {
  readonly accountsByRequest = new Map<LlmRequestState, Account>()
  readonly #dependencies: WaitDependencies
  readonly #showCountdown: (text: string | undefined) => void
  readonly #announcedDeadlines = new WeakMap<Account, number>()
  #ticker: NodeJS.Timeout | undefined

  /** `showCountdown` rewrites one terminal line, or clears it when given `undefined`. */
  constructor(dependencies: WaitDependencies, showCountdown: (text: string | undefined) => void) {
    this.#dependencies = dependencies
    this.#showCountdown = showCountdown
  }

  setAwaitedAccount(call: LlmRequestState, account: Account | undefined): void {
    if (account) {
      this.accountsByRequest.set(call, account)
      this.#ticker ??= setInterval(() => this.#handleTick(), TICK_MS)
      this.#announceWait(account)
    } else if (this.accountsByRequest.delete(call) && this.accountsByRequest.size === 0) {
      clearInterval(this.#ticker)
      this.#ticker = undefined
      this.#showCountdown(undefined)
    }
    this.#dependencies.notifier.notifyChanged()
  }

  #announceWait(account: Account): void {
    const { blockingBreaker, label } = account
    if (!blockingBreaker || blockingBreaker.probeCount > 0 || getRemainingCooldownMs(account) < MIN_ANNOUNCED_WAIT_MS)
      return
    if (blockingBreaker.deadline < (this.#announcedDeadlines.get(account) ?? 0) + MIN_ANNOUNCED_WAIT_MS) return
    this.#announcedDeadlines.set(account, blockingBreaker.deadline)
    const delayText = formatDuration(getRemainingCooldownMs(account))
    this.#dependencies.notifier.notifyUser(
      `${label}: ${getStatusLabel(account).en} (${blockingBreaker.state.reason}). Going on in ${delayText}.`,
    )
  }

  #handleTick(): void {
    void this.#dependencies.synchronizer.syncState()
    const coolingAccount = [...this.accountsByRequest.values()].find((account) => account.blockingBreaker)
    this.#showCountdown(coolingAccount && `Going on in ${formatDuration(getRemainingCooldownMs(coolingAccount))}`)
  }
}
