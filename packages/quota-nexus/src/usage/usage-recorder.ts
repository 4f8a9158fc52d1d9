import { type Database, getOrCreate } from '@dsh-belay/core-engine/internal'
import { formatLocalDay } from '../messages.ts'
import type { QuotaStore } from '../store/store.ts'
import { getKnownCost, type PriceCalculator } from './prices.ts'
import { type Money, NO_TOKENS, ZERO_COST } from './tokens.ts'
import {
  getSpendingScopes,
  listUnpricedContexts,
  listUnpricedEntries,
  type PricedEntry,
  replaceUnpricedEntry,
  saveEntry,
  type UsageEntry,
} from './usage-tables.ts'

/** Prices each request and writes it behind, so that no request waits for the disk. */
export class UsageRecorder {
  readonly #store: QuotaStore
  readonly #prices: PriceCalculator
  readonly #onWritten: (entries: readonly UsageEntry[]) => void
  readonly #pendingEntries: PricedEntry[] = []
  readonly #unwritten = new Map<string, Money>()
  readonly #stored = new Map<string, Money>()

  constructor(store: QuotaStore, prices: PriceCalculator, onWritten: (entries: readonly UsageEntry[]) => void) {
    this.#store = store
    this.#prices = prices
    this.#onWritten = onWritten
  }

  add(entry: UsageEntry): void {
    const pricedEntry = this.#priceEntry(entry)
    this.#pendingEntries.push(pricedEntry)
    for (const scope of Object.values(getSpendingScopes(entry.session, formatLocalDay(entry.pricingContext.at)))) {
      const unwritten = getOrCreate(this.#unwritten, scope, () => ({ ...ZERO_COST }))
      unwritten.USD += pricedEntry.charged.USD
      unwritten.CNY += pricedEntry.charged.CNY
    }
    this.#store.queueWrite(this.#write)
  }

  /** Returns the spending in `scope` by all local processes, including this process's pending writes. */
  getSpending(scope: string, currency: keyof Money): number {
    const stored = getOrCreate(
      this.#stored,
      scope,
      () => this.#store.database.get<Money>('SELECT USD, CNY FROM spending WHERE scope = ?', scope) ?? ZERO_COST,
    )
    return stored[currency] + (this.#unwritten.get(scope)?.[currency] ?? 0)
  }

  /** Clears the cached spending. Call it after another process has written. */
  invalidate(): void {
    this.#stored.clear()
  }

  /** Replaces the estimated charges of the logged requests that now have a price. Returns their number. */
  repriceEntries(): number {
    this.#store.flush({ waitForLock: true })
    const { database } = this.#store
    const contexts = listUnpricedContexts(database).filter((context) =>
      getKnownCost(this.#prices.computeCharge(context, NO_TOKENS)),
    )
    if (contexts.length === 0) return 0
    this.invalidate()
    return database.transaction(() => {
      let repricedCount = 0
      for (const { id, entry } of contexts.flatMap((context) => listUnpricedEntries(database, context))) {
        const pricedEntry = this.#priceEntry(entry)
        if (!pricedEntry.cost) continue
        replaceUnpricedEntry(database, id, entry.charged, pricedEntry)
        repricedCount++
      }
      return repricedCount
    })
  }

  #priceEntry<Entry extends UsageEntry>(entry: Entry): Entry & PricedEntry {
    const { pricingContext, tokens, estimate } = entry
    const charge = this.#prices.computeCharge(pricingContext, tokens)
    const { amount } = estimate ? this.#prices.computeCharge(pricingContext, estimate) : charge
    return { ...entry, cost: getKnownCost(charge), charged: amount }
  }

  readonly #write = (database: Database) => {
    for (const entry of this.#pendingEntries) saveEntry(database, entry)
    return () => {
      this.#unwritten.clear()
      this.invalidate()
      this.#onWritten(this.#pendingEntries.splice(0))
    }
  }
}
