import type { LocalizedText } from '@dsh-belay/core-engine/internal'
import { ALL_SECTIONS } from '../../protocol.ts'
import { ObservableValue } from '../observable-value.ts'
import { getErrorText } from './api.ts'
import { subscribeToChanges } from './change-stream.ts'

/** The pause after a load, as a multiple of its duration. It keeps an open page from slowing down a busy agent. */
const COOLDOWN_FACTOR = 4
const MAX_COOLDOWN_MS = 2000

/** The id of the section whose changes reload a query, `ALL_SECTIONS` for any change, or `null` for none. */
export type ReloadTrigger = string | null

export interface QueryResult<Value> {
  /** The last successful response. It is kept while a newer request is pending or has failed. */
  value?: Value | undefined
  errorText?: LocalizedText | undefined
}

/** A response that stays current while it has subscribers. One request runs at a time. */
export class LiveQuery<Value> {
  readonly result = new ObservableValue<QueryResult<Value> | undefined>(undefined)
  /** Receives the previous value. */
  load: (previous?: Value) => Promise<Value>
  readonly #trigger: ReloadTrigger
  #subscriberCount = 0
  #unsubscribeFromChanges: (() => void) | undefined
  #isStale = false
  #isLoading = false
  #cooldownTimer: ReturnType<typeof setTimeout> | undefined

  constructor(load: (previous?: Value) => Promise<Value>, trigger: ReloadTrigger) {
    this.load = load
    this.#trigger = trigger
  }

  get isActive(): boolean {
    return this.#subscriberCount > 0
  }

  /** The first subscriber starts a load. Returns the disposer. */
  subscribe(listener: () => void): () => void {
    const unsubscribe = this.result.subscribe(listener)
    if (this.#subscriberCount++ === 0) {
      if (this.#trigger !== null) this.#unsubscribeFromChanges = subscribeToChanges((ids) => this.#handleChange(ids))
      this.reload()
    }
    return () => {
      unsubscribe()
      if (--this.#subscriberCount === 0) this.#unsubscribeFromChanges?.()
    }
  }

  /** Skips the cooldown. */
  readonly reload = (): void => {
    this.#isStale = true
    void this.#loadIfStale()
  }

  #handleChange(sectionIds: readonly string[]): void {
    const trigger = this.#trigger
    if (trigger !== ALL_SECTIONS && !sectionIds.some((id) => id === trigger || id === ALL_SECTIONS)) return
    this.#isStale = true
    if (this.#cooldownTimer === undefined) void this.#loadIfStale()
  }

  async #loadIfStale(): Promise<void> {
    if (this.#isLoading) return
    clearTimeout(this.#cooldownTimer)
    this.#cooldownTimer = undefined
    if (!this.#isStale || !this.isActive) return
    this.#isStale = false
    this.#isLoading = true
    const startedAt = performance.now()
    const previous = this.result.get()?.value
    const result = await this.load(previous).then(
      (value) => ({ value }),
      (error) => ({ value: previous, errorText: getErrorText(error) }),
    )
    this.#isLoading = false
    const cooldownMs = Math.min((performance.now() - startedAt) * COOLDOWN_FACTOR, MAX_COOLDOWN_MS)
    this.#cooldownTimer = setTimeout(() => void this.#loadIfStale(), cooldownMs)
    this.result.set(result)
  }
}
