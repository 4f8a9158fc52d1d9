import { redactSecrets, registerSecret, toSingleLine } from '@dsh-belay/core-engine/internal'
import type { Account } from '../accounts/account.ts'
import { type ClassifiedError, classifyProviderError } from '../accounts/classify-error.ts'
import { BREAKER_LABELS } from '../accounts/describe-status.ts'
import type { Lease } from '../accounts/lease.ts'
import { STOPPED_LEVEL } from '../alerts/alert-manager.ts'
import { createBilingualText, formatLocalDay } from '../messages.ts'
import { isTransient } from '../store/breaker-state.ts'
import { sumTokens } from '../usage/tokens.ts'
import { getSessionActivity, recordSwitch, updateContextUsage } from './activity.ts'
import { Attempt } from './attempt.ts'
import { BalancePoller } from './balance-poller.ts'
import { resolveContextWindow } from './context-window.ts'
import type { DispatchDependencies } from './dependencies.ts'
import type { HttpExchange } from './http-exchange.ts'
import { recordRateLimits } from './rate-limits.ts'
import type { LlmRequestState } from './request-state.ts'

type MeterDependencies = Pick<
  DispatchDependencies,
  'settings' | 'notifier' | 'store' | 'pools' | 'alerts' | 'usageRecorder' | 'prices'
>

const MAX_REASON_LENGTH = 200

/** Applies the result of each attempt to account health, recorded usage and session activity. */
export class AttemptMeter {
  /** Maps each in-flight attempt to its abort listener. */
  readonly activeAttempts = new Map<Attempt, () => void>()
  readonly balances: BalancePoller
  readonly #dependencies: MeterDependencies

  constructor(dependencies: MeterDependencies) {
    this.#dependencies = dependencies
    this.balances = new BalancePoller(dependencies)
  }

  beginAttempt(call: LlmRequestState, lease: Lease): Attempt {
    const attempt = new Attempt(call, lease)
    // An aborted consumer may never request the next chunk.
    const onAbort = () => this.finalizeAttempt(attempt)
    call.signal?.addEventListener('abort', onAbort)
    this.activeAttempts.set(attempt, onAbort)
    return attempt
  }

  /** Called for each content chunk. The first one, not the end of the stream, closes the account's breakers. */
  handleContent({ lease, exchange }: Attempt): void {
    this.#dependencies.notifier.notifyChanged()
    if (!exchange.isListening) return
    exchange.isListening = false
    lease.recordSuccess()
    this.#recordResponse(lease.account, exchange)
  }

  /** Returns the classified error, or `undefined` if the attempt did not fail. */
  classifyFailure({ failure, exchange, lease, hasContent, call }: Attempt): ClassifiedError | undefined {
    if (!failure) return undefined
    // Providers echo a rejected key in the error message.
    registerSecret(exchange.key ?? '')
    if (!hasContent) this.#recordResponse(lease.account, exchange)
    const { code, message, providerRetryAfterMs, status = exchange.status } = failure
    const classifiedError = classifyProviderError(
      { code, message, status, headers: exchange.limitHeaders, body: hasContent ? '' : exchange.body },
      Date.now(),
    )
    const reason = toSingleLine(redactSecrets(classifiedError.reason), MAX_REASON_LENGTH)
    if (status === 404) lease.account.modelError = reason
    const hasLargerModel =
      classifiedError.kind === 'request' &&
      code === 'CONTEXT_WINDOW_EXCEEDED' &&
      call.capabilities.hasSmallerContextWindow(lease.account)
    return {
      kind: hasLargerModel ? 'unfit' : classifiedError.kind,
      reason,
      retryAfterMs: classifiedError.retryAfterMs ?? (exchange.request ? undefined : providerRetryAfterMs),
    }
  }

  recordFailure({ lease }: Attempt, { kind, reason, retryAfterMs }: ClassifiedError): void {
    if (kind === 'request' || kind === 'unfit') return
    lease.recordFailure(kind, reason, retryAfterMs)
    const { route, breakers } = lease.account
    if (isTransient(kind) || !breakers[kind].isOpenOrHalfOpen) return
    const { en, zh } = BREAKER_LABELS[kind]
    const text = createBilingualText(`${route.name}: ${en} (${reason}).`, `${route.name}：${zh}（${reason}）。`)
    this.#dependencies.alerts.raiseAlert(`${kind} ${route.name} ${formatLocalDay(Date.now())}`, STOPPED_LEVEL, text)
  }

  /** Records the usage of `attempt` and releases its lease. Idempotent. */
  finalizeAttempt(attempt: Attempt): void {
    const onAbort = this.activeAttempts.get(attempt)
    if (!onAbort) return
    this.activeAttempts.delete(attempt)
    attempt.call.signal?.removeEventListener('abort', onAbort)
    attempt.exchange.isListening = false
    attempt.lease.release()
    const entry = attempt.toUsageEntry()
    if (entry) {
      this.#dependencies.usageRecorder.add(entry)
      attempt.call.idleSince = Date.now()
    }
    this.#dependencies.notifier.notifyChanged()
  }

  /** Updates the session's account, switch history and context usage. */
  updateSessionActivity(attempt: Attempt): void {
    const { call, lease, tokens, startedAt } = attempt
    const { session, options, preferredAccount } = call
    if (!session || options.purpose || !attempt.hasContent) return
    const { account } = lease
    const activity = getSessionActivity(session)
    this.#recordSwitches(attempt, session.id, activity.lastAccount)
    // A preferred account that is only busy still holds the prompt cache.
    if (preferredAccount?.status !== 'busy' || !call.canUseAccount(preferredAccount))
      activity.preferredAccount = account
    activity.lastAccount = account
    activity.lastRequestAt = startedAt
    const hostWindow = call.capabilities.getModelInfo(account)?.context?.contextWindow
    const window = resolveContextWindow(this.#dependencies, account, hostWindow)
    if (window)
      updateContextUsage(this.#dependencies.notifier, session, {
        tokens: sumTokens(tokens) || sumTokens(attempt.estimateUsage()),
        window,
      })
  }

  close(): void {
    for (const attempt of this.activeAttempts.keys()) this.finalizeAttempt(attempt)
    this.balances.close()
  }

  #recordResponse(account: Account, exchange: HttpExchange): void {
    if (exchange.status === undefined) return
    account.lastUrl = exchange.url
    recordRateLimits(this.#dependencies, account, exchange.limitHeaders)
    this.balances.recordResponse(account.route, exchange)
  }

  /** Records up to two switches: the user's model selection, and the pool's failover from the initial account. */
  #recordSwitches({ call, lease: { account } }: Attempt, session: string, lastAccount: Account | undefined): void {
    const saveSwitch = (from: Account, to: Account, reason: string) =>
      recordSwitch(this.#dependencies.store, { session, source: from.label, target: to.label, reason })
    const [firstTried = account] = call.errors.keys()
    const initialAccount = lastAccount && call.pool.has(lastAccount) ? lastAccount : firstTried
    if (lastAccount && lastAccount.model !== initialAccount.model) saveSwitch(lastAccount, initialAccount, 'selected')
    if (initialAccount === account) return
    const wasUnavailable = initialAccount.status === 'resting' || initialAccount.status === 'low'
    const reason =
      call.errors.get(initialAccount)?.reason ??
      (wasUnavailable ? call.describeUnavailability(initialAccount) : undefined)
    if (reason || initialAccount.model !== account.model)
      saveSwitch(initialAccount, account, reason ?? call.pool.settings.strategy)
  }
}
