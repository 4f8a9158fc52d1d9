import { closeSync, mkdirSync, openSync } from 'node:fs'
import { dirname } from 'node:path'
import type { DatabaseSync, SQLInputValue, StatementSync } from 'node:sqlite'
import { getOrCreate } from '../util/maps.ts'

const BUSY_TIMEOUT_MS = 10_000
const SQLITE_BUSY = 5

/** Thrown when a newer version of Belay wrote the database. The file is not modified. */
export class NewerSchemaError extends Error {
  override name = 'NewerSchemaError'
}

/** Whether `error` is a persistent failure: the database is full, read-only, corrupt or has a newer schema. */
export function isStoreFailure(error: unknown): boolean {
  const { code = '' } = (error ?? {}) as NodeJS.ErrnoException
  return error instanceof NewerSchemaError || ['ERR_SQLITE_ERROR', 'ENOSPC', 'EDQUOT', 'EROFS'].includes(code)
}

export interface Schema {
  /** The database file's base name, and the default for `owner`, the package that owns it. */
  name: string
  owner?: string
  /** SQL scripts, oldest first. The schema version is the number applied, so a released entry must never change. */
  migrations: readonly string[]
}

/** A SQLite file shared between processes: readable only by the user, in WAL mode, and migrated on opening. */
export class Database {
  readonly sqlite: DatabaseSync
  readonly path: string
  readonly #statements = new Map<string, StatementSync>()

  constructor(path: string, schema: Schema) {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 })
    createPrivateFile(path)
    const { DatabaseSync } = process.getBuiltinModule('node:sqlite')
    this.path = path
    this.sqlite = new DatabaseSync(path, { timeout: BUSY_TIMEOUT_MS })
    try {
      // On macOS, a plain fsync does not flush the drive's cache.
      this.sqlite.exec('PRAGMA fullfsync = ON')
      this.#migrate(schema)
      this.sqlite.exec('PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON')
    } catch (error) {
      this.sqlite.close()
      throw error
    }
  }

  /** Returns the cached prepared statement for `sql`. */
  getStatement(sql: string): StatementSync {
    return getOrCreate(this.#statements, sql, () => this.sqlite.prepare(sql))
  }

  /** Returns the number of rows changed. */
  run(sql: string, ...values: SQLInputValue[]): number {
    return Number(this.getStatement(sql).run(...values).changes)
  }

  get<Row>(sql: string, ...values: SQLInputValue[]): Row | undefined {
    return this.getStatement(sql).get(...values) as Row | undefined
  }

  all<Row>(sql: string, ...values: SQLInputValue[]): Row[] {
    return this.getStatement(sql).all(...values) as Row[]
  }

  /** Runs `operation` with the write lock held. A nested call joins the outer transaction. */
  transaction<Result>(operation: () => Result): Result {
    if (this.sqlite.isTransaction) return operation()
    this.sqlite.exec('BEGIN IMMEDIATE')
    try {
      const result = operation()
      this.sqlite.exec('COMMIT')
      return result
    } catch (error) {
      if (this.sqlite.isTransaction) this.sqlite.exec('ROLLBACK')
      throw error
    }
  }

  /** Like `transaction`, but synced to disk, so that it survives a power failure as well as a killed process. */
  runDurableTransaction<Result>(operation: () => Result): Result {
    if (this.sqlite.isTransaction) return operation()
    this.sqlite.exec('PRAGMA synchronous = FULL')
    try {
      return this.transaction(operation)
    } finally {
      this.sqlite.exec('PRAGMA synchronous = NORMAL')
    }
  }

  /** Returns `PRAGMA data_version`, which changes when another connection commits. It takes microseconds. */
  getDataVersion(): number | undefined {
    return this.get<{ data_version: number }>('PRAGMA data_version')?.data_version
  }

  /** Truncates the write-ahead log, which may still contain deleted rows. */
  truncateWal(): void {
    this.sqlite.exec('PRAGMA wal_checkpoint(TRUNCATE)')
  }

  close(): void {
    if (this.sqlite.isOpen) this.sqlite.close()
  }

  #migrate({ name, owner = name, migrations }: Schema): void {
    const getPendingMigrations = () => {
      const version = this.get<{ user_version: number }>('PRAGMA user_version')?.user_version ?? 0
      if (version <= migrations.length) return migrations.slice(version)
      throw new NewerSchemaError(
        `${this.path} has schema ${version}, but this version of Belay supports only up to ${migrations.length}. ` +
          `Upgrade @dsh-belay/${owner} and @dsh-belay/cli.`,
      )
    }
    if (getPendingMigrations().length === 0) return
    this.#enableWal()
    this.transaction(() => {
      for (const sql of getPendingMigrations()) this.sqlite.exec(sql)
      this.sqlite.exec(`PRAGMA user_version = ${migrations.length}`)
    })
  }

  /** SQLite ignores the busy timeout when it changes the journal mode, so concurrent processes must retry. */
  #enableWal(): void {
    const deadline = Date.now() + BUSY_TIMEOUT_MS
    for (;;) {
      try {
        this.sqlite.exec('PRAGMA journal_mode = WAL')
        return
      } catch (error) {
        if ((error as { errcode?: number }).errcode !== SQLITE_BUSY || Date.now() > deadline) throw error
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5)
      }
    }
  }
}

/** Never opens an existing file: closing a descriptor would release this process's SQLite locks on it. */
function createPrivateFile(path: string): void {
  try {
    closeSync(openSync(path, 'wx', 0o600))
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error
  }
}
