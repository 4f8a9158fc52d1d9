import { type AccountSettings, EMPTY_POOL, PROTOCOLS, type Protocol, type QuotaSettings } from '../config.ts'
import type { QuotaStore } from './store.ts'

export interface AddedProvider {
  name: string
  protocol: Protocol
  baseURL: string
}

/** `name` is also the route name. The key stays in the host's credential store, under `apiKeyEnv`. */
export interface AddedAccount {
  name: string
  /** An added provider, or a protocol's name for that vendor's own API. */
  provider: string
  model: string
  pool: string
  apiKeyEnv: string
  maxConcurrent: number | null
  contextWindow: number | null
}

/** Providers and accounts that the user added in the web UI. */
export interface AddedSetup {
  providers: AddedProvider[]
  accounts: AddedAccount[]
}

export type RoutingSetup = Pick<QuotaSettings, 'pools' | 'routes'>

export function loadAddedSetup(store: QuotaStore): AddedSetup {
  return {
    providers: store.readRows<AddedProvider>('SELECT * FROM providers ORDER BY rowid'),
    accounts: store.readRows<AddedAccount>('SELECT * FROM accounts ORDER BY rowid'),
  }
}

export function saveProvider({ database }: QuotaStore, { name, protocol, baseURL }: AddedProvider): void {
  database.run(
    'INSERT INTO providers VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET protocol = ?2, baseURL = ?3',
    ...[name, protocol, baseURL],
  )
}

export function saveAccount({ database }: QuotaStore, account: AddedAccount): void {
  const { name, provider, model, pool, apiKeyEnv, maxConcurrent, contextWindow } = account
  database.run(
    `INSERT INTO accounts VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)
     ON CONFLICT DO UPDATE SET provider = ?2, model = ?3, pool = ?4, maxConcurrent = ?6, contextWindow = ?7`,
    ...[name, provider, model, pool, apiKeyEnv, maxConcurrent, contextWindow],
  )
}

export function removeAddedEntry({ database }: QuotaStore, table: keyof AddedSetup, name: string): void {
  database.run(`DELETE FROM ${table} WHERE name = ?`, name)
}

/** Appends the `added` accounts to the configured pools and routes. `settings` takes precedence on a name conflict. */
export function mergeSetup(settings: RoutingSetup, added: AddedSetup): RoutingSetup {
  const pools = new Map(Object.entries(settings.pools))
  const routes = new Map(Object.entries(settings.routes))
  for (const account of added.accounts) {
    const provider = added.providers.find(({ name }) => name === account.provider)
    const protocol = provider?.protocol ?? PROTOCOLS.find((name) => name === account.provider)
    if (!protocol || routes.has(account.name)) continue
    const { name: route, model, apiKeyEnv } = account
    routes.set(route, {
      protocol,
      baseURL: provider?.baseURL,
      apiKeyEnv,
      contextWindow: account.contextWindow ?? undefined,
    })
    const pool = pools.get(account.pool) ?? EMPTY_POOL
    if (pool.accounts.some((other) => other.route === route && other.model === model)) continue
    const member: AccountSettings = { route, model, maxConcurrent: account.maxConcurrent ?? undefined }
    pools.set(account.pool, { ...pool, accounts: [...pool.accounts, member] })
  }
  return { pools: Object.fromEntries(pools), routes: Object.fromEntries(routes) }
}
