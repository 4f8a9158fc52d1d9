import { createLocalizedError } from '../messages/errors.ts'
import type { ToolCallContext } from '../model/gate.ts'
import type { Message } from '../model/message.ts'
import { CORE_SCHEMA } from '../storage/core-schema.ts'
import type { Storage } from '../storage/storage.ts'
import { redactSecrets } from '../util/redact.ts'
import { createApprovalMessage } from './deferred-approval-messages.ts'

const DAY_MS = 86_400_000
const PENDING_TTL_MS = 7 * DAY_MS
const GRANT_TTL_MS = DAY_MS

export interface DeferredApproval {
  call: string
  workspace: string
  summary: string
  reason: string
  /** `data.findings` of the call's audit record, as JSON. */
  findingsJson: string | null
  askedAt: number
  /** The session that made the call, if the audit log still has it. */
  session: string | undefined
}

type ApprovalRow = Omit<DeferredApproval, 'session'> & { session: string | null }

/** The unary plus keeps SQLite on the index by call. The index by type would scan every answer for each row. */
const SELECT_APPROVALS = `SELECT call, workspace, summary, reason, asked_at AS askedAt,
  (SELECT payload -> '$.data.findings' FROM ledger WHERE call = permits.call AND +type = 'answer' ORDER BY seq DESC LIMIT 1)
    AS findingsJson,
  (SELECT session FROM ledger WHERE call = permits.call ORDER BY seq LIMIT 1) AS session FROM permits`

/** Stores unapproved reviews, which the user can grant later from any process. Each grant is single-use. */
export class DeferredApprovalStore {
  readonly #storage: Storage

  constructor(storage: Storage) {
    this.#storage = storage
  }

  addPending(call: ToolCallContext, reason: string, approvalKeys: readonly string[]): void {
    const database = this.#storage.open(CORE_SCHEMA)
    const now = Date.now()
    database.transaction(() => {
      database.run('DELETE FROM permits WHERE asked_at < ?', now - PENDING_TTL_MS - GRANT_TTL_MS)
      database.run(
        'INSERT OR REPLACE INTO permits VALUES (?, ?, ?, ?, ?, ?, NULL)',
        call.id,
        call.session.places.workspace,
        redactSecrets(call.summary),
        redactSecrets(reason),
        JSON.stringify(approvalKeys),
        now,
      )
    })
  }

  /** Whether call `id` can be granted: it was refused within a week, and has no active or consumed grant. */
  isPending(id: string): boolean {
    const now = Date.now()
    const sql = 'SELECT 1 FROM permits WHERE call = ? AND asked_at > ? AND coalesce(granted_at, 0) <= ?'
    return this.#storage.open(CORE_SCHEMA).get(sql, id, now - PENDING_TTL_MS, now - GRANT_TTL_MS) !== undefined
  }

  /** Lists what awaits the user's decision, oldest first. Of identical requests, it lists only the latest. */
  listPending(): DeferredApproval[] {
    const now = Date.now()
    const isLatest = `rowid IN (SELECT max(rowid) FROM permits GROUP BY workspace, covers
      HAVING coalesce(max(granted_at), 0) <= ?)`
    const isRejected = `EXISTS (SELECT 1 FROM ledger WHERE call = permits.call AND payload ->> '$.data.answer' = 'rejected')`
    return this.#listApprovals(
      `asked_at > ? AND ${isLatest} AND NOT ${isRejected}`,
      now - PENDING_TTL_MS,
      now - GRANT_TTL_MS,
    )
  }

  /** Lists the grants that a call in `workspace`, or in any workspace, can still consume. */
  listGranted(workspace?: string): DeferredApproval[] {
    const grantedAfter = Date.now() - GRANT_TTL_MS
    return workspace === undefined
      ? this.#listApprovals('granted_at > ?', grantedAfter)
      : this.#listApprovals('workspace = ? AND granted_at > ?', workspace, grantedAfter)
  }

  /** Returns the request of call `id`, pending or granted, unless it was used or rejected with `rejectApproval`. */
  findApproval(id: string): DeferredApproval | undefined {
    return this.#listApprovals('call = ? AND asked_at > ?', id, Date.now() - PENDING_TTL_MS - GRANT_TTL_MS)[0]
  }

  /** Deletes `approval` with the identical requests and their unused grants. A repeated call is reviewed again. */
  rejectApproval({ call, workspace, summary, session }: DeferredApproval, via: string): void {
    this.#storage.ledger.append({ type: 'dismiss', call, session, workspace, data: { summary, via } })
    const sql = 'DELETE FROM permits WHERE (workspace, covers) = (SELECT workspace, covers FROM permits WHERE call = ?)'
    this.#storage.open(CORE_SCHEMA).run(sql, call)
  }

  /** Removes the requests that became obsolete when a call with `approvalKeys` passed its review. */
  removePending(workspace: string, approvalKeys: readonly string[]): void {
    const sql = 'DELETE FROM permits WHERE workspace = ? AND covers = ? AND granted_at IS NULL'
    this.#storage.open(CORE_SCHEMA).run(sql, workspace, JSON.stringify(approvalKeys))
  }

  /** Grants the pending approval `rawId`. `via` names the interface that the user used, for the audit log. */
  grantApproval(rawId: string, via: string): DeferredApproval {
    const id = rawId.trim().toLowerCase()
    if (id === '') throw createLocalizedError(createApprovalMessage('approval.missing-id'))
    const now = Date.now()
    const [approval] = this.#listApprovals('call = ? AND asked_at > ?', id, now - PENDING_TTL_MS)
    if (!approval) throw createLocalizedError(this.#describeGrantError(id))
    const { call, workspace, summary } = approval
    this.#storage.ledger.append({ type: 'override', call, workspace, verdict: 'allow', data: { summary, via } })
    this.#storage.open(CORE_SCHEMA).run('UPDATE permits SET granted_at = ? WHERE call = ?', now, call)
    return approval
  }

  /** Consumes the grants that together cover all `requiredKeys` and returns their ids. Otherwise consumes none. */
  consumeApprovals(workspace: string, requiredKeys: readonly string[]): string[] {
    const database = this.#storage.open(CORE_SCHEMA)
    return database.transaction(() => {
      const granted = database.all<{ call: string; covers: string }>(
        'SELECT call, covers FROM permits WHERE workspace = ? AND granted_at > ? ORDER BY length(covers)',
        workspace,
        Date.now() - GRANT_TTL_MS,
      )
      const missingKeys = new Set(requiredKeys)
      const consumed = granted.filter(
        (approval) => (JSON.parse(approval.covers) as string[]).filter((key) => missingKeys.delete(key)).length,
      )
      if (missingKeys.size > 0) return []
      for (const { call, covers } of consumed) {
        database.run('DELETE FROM permits WHERE call = ?', call)
        this.removePending(workspace, JSON.parse(covers))
      }
      return consumed.map((approval) => approval.call)
    })
  }

  #listApprovals(condition: string, ...values: (string | number)[]): DeferredApproval[] {
    return this.#storage
      .open(CORE_SCHEMA)
      .all<ApprovalRow>(`${SELECT_APPROVALS} WHERE ${condition} ORDER BY asked_at`, ...values)
      .map((row) => ({ ...row, session: row.session ?? undefined }))
  }

  #describeGrantError(id: string): Message {
    const [record] = this.#storage.ledger.list({ call: id }, 1)
    if (!record) return createApprovalMessage('approval.unknown-id', { id })
    if (record.type === 'deny') return createApprovalMessage('approval.denied', { id, rule: String(record.rule) })
    return createApprovalMessage('approval.not-pending', { id })
  }
}
