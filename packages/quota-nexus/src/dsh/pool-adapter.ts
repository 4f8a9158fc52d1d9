import { type GenerateOptions, LlmAdapter, LlmError } from '@deepseek-ai/dsh-llm'
import { PROVIDER } from '../config.ts'
import type { Dispatcher } from '../dispatch/dispatcher.ts'
import type { PoolRegistry } from '../pool/pool-registry.ts'

/** Exposes the pools to the host as the models of one provider. */
export class PoolAdapter extends LlmAdapter {
  readonly #pools: PoolRegistry
  readonly #dispatcher: Dispatcher

  constructor(pools: PoolRegistry, dispatcher: Dispatcher) {
    super()
    this.#pools = pools
    this.#dispatcher = dispatcher
  }

  override providerInfo() {
    return { id: PROVIDER, name: 'Belay pools' }
  }

  override listModels() {
    return Promise.all([...this.#pools.byName.keys()].map((name) => this.resolveModel(PROVIDER, name)))
  }

  override async resolveModel(_provider: string, name: string) {
    return (await this.#dispatcher.models.getCapabilities(this.#getPool(name))).combinedModel
  }

  override stream(options: GenerateOptions) {
    return this.#dispatcher.stream({ options, pool: this.#getPool(options.model) })
  }

  #getPool(name: string) {
    const pools = this.#pools.byName
    const pool = pools.get(name)
    if (pool) return pool
    throw new LlmError(`There is no pool "${name}". The pools are: ${[...pools.keys()].join(', ')}.`, 'UNKNOWN_MODEL')
  }
}
