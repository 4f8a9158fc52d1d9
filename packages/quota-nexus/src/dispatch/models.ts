import type { GenerateOptions, LlmResolvedModelInfo, StreamChunk } from '@deepseek-ai/dsh-llm'
import { formatInteger, getErrorMessage, getOrCreate } from '@dsh-belay/core-engine/internal'
import type { Account } from '../accounts/account.ts'
import { PROVIDER } from '../config.ts'
import type { Pool } from '../pool/pool.ts'
import { estimatePromptTokens, hasImage } from './request.ts'

/** The part of the host's `llm` service that is used. */
export interface LlmService {
  stream(options: GenerateOptions): AsyncIterable<StreamChunk>
  resolveModelInfo(provider: string, model: string): Promise<LlmResolvedModelInfo>
}

/** Model information, or the error message from resolving it. */
type Description = LlmResolvedModelInfo | string

/** Capabilities of the models in one pool. */
export class PoolCapabilities {
  /** The union of the capabilities of the pool's models. */
  readonly combinedModel: LlmResolvedModelInfo
  readonly #descriptions: ReadonlyMap<Account, Description>
  readonly #largestWindow: number
  readonly #supportsImages: boolean

  constructor(name: string, descriptions: ReadonlyMap<Account, Description>) {
    this.#descriptions = descriptions
    const models = [...descriptions.values()].filter((description) => typeof description !== 'string')
    this.#largestWindow = models.reduce((largest, { context }) => Math.max(largest, context?.contextWindow ?? 0), 0)
    this.#supportsImages = models.some(({ inputModalities }) => inputModalities?.includes('image'))
    const efforts = new Map(
      models.flatMap(({ reasoning }) => reasoning?.efforts.map((effort) => [effort.id, effort] as const) ?? []),
    )
    this.combinedModel = {
      provider: PROVIDER,
      id: name,
      name,
      inputModalities: this.#supportsImages ? ['text', 'image'] : ['text'],
      ...(this.#largestWindow > 0 && { context: { contextWindow: this.#largestWindow } }),
      ...(efforts.size > 0 && { reasoning: { efforts: [...efforts.values()] } }),
    }
  }

  getModelInfo(account: Account): LlmResolvedModelInfo | undefined {
    const description = this.#descriptions.get(account)
    return typeof description === 'string' ? undefined : description
  }

  hasSmallerContextWindow(account: Account): boolean {
    return (this.getModelInfo(account)?.context?.contextWindow ?? this.#largestWindow) < this.#largestWindow
  }

  /**
   * Returns why `account` cannot serve the request. The token count is an estimate, so the largest models are never
   * excluded by size.
   */
  getIncompatibilityReason(account: Account, options: GenerateOptions): string | undefined {
    const model = this.#descriptions.get(account) ?? 'added after this request began'
    if (typeof model === 'string') return model
    if (this.#supportsImages && model.inputModalities?.includes('image') === false && hasImage(options)) {
      return 'does not take images'
    }
    const window = model.context?.contextWindow ?? 0
    if (!this.hasSmallerContextWindow(account) || estimatePromptTokens(options) + (options.maxTokens ?? 0) < window)
      return undefined
    return `its context of ${formatInteger(window)} tokens is too small for about ${formatInteger(estimatePromptTokens(options))}`
  }
}

/** Caches each pool's model information until the host's routes change. */
export class CapabilityCache {
  readonly #llm: LlmService
  #cache = new WeakMap<readonly Account[], Promise<PoolCapabilities>>()
  #ready: Promise<unknown> | undefined

  constructor(llm: LlmService) {
    this.#llm = llm
  }

  getCapabilities({ name, accounts }: Pool): Promise<PoolCapabilities> {
    return getOrCreate(this.#cache, accounts, () => this.#loadCapabilities(name, accounts))
  }

  /** Clears the cache. The next lookup waits for `ready`. */
  invalidate(ready = this.#ready): void {
    this.#cache = new WeakMap()
    this.#ready = ready
  }

  async #loadCapabilities(name: string, accounts: readonly Account[]): Promise<PoolCapabilities> {
    await this.#ready
    const described = accounts.map(
      async (account) =>
        [account, await this.#llm.resolveModelInfo(account.route.name, account.model).catch(getErrorMessage)] as const,
    )
    const descriptions = new Map(await Promise.all(described))
    for (const [account, description] of descriptions)
      account.modelError = typeof description === 'string' ? description : undefined
    return new PoolCapabilities(name, descriptions)
  }
}
