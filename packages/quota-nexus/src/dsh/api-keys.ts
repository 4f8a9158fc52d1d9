import type { Context } from '@deepseek-ai/cordis'
import type { CredentialRef } from '@deepseek-ai/dsh-credentials'
import { registerSecret } from '@dsh-belay/core-engine/internal'
import type { AccountRegistry } from '../accounts/account-registry.ts'
import type { PoolRegistry } from '../pool/pool-registry.ts'

const SHOWN_CHARACTERS = 4
const MIN_LENGTH_TO_SHOW = 16

/** Accesses the routes' API keys, which stay in the host's credential store or launch environment. */
export class ApiKeyStore {
  readonly #ctx: Context
  readonly #pools: PoolRegistry

  constructor(ctx: Context, pools: PoolRegistry) {
    this.#ctx = ctx
    this.#pools = pools
  }

  /** Maps each active route to its credential name. */
  getCredentialNames(): Map<string, string> {
    const { llm, belay } = this.#ctx
    const activeRoutes = new Set(llm.listProviders().map(({ id }) => id))
    const names = new Map(Object.entries(this.#pools.setup.routes).map(([route, { apiKeyEnv }]) => [route, apiKeyEnv]))
    for (const { provider, settingsNs, settingsPath } of llm.listConfigurableProviders()) {
      if (!activeRoutes.has(provider)) continue
      const name = belay.host.readSetting(settingsNs, [...settingsPath, 'apiKeyEnv'])
      if (typeof name === 'string') names.set(provider, name)
    }
    return names
  }

  async resolveKey(name: string): Promise<string | undefined> {
    // Only for keys that the user entered for this plugin: DSH headless keeps its own routes to the environment.
    const includeStoreFile = this.#pools.addedSetup.accounts.some(({ apiKeyEnv }) => apiKeyEnv === name)
    const key = (await this.#ctx.belay.host.resolveCredential(name, { includeStoreFile }))?.trim()
    registerSecret(key ?? '')
    return key
  }

  /** Registers every configured key for redaction, whatever its format, and marks the routes that have none. */
  async checkKeys(registry: AccountRegistry): Promise<void> {
    const checks = [...this.getCredentialNames()].map(async ([route, name]) => {
      registry.getRoute(route).missingCredential = (await this.resolveKey(name)) ? undefined : name
    })
    await Promise.allSettled(checks)
  }

  async getMaskedKey(name: string): Promise<string | undefined> {
    const key = await this.resolveKey(name)
    return key && `••••${key.length < MIN_LENGTH_TO_SHOW ? '' : key.slice(-SHOWN_CHARACTERS)}`
  }

  async set(name: string, key: string): Promise<void> {
    registerSecret(key)
    await this.#getCredentialStore().set(name as CredentialRef, key)
  }

  async unset(name: string): Promise<void> {
    await this.#getCredentialStore().unset(name as CredentialRef)
  }

  #getCredentialStore() {
    const credentials = this.#ctx.get('credentials')
    if (!credentials) throw new Error('Cannot store the API key: the `credentials` row of DSH is disabled.')
    return credentials
  }
}
