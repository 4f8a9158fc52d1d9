import type { NotificationTarget } from '../config/notify-schema.ts'
import { defineMessages } from '../messages/catalog.ts'
import { toSummary } from '../messages/reasons.ts'
import type { Schema } from '../storage/database.ts'
import type { Storage } from '../storage/storage.ts'
import { registerSecret } from '../util/redact.ts'
import { DeliveryLog, getUrlOrigin } from './delivery-log.ts'
import { Outbox } from './outbox.ts'

const SCHEMA: Schema = {
  name: 'notification-targets',
  owner: 'core-engine',
  migrations: [
    `CREATE TABLE targets (
       id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT, added_at INTEGER NOT NULL, target TEXT NOT NULL
     );`,
  ],
}

const createTargetMessage = defineMessages({
  'notification-target.added': {
    en: 'Added the {format} notification target at {origin}',
    zh: '已添加位于 {origin} 的 {format} 通知目标',
  },
  'notification-target.removed': {
    en: 'Removed the {format} notification target at {origin}',
    zh: '已删除位于 {origin} 的 {format} 通知目标',
  },
})

export interface StoredTarget {
  id: number
  name: string | null
  addedAt: number
  target: NotificationTarget
}

/** Stores the targets that the user added in the web UI. Every profile on the same `DSH_HOME` sends to them. */
export class NotificationTargetStore {
  readonly #storage: Storage

  constructor(storage: Storage) {
    this.#storage = storage
  }

  /** Reads the database on each call, so that a change by another process applies at once. */
  listTargets(): StoredTarget[] {
    if (!this.#storage.has(SCHEMA)) return []
    const sql = 'SELECT id, name, added_at AS addedAt, target FROM targets ORDER BY id'
    const rows = this.#storage.open(SCHEMA).all<Omit<StoredTarget, 'target'> & { target: string }>(sql)
    return rows.map((row) => ({ ...row, target: registerTargetSecrets(JSON.parse(row.target)) }))
  }

  /** `via` names the interface that the user used, for the audit log. */
  addTarget(target: NotificationTarget, name: string | undefined, via: string): void {
    this.#auditChange('added', registerTargetSecrets(target), via)
    const sql = 'INSERT INTO targets VALUES (NULL, ?, ?, ?)'
    this.#storage.open(SCHEMA).run(sql, name ?? null, Date.now(), JSON.stringify(target))
  }

  /** Also deletes the target's undelivered notifications and recorded failures. */
  removeTarget({ id, target }: StoredTarget, via: string): void {
    this.#auditChange('removed', target, via)
    const database = this.#storage.open(SCHEMA)
    database.run('DELETE FROM targets WHERE id = ?', id)
    database.truncateWal()
    new Outbox(this.#storage, target.url, 'event').deleteAllItems()
    new DeliveryLog(this.#storage).clearFailures(target.url)
  }

  #auditChange(operation: 'added' | 'removed', { url, format }: NotificationTarget, via: string): void {
    const message = createTargetMessage(`notification-target.${operation}`, { format, origin: getUrlOrigin(url) })
    this.#storage.ledger.append({ type: 'setting', data: { ...toSummary(message), via } })
  }
}

/** Returns `configuredTargets`, then the stored targets with other URLs. An unreadable store is logged, not thrown. */
export function listAllTargets(
  storage: Storage,
  configuredTargets: readonly NotificationTarget[],
): NotificationTarget[] {
  const stored = storage.runBestEffort(() => new NotificationTargetStore(storage).listTargets()) ?? []
  const isConfigured = ({ url }: NotificationTarget) => configuredTargets.some((target) => target.url === url)
  return [...configuredTargets, ...stored.map(({ target }) => target).filter((target) => !isConfigured(target))]
}

function registerTargetSecrets(target: NotificationTarget): NotificationTarget {
  if (target.secret) registerSecret(target.secret)
  if (URL.parse(target.url)?.href !== `${getUrlOrigin(target.url)}/`) registerSecret(target.url)
  return target
}
