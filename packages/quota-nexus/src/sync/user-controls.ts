/** The changes of budgets and prices that the CLI and the web UI share. */
import type { Message } from '@dsh-belay/core-engine/api'
import { z } from '@dsh-belay/core-engine/config'
import { type AuditLog, createLocalizedError, toSummary, UsageError } from '@dsh-belay/core-engine/internal'
import { currencySchema, nameSchema, type QuotaSettings, typedAmountSchema } from '../config.ts'
import { formatMoney } from '../messages.ts'
import { createQuotaMessage } from '../notice-messages.ts'
import type { QuotaStore } from '../store/store.ts'
import { deleteBudget, deletePrice, saveBudget, saveImportedPrices, savePrice } from '../store/user-settings.ts'
import { BUDGET_PERIODS } from '../usage/budgets.ts'
import type { UsageRecorder } from '../usage/usage-recorder.ts'
import type { StateSynchronizer } from './state-synchronizer.ts'

export interface ControlDependencies {
  settings: Pick<QuotaSettings, 'currency'>
  store: QuotaStore
  auditLog: Pick<AuditLog, 'append'>
  usageRecorder: Pick<UsageRecorder, 'repriceEntries'>
  synchronizer: Pick<StateSynchronizer, 'reloadUserSettings'>
}

/** `none` removes a limit, and `config` restores that of the config. */
const budgetValueSchema = z
  .string()
  .trim()
  .toLowerCase()
  .pipe(
    z.union([z.enum(['none', 'config']), typedAmountSchema], 'must be an amount such as 5 or 2.50, none, or config'),
  )
  .optional()

export const budgetChangeSchema = z.object({
  session: budgetValueSchema,
  daily: budgetValueSchema,
  monthly: budgetValueSchema,
})

export const priceChangeSchema = z.object({
  name: nameSchema,
  input: typedAmountSchema,
  output: typedAmountSchema,
  cacheRead: typedAmountSchema.optional(),
  cacheWrite: typedAmountSchema.optional(),
  currency: currencySchema.optional(),
})

/** Changes the budgets that `change` names. Other processes apply the change before their next request. */
export function setBudgets(dependencies: ControlDependencies, change: z.infer<typeof budgetChangeSchema>): void {
  const {
    store,
    settings: { currency },
  } = dependencies
  const changedPeriods = BUDGET_PERIODS.filter((period) => change[period] !== undefined)
  if (changedPeriods.length === 0) return
  const descriptions = store.database.transaction(() =>
    changedPeriods.map((period) => {
      const value = change[period]
      if (value === 'config') deleteBudget(store, period)
      else saveBudget(store, { period, amount: typeof value === 'number' ? value : null, currency })
      return createQuotaMessage('quota-setting.budget', {
        period: createQuotaMessage(`budget-period.${period}`),
        value:
          typeof value === 'number'
            ? formatMoney(value, currency)
            : createQuotaMessage(`quota-setting.${value ?? 'none'}`),
      })
    }),
  )
  applyChange(dependencies, createQuotaMessage('quota-setting.budgets', { budgets: descriptions }))
}

/** Returns the number of earlier requests that now have a price. */
export function setPrice(
  dependencies: ControlDependencies,
  { name, ...price }: z.infer<typeof priceChangeSchema>,
): number {
  const currency = price.currency ?? dependencies.settings.currency
  savePrice(dependencies.store, name.toLowerCase(), { ...price, currency })
  applyChange(
    dependencies,
    createQuotaMessage('quota-setting.price', {
      name,
      rates: `${formatMoney(price.input, currency)} / ${formatMoney(price.output, currency)}`,
    }),
  )
  return dependencies.usageRecorder.repriceEntries()
}

export function unsetPrice(dependencies: ControlDependencies, name: string): void {
  if (!deletePrice(dependencies.store, name.toLowerCase()))
    throw createLocalizedError(
      {
        en: `No price was set for "${name}" in the CLI or the web UI.`,
        zh: `没有在命令行或页面中为“${name}”设置过价格。`,
      },
      UsageError,
    )
  applyChange(dependencies, createQuotaMessage('quota-setting.price-removed', { name }))
}

/** Returns the number of earlier requests that now have a price. */
export function importPrices(dependencies: ControlDependencies, source: string, json: string): number {
  saveImportedPrices(dependencies.store, { importedAt: Date.now(), source, json })
  applyChange(dependencies, createQuotaMessage('quota-setting.prices-imported', { source }))
  return dependencies.usageRecorder.repriceEntries()
}

function applyChange({ auditLog, synchronizer }: ControlDependencies, message: Message): void {
  synchronizer.reloadUserSettings()
  auditLog.append({ type: 'setting', rule: 'quota', data: toSummary(message) })
}
