import { existsSync, readdirSync } from 'node:fs'
import { getErrorMessage } from '../util/text.ts'
import { AuditLog } from './audit-log.ts'
import { AUDIT_HEAD_SCHEMA, CORE_SCHEMA } from './core-schema.ts'
import { Counters } from './counters.ts'
import { Database, type Schema } from './database.ts'

/** The databases under `$DSH_HOME/belay`. Each is opened or created on first use. */
export class Storage {
  readonly root: string
  readonly ledger = new AuditLog(
    () => this.open(CORE_SCHEMA),
    () => this.open(AUDIT_HEAD_SCHEMA),
  )
  readonly counters = new Counters(() => this.open(CORE_SCHEMA))
  readonly #databases = new Map<string, Database>()
  readonly #warn: ((message: string) => void) | undefined

  constructor(root: string, warn?: (message: string) => void) {
    this.root = root
    this.#warn = warn
  }

  /**
   * Runs an `operation` whose failure must not affect a verdict or notice. On failure, warns and returns `undefined`.
   */
  runBestEffort<Result>(operation: () => Result): Result | undefined {
    try {
      return operation()
    } catch (error) {
      this.#warn?.(`the store failed: ${getErrorMessage(error)}`)
      return undefined
    }
  }

  /** Returns the cached database for `schema`, reopening it if it was closed. */
  open(schema: Schema): Database {
    let database = this.#databases.get(schema.name)
    if (!database?.sqlite.isOpen) {
      database = new Database(this.getDatabasePath(schema), schema)
      this.#databases.set(schema.name, database)
    }
    return database
  }

  /** Whether the database for `schema` exists. Unlike `open`, it does not create the file. */
  has(schema: Schema): boolean {
    return this.#databases.has(schema.name) || existsSync(this.getDatabasePath(schema))
  }

  getDatabasePath(schema: Schema): string {
    return `${this.root}/${schema.name}.db`
  }

  /** Returns a key that changes when another process adds a database or writes to an open one. Never throws. */
  getDataVersion(): string {
    try {
      const openDatabases = [...this.#databases.values()].filter(({ sqlite }) => sqlite.isOpen)
      const files = readdirSync(this.root).filter((name) => name.endsWith('.db'))
      return [...files, ...openDatabases.map((database) => database.getDataVersion())].join()
    } catch {
      return 'unreadable'
    }
  }

  /** Writes the buffered counters and audit records to disk. */
  flush(): void {
    this.counters.flush()
    this.ledger.flushPending()
  }

  close(): void {
    this.flush()
    for (const database of this.#databases.values()) database.close()
    this.#databases.clear()
  }
}
