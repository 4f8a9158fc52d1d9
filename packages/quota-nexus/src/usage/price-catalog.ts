/** The adapter for @pydantic/genai-prices: list prices and context windows, bundled or imported. */
import { createRequire } from 'node:module'
import { z } from '@dsh-belay/core-engine/config'
import type { PriceCalculation, Provider } from '@pydantic/genai-prices'
import type { ImportedPrices } from '../store/user-settings.ts'
import { NO_TOKENS, type TokenCounts } from './tokens.ts'

/** The release of the library that package.json pins. */
export const BUNDLED_PRICES = { version: '0.1.13', releasedAt: Date.parse('2026-10-15T09:48Z') }

const providersSchema = z
  .array(z.object({ id: z.string(), api_pattern: z.string(), models: z.array(z.object({ id: z.string() })) }))
  .min(1)

type Library = typeof import('@pydantic/genai-prices')

export interface ListPriceQuery {
  model: string
  /** If undefined, the model's vendor. */
  providerId: string | undefined
  at: number
}

export class PriceCatalog {
  imported: ImportedPrices | undefined
  #library: Library | undefined

  /** The import time of the active data, or the release time of the bundled data. */
  get updatedAt(): number {
    return this.imported?.importedAt ?? BUNDLED_PRICES.releasedAt
  }

  get defaultUrl(): string {
    return this.#getLibrary().REMOTE_DATA_JSON_URL
  }

  setImportedPrices(imported: ImportedPrices): void {
    this.imported = imported
    this.#library = undefined
  }

  findProviderId(url: string): string | undefined {
    return this.#getLibrary().findProvider({ providerApiUrl: url })?.id
  }

  /** Returns the cost in USD, or `undefined` if the provider does not list the model. */
  computeListPrice(query: ListPriceQuery, tokens: TokenCounts): number | undefined {
    return this.#calculate(query, tokens)?.total_price
  }

  /** Prefers the figure of the seller at `url` to that of the model's vendor. */
  findContextWindow(model: string, url: string | undefined): number | undefined {
    const findWindow = (name: string, providerId?: string) =>
      this.#calculate({ model: name, providerId, at: Date.now() }, NO_TOKENS)?.model.context_window
    return findWindow(model, url && this.findProviderId(url)) ?? findWindow(model.replace(/^.*\//, ''))
  }

  /** Returns the active data with the providers in `json` replaced. Throws if the library cannot use `json`. */
  async mergeProviders(json: string): Promise<{ json: string; modelCount: number }> {
    const data: unknown = JSON.parse(json)
    if (!providersSchema.safeParse(data).success)
      throw new Error('expected a list of providers with id, api_pattern and models')
    const providers = data as Provider[]
    const library = this.#getLibrary()
    for (const provider of providers) {
      RegExp(provider.api_pattern)
      // An always-true match forces the library to validate the prices of each model.
      for (const model of provider.models) {
        const match = { or: [model.match, { contains: '' }] }
        library.calcPrice({}, model.id, { provider: { ...provider, models: [{ ...model, match }] } })
      }
    }
    const retained = (await library.waitForUpdate())?.filter(
      ({ id }) => !providers.some((provider) => provider.id === id),
    )
    const merged = [...providers, ...(retained ?? [])]
    library.updatePrices(({ setProviderData }) => setProviderData(merged))
    return { json: JSON.stringify(merged), modelCount: providers.reduce((sum, { models }) => sum + models.length, 0) }
  }

  #calculate({ model, providerId, at }: ListPriceQuery, tokens: TokenCounts): PriceCalculation | null {
    const usage = {
      input_tokens: tokens.input + tokens.cacheRead + tokens.cacheWrite,
      cache_read_tokens: tokens.cacheRead,
      cache_write_tokens: tokens.cacheWrite,
      cache_write_1h_tokens: tokens.cacheWrite1h ?? 0,
      output_tokens: tokens.output,
    }
    return this.#getLibrary().calcPrice(usage, model, { timestamp: new Date(at), ...(providerId && { providerId }) })
  }

  /** Loads the library's megabyte of data on first use, and synchronously so that it also works during exit. */
  #getLibrary(): Library {
    if (this.#library) return this.#library
    const library = createRequire(import.meta.url)('@pydantic/genai-prices') as Library
    const { imported } = this
    if (imported) library.updatePrices(({ setProviderData }) => setProviderData(JSON.parse(imported.json)))
    this.#library = library
    return library
  }
}
