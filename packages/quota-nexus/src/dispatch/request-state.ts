import type { GenerateOptions, StreamChunk } from '@deepseek-ai/dsh-llm'
import type { Session } from '@dsh-belay/core-engine/api'
import { getRootSession } from '@dsh-belay/core-engine/internal'
import type { Account } from '../accounts/account.ts'
import type { ClassifiedError } from '../accounts/classify-error.ts'
import { BREAKER_LABELS, describeStatus, getRemainingCooldownMs } from '../accounts/describe-status.ts'
import type { LeaseRequest, Pool } from '../pool/pool.ts'
import { isTransient } from '../store/breaker-state.ts'
import { getSessionActivity } from './activity.ts'
import { getCurrentExchange } from './http-exchange.ts'
import type { PoolCapabilities } from './models.ts'

const MAX_ACCOUNTS = 8
/**
 * Per account, which takes about a minute: a pool-wide count would be exhausted by one brief network outage. Without a
 * limit, a request that fails on every server would keep all breakers open until its deadline.
 */
const MAX_SERVER_FAILURES = 8
/** A transient cooldown with less than this remaining is not probed early. */
const MIN_PROBED_COOLDOWN_MS = 60_000
const MAX_LISTED = 16

export type ChunkStream = AsyncIterable<StreamChunk>

export interface LlmRequest {
  options: GenerateOptions
  pool: Pool
  /** Continues the host's middleware chain. Set for a request that names a route; its `pool` has only that account. */
  direct?: () => ChunkStream
  /** Marks a user-initiated test of the pool's only account, which is sent immediately and not retried. */
  isTest?: boolean
}

/** Policy callbacks shared by all requests. */
export interface RequestPolicy {
  getSession(id: NonNullable<GenerateOptions['sessionId']>): Session | undefined
  getMaxWaitMs(request: LlmRequest): number
  /** Returns the reason if the budgets exclude `account`. */
  getExclusionReason(call: LlmRequestState, account: Account): string | undefined
  onWait(call: LlmRequestState, account: Account | undefined): void
}

/** State of one host request across all of its attempts. */
export class LlmRequestState implements LeaseRequest {
  readonly options: GenerateOptions
  readonly session: Session | undefined
  readonly pool: Pool
  capabilities: PoolCapabilities
  readonly direct: LlmRequest['direct']
  readonly isTest: boolean
  readonly maxWaitMs: number
  /** The root session, which is billed for its sub-agents. */
  readonly billingSessionId: string | undefined
  readonly signal: AbortSignal | undefined
  readonly preferredAccount: Account | undefined
  readonly deadline: number
  readonly errors = new Map<Account, ClassifiedError>()
  /** Whether another request's adapter made this request. */
  readonly isNested = getCurrentExchange() !== undefined
  /** When the request began, or its latest billed attempt ended, in epoch milliseconds. */
  idleSince = Date.now()
  hasWaited = false
  hasProbed = false
  /** Set while a budget blocks the accounts that cost money. */
  requiresFreeAccount = false
  readonly #policy: RequestPolicy
  readonly #serverFailures = new Map<Account, number>()

  constructor(request: LlmRequest, capabilities: PoolCapabilities, policy: RequestPolicy) {
    const { options } = request
    const session = options.sessionId && policy.getSession(options.sessionId)
    this.#policy = policy
    this.options = options
    this.session = session
    this.pool = request.pool
    this.capabilities = capabilities
    this.direct = request.direct
    this.isTest = request.isTest ?? false
    this.maxWaitMs = policy.getMaxWaitMs(request)
    this.billingSessionId = session ? getRootSession(session).id : options.sessionId
    this.signal = options.signal
    this.preferredAccount = session && getSessionActivity(session).preferredAccount
    this.deadline = performance.now() + this.maxWaitMs
  }

  canUseAccount(account: Account): boolean {
    return this.#getRejectionReason(account) === undefined
  }

  /** One probe per request. A direct request has no failover, so it always gets one attempt: its key may have changed. */
  canProbe(account: Account): boolean {
    const { blockingBreaker, route } = account
    if (this.hasProbed || this.errors.has(account) || !this.canUseAccount(account)) return false
    if (this.direct) return true
    if (!blockingBreaker || route.inFlight >= route.maxConcurrent || route.fullUntil > performance.now()) return false
    return !isTransient(blockingBreaker.state.kind) || getRemainingCooldownMs(account) > MIN_PROBED_COOLDOWN_MS
  }

  onWait(account: Account | undefined): void {
    this.hasWaited = true
    this.#policy.onWait(this, account)
  }

  recordFailure(account: Account, classifiedError: ClassifiedError): void {
    this.errors.set(account, classifiedError)
    if (classifiedError.kind !== 'server') return
    this.#serverFailures.set(account, (this.#serverFailures.get(account) ?? 0) + 1)
  }

  /** Describes why `account` cannot serve this request, and when it recovers. */
  describeUnavailability(account: Account): string {
    return account.blockingBreaker
      ? describeStatus(account)
      : (this.#getRejectionReason(account) ?? describeStatus(account))
  }

  listUnavailableAccounts(): string[] {
    const { accounts } = this.pool
    const listedAccounts = [...new Set([...this.errors.keys(), ...accounts])].slice(0, MAX_LISTED)
    const lines = listedAccounts.map((account) => `- ${account.label}: ${this.describeUnavailability(account)}`)
    return accounts.length > listedAccounts.length
      ? [...lines, `- and ${accounts.length - listedAccounts.length} more`]
      : lines
  }

  #getRejectionReason(account: Account): string | undefined {
    const exclusionReason = this.#policy.getExclusionReason(this, account)
    if (exclusionReason) return exclusionReason
    const classifiedError = this.errors.get(account)
    if (!classifiedError) {
      if (this.errors.size >= MAX_ACCOUNTS) return `not tried, after ${MAX_ACCOUNTS} others`
      return this.direct ? undefined : this.capabilities.getIncompatibilityReason(account, this.options)
    }
    const { kind, reason } = classifiedError
    if (kind === 'request' || kind === 'unfit') return reason
    const failures = this.#serverFailures.get(account) ?? 0
    const isRetryable =
      kind === 'rate' || (kind === 'server' && (classifiedError.retryAfterMs || failures < MAX_SERVER_FAILURES))
    return isRetryable && performance.now() < this.deadline ? undefined : `${BREAKER_LABELS[kind].en} (${reason})`
  }
}
