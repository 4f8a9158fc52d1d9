import { existsSync, renameSync, statSync } from 'node:fs'
import type { Database, Storage } from '@dsh-belay/core-engine/internal'
import { MEMORY_SCHEMA } from './schema.ts'

const SQLITE_CORRUPT = 11
const SQLITE_NOTADB = 26
export const DAMAGED_SUFFIX = '.damaged-'

/** The memory database. A corrupt file is renamed with `DAMAGED_SUFFIX` and replaced by an empty one. */
export class MemoryStore {
  readonly path: string
  readonly storage: Storage
  readonly #onCorruption: (notice: string) => void
  #connection: { database: Database; inode: number | undefined } | undefined
  #inUse = false

  constructor(storage: Storage, onCorruption: (notice: string) => void) {
    this.path = storage.getDatabasePath(MEMORY_SCHEMA)
    this.storage = storage
    this.#onCorruption = onCorruption
  }

  get exists(): boolean {
    return this.storage.has(MEMORY_SCHEMA)
  }

  /** Retries `operation` once on a new database if it throws a corruption error. */
  use<Result>(operation: (database: Database) => Result): Result {
    if (this.#inUse && this.#connection) return operation(this.#connection.database)
    this.#inUse = true
    try {
      return operation(this.#getDatabase())
    } catch (error) {
      if (!isCorruptionError(error)) throw error
      this.#moveDamagedFiles()
      return operation(this.#getDatabase())
    } finally {
      this.#inUse = false
    }
  }

  write<Result>(operation: (database: Database) => Result): Result {
    return this.use((database) => database.transaction(() => operation(database)))
  }

  close(): void {
    this.#connection?.database.close()
    this.#connection = undefined
  }

  #getDatabase(): Database {
    // Another process may have renamed the file.
    if (this.#connection && (this.#connection.inode !== this.#getInode() || !this.#connection.database.sqlite.isOpen))
      this.close()
    this.#connection ??= { database: this.storage.open(MEMORY_SCHEMA), inode: this.#getInode() }
    return this.#connection.database
  }

  #getInode(): number | undefined {
    return statSync(this.path, { throwIfNoEntry: false })?.ino
  }

  #moveDamagedFiles(): void {
    this.close()
    const backupPath = `${this.path}${DAMAGED_SUFFIX}${Date.now()}-${process.pid}`
    for (const suffix of ['-wal', '-shm', ''])
      if (existsSync(this.path + suffix)) renameSync(this.path + suffix, backupPath + suffix)
    this.#onCorruption(`The memory store was damaged. It is kept as ${backupPath}, and a new one was started.`)
  }
}

function isCorruptionError(error: unknown): boolean {
  const primaryCode = ((error as { errcode?: number } | null)?.errcode ?? 0) & 0xff
  return primaryCode === SQLITE_CORRUPT || primaryCode === SQLITE_NOTADB
}
