import type { GenerateOptions, StreamChunk } from '@deepseek-ai/dsh-llm'
import { getOrCreate, redactSecrets } from '@dsh-belay/core-engine/internal'
import type { Account } from '../accounts/account.ts'
import { Lease } from '../accounts/lease.ts'
import { EMPTY_POOL, PROVIDER } from '../config.ts'
import { Pool } from '../pool/pool.ts'
import { isTransient } from '../store/breaker-state.ts'
import { AdmissionController } from './admission.ts'
import type { Attempt } from './attempt.ts'
import type { DispatchDependencies } from './dependencies.ts'
import { AttemptMeter } from './meter.ts'
import { CapabilityCache, type LlmService } from './models.ts'
import { clearRateLimits } from './rate-limits.ts'
import { addReplayRoute, retargetRequest } from './request.ts'
import { type ChunkStream, type LlmRequest, LlmRequestState, type RequestPolicy } from './request-state.ts'
import { WaitMonitor } from './wait-monitor.ts'

/** The failure codes that the host retries by default. */
const HOST_RETRIED_CODES = new Set(['RATE_LIMIT', 'SERVER', 'TIMEOUT', 'TRANSPORT', 'EMPTY_RESPONSE'])

export interface DispatcherOptions {
  dependencies: DispatchDependencies
  llm: LlmService
  getSession: RequestPolicy['getSession']
  /** In `observe` mode, budgets refuse nothing and requests outside a pool are only metered. */
  isObserving(): boolean
  showCountdown(text: string | undefined): void
}

/** Routes each request to an available account: immediately, after a failover, or after a wait. */
export class Dispatcher {
  readonly meter: AttemptMeter
  readonly waits: WaitMonitor
  readonly models: CapabilityCache
  readonly #options: DispatcherOptions
  readonly #admission: AdmissionController
  readonly #policy: RequestPolicy
  readonly #ownRequests = new WeakSet<GenerateOptions>()
  readonly #singleAccountPools = new Map<Account, Pool>()

  constructor(options: DispatcherOptions) {
    this.#options = options
    this.#admission = new AdmissionController(options.dependencies)
    this.meter = new AttemptMeter(options.dependencies)
    this.waits = new WaitMonitor(options.dependencies, options.showCountdown)
    this.models = new CapabilityCache(options.llm)
    this.#policy = {
      getSession: options.getSession,
      getMaxWaitMs: ({ direct }) =>
        direct && options.isObserving() ? 0 : options.dependencies.settings.maxWaitSeconds * 1000,
      getExclusionReason: (call, account) => this.#admission.getExclusionReason(call, account),
      onWait: (call, account) => this.waits.setAwaitedAccount(call, account),
    }
  }

  /** Intercepts every request. A pool request re-enters the host's middleware chain after it is assigned an account. */
  interceptRequest(options: GenerateOptions, next: () => ChunkStream): ChunkStream {
    if (this.#ownRequests.delete(options)) return next()
    const { pools, registry } = this.#options.dependencies
    if (options.provider === PROVIDER) {
      const pool = pools.byName.get(options.model)
      return pool ? this.stream({ options, pool }) : next()
    }
    const account = registry.getAccount(options.provider, options.model)
    account.isInUse = true
    return this.stream({ options, pool: this.#getSingleAccountPool(account), direct: next })
  }

  /** Buffers chunks until content arrives, so an attempt that fails earlier emits nothing. */
  async *stream(request: LlmRequest): AsyncGenerator<StreamChunk> {
    const { meter } = this
    const call = new LlmRequestState(request, await this.models.getCapabilities(request.pool), this.#policy)
    attempts: for (;;) {
      const lease = await this.#admission.admitRequest(call)
      if (!(lease instanceof Lease)) return yield lease
      const attempt = meter.beginAttempt(call, lease)
      const bufferedChunks: StreamChunk[] = []
      try {
        for await (const chunk of attempt.exchange.observeStream(() => this.#openStream(attempt))) {
          attempt.recordChunk(chunk)
          if (chunk.type === 'finish') {
            if (this.#shouldRetry(attempt)) continue attempts
            meter.updateSessionActivity(attempt)
            meter.finalizeAttempt(attempt)
          } else if (attempt.hasContent) {
            meter.handleContent(attempt)
          } else {
            bufferedChunks.push(chunk)
            continue
          }
          for (const bufferedChunk of bufferedChunks.splice(0)) yield bufferedChunk
          yield rewriteFailure(call.direct ? chunk : addReplayRoute(chunk, lease.account.route.name), attempt)
        }
        return
      } finally {
        meter.finalizeAttempt(attempt)
      }
    }
  }

  /** Sends `request` to `account` regardless of its breakers. Throws the failure message. */
  async testAccount(account: Account, request: Omit<GenerateOptions, 'provider' | 'model'>): Promise<void> {
    const options = { ...request, provider: account.route.name, model: account.model }
    for await (const chunk of this.stream({ options, pool: this.#getSingleAccountPool(account), isTest: true })) {
      if (chunk.type === 'finish' && 'failure' in chunk.reason) throw new Error(chunk.reason.failure.message)
    }
  }

  /** Reloads model information from the host, so that a waiting request can use a newly added account. */
  handleRoutesChange(ready?: Promise<void>): void {
    this.models.invalidate(ready)
    for (const call of this.waits.accountsByRequest.keys()) {
      void this.models.getCapabilities(call.pool).then((capabilities) => {
        call.capabilities = capabilities
        call.pool.scheduleQueueProcessing()
      })
    }
  }

  /** Clears a route's limits, balance and breakers after its key or URL has changed. */
  resetRouteState(routeName: string): void {
    const { dependencies } = this.#options
    const route = dependencies.registry.getRoute(routeName)
    clearRateLimits(dependencies, route)
    this.meter.balances.evictRoute(route)
    for (const account of route.accounts.values()) account.lastUrl = undefined
    dependencies.registry.resetRoute(route)
  }

  close(): void {
    for (const pool of this.#singleAccountPools.values()) pool.setAccounts([])
    this.meter.close()
  }

  #shouldRetry(attempt: Attempt): boolean {
    const { call, lease, finishReason, hasContent, exchange, failure } = attempt
    const classifiedError = this.meter.classifyFailure(attempt)
    attempt.classifiedError = classifiedError
    if (!classifiedError) {
      if (finishReason?.kind !== 'aborted') this.meter.handleContent(attempt)
      return false
    }
    const { kind, retryAfterMs } = classifiedError
    // Outside a pool, a server error goes to the host's retries, unless it states a delay or the host would not retry it.
    const isLeftToHost =
      call.direct &&
      kind === 'server' &&
      !retryAfterMs &&
      (exchange.status !== 200 || HOST_RETRIED_CODES.has(failure?.code ?? ''))
    if (kind === 'request' || isLeftToHost) return false
    this.meter.recordFailure(attempt, classifiedError)
    if (hasContent || call.isTest || (call.direct && (call.maxWaitMs === 0 || !isTransient(kind)))) return false
    call.recordFailure(lease.account, classifiedError)
    return true
  }

  #openStream({ call, lease }: Attempt): ChunkStream {
    const { options, direct, errors, capabilities } = call
    // `direct` can be called only once, so a retry starts a new middleware chain.
    if (direct && errors.size === 0) return direct()
    const model = direct ? undefined : capabilities.getModelInfo(lease.account)
    const request = model ? retargetRequest(model, options) : { ...options }
    this.#ownRequests.add(request)
    return this.#options.llm.stream(request)
  }

  #getSingleAccountPool(account: Account): Pool {
    return getOrCreate(this.#singleAccountPools, account, () => new Pool(account.route.name, EMPTY_POOL, [account]))
  }
}

/** Redacts the failure message, which the host logs, and keeps the host from retrying a 429 that cannot succeed. */
function rewriteFailure(chunk: StreamChunk, { call, classifiedError }: Attempt): StreamChunk {
  if (chunk.type !== 'finish' || chunk.reason.kind !== 'error' || !classifiedError) return chunk
  const { kind, reason } = classifiedError
  const failure = {
    ...chunk.reason.failure,
    message: call.isTest ? reason : redactSecrets(chunk.reason.failure.message),
  }
  if (failure.code === 'RATE_LIMIT' && kind === 'unfit') failure.code = 'INVALID_REQUEST'
  else if (failure.code === 'RATE_LIMIT' && (kind === 'balance' || kind === 'spending')) failure.code = 'QUOTA'
  return { ...chunk, reason: { kind: 'error', failure } }
}
