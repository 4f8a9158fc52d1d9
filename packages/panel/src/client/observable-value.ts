import { useSyncExternalStore } from 'react'

/** A value that components in different slots share. */
export class ObservableValue<Value> {
  readonly #listeners = new Set<() => void>()
  #value: Value

  constructor(value: Value) {
    this.#value = value
  }

  readonly get = (): Value => this.#value

  readonly subscribe = (listener: () => void): (() => void) => {
    this.#listeners.add(listener)
    return () => this.#listeners.delete(listener)
  }

  set(value: Value): void {
    if (Object.is(value, this.#value)) return
    this.#value = value
    for (const listener of this.#listeners) listener()
  }
}

export function useObservableValue<Value>(observable: ObservableValue<Value>): Value {
  return useSyncExternalStore(observable.subscribe, observable.get)
}

/**
 * Returns the value named `name`, which outlives this bundle but not the document. DSH 0.4 evaluates the bundle again
 * when the plugin restarts.
 */
export function getRetainedValue<Value>(name: string, initialValue: Value): ObservableValue<Value> {
  const values = globalThis as unknown as Record<symbol, ObservableValue<Value> | undefined>
  const key = Symbol.for(`belay-panel.${name}`)
  values[key] ??= new ObservableValue(initialValue)
  return values[key]
}
