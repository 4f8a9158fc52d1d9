import type { Account, Route } from '../accounts/account.ts'
import type { AccountRegistry } from '../accounts/account-registry.ts'
import { type AddedSetup, mergeSetup, type RoutingSetup } from '../store/setup.ts'
import type { PricingContext } from '../usage/prices.ts'
import { Pool } from './pool.ts'

/** The pools and routes of the config, merged with those that the user added in the web UI. */
export class PoolRegistry {
  readonly byName = new Map<string, Pool>()
  addedSetup: AddedSetup = { providers: [], accounts: [] }
  setup: RoutingSetup
  /** Called when pools or routes have changed. */
  onChange: () => void = () => {}
  isClosed = false
  readonly #configuredSetup: RoutingSetup
  readonly #registry: AccountRegistry

  constructor(configuredSetup: RoutingSetup, registry: AccountRegistry) {
    this.#configuredSetup = configuredSetup
    this.#registry = registry
    this.setup = configuredSetup
    this.#buildPools()
  }

  /** The accounts of all pools, followed by other accounts that are in use or cooling down. */
  get accounts(): Account[] {
    const pooled = [...this.byName.values()].flatMap((pool) => pool.accounts)
    const others = this.#registry.accounts.filter(({ isInUse, blockingBreaker }) => isInUse || blockingBreaker)
    return [...new Set([...pooled, ...others])]
  }

  setAddedSetup(addedSetup: AddedSetup): void {
    if (JSON.stringify(addedSetup) === JSON.stringify(this.addedSetup)) return
    this.addedSetup = addedSetup
    this.setup = mergeSetup(this.#configuredSetup, addedSetup)
    this.#buildPools()
    this.onChange()
  }

  /** Resolves `name` (a pool, a route or `route/model`) to routes. Returns all routes if it is undefined. */
  findRoutes(name: string | undefined): Route[] {
    if (name === undefined) return [...this.#registry.routes.values()]
    const accounts = this.byName.get(name)?.accounts ?? this.#registry.accounts.filter(({ label }) => label === name)
    const routes = [this.#registry.routes.get(name), ...accounts.map(({ route }) => route)]
    return [...new Set(routes.filter((route) => route !== undefined))]
  }

  getPoolNames(account: Account): string[] {
    return [...this.byName.values()].filter((pool) => pool.has(account)).map(({ name }) => name)
  }

  /** The pricing context of a request to `account` now. A route of the host has no URL until its first response. */
  getPricingContext({ route, model, lastUrl }: Account): PricingContext {
    const baseURL = this.setup.routes[route.name]?.baseURL
    return { route: route.name, model, url: lastUrl ?? (baseURL && `${baseURL}/`), at: Date.now() }
  }

  /** Denies the queued requests and stops the accounts' timers. */
  close(): void {
    this.isClosed = true
    for (const pool of this.byName.values()) pool.setAccounts([])
    for (const account of this.#registry.accounts) account.close()
  }

  #buildPools(): void {
    for (const route of this.#registry.routes.values()) route.maxConcurrent = Number.POSITIVE_INFINITY
    for (const [name, settings] of Object.entries(this.setup.pools)) {
      const accounts = settings.accounts.map(({ route, model, maxConcurrent = Number.POSITIVE_INFINITY }) => {
        const account = this.#registry.getAccount(route, model)
        account.route.maxConcurrent = Math.min(account.route.maxConcurrent, maxConcurrent)
        return account
      })
      const pool = this.byName.get(name)
      if (pool) pool.setAccounts(accounts)
      else this.byName.set(name, new Pool(name, settings, accounts))
    }
    for (const [name, pool] of this.byName) {
      if (Object.hasOwn(this.setup.pools, name)) continue
      pool.setAccounts([])
      this.byName.delete(name)
    }
    for (const route of this.#registry.routes.values()) route.updateAccountStatuses()
  }
}
