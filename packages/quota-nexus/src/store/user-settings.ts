/** Budgets and prices that the user set in the CLI or the web UI. They take precedence over the config. */
import type { Currency, ModelPrice, QuotaSettings } from '../config.ts'
import type { QuotaStore } from './store.ts'

export type BudgetPeriod = keyof QuotaSettings['budgets']

export interface StoredBudget {
  period: BudgetPeriod
  /** `null` removes the limit, including that of the config. */
  amount: number | null
  currency: Currency
}

/** Price data in the format of genai-prices, imported by `belay quota prices update`. */
export interface ImportedPrices {
  importedAt: number
  source: string
  json: string
}

type PriceRow = { name: string; currency: Currency } & Record<'input' | 'output', number> &
  Record<'cacheRead' | 'cacheWrite', number | null>

export function loadBudgets({ database }: QuotaStore): StoredBudget[] {
  return database.all<StoredBudget>('SELECT period, amount, currency FROM budgets')
}

export function saveBudget({ database }: QuotaStore, { period, amount, currency }: StoredBudget): void {
  database.run('REPLACE INTO budgets VALUES (?, ?, ?)', period, amount, currency)
}

export function deleteBudget({ database }: QuotaStore, period: BudgetPeriod): void {
  database.run('DELETE FROM budgets WHERE period = ?', period)
}

export function loadPrices({ database }: QuotaStore): Record<string, ModelPrice> {
  const entries = database
    .all<PriceRow>('SELECT * FROM prices')
    .map(({ name, input, output, cacheRead, cacheWrite, currency }) => [
      name,
      { input, output, cacheRead: cacheRead ?? undefined, cacheWrite: cacheWrite ?? undefined, currency },
    ])
  return Object.fromEntries(entries)
}

export function savePrice({ database }: QuotaStore, name: string, price: ModelPrice & { currency: Currency }): void {
  const { input, output, cacheRead = null, cacheWrite = null, currency } = price
  database.run('REPLACE INTO prices VALUES (?, ?, ?, ?, ?, ?)', name, input, output, cacheRead, cacheWrite, currency)
}

/** Returns whether `name` had a stored price. */
export function deletePrice({ database }: QuotaStore, name: string): boolean {
  return database.run('DELETE FROM prices WHERE name = ?', name) > 0
}

/** Returns the imported prices only if they were imported after `timestamp`. */
export function loadImportedPrices({ database }: QuotaStore, timestamp: number): ImportedPrices | undefined {
  return database.get<ImportedPrices>(
    'SELECT importedAt, source, json FROM imported_prices WHERE importedAt > ?',
    timestamp,
  )
}

export function saveImportedPrices({ database }: QuotaStore, { importedAt, source, json }: ImportedPrices): void {
  database.run('REPLACE INTO imported_prices VALUES (1, ?, ?, ?)', importedAt, source, json)
}
