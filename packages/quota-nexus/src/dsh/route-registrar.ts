import type { Context } from '@deepseek-ai/cordis'
import { type LlmAdapter, LlmError } from '@deepseek-ai/dsh-llm'
import type { ResolvedPiAiProviderProfile } from '@deepseek-ai/dsh-llm-pi-ai'
import { getErrorMessage } from '@dsh-belay/core-engine/internal'
import { PROVIDER } from '../config.ts'
import type { Dispatcher } from '../dispatch/dispatcher.ts'
import type { QuotaService } from '../service.ts'
import type { ApiKeyStore } from './api-keys.ts'
import { PoolAdapter } from './pool-adapter.ts'

/** `fetch` rejects other header values with an error that quotes them. */
const HEADER_SAFE_KEY = /^[!-~]+$/

export interface RouteRegistrarOptions {
  service: QuotaService
  dispatcher: Dispatcher
  keys: ApiKeyStore
}

/** Synchronizes the host's provider list with the pools and the routes that this plugin serves. */
export class RouteRegistrar {
  /** Resolves when the latest change is registered with the host. */
  ready: Promise<void> = Promise.resolve()
  readonly #ctx: Context
  readonly #options: RouteRegistrarOptions
  readonly #poolAdapter: PoolAdapter
  readonly #registrations = new Map<LlmAdapter, { replace(routes: string[]): void }>()
  #pluginAdapter: LlmAdapter | undefined
  #profiles = new Map<string, ResolvedPiAiProviderProfile>()

  constructor(ctx: Context, options: RouteRegistrarOptions) {
    this.#ctx = ctx
    this.#options = options
    this.#poolAdapter = new PoolAdapter(options.service.pools, options.dispatcher)
  }

  updateRoutes(): void {
    const { service, dispatcher } = this.#options
    this.#register(this.#poolAdapter, service.pools.byName.size > 0 ? [PROVIDER] : [])
    this.ready = this.ready
      .then(() => this.#updatePluginRoutes())
      .catch((error: unknown) =>
        service.notifier.notifyUser(`The plugin's routes could not be registered: ${getErrorMessage(error)}`),
      )
    dispatcher.handleRoutesChange(this.ready)
  }

  /** Whether `name` is an active or configurable provider of the host. */
  isNameReserved(name: string): boolean {
    const { llm } = this.#ctx
    return (
      llm.listProviders().some(({ id }) => id === name) ||
      llm.listConfigurableProviders().some(({ provider }) => provider === name)
    )
  }

  async #updatePluginRoutes(): Promise<void> {
    const {
      pools: { setup },
      notifier,
    } = this.#options.service
    if (!this.#pluginAdapter && Object.keys(setup.routes).length === 0) return
    const { createAdapter, createProviderProfiles } = await import('./plugin-routes.ts')
    const profiles = createProviderProfiles(setup, this.#options.service.prices.catalog)
    for (const { id } of this.#ctx.llm.listProviders()) {
      if (!this.#profiles.has(id) && profiles.delete(id))
        notifier.notifyUser(`The host already has a route "${id}", which is used instead.`)
    }
    this.#profiles = profiles
    this.#pluginAdapter ??= createAdapter({
      profiles: () => this.#profiles,
      resolveApiKey: (route) => this.#resolveRouteKey(route),
      resolveAttachments: () => this.#ctx.get('attachments'),
    })
    this.#register(this.#pluginAdapter, [...profiles.keys()])
  }

  async #resolveRouteKey(route: string): Promise<string> {
    const { service, keys } = this.#options
    const name = service.pools.setup.routes[route]?.apiKeyEnv
    const key = name && (await keys.resolveKey(name))
    if (!key) throw new LlmError(`the credential ${name} is not set`, 'MISSING_CREDENTIAL')
    if (!HEADER_SAFE_KEY.test(key)) {
      throw new LlmError(
        `the credential ${name} must be the key alone, in printable ASCII without spaces`,
        'INVALID_CREDENTIAL',
      )
    }
    return key
  }

  #register(adapter: LlmAdapter, routes: string[]): void {
    const registration = this.#registrations.get(adapter)
    if (registration) registration.replace(routes)
    else if (routes.length > 0) this.#registrations.set(adapter, this.#ctx.llm.registerAdapter(routes, adapter))
  }
}
