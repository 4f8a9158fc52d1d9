import { type AuditLog, type Storage, toSummary } from '@dsh-belay/core-engine/internal'
import type { Route } from './accounts/account.ts'
import { AccountRegistry } from './accounts/account-registry.ts'
import { createBackoffs } from './accounts/breaker.ts'
import { AlertManager } from './alerts/alert-manager.ts'
import type { Notifier } from './alerts/notifier.ts'
import type { QuotaSettings } from './config.ts'
import { createQuotaMessage } from './notice-messages.ts'
import { PoolRegistry } from './pool/pool-registry.ts'
import { saveBreakerState } from './store/health.ts'
import { RedisCoordinator } from './store/redis-coordinator.ts'
import { QuotaStore } from './store/store.ts'
import { StateSynchronizer } from './sync/state-synchronizer.ts'
import { BudgetMonitor } from './usage/budget-monitor.ts'
import { BudgetTracker } from './usage/budgets.ts'
import { PriceCalculator } from './usage/prices.ts'
import { UsageRecorder } from './usage/usage-recorder.ts'

interface ServiceOptions {
  storage: Storage
  notifier: Notifier
  /** In `observe` mode, budgets only raise alerts. */
  isObserving(): boolean
}

export type QuotaService = ReturnType<typeof createQuotaService>

/** The composition root of the components that the plugin and the CLI share. */
export function createQuotaService(settings: QuotaSettings, { storage, notifier, isObserving }: ServiceOptions) {
  const { notifyUser, notifyChanged } = notifier
  const auditLog: Pick<AuditLog, 'append'> = { append: (entry) => storage.ledger.append(entry) }
  const store = new QuotaStore(storage, (error) =>
    notifyUser(`Usage is kept in memory until it can be stored: ${error}`),
  )
  const registry = new AccountRegistry(
    {
      backoffs: createBackoffs(settings.restSeconds * 1000),
      publishState(breakerState) {
        saveBreakerState(store, breakerState)
        coordinator?.publishState(breakerState)
      },
    },
    notifyChanged,
  )
  const coordinator: RedisCoordinator | undefined =
    settings.redis === undefined
      ? undefined
      : new RedisCoordinator({
          url: settings.redis,
          onBreakerState(breakerState) {
            if (registry.mergeState(breakerState)) saveBreakerState(store, breakerState)
          },
          onError(error) {
            notifyUser(error ? `Redis cannot be reached (${error}). Continuing with local state.` : 'Redis is back.')
            notifyChanged()
          },
        })
  const pools = new PoolRegistry(settings, registry)
  const prices = new PriceCalculator(settings)
  const alerts = new AlertManager({ store, webhook: settings.webhook, notifier })
  const usageRecorder = new UsageRecorder(store, prices, (entries) => {
    budgetMonitor.checkBudgets(entries)
    void synchronizer.syncWithRedis()
    notifyChanged()
  })
  const budgets: BudgetTracker = new BudgetTracker({ settings, usageRecorder, prices, coordinator, isObserving })
  const budgetMonitor: BudgetMonitor = new BudgetMonitor({ budgets, prices, alerts, notifier })
  const synchronizer: StateSynchronizer = new StateSynchronizer({
    store,
    coordinator,
    registry,
    pools,
    usageRecorder,
    budgets,
    prices,
    onChange() {
      budgetMonitor.checkBudgets()
      notifyChanged()
    },
  })

  /** Performs a user-requested reset of `routes`. Returns the number of breakers closed. */
  function resetRoutes(routes: readonly Route[]): number {
    const closedCount = routes.reduce((sum, route) => sum + registry.resetRoute(route), 0)
    if (closedCount === 0) return 0
    const message = createQuotaMessage('quota-setting.reset', { routes: routes.map(({ name }) => name).join(', ') })
    auditLog.append({ type: 'reset', rule: 'quota-breaker', data: toSummary(message) })
    notifyChanged()
    return closedCount
  }

  /** Prices the logged requests that the config of an earlier run left unpriced. */
  function applyConfiguredPrices(): void {
    if (!store.exists || Object.keys({ ...settings.prices, ...settings.billing }).length === 0) return
    try {
      usageRecorder.repriceEntries()
    } catch (error) {
      store.reportError(error)
    }
  }

  /** Flushes pending writes, then the writes that they triggered, such as a budget alert. */
  function flush(): void {
    store.flush({ waitForLock: true })
    store.flush({ waitForLock: true })
  }

  async function close(): Promise<void> {
    pools.close()
    flush()
    await coordinator?.close()
  }

  return {
    settings,
    notifier,
    auditLog,
    store,
    registry,
    coordinator,
    pools,
    prices,
    alerts,
    usageRecorder,
    budgets,
    synchronizer,
    resetRoutes,
    applyConfiguredPrices,
    flush,
    close,
  }
}
