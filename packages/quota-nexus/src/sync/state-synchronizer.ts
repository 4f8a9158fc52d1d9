import type { AccountRegistry } from '../accounts/account-registry.ts'
import type { PoolRegistry } from '../pool/pool-registry.ts'
import { loadHealth } from '../store/health.ts'
import type { RedisCoordinator } from '../store/redis-coordinator.ts'
import { loadAddedSetup } from '../store/setup.ts'
import type { QuotaStore } from '../store/store.ts'
import { loadBudgets, loadImportedPrices, loadPrices } from '../store/user-settings.ts'
import type { BudgetTracker } from '../usage/budgets.ts'
import type { PriceCalculator } from '../usage/prices.ts'
import type { UsageRecorder } from '../usage/usage-recorder.ts'

interface SynchronizerDependencies {
  store: QuotaStore
  coordinator: RedisCoordinator | undefined
  registry: Pick<AccountRegistry, 'mergeHealth'>
  pools: Pick<PoolRegistry, 'setAddedSetup'>
  usageRecorder: Pick<UsageRecorder, 'invalidate'>
  budgets: Pick<BudgetTracker, 'getLocalSpending' | 'storedBudgets'>
  prices: Pick<PriceCalculator, 'setStoredPrices' | 'catalog'>
  /** Called after spending, budgets or prices may have changed. */
  onChange(): void
}

/** Loads the state that other processes wrote to SQLite, and exchanges state with other machines through Redis. */
export class StateSynchronizer {
  readonly #dependencies: SynchronizerDependencies
  #storeId: string | undefined

  constructor(dependencies: SynchronizerDependencies) {
    this.#dependencies = dependencies
  }

  /** Loads what other local processes have written. Costs one query if nothing changed. */
  reloadState(): void {
    const { store, usageRecorder, registry } = this.#dependencies
    try {
      if (!store.hasExternalChanges()) return
      usageRecorder.invalidate()
      registry.mergeHealth(loadHealth(store))
      this.reloadSetup()
      this.reloadUserSettings()
    } catch (error) {
      store.reportError(error)
    }
  }

  reloadSetup(): void {
    this.#dependencies.pools.setAddedSetup(loadAddedSetup(this.#dependencies.store))
  }

  reloadUserSettings(): void {
    const { store, budgets, prices, onChange } = this.#dependencies
    budgets.storedBudgets = loadBudgets(store)
    prices.setStoredPrices(loadPrices(store))
    const imported = loadImportedPrices(store, prices.catalog.updatedAt)
    if (imported) prices.catalog.setImportedPrices(imported)
    onChange()
  }

  /** Synchronizes cooldowns and spending through Redis, if it is configured. */
  async syncWithRedis(): Promise<void> {
    const { store, coordinator, budgets } = this.#dependencies
    if (!coordinator) return
    try {
      this.#storeId ??= store.database.get<{ id: string }>('SELECT id FROM identity')?.id ?? ''
      await coordinator.syncState(this.#storeId, budgets.getLocalSpending())
    } catch (error) {
      store.reportError(error)
    }
  }

  /** Synchronizes with both, without creating the database. */
  async syncState(): Promise<void> {
    if (this.#dependencies.store.exists) this.reloadState()
    await this.syncWithRedis()
  }
}
