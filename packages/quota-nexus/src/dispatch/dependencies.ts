import type { AuditLog } from '@dsh-belay/core-engine/internal'
import type { AccountRegistry } from '../accounts/account-registry.ts'
import type { AlertManager } from '../alerts/alert-manager.ts'
import type { Notifier } from '../alerts/notifier.ts'
import type { QuotaSettings } from '../config.ts'
import type { PoolRegistry } from '../pool/pool-registry.ts'
import type { RedisCoordinator } from '../store/redis-coordinator.ts'
import type { QuotaStore } from '../store/store.ts'
import type { StateSynchronizer } from '../sync/state-synchronizer.ts'
import type { BudgetTracker } from '../usage/budgets.ts'
import type { PriceCalculator } from '../usage/prices.ts'
import type { UsageRecorder } from '../usage/usage-recorder.ts'

/** What the request path uses of each component. Each class picks the members that it needs. */
export interface DispatchDependencies {
  settings: Pick<QuotaSettings, 'maxWaitSeconds' | 'balancePollSeconds'>
  notifier: Notifier
  auditLog: Pick<AuditLog, 'append'>
  store: QuotaStore
  registry: AccountRegistry
  pools: Readonly<Pick<PoolRegistry, 'byName' | 'setup' | 'isClosed' | 'getPricingContext'>>
  prices: PriceCalculator
  usageRecorder: Pick<UsageRecorder, 'add' | 'invalidate'>
  budgets: BudgetTracker
  alerts: Pick<AlertManager, 'raiseAlert'>
  coordinator: Pick<RedisCoordinator, 'acquireLease'> | undefined
  synchronizer: StateSynchronizer
}
