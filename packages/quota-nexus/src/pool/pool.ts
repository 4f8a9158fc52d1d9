import type { Account, AccountStatus } from '../accounts/account.ts'
import { Lease } from '../accounts/lease.ts'
import type { PoolSettings } from '../config.ts'
import { isTransient } from '../store/breaker-state.ts'

/** One request's requirements for a lease. */
export interface LeaseRequest {
  /** On the monotonic clock. */
  readonly deadline: number
  readonly signal: AbortSignal | undefined
  /** The account that holds the session's prompt cache. */
  readonly preferredAccount: Account | undefined
  canUseAccount(account: Account): boolean
  /** Whether the request may be sent to the unavailable `account` instead of being denied. */
  canProbe(account: Account): boolean
  /** Called with the account that the request waits for, and with `undefined` when the wait ends. */
  onWait(account: Account | undefined): void
}

export type DenialReason = 'unavailable' | 'queue-full' | 'aborted'

/** Grants leases on its accounts, and queues requests while none is available. */
export class Pool {
  readonly name: string
  readonly settings: Pick<PoolSettings, 'strategy' | 'maxQueue'>
  accounts: readonly Account[] = []
  /** In selection order. `least-recently-used` moves an account to the end when it is leased. */
  #members = new Set<Account>()
  /** The index in `accounts` at which `round-robin` continues. */
  #nextIndex = 0
  readonly #queue = new Map<LeaseRequest, (settleRequest: Lease | DenialReason) => void>()
  #isProcessingScheduled = false

  constructor(name: string, settings: Pool['settings'], accounts: readonly Account[]) {
    this.name = name
    this.settings = settings
    this.setAccounts(accounts)
  }

  get queueLength(): number {
    return this.#queue.size
  }

  has(account: Account): boolean {
    return this.#members.has(account)
  }

  /** Queued requests keep their order. */
  setAccounts(accounts: readonly Account[]): void {
    for (const account of this.accounts) account.listeners.delete(this.scheduleQueueProcessing)
    this.accounts = accounts
    this.#members = new Set(accounts)
    for (const account of accounts) account.listeners.add(this.scheduleQueueProcessing)
    this.scheduleQueueProcessing()
  }

  /** Queues `request` unless an account is available, or none can recover before `request.deadline`. */
  async acquire(request: LeaseRequest): Promise<Lease | DenialReason> {
    if (request.signal?.aborted) return 'aborted'
    if (this.#isProcessingScheduled) this.#processQueue()
    const lease = this.#tryAcquire(request)
    if (lease) return lease
    const awaitedAccount = this.#findEarliestAvailable(request)
    if (!awaitedAccount) return this.#tryProbe(request) ?? 'unavailable'
    if (this.#queue.size >= this.settings.maxQueue) return 'queue-full'
    request.onWait(awaitedAccount)
    return this.#enqueue(request)
  }

  #enqueue(request: LeaseRequest): Promise<Lease | DenialReason> {
    return new Promise((resolve) => {
      const abort = () => settleRequest('aborted')
      const timer = setTimeout(
        () => settleRequest(this.#tryAcquire(request) ?? 'unavailable'),
        request.deadline - performance.now(),
      )
      const settleRequest = (result: Lease | DenialReason) => {
        clearTimeout(timer)
        request.signal?.removeEventListener('abort', abort)
        this.#queue.delete(request)
        request.onWait(undefined)
        resolve(result)
      }
      request.signal?.addEventListener('abort', abort)
      this.#queue.set(request, settleRequest)
    })
  }

  #tryAcquire(request: LeaseRequest): Lease | undefined {
    const findAccount = (status: AccountStatus) =>
      this.#listCandidates(request).find((account) => account.status === status && request.canUseAccount(account))
    const account = findAccount('ready') ?? findAccount('low')
    if (!account) return undefined
    if (this.settings.strategy === 'round-robin') this.#nextIndex = this.accounts.indexOf(account) + 1
    if (this.settings.strategy === 'least-recently-used') {
      this.#members.delete(account)
      this.#members.add(account)
    }
    return new Lease(account)
  }

  /** A provider may recover before the end of its stated cooldown. The account that failed longest ago is probed. */
  #tryProbe(request: LeaseRequest): Lease | undefined {
    const getFailedAt = ({ blockingBreaker }: Account) => blockingBreaker?.state.failedAt ?? 0
    const [account] = this.accounts
      .filter((candidate) => request.canProbe(candidate))
      .sort((a, b) => getFailedAt(a) - getFailedAt(b))
    return account && new Lease(account, { isForced: true })
  }

  /** Yields the accounts in the strategy's order of preference. */
  *#listCandidates({ preferredAccount }: LeaseRequest): Generator<Account> {
    const { strategy } = this.settings
    if (strategy === 'sticky' && preferredAccount && this.has(preferredAccount)) yield preferredAccount
    if (strategy === 'round-robin') yield* this.accounts.slice(this.#nextIndex)
    yield* this.#members
  }

  /** Finds the account to wait for. Skips failures that need user action, unless a probe is in flight. */
  #findEarliestAvailable(request: LeaseRequest): Account | undefined {
    if (request.deadline <= performance.now()) return undefined
    let earliest: Account | undefined
    for (const account of this.accounts) {
      if (!request.canUseAccount(account)) continue
      const { blockingBreaker } = account
      if (!blockingBreaker || blockingBreaker.probeCount > 0) return account
      if (
        isTransient(blockingBreaker.state.kind) &&
        blockingBreaker.deadline < (earliest?.blockingBreaker?.deadline ?? request.deadline)
      )
        earliest = account
    }
    return earliest
  }

  /** Processes the queue in a microtask, because the caller may make further changes to the account. */
  readonly scheduleQueueProcessing = (): void => {
    if (this.#isProcessingScheduled || this.#queue.size === 0) return
    this.#isProcessingScheduled = true
    queueMicrotask(() => this.#processQueue())
  }

  #processQueue(): void {
    if (!this.#isProcessingScheduled) return
    for (const [request, settleRequest] of this.#queue) {
      const lease = this.#tryAcquire(request)
      const awaitedAccount = lease ? undefined : this.#findEarliestAvailable(request)
      if (awaitedAccount) request.onWait(awaitedAccount)
      else settleRequest(lease ?? 'unavailable')
    }
    this.#isProcessingScheduled = false
  }
}
