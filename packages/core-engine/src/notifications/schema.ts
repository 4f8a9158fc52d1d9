import type { Schema } from '../storage/database.ts'

export const NOTIFICATION_RETENTION_MS = 7 * 86_400_000

export const NOTIFICATIONS_SCHEMA: Schema = {
  name: 'notifications',
  owner: 'core-engine',
  migrations: [
    `CREATE TABLE failures (
       url_hash TEXT PRIMARY KEY, origin TEXT NOT NULL, count INTEGER NOT NULL, failed_at INTEGER NOT NULL,
       error TEXT NOT NULL, has_recovered INTEGER NOT NULL
     );`,
    `CREATE TABLE outbox (
       seq INTEGER PRIMARY KEY, queue TEXT NOT NULL, origin TEXT NOT NULL, id TEXT NOT NULL, item TEXT NOT NULL,
       queued_at INTEGER NOT NULL, owner_pid INTEGER, claimed_at INTEGER NOT NULL, UNIQUE (queue, id)
     );`,
  ],
}
