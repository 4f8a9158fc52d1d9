import type { Database } from '../storage/database.ts'
import type { Storage } from '../storage/storage.ts'
import { isProcessAlive } from '../util/processes.ts'
import { sha256 } from '../util/text.ts'
import { getUrlOrigin } from './delivery-log.ts'
import { NOTIFICATION_RETENTION_MS, NOTIFICATIONS_SCHEMA } from './schema.ts'

/** Longer than all the retries of one message. An older claim belongs to a process whose pid was reused. */
const CLAIM_TIMEOUT_MS = 6 * 3_600_000
/** A container gives every run the same pid, so a claim from before this time is an earlier process's. */
const PROCESS_STARTED_AT = Math.floor(performance.timeOrigin)
const IN_IDS = 'queue = ? AND id IN (SELECT value FROM json_each(?))'

interface OutboxItem {
  id: string
}

interface OutboxRow {
  id: string
  origin: string
  item: string
  queuedAt: number
  ownerPid: number | null
  claimedAt: number
}

/**
 * Stores the undelivered items of one receiver, so that they survive the process. The process that is sending an item
 * holds a claim on it. It stores no URL, and a failed write is logged and not thrown.
 */
export class Outbox<Item extends OutboxItem> {
  readonly #storage: Storage
  readonly #queue: string
  readonly #origin: string

  /** `itemType` separates the items of different types for the same `url`. */
  constructor(storage: Storage, url: string, itemType: string) {
    this.#storage = storage
    this.#queue = sha256(`${itemType} ${url}`)
    this.#origin = getUrlOrigin(url)
  }

  /** Stores `item` as claimed by this process. */
  addItem(item: Item): void {
    const now = Date.now()
    this.#write((database) => {
      database.run('DELETE FROM outbox WHERE queued_at < ?', now - NOTIFICATION_RETENTION_MS)
      const values = [this.#queue, this.#origin, item.id, JSON.stringify(item), now, process.pid, now]
      database.run('INSERT INTO outbox VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)', ...values)
    })
  }

  /** Claims and returns the items that no running process is sending, oldest first. */
  claimAbandonedItems(): Item[] {
    if (!this.#storage.has(NOTIFICATIONS_SCHEMA)) return []
    const items = this.#write((database) => {
      const rows = listAbandonedRows(database, this.#queue)
      const sql = `UPDATE outbox SET owner_pid = ?, claimed_at = ? WHERE ${IN_IDS}`
      database.run(sql, process.pid, Date.now(), this.#queue, serializeIds(rows))
      return rows.map(({ item }): Item => JSON.parse(item))
    })
    return items ?? []
  }

  releaseItems(items: readonly Item[]): void {
    const sql = `UPDATE outbox SET owner_pid = NULL WHERE ${IN_IDS}`
    this.#write((database) => database.run(sql, this.#queue, serializeIds(items)))
  }

  deleteItems(items: readonly Item[]): void {
    this.#write((database) => database.run(`DELETE FROM outbox WHERE ${IN_IDS}`, this.#queue, serializeIds(items)))
  }

  deleteAllItems(): void {
    if (this.#storage.has(NOTIFICATIONS_SCHEMA))
      this.#write((database) => database.run('DELETE FROM outbox WHERE queue = ?', this.#queue))
  }

  #write<Result>(operation: (database: Database) => Result): Result | undefined {
    return this.#storage.runBestEffort(() => {
      const database = this.#storage.open(NOTIFICATIONS_SCHEMA)
      return database.transaction(() => operation(database))
    })
  }
}

/** Counts, for each origin, the items that no running process is sending. */
export function countAbandonedItems(storage: Storage): { origin: string; count: number; firstQueuedAt: number }[] {
  const rows = storage.has(NOTIFICATIONS_SCHEMA) ? listAbandonedRows(storage.open(NOTIFICATIONS_SCHEMA), null) : []
  return [...Map.groupBy(rows, ({ origin }) => origin)].map(([origin, group]) => ({
    origin,
    count: group.length,
    firstQueuedAt: group[0]?.queuedAt ?? 0,
  }))
}

/** Deletes the queued notifications that `isSelected` accepts, so that erased text is not sent later. */
export function eraseQueuedNotifications(
  storage: Storage,
  isSelected: (notification: { text?: string; session?: string; workspace?: string }) => boolean,
): void {
  if (!storage.has(NOTIFICATIONS_SCHEMA)) return
  const database = storage.open(NOTIFICATIONS_SCHEMA)
  for (const { seq, item } of database.all<{ seq: number; item: string }>('SELECT seq, item FROM outbox'))
    if (isSelected(JSON.parse(item))) database.run('DELETE FROM outbox WHERE seq = ?', seq)
  database.truncateWal()
}

function listAbandonedRows(database: Database, queue: string | null): OutboxRow[] {
  const sql = `SELECT id, origin, item, queued_at AS queuedAt, owner_pid AS ownerPid, claimed_at AS claimedAt
    FROM outbox WHERE queue = coalesce(?, queue) AND queued_at >= ? ORDER BY seq`
  return database.all<OutboxRow>(sql, queue, Date.now() - NOTIFICATION_RETENTION_MS).filter(isAbandoned)
}

function isAbandoned({ ownerPid, claimedAt }: OutboxRow): boolean {
  if (ownerPid === null || claimedAt < Date.now() - CLAIM_TIMEOUT_MS) return true
  return ownerPid === process.pid ? claimedAt < PROCESS_STARTED_AT : !isProcessAlive(ownerPid)
}

function serializeIds(items: readonly OutboxItem[]): string {
  return JSON.stringify(items.map(({ id }) => id))
}
