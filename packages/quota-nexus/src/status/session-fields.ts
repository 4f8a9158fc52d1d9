import type { Session } from '@dsh-belay/core-engine/api'
import {
  formatInteger,
  getRootSession,
  type Severity,
  type StatusField,
  type ViewContext,
} from '@dsh-belay/core-engine/internal'
import { type ContextLevel, getSessionActivity } from '../dispatch/activity.ts'
import { createBilingualText, formatPercent } from '../messages.ts'
import { getKnownCost } from '../usage/prices.ts'
import { getSessionTotals, sumTotals } from '../usage/report.ts'
import { sumTokens } from '../usage/tokens.ts'
import { toRequestTotals } from '../usage/usage-tables.ts'
import type { StatusDependencies } from './dependencies.ts'
import { formatCost, getBalanceFields, getCooldownFields } from './fields.ts'

const CONTEXT_LEVELS: Record<ContextLevel, { tone: Severity; en: string; zh: string }> = {
  0: { tone: 'good', en: '', zh: '' },
  45: { tone: 'muted', en: ', filling', zh: '，渐满' },
  60: { tone: 'warning', en: ', high', zh: '，偏高' },
  80: { tone: 'danger', en: ', nearly full', zh: '，将满' },
}

/** Returns the session with `sessionId`, or without one the most recently active session. */
export function findViewedSession(
  { listSessions }: StatusDependencies,
  { sessionId, workspace }: ViewContext,
): Session | undefined {
  if (sessionId) return listSessions().find(({ id }) => id === sessionId)
  const candidates = listSessions().filter(
    ({ subagent, places }) => !subagent && (!workspace || places.workspace === workspace),
  )
  const getLastActiveTime = (session: Session) => getSessionActivity(session).lastRequestAt || session.startedAt
  return candidates.toSorted((a, b) => getLastActiveTime(b) - getLastActiveTime(a))[0]
}

/** A session's model, tokens, cost and context. While a reply streams, `≈` marks figures that include its estimate. */
export function getSessionFields(
  { service, dispatcher }: StatusDependencies,
  session: Session | undefined,
  storedId?: string,
): StatusField[] {
  const billingSessionId = session ? getRootSession(session).id : storedId
  if (!billingSessionId || service.store.lastError) return []
  const activeAttempts = [...dispatcher.meter.activeAttempts.keys()].filter(
    ({ call }) => call.billingSessionId === billingSessionId,
  )
  const estimates = activeAttempts.map((attempt) => {
    const tokens = attempt.estimateUsage()
    const url = attempt.exchange.url ?? service.pools.getPricingContext(attempt.lease.account).url
    return toRequestTotals({
      tokens,
      cost: getKnownCost(service.prices.computeCharge({ ...attempt.pricingContext, url }, tokens)),
    })
  })
  const totals = sumTotals([getSessionTotals(service.store, billingSessionId), ...estimates])
  const { lastAccount, context } = session ? getSessionActivity(session) : {}
  const account =
    activeAttempts.find(({ call }) => call.session === session && !call.options.purpose)?.lease.account ?? lastAccount
  const [estimatePrefix, cost] = [activeAttempts.length > 0 ? '≈ ' : '', formatCost(totals, service.settings.currency)]
  const fields: StatusField[] = [
    {
      label: createBilingualText('Tokens', '用量'),
      value: estimatePrefix + formatInteger(sumTokens(totals)) + (totals.unknown ? '+' : ''),
    },
    {
      label: createBilingualText('Cost', '费用'),
      value: createBilingualText(estimatePrefix + cost.en, estimatePrefix + cost.zh),
    },
  ]
  if (context) {
    const usedRatio = context.tokens / context.window
    const { tone, en, zh } = CONTEXT_LEVELS[context.level]
    const value = createBilingualText(formatPercent(usedRatio) + en, formatPercent(usedRatio) + zh)
    fields.push({ label: createBilingualText('Context', '上下文'), value, share: Math.min(usedRatio, 1), tone })
  }
  return account
    ? [{ label: createBilingualText('Model', '模型'), value: account.label }, ...fields, ...getBalanceFields(account)]
    : fields
}

/** The earliest cooldown that blocks a request, or else the next cooldown to end. */
export function getNextCooldownFields({ service, dispatcher }: StatusDependencies): StatusField[] {
  const awaited = [...dispatcher.waits.accountsByRequest.values()].filter(({ blockingBreaker }) => blockingBreaker)
  const coolingAccounts =
    awaited.length > 0 ? awaited : service.pools.accounts.filter(({ blockingBreaker }) => blockingBreaker)
  const [first] = coolingAccounts.toSorted(
    (a, b) => (a.blockingBreaker?.deadline ?? 0) - (b.blockingBreaker?.deadline ?? 0),
  )
  if (!first) return []
  const waiting = awaited.length > 0 && { label: createBilingualText('Waiting for', '等待') }
  return getCooldownFields(first).map((fact) => ({ ...fact, ...waiting, value: first.label, tone: 'warning' }))
}
