/** Tracks each account's remaining rate limits from its response headers. */
import type { Account, Route } from '../accounts/account.ts'
import { getUsedRatio, type Headers, parseRateLimits } from '../accounts/limits.ts'
import { getAlertLevel } from '../alerts/alert-manager.ts'
import { createBilingualText, formatLocalDay, formatPercent } from '../messages.ts'
import { saveLimits } from '../store/health.ts'
import type { DispatchDependencies } from './dependencies.ts'

type RateLimitDependencies = Pick<DispatchDependencies, 'store' | 'alerts'>

export function recordRateLimits({ store, alerts }: RateLimitDependencies, account: Account, headers: Headers): void {
  const now = Date.now()
  const limits = parseRateLimits(headers, now)
  if (limits.length === 0) return
  account.setLimits(limits, now)
  saveLimits(store, { route: account.route.name, model: account.model, at: now, limits })
  for (const limit of limits) {
    const level = getAlertLevel(getUsedRatio(limit))
    if (!level) continue
    const [{ label }, { name }, percentage] = [account, limit, formatPercent(getUsedRatio(limit))]
    const text = createBilingualText(
      `${label}: ${percentage} of its ${name} limit is used.`,
      `${label} 的 ${name} 限额已用 ${percentage}。`,
    )
    // Limits refill every minute, so alerts are deduplicated per day.
    alerts.raiseAlert(`limit ${label} ${name} ${formatLocalDay(now)}`, level, text)
  }
}

export function clearRateLimits({ store }: RateLimitDependencies, route: Route): void {
  for (const account of route.accounts.values()) {
    if (account.limits.length === 0) continue
    account.setLimits([], Date.now())
    saveLimits(store, { route: route.name, model: account.model, at: account.limitsSeenAt, limits: [] })
  }
}
