import { formatMessage, localizeMessage } from '@dsh-belay/core-engine/internal'
import type { Currency, QuotaSettings } from '../config.ts'
import { type BilingualText, formatLocalDay, formatMoney, formatPercent } from '../messages.ts'
import { createQuotaMessage } from '../notice-messages.ts'
import type { RedisCoordinator } from '../store/redis-coordinator.ts'
import type { BudgetPeriod, StoredBudget } from '../store/user-settings.ts'
import type { PriceCalculator } from './prices.ts'
import type { UsageRecorder } from './usage-recorder.ts'
import { getSpendingScopes } from './usage-tables.ts'

export const BUDGET_PERIODS = ['session', 'daily', 'monthly'] as const satisfies BudgetPeriod[]

export interface BudgetLimit {
  period: BudgetPeriod
  limit: number | undefined
  /** `user` is the CLI or the web UI. */
  source: 'config' | 'user'
}

export interface Budget {
  period: BudgetPeriod
  scope: string
  limit: number
  spent: number
}

export const BUDGET_NAMES: Record<BudgetPeriod, BilingualText> = {
  session: localizeMessage(createQuotaMessage('budget-name.session')),
  daily: localizeMessage(createQuotaMessage('budget-name.daily')),
  monthly: localizeMessage(createQuotaMessage('budget-name.monthly')),
}

export function describeBudgetUse({ period, spent, limit }: Budget, currency: Currency): BilingualText {
  const percentage = formatPercent(spent < limit ? spent / limit : 1)
  const amounts = `${formatMoney(spent, currency)} / ${formatMoney(limit, currency)}`
  return localizeMessage(createQuotaMessage('quota.reason-budget', { name: BUDGET_NAMES[period], percentage, amounts }))
}

interface BudgetDependencies {
  settings: Pick<QuotaSettings, 'budgets' | 'currency'>
  usageRecorder: Pick<UsageRecorder, 'getSpending'>
  prices: Pick<PriceCalculator, 'toMoney'>
  coordinator: Pick<RedisCoordinator, 'getRemoteSpending'> | undefined
  isObserving(): boolean
}

/** Compares spending with the limits. Daily and monthly budgets are shared through Redis. */
export class BudgetTracker {
  readonly currency: Currency
  storedBudgets: readonly StoredBudget[] = []
  readonly #dependencies: BudgetDependencies

  constructor(dependencies: BudgetDependencies) {
    this.#dependencies = dependencies
    this.currency = dependencies.settings.currency
  }

  get limits(): BudgetLimit[] {
    const { settings, prices } = this.#dependencies
    return BUDGET_PERIODS.map((period) => {
      const stored = this.storedBudgets.find((budget) => budget.period === period)
      if (!stored) return { period, limit: settings.budgets[period], source: 'config' }
      const limit = stored.amount === null ? undefined : prices.toMoney(stored.amount, stored.currency)[this.currency]
      return { period, limit, source: 'user' }
    })
  }

  get areSet(): boolean {
    return this.limits.some(({ limit }) => limit !== undefined)
  }

  get areEnforced(): boolean {
    return this.areSet && !this.#dependencies.isObserving()
  }

  getBudgets(session: string | undefined): Budget[] {
    const { usageRecorder, coordinator } = this.#dependencies
    const scopes = getSpendingScopes(session ?? '', formatLocalDay(Date.now()))
    return this.limits.flatMap(({ period, limit }) => {
      if (limit === undefined || (period === 'session' && !session)) return []
      const scope = scopes[period]
      const remoteSpending = coordinator?.getRemoteSpending(`${scope}:${this.currency}`) ?? 0
      return {
        period,
        scope,
        limit,
        spent: Math.max(0, usageRecorder.getSpending(scope, this.currency)) + remoteSpending,
      }
    })
  }

  /** Returns this machine's spending in both currencies, since other machines may use either. */
  getLocalSpending(): Map<string, number> {
    const { daily, monthly } = getSpendingScopes('', formatLocalDay(Date.now()))
    const getCurrencyEntries = (scope: string) =>
      (['USD', 'CNY'] as const).map(
        (unit) => [`${scope}:${unit}`, this.#dependencies.usageRecorder.getSpending(scope, unit)] as const,
      )
    return new Map([daily, monthly].flatMap(getCurrencyEntries))
  }

  /** Returns the exhausted budget with the longest period. */
  findExhaustedBudget(session: string | undefined): Budget | undefined {
    return this.getBudgets(session).findLast(({ spent, limit }) => spent >= limit)
  }

  getRefusalReason(session: string | undefined): string | undefined {
    const budget = this.findExhaustedBudget(session)
    if (!budget) return undefined
    const { period, spent, limit } = budget
    return formatMessage(
      createQuotaMessage('quota-budget.reason-exhausted', {
        period,
        option: period,
        limit: formatMoney(limit, this.currency),
        spent: formatMoney(spent, this.currency),
        renewal: createQuotaMessage(`budget-renewal.${period}`),
      }),
    )
  }
}
