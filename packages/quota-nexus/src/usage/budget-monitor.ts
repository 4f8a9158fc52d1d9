import { type AlertManager, getAlertLevel, STOPPED_LEVEL } from '../alerts/alert-manager.ts'
import type { Notifier } from '../alerts/notifier.ts'
import { type BilingualText, createBilingualText, formatLocalDay } from '../messages.ts'
import { type BudgetTracker, describeBudgetUse } from './budgets.ts'
import { type Charge, FALLBACK_RATES, type PriceCalculator } from './prices.ts'
import type { UsageEntry } from './usage-tables.ts'

/** Below the lowest percentage, because the alert is about a price, not a limit. */
export const PRICE_ALERT_LEVEL = 1

const FALLBACK = `$${FALLBACK_RATES.input} / $${FALLBACK_RATES.output}`

/** How budgets count an account whose price is not a known one. */
export const BASIS_LABELS: Record<Exclude<Charge['basis'], 'price'>, BilingualText> = {
  local: createBilingualText('local, not counted as money', '本地模型，不计费'),
  'flat-rate': createBilingualText('flat-rate plan, not counted as money', '包月套餐，不计费'),
  vendor: createBilingualText("price unknown; budgets count the vendor's list price", '价格未知，预算按原厂标价计'),
  fallback: createBilingualText(
    `price unknown; budgets count ${FALLBACK} per million input / output tokens`,
    `价格未知，预算按每百万输入 / 输出 token ${FALLBACK} 计`,
  ),
}

interface BudgetMonitorDependencies {
  budgets: BudgetTracker
  prices: PriceCalculator
  alerts: AlertManager
  notifier: Notifier
}

/** Warns each open session when one of its budgets reaches an alert level, and asks for missing prices. */
export class BudgetMonitor {
  readonly #dependencies: BudgetMonitorDependencies
  /** By session and alert subject. The stored alert is raised once for all processes; each notifies its own sessions. */
  readonly #notifiedLevels = new Map<string, number>()

  constructor(dependencies: BudgetMonitorDependencies) {
    this.#dependencies = dependencies
  }

  /** `entries` are the requests that were just recorded, if any. */
  checkBudgets(entries: readonly UsageEntry[] = []): void {
    const { budgets, notifier } = this.#dependencies
    if (!budgets.areSet) return
    const sessions = new Set([
      ...notifier.listActiveSessionIds(),
      ...entries.map(({ session }) => session).filter(Boolean),
    ])
    if (sessions.size === 0 && entries.length > 0) sessions.add('')
    for (const session of sessions) this.#checkSession(session)
    for (const entry of entries) this.#checkPrice(entry)
  }

  #checkSession(session: string): void {
    const { budgets, alerts, notifier } = this.#dependencies
    for (const budget of budgets.getBudgets(session)) {
      const { period, scope, spent, limit } = budget
      const subject = `budget ${scope} ${limit}`
      const level = spent >= limit ? STOPPED_LEVEL : getAlertLevel(spent / limit)
      if (level <= (this.#notifiedLevels.get(`${session} ${subject}`) ?? 0)) continue
      this.#notifiedLevels.set(`${session} ${subject}`, level)
      const text = describeBudgetUse(budget, budgets.currency)
      notifier.notifySession(session, text.en)
      alerts.raiseAlert(subject, level, text, (notice) =>
        notifier.notifyBudgetLevel(notice, period === 'session' ? session : undefined),
      )
    }
  }

  /** Asks daily for an unknown price, and once for a model that was inferred to be local, which could be a proxy. */
  #checkPrice({ pricingContext, session }: UsageEntry): void {
    const { prices, alerts, notifier } = this.#dependencies
    const basis = prices.getBasis(pricingContext)
    const label = `${pricingContext.route}/${pricingContext.model}`
    if (basis === 'price' || basis === 'flat-rate' || this.#notifiedLevels.has(`${session} ${label}`)) return
    this.#notifiedLevels.set(`${session} ${label}`, PRICE_ALERT_LEVEL)
    const { en, zh } = BASIS_LABELS[basis]
    const command = '`belay quota prices set ROUTE/MODEL --input N --output N`'
    const text = createBilingualText(
      `${label}: ${en}. The user can set its price on the Quota page or with ${command}.`,
      `${label}：${zh}。可在配额页面或用 ${command} 设置价格。`,
    )
    const subject = `price ${label} ${basis === 'local' ? basis : formatLocalDay(Date.now())}`
    alerts.raiseAlert(subject, PRICE_ALERT_LEVEL, text, (notice) => notifier.notifySession(session, notice))
  }
}
