import type { Schema, Session } from '@dsh-belay/core-engine/api'
import { type Database, getRootSession, type Storage } from '@dsh-belay/core-engine/internal'

const RETENTION_MS = 30 * 86_400_000

const SCHEMA: Schema = {
  name: 'causal-gate',
  migrations: [
    `CREATE TABLE scopes (holder TEXT PRIMARY KEY, scope TEXT NOT NULL, via TEXT NOT NULL, at INTEGER NOT NULL);
     CREATE TABLE reserve (
       session TEXT NOT NULL, kind TEXT NOT NULL, subsystem TEXT NOT NULL, what TEXT NOT NULL, call TEXT, at INTEGER NOT NULL
     );
     CREATE INDEX reserve_by_session ON reserve (session, kind);
     CREATE INDEX reserve_by_age ON reserve (at);
     CREATE TABLE strikes (
       session TEXT NOT NULL, workspace TEXT NOT NULL, kind TEXT NOT NULL, what TEXT NOT NULL,
       points INTEGER NOT NULL, threshold INTEGER NOT NULL, expires_at INTEGER NOT NULL
     );
     CREATE INDEX strikes_by_session ON strikes (session);
     CREATE TABLE quarantine (
       id INTEGER PRIMARY KEY, session TEXT NOT NULL, workspace TEXT NOT NULL, key TEXT NOT NULL, tool TEXT NOT NULL,
       kind TEXT NOT NULL, cause TEXT NOT NULL, at INTEGER NOT NULL, released INTEGER NOT NULL, UNIQUE (session, key)
     );
     CREATE TABLE history (
       workspace TEXT, signature TEXT, calls REAL NOT NULL, failures REAL NOT NULL, rejections REAL NOT NULL,
       at INTEGER NOT NULL, PRIMARY KEY (workspace, signature)
     ) WITHOUT ROWID;
     CREATE TABLE touches (path TEXT, session TEXT, at INTEGER NOT NULL, PRIMARY KEY (path, session)) WITHOUT ROWID;
     CREATE INDEX touches_by_session ON touches (session);`,
  ],
}

/** Selects rows by session or workspace. An omitted field matches all rows. */
export interface SessionFilter {
  sessionId?: string | undefined
  workspace?: string | undefined
}

/** Bind the result of `toFilterParameters` as the first two parameters of the statement. */
export const SESSION_FILTER_SQL = '(?1 IS NULL OR session = ?1) AND (?2 IS NULL OR workspace = ?2)'

export function toFilterParameters({ sessionId, workspace }: SessionFilter): [string | null, string | null] {
  return sessionId === undefined ? [null, workspace ?? null] : [sessionId, null]
}

/** The key of a session's state. Sub-agents share the state of the root session, so starting one resets nothing. */
export function getRootSessionId(session: Session): string {
  return getRootSession(session).id
}

/** Persists the plugin's state in SQLite, so that it survives a restart and the CLI can access it. */
export class CausalGateStore {
  readonly storage: Storage
  #isPruned = false

  constructor(storage: Storage) {
    this.storage = storage
  }

  /** The database for reads, or `undefined` if it has not been created. */
  get existingDatabase(): Database | undefined {
    return this.storage.has(SCHEMA) ? this.storage.open(SCHEMA) : undefined
  }

  /** The database for writes. The first access deletes the rows older than `RETENTION_MS`. */
  get database(): Database {
    const database = this.storage.open(SCHEMA)
    if (!this.#isPruned) {
      this.#isPruned = true
      for (const table of ['reserve', 'quarantine', 'history', 'touches']) {
        database.run(`DELETE FROM ${table} WHERE at < ?`, Date.now() - RETENTION_MS)
      }
    }
    return database
  }
}
