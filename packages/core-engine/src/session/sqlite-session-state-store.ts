import type { SessionStateStore } from '../model/session.ts'
import type { Schema } from '../storage/database.ts'
import type { Storage } from '../storage/storage.ts'
import { toRedactedJson } from '../util/redact.ts'

const SCHEMA: Schema = {
  name: 'sessions',
  owner: 'core-engine',
  migrations: [
    `CREATE TABLE session_state (
       session TEXT NOT NULL, name TEXT NOT NULL, state TEXT NOT NULL, updated_at INTEGER NOT NULL,
       PRIMARY KEY (session, name)
     );`,
  ],
}

/** A failure is logged and not thrown: the state in memory still applies until the process exits. */
export class SqliteSessionStateStore implements SessionStateStore {
  readonly #storage: Storage

  constructor(storage: Storage) {
    this.#storage = storage
  }

  load(sessionId: string, name: string): object | undefined {
    if (!this.#storage.has(SCHEMA)) return undefined
    return this.#storage.runBestEffort(() => {
      const sql = 'SELECT state FROM session_state WHERE session = ? AND name = ?'
      const row = this.#storage.open(SCHEMA).get<{ state: string }>(sql, sessionId, name)
      return row && (JSON.parse(row.state) as object)
    })
  }

  save(sessionId: string, name: string, state: object): void {
    const sql = `INSERT INTO session_state VALUES (?, ?, ?, ?)
      ON CONFLICT DO UPDATE SET state = excluded.state, updated_at = excluded.updated_at`
    this.#storage.runBestEffort(() =>
      this.#storage.open(SCHEMA).run(sql, sessionId, name, toRedactedJson(state), Date.now()),
    )
  }
}
