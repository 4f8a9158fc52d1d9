import { z } from '@dsh-belay/core-engine/config'
import { getErrorMessage } from '@dsh-belay/core-engine/internal'
import type { Route } from '../accounts/account.ts'
import { getUsedRatio } from '../accounts/limits.ts'
import { getAlertLevel } from '../alerts/alert-manager.ts'
import { createBilingualText, formatMoney, formatPercent } from '../messages.ts'
import { type Balance, saveBalance } from '../store/health.ts'
import type { DispatchDependencies } from './dependencies.ts'
import type { HttpExchange } from './http-exchange.ts'

type BalanceDependencies = Pick<DispatchDependencies, 'settings' | 'notifier' | 'store' | 'pools' | 'alerts'>

const DEEPSEEK_ROUTE = 'deepseek-official'
const DEEPSEEK_API = 'https://api.deepseek.com/'
const CHAT_PATH = /(?:\/chat\/completions|(?:\/anthropic)?\/v1\/messages)$/
const POLL_TIMEOUT_MS = 10_000
const MAX_BACKOFF_FACTOR = 32

const balanceSchema = z.object({
  is_available: z.boolean(),
  balance_infos: z.array(z.object({ currency: z.string().max(8), total_balance: z.coerce.number() })).min(1),
})

/** A route's balance endpoint, derived from the URL of its latest request and queried with the same key. */
interface BalanceEndpoint {
  url: string
  exchange: HttpExchange
  /** Whether it is also polled on responses, not only on status queries. */
  isWatched: boolean
  dueAt: number
  backoffFactor: number
}

/** Polls the remaining balance of each route. An idle host polls nothing. */
export class BalancePoller {
  readonly #dependencies: BalanceDependencies
  readonly #endpoints = new Map<Route, BalanceEndpoint | undefined>()
  readonly #abortController = new AbortController()
  #nextPollAt = 0

  constructor(dependencies: BalanceDependencies) {
    this.#dependencies = dependencies
  }

  /** Called when a provider has responded on `route`. */
  recordResponse(route: Route, exchange: HttpExchange): void {
    this.#recordEndpoint(route, exchange)
    if (Date.now() >= this.#nextPollAt) void this.pollBalances({ watchedOnly: true })
  }

  /** Fetches the balances that are due. */
  async pollBalances({ watchedOnly = false } = {}): Promise<void> {
    const now = Date.now()
    const intervalMs = this.#dependencies.settings.balancePollSeconds * 1000
    this.#nextPollAt = now + intervalMs / 10
    const polls = [...this.#endpoints].map(async ([route, endpoint]) => {
      if (!endpoint || (watchedOnly && !endpoint.isWatched)) return
      // Another process may have fetched the balance since the last poll.
      if (now < endpoint.dueAt || now < (route.balance?.at ?? 0) + intervalMs) return
      endpoint.dueAt = now + intervalMs * endpoint.backoffFactor
      try {
        this.#setBalance(route, await this.#fetchBalance(endpoint))
        endpoint.backoffFactor = 1
      } catch (error) {
        if (endpoint.backoffFactor === 1 && endpoint.isWatched && !this.#abortController.signal.aborted) {
          this.#dependencies.notifier.notifyUser(
            `The balance of ${route.name} could not be read: ${getErrorMessage(error)}`,
          )
        }
        endpoint.backoffFactor = Math.min(endpoint.backoffFactor * 2, MAX_BACKOFF_FACTOR)
      }
    })
    await Promise.all(polls)
  }

  /** Discards the endpoint and balance of `route` after its key or URL has changed. */
  evictRoute(route: Route): void {
    this.#endpoints.delete(route)
    if (!route.balance) return
    route.balance = undefined
    saveBalance(this.#dependencies.store, route.name, undefined)
  }

  close(): void {
    this.#abortController.abort()
  }

  #recordEndpoint(route: Route, exchange: HttpExchange): void {
    const cached = this.#endpoints.get(route)
    if (!cached && this.#endpoints.has(route)) return
    const chatUrl = exchange.url ?? ''
    if (cached?.exchange.url === chatUrl) {
      cached.exchange = exchange
      return
    }
    const url = chatUrl.startsWith(DEEPSEEK_API)
      ? `${DEEPSEEK_API}user/balance`
      : chatUrl.replace(CHAT_PATH, '/user/balance')
    const { pools, routes } = this.#dependencies.pools.setup
    const members = Object.values(pools).flatMap(({ accounts }) =>
      accounts.filter((member) => member.route === route.name),
    )
    const isDeepSeek =
      route.name === DEEPSEEK_ROUTE || routes[route.name]?.protocol === 'deepseek' || url.startsWith(DEEPSEEK_API)
    // A signed-in account sends a session token instead of a key, and the balance endpoint rejects it.
    const hasEndpoint =
      url !== chatUrl &&
      exchange.key !== undefined &&
      (members.find(({ balance }) => balance !== undefined)?.balance ?? isDeepSeek)
    const isWatched = members.length > 0 || url.startsWith(DEEPSEEK_API)
    this.#endpoints.set(route, hasEndpoint ? { url, exchange, isWatched, dueAt: 0, backoffFactor: 1 } : undefined)
    if (hasEndpoint) this.#nextPollAt = 0
  }

  async #fetchBalance({ url, exchange }: BalanceEndpoint): Promise<z.infer<typeof balanceSchema>> {
    const response = await fetch(url, {
      headers: { authorization: `Bearer ${exchange.key}` },
      redirect: 'error',
      signal: AbortSignal.any([this.#abortController.signal, AbortSignal.timeout(POLL_TIMEOUT_MS)]),
    })
    const parsed = balanceSchema.safeParse(await response.json().catch(() => undefined))
    if (!response.ok || !parsed.success)
      throw new Error(`${url} returned HTTP ${response.status}; expected 200 with balance_infos`)
    return parsed.data
  }

  #setBalance(route: Route, { is_available, balance_infos }: z.infer<typeof balanceSchema>): void {
    const { store, alerts, notifier } = this.#dependencies
    const { currency, total_balance } = balance_infos.reduce((best, info) =>
      info.total_balance > best.total_balance ? info : best,
    )
    const balance = computeNextBalance(route.balance, {
      currency,
      remaining: Math.max(0, total_balance),
      at: Date.now(),
    })
    const breaker = route.breakers.balance
    const { state: breakerState } = breaker
    // A positive balance alone does not close the breaker: the provider may have enforced a spending cap.
    if (!is_available) breaker.recordFailure('the provider reports an empty balance', { isProbe: false })
    else if (breaker.isOpenOrHalfOpen && route.balance && balance.remaining > route.balance.remaining)
      breaker.clearFailures()
    if (breaker.state !== breakerState) route.policy.publishState(breaker.state)
    route.balance = balance
    route.updateAccountStatuses()
    saveBalance(store, route.name, balance)
    const [percentage, remainingText] = [formatPercent(getUsedRatio(balance)), formatMoney(balance.remaining, currency)]
    const text = createBilingualText(
      `${route.name}: ${percentage} of its balance is used, ${remainingText} left.`,
      `${route.name} 的余额已用 ${percentage}，剩余 ${remainingText}。`,
    )
    alerts.raiseAlert(`balance ${route.name} ${balance.toppedUpAt}`, getAlertLevel(getUsedRatio(balance)), text)
    notifier.notifyChanged()
  }
}

/** Providers report no maximum for a balance, so `limit` is the balance at the last observed top-up. */
function computeNextBalance(
  previous: Balance | undefined,
  observed: Pick<Balance, 'currency' | 'remaining' | 'at'>,
): Balance {
  const isToppedUp = previous?.currency !== observed.currency || observed.remaining > previous.remaining
  return isToppedUp ? { ...observed, limit: observed.remaining, toppedUpAt: observed.at } : { ...previous, ...observed }
}
