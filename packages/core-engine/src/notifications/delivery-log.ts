import type { Storage } from '../storage/storage.ts'
import { redactSecrets } from '../util/redact.ts'
import { sha256, toSingleLine } from '../util/text.ts'
import { NOTIFICATION_RETENTION_MS, NOTIFICATIONS_SCHEMA } from './schema.ts'

const MAX_ERROR_LENGTH = 200
/** A shorter part of a URL is a fixed word, not a token. */
const MIN_TOKEN_LENGTH = 8

export interface DeliveryFailure {
  urlHash: string
  origin: string
  count: number
  failedAt: number
  error: string
  /** 1 if a later message was delivered. */
  hasRecovered: number
}

/** The part of a webhook's `url` that is safe to show. Its path and query are the credential. */
export function getUrlOrigin(url: string): string {
  return URL.parse(url)?.origin ?? 'an invalid URL'
}

/** Prepares a receiver's `error` for display. Error pages often quote the request's path. */
export function sanitizeDeliveryError(url: string, error: string): string {
  const tokens = url.split(/[/?&=:@]/).filter((part) => part.length >= MIN_TOKEN_LENGTH)
  const secrets = tokens.filter((token) => !getUrlOrigin(url).includes(token))
  const masked = secrets.reduce((text, token) => text.replaceAll(token, '[redacted]'), error)
  return toSingleLine(redactSecrets(masked), MAX_ERROR_LENGTH)
}

/** Records each receiver's failed deliveries of the last week, for `belay doctor`. It stores no URL. */
export class DeliveryLog {
  readonly #storage: Storage

  constructor(storage: Storage) {
    this.#storage = storage
  }

  recordFailure(url: string, error: string): void {
    this.#storage.runBestEffort(() => {
      const database = this.#storage.open(NOTIFICATIONS_SCHEMA)
      database.run('DELETE FROM failures WHERE failed_at < ?', Date.now() - NOTIFICATION_RETENTION_MS)
      const sql = `INSERT INTO failures VALUES (?, ?, 1, ?, ?, 0) ON CONFLICT DO UPDATE
        SET count = count + 1, failed_at = excluded.failed_at, error = excluded.error, has_recovered = 0`
      database.run(sql, sha256(url), getUrlOrigin(url), Date.now(), error)
    })
  }

  recordSuccess(url: string): void {
    this.#update('UPDATE failures SET has_recovered = 1 WHERE url_hash = ?', url)
  }

  clearFailures(url: string): void {
    this.#update('DELETE FROM failures WHERE url_hash = ?', url)
  }

  listFailures(): DeliveryFailure[] {
    if (!this.#storage.has(NOTIFICATIONS_SCHEMA)) return []
    const sql = `SELECT url_hash AS urlHash, origin, count, failed_at AS failedAt, error, has_recovered AS hasRecovered
      FROM failures WHERE failed_at >= ?`
    return this.#storage.open(NOTIFICATIONS_SCHEMA).all<DeliveryFailure>(sql, Date.now() - NOTIFICATION_RETENTION_MS)
  }

  #update(sql: string, url: string): void {
    if (this.#storage.has(NOTIFICATIONS_SCHEMA))
      this.#storage.runBestEffort(() => this.#storage.open(NOTIFICATIONS_SCHEMA).run(sql, sha256(url)))
  }
}
