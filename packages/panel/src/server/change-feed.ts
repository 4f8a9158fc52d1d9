import type { StatusRegistry } from '@dsh-belay/core-engine/internal'
import { ALL_SECTIONS } from '../protocol.ts'

const BATCH_DELAY_MS = 5
const THROTTLE_MS = 50
const DATA_VERSION_POLL_MS = 500
/** Some fields depend only on the time, such as today's cost or a violation that expires. */
const REFRESH_INTERVAL_MS = 60_000

export interface ChangeListener {
  changed(sectionIds: readonly string[]): void
  closed(): void
}

/** Notifies open pages of changed sections: a single change promptly, a burst in batches. Idle without listeners. */
export class ChangeFeed {
  readonly #registry: StatusRegistry
  readonly #getDataVersion: () => string
  readonly #listeners = new Set<ChangeListener>()
  readonly #pending = new Set<string>()
  #timer: NodeJS.Timeout | undefined
  #stopWatching: (() => void) | undefined

  /** The result of `getDataVersion` changes when another process writes to the store. */
  constructor(registry: StatusRegistry, getDataVersion: () => string) {
    this.#registry = registry
    this.#getDataVersion = getDataVersion
  }

  listen(listener: ChangeListener): () => void {
    this.#stopWatching ??= this.#startWatching()
    this.#listeners.add(listener)
    return () => {
      this.#listeners.delete(listener)
      if (this.#listeners.size === 0) this.close()
    }
  }

  close(): void {
    this.#stopWatching?.()
    clearTimeout(this.#timer)
    this.#stopWatching = this.#timer = undefined
    this.#pending.clear()
    for (const listener of this.#listeners) listener.closed()
    this.#listeners.clear()
  }

  #startWatching(): () => void {
    let lastVersion = this.#getDataVersion()
    // Poll: a file watcher fires before the commit is readable, and cannot distinguish this process's writes from
    // another's.
    const pollTimer = setInterval(() => {
      const version = this.#getDataVersion()
      if (version !== lastVersion) this.#enqueue(ALL_SECTIONS)
      lastVersion = version
    }, DATA_VERSION_POLL_MS).unref()
    const refreshTimer = setInterval(() => this.#enqueue(ALL_SECTIONS), REFRESH_INTERVAL_MS).unref()
    const unsubscribe = this.#registry.onChange((sectionId) => this.#enqueue(sectionId))
    return () => {
      clearInterval(pollTimer)
      clearInterval(refreshTimer)
      unsubscribe()
    }
  }

  #enqueue(sectionId: string): void {
    this.#pending.add(sectionId)
    this.#timer ??= setTimeout(() => this.#flush(), BATCH_DELAY_MS)
  }

  #flush(): void {
    const sectionIds = [...this.#pending]
    this.#pending.clear()
    this.#timer = undefined
    if (sectionIds.length === 0) return
    this.#timer = setTimeout(() => this.#flush(), THROTTLE_MS)
    for (const listener of this.#listeners) listener.changed(sectionIds)
  }
}
