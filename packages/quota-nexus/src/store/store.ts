import type { SQLInputValue } from 'node:sqlite'
import { type Database, getErrorMessage, type Storage } from '@dsh-belay/core-engine/internal'
import { QUOTA_SCHEMA } from './schema.ts'

const FLUSH_AFTER_MS = 200
const RETRY_FAILURE_MS = 5000
const BUSY_TIMEOUT_MS = 10_000
const SQLITE_BUSY = 5

/** May return a callback to run after the commit. */
// biome-ignore lint/suspicious/noConfusingVoidType: most writes return nothing
export type WriteOperation = (database: Database) => (() => void) | void

/** The package's write-behind database: no request waits for the disk or for another process's lock. */
export class QuotaStore {
  /** Error message of the latest database access, if it failed. */
  lastError: string | undefined
  readonly #storage: Storage
  readonly #onError: (message: string) => void
  readonly #writes = new Map<unknown, WriteOperation>()
  #timer: NodeJS.Timeout | undefined
  #isUrgent = false
  #version: number | undefined

  constructor(storage: Storage, onError: (message: string) => void) {
    this.#storage = storage
    this.#onError = onError
  }

  get database(): Database {
    return this.#storage.open(QUOTA_SCHEMA)
  }

  get exists(): boolean {
    return this.#storage.has(QUOTA_SCHEMA)
  }

  /** Flushes pending writes first. Returns no rows if the database does not exist, without creating it. */
  readRows<Row>(sql: string, ...values: SQLInputValue[]): Row[] {
    this.flush()
    return this.exists ? this.database.all<Row>(sql, ...values) : []
  }

  /** Replaces a pending write that has the same `key`. */
  queueWrite(write: WriteOperation, key: unknown = write): void {
    this.#writes.set(key, write)
    this.#timer ??= setTimeout(() => this.flush(), FLUSH_AFTER_MS).unref()
  }

  /** Flushes in the next event loop iteration, for state that other processes need immediately. */
  queueUrgentWrite(write: WriteOperation, key?: unknown): void {
    this.queueWrite(write, key)
    if (this.#isUrgent) return
    this.#isUrgent = true
    setImmediate(() => this.flush())
  }

  /** True the first time, and then whenever another process has written. */
  hasExternalChanges(): boolean {
    const previousVersion = this.#version
    this.#version = this.database.getDataVersion()
    return this.#version !== previousVersion
  }

  /** Failed writes are retried later. Blocks on the SQLite lock only if `waitForLock` is set. */
  flush({ waitForLock = false } = {}): void {
    clearTimeout(this.#timer)
    this.#timer = undefined
    this.#isUrgent = false
    if (this.#writes.size === 0) return
    try {
      const commitCallbacks = this.#commit(waitForLock)
      this.#writes.clear()
      this.lastError = undefined
      for (const callback of commitCallbacks) callback?.()
    } catch (error) {
      const isLocked = (error as { errcode?: number }).errcode === SQLITE_BUSY
      if (waitForLock || !isLocked) this.reportError(error)
      if (!waitForLock)
        this.#timer ??= setTimeout(() => this.flush(), isLocked ? FLUSH_AFTER_MS : RETRY_FAILURE_MS).unref()
    }
  }

  /** Records `error`, and notifies only for the first of consecutive failures. */
  reportError(error: unknown): void {
    if (!this.lastError) this.#onError(getErrorMessage(error))
    this.lastError = getErrorMessage(error)
  }

  #commit(waitForLock: boolean): ReturnType<WriteOperation>[] {
    const { database } = this
    database.sqlite.exec(`PRAGMA busy_timeout = ${waitForLock ? BUSY_TIMEOUT_MS : 0}`)
    try {
      return database.transaction(() => [...this.#writes.values()].map((write) => write(database)))
    } finally {
      database.sqlite.exec(`PRAGMA busy_timeout = ${BUSY_TIMEOUT_MS}`)
    }
  }
}
