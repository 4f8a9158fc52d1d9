import { setImmediate } from 'node:timers/promises'

const SLICE_MS = 10

/** Splits long synchronous work into time slices: `if (slicer.shouldYield) await slicer.yieldToEventLoop()`. */
export class TimeSlicer {
  readonly #signal: AbortSignal | undefined
  #nextYieldAt = performance.now() + SLICE_MS

  constructor(signal?: AbortSignal) {
    this.#signal = signal
  }

  get shouldYield(): boolean {
    return performance.now() > this.#nextYieldAt
  }

  async yieldToEventLoop(): Promise<void> {
    await setImmediate()
    this.#signal?.throwIfAborted()
    this.#nextYieldAt = performance.now() + SLICE_MS
  }
}
