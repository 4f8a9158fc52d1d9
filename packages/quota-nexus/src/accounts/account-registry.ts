import { getOrCreate } from '@dsh-belay/core-engine/internal'
import { type BreakerState, isTransient } from '../store/breaker-state.ts'
import type { StoredHealth } from '../store/health.ts'
import { Account, type BreakerPolicy, Route } from './account.ts'

/** All routes and accounts known to this process. Pools that contain the same account share its health state. */
export class AccountRegistry {
  readonly routes = new Map<string, Route>()
  readonly #policy: BreakerPolicy
  readonly #listener: (account: Account) => void

  constructor(policy: BreakerPolicy, listener: (account: Account) => void = () => {}) {
    this.#policy = policy
    this.#listener = listener
  }

  get accounts(): Account[] {
    return [...this.routes.values()].flatMap((route) => [...route.accounts.values()])
  }

  getRoute(name: string): Route {
    return getOrCreate(this.routes, name, () => new Route(name, this.#policy))
  }

  getAccount(routeName: string, model: string): Account {
    const route = this.getRoute(routeName)
    let account = route.accounts.get(model)
    if (!account) {
      account = new Account(route, model)
      account.listeners.add(this.#listener)
      route.accounts.set(model, account)
    }
    return account
  }

  /** Merges a breaker state from another process. Returns whether the local state changed. */
  mergeState(breakerState: BreakerState): boolean {
    const { kind, model } = breakerState
    const route = this.getRoute(breakerState.route)
    const hasChanged = (
      isTransient(kind) ? this.getAccount(route.name, model).breakers[kind] : route.breakers[kind]
    ).mergeState(breakerState)
    if (hasChanged) route.updateAccountStatuses()
    return hasChanged
  }

  /** Merges the stored records that are newer than the local state. */
  mergeHealth({ breakerStates, limits, balances }: StoredHealth): void {
    for (const breakerState of breakerStates) this.mergeState(breakerState)
    for (const record of limits) {
      const account = this.getAccount(record.route, record.model)
      if (record.at > account.limitsSeenAt) account.setLimits(record.limits, record.at)
    }
    for (const record of balances) {
      const route = this.getRoute(record.route)
      if (record.balance.at <= (route.balance?.at ?? 0)) continue
      route.balance = record.balance
      route.updateAccountStatuses()
    }
  }

  /** Closes all breakers of `route`. Returns the number that had failures. */
  resetRoute(route: Route): number {
    const perModel = [...route.accounts.values()].flatMap(({ breakers }) => [breakers.rate, breakers.server])
    const failed = [...Object.values(route.breakers), ...perModel].filter(
      ({ state: breakerState }) => breakerState.failures > 0,
    )
    for (const breaker of failed) {
      breaker.clearFailures(Date.now())
      this.#policy.publishState(breaker.state)
    }
    route.updateAccountStatuses()
    return failed.length
  }
}
