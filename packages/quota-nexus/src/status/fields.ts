/** Status fields derived from stored state alone, shared by the web UI, the model tool and the CLI. */
import { formatInteger, type StatusField } from '@dsh-belay/core-engine/internal'
import type { Account } from '../accounts/account.ts'
import { getRemainingCooldownMs } from '../accounts/describe-status.ts'
import { getUsedRatio } from '../accounts/limits.ts'
import { getAlertLevel } from '../alerts/alert-manager.ts'
import type { Currency } from '../config.ts'
import { type BilingualText, createBilingualText, formatLocalDay, formatMoney, formatPercent } from '../messages.ts'
import type { QuotaService } from '../service.ts'
import { BUDGET_NAMES, type Budget } from '../usage/budgets.ts'
import { getCacheHitRatio, queryUsage, sumTotals } from '../usage/report.ts'
import { sumTokens } from '../usage/tokens.ts'
import type { UsageTotals } from '../usage/usage-tables.ts'
import { getAccountCondition } from './account-condition.ts'

const MAX_ACCOUNT_LINES = 8
const STALE_PRICES_MS = 30 * 86_400_000

const LIMIT_NAMES = new Map([
  ['requests', createBilingualText('Requests', '请求数')],
  ['tokens', createBilingualText('Tokens', 'Token 数')],
  ['input-tokens', createBilingualText('Input tokens', '输入 Token 数')],
  ['output-tokens', createBilingualText('Output tokens', '输出 Token 数')],
])

function createUsageGauge(usedRatio: number): Pick<StatusField, 'share' | 'tone'> {
  const level = getAlertLevel(usedRatio)
  return { share: Math.min(usedRatio, 1), tone: level >= 95 ? 'danger' : level ? 'warning' : 'good' }
}

/** The gauge shows the remaining fraction, to match the value next to it. */
function createRemainingGauge(size: Parameters<typeof getUsedRatio>[0]): Pick<StatusField, 'share' | 'tone'> {
  return { ...createUsageGauge(getUsedRatio(size)), share: size.limit && size.remaining / size.limit }
}

/** Includes the count of unpriced requests, so that a partial cost is not shown as complete. */
export function formatCost(totals: UsageTotals, currency: Currency): BilingualText {
  const { requests, unpriced } = totals
  const amount = formatMoney(totals[currency], currency)
  if (unpriced === 0) return createBilingualText(amount, amount)
  return unpriced === requests
    ? createBilingualText('unpriced', '未定价')
    : createBilingualText(`${amount} + ${unpriced} unpriced`, `${amount} + ${unpriced} 次未定价`)
}

export function formatUsage(totals: UsageTotals, currency: Currency): BilingualText {
  const [cost, tokens, cached] = [
    formatCost(totals, currency),
    formatInteger(sumTokens(totals)),
    formatPercent(getCacheHitRatio(totals)),
  ]
  const { unknown } = totals
  return createBilingualText(
    `${cost.en}, ${tokens} tokens, ${cached} cached${unknown ? `, ${unknown} unknown` : ''}`,
    `${cost.zh}，${tokens} tokens，缓存命中 ${cached}${unknown ? `，${unknown} 次用量未知` : ''}`,
  )
}

export function getSpendingFields(service: QuotaService, session?: string): StatusField[] {
  const { store, settings } = service
  const today = formatLocalDay(Date.now())
  const days = queryUsage(store, { by: ['day'], since: `${today.slice(0, 7)}-01`, until: today })
  const { currency } = settings
  return [
    {
      label: createBilingualText('Today', '今日'),
      value: formatUsage(sumTotals(days.filter(({ day }) => day === today)), currency),
    },
    { label: createBilingualText('This month', '本月'), value: formatUsage(sumTotals(days), currency) },
    ...getBudgetFields(service, session),
  ]
}

export function createBudgetField({ period, spent, limit }: Budget, currency: Currency): StatusField {
  return {
    label: BUDGET_NAMES[period],
    value: `${formatMoney(spent, currency)} / ${formatMoney(limit, currency)}`,
    ...createUsageGauge(getUsedRatio({ limit, remaining: limit - spent })),
  }
}

function getBudgetFields({ budgets }: QuotaService, session: string | undefined): StatusField[] {
  return budgets.getBudgets(session).map((budget) => createBudgetField(budget, budgets.currency))
}

const arePricesStale = (updatedAt: number) => Date.now() - updatedAt >= STALE_PRICES_MS

/** For the CLI. The web UI has a button in place of the command. */
export function describePriceDate({ prices: { catalog } }: QuotaService): string {
  const hint = arePricesStale(catalog.updatedAt) ? '; run "belay quota prices update"' : ''
  return `as of ${formatLocalDay(catalog.updatedAt)}${hint}`
}

export function getPriceDateField({ prices: { catalog } }: QuotaService): StatusField {
  const day = formatLocalDay(catalog.updatedAt)
  const label = createBilingualText('List prices', '标价')
  return arePricesStale(catalog.updatedAt)
    ? {
        label,
        value: createBilingualText(`as of ${day}, over a month old`, `截至 ${day}，已超过一个月`),
        tone: 'warning',
      }
    : { label, value: createBilingualText(`as of ${day}`, `截至 ${day}`) }
}

export function getBalanceFields({ route: { balance } }: Account): StatusField[] {
  if (!balance) return []
  return [
    {
      label: createBilingualText('Balance', '余额'),
      value: formatMoney(balance.remaining, balance.currency),
      ...createRemainingGauge(balance),
    },
  ]
}

export function getCooldownFields(account: Account): StatusField[] {
  if (!account.blockingBreaker) return []
  const until = Math.round(Date.now() + getRemainingCooldownMs(account))
  return [
    {
      label: createBilingualText('Cooldown', '冷却'),
      value: account.blockingBreaker.state.reason,
      tone: 'danger',
      until,
    },
  ]
}

/** Omits limits past `resetsAt`, whose current values are unknown. */
export function getLimitFields({ limits }: Account): StatusField[] {
  return limits
    .filter(({ resetsAt = Number.POSITIVE_INFINITY }) => resetsAt > Date.now())
    .map(({ name, limit, remaining, resetsAt }) => ({
      label: LIMIT_NAMES.get(name) ?? name,
      value: createBilingualText(
        `${formatInteger(remaining)} of ${formatInteger(limit)} left`,
        `剩余 ${formatInteger(remaining)} / ${formatInteger(limit)}`,
      ),
      ...createRemainingGauge({ limit, remaining }),
      ...(resetsAt && { until: resetsAt }),
    }))
}

/** One field per account, with those that are not `ready` first. */
function getHealthFields(service: QuotaService, session: string | undefined): StatusField[] {
  const { accounts } = service.pools
  const lines = accounts
    .map((account) => ({ account, ...getAccountCondition(service, account, session) }))
    .sort((a, b) => Number(a.status === 'ready') - Number(b.status === 'ready'))
    .slice(0, MAX_ACCOUNT_LINES)
    .map(({ account, description, label, tone }): StatusField => {
      const balance = getBalanceFields(account).map(({ value }) => `, ${value}`)
      return { label: account.label, value: createBilingualText(description + balance, label.zh + balance), tone }
    })
  const omittedCount = accounts.length - lines.length
  return omittedCount > 0
    ? [...lines, { label: createBilingualText('More accounts', '其他账户'), value: formatInteger(omittedCount) }]
    : lines
}

export function getErrorFields({ coordinator, store }: QuotaService): StatusField[] {
  const fields: StatusField[] = []
  if (coordinator?.lastError) {
    const value = createBilingualText('unreachable; going on with local state', '无法连接，暂用本机状态')
    fields.push({ label: 'Redis', value, tone: 'warning' })
  }
  if (store.lastError)
    fields.push({ label: createBilingualText('Usage store', '用量存储'), value: store.lastError, tone: 'danger' })
  return fields
}

/** The budgets that have reached an alert level. */
export function getBudgetWarningFields(service: QuotaService, session: string | undefined): StatusField[] {
  return service.store.lastError ? [] : getBudgetFields(service, session).filter(({ tone }) => tone !== 'good')
}

/** Fields that the web UI shows above every pane. */
export function getHeadlineFields(service: QuotaService, session: string | undefined): StatusField[] {
  const {
    pools: { accounts },
    store,
  } = service
  const usableCount = accounts.filter(
    (account) => getAccountCondition(service, account, session).tone !== 'danger',
  ).length
  const tone = usableCount === accounts.length ? 'muted' : usableCount > 0 ? 'warning' : 'danger'
  return [
    { label: createBilingualText('Usable accounts', '可用账户'), value: `${usableCount} / ${accounts.length}`, tone },
    ...(store.lastError
      ? []
      : [...getSpendingFields(service).slice(0, 1), ...getBudgetWarningFields(service, session)]),
  ]
}

/** Fields that `belay status` shows. */
export function getOverviewFields(service: QuotaService, session?: string): StatusField[] {
  return [
    ...(service.store.lastError ? [] : getSpendingFields(service, session)),
    ...getHealthFields(service, session),
    ...getErrorFields(service),
  ]
}
