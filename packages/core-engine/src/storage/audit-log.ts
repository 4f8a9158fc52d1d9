import { randomUUID } from 'node:crypto'
import type { Verdict } from '../model/gate.ts'
import { toRedactedJson } from '../util/redact.ts'
import { sha256 } from '../util/text.ts'
import { TimeSlicer } from '../util/time-slicer.ts'
import type { Database } from './database.ts'
import {
  type AuditRow,
  type ChainLink,
  type ChainVerification,
  computeRecordHash,
  GENESIS_LINK,
  verifyChainSteps,
} from './hash-chain.ts'

export interface AuditEntry {
  /** `deny`, `ask`, `answer`, `override`, `reset`, `undo`, `erase`, or a type that a plugin defines. */
  type: string
  session?: string | undefined
  workspace?: string | undefined
  call?: string | undefined
  verdict?: Verdict | undefined
  rule?: string | undefined
  /** Redacted before it is stored. Lists show its `summary`; `diff` holds a unified diff. */
  data: { summary: string; diff?: string; [field: string]: unknown }
}

export interface AuditRecord extends Omit<AuditEntry, 'data'> {
  seq: number
  at: number
  /** Absent once erased. */
  data: AuditEntry['data'] | undefined
  hash: string
}

const FLUSH_DELAY_MS = 10_000
const ROWS_PER_READ = 32
const FILTER_FIELDS = ['seq', 'type', 'session', 'workspace', 'call', 'verdict', 'rule'] as const

export type AuditFilter = { [Field in (typeof FILTER_FIELDS)[number]]?: AuditRecord[Field] | undefined } & {
  /** Matches only records with a lower `seq`. */
  before?: number | undefined
  /** Matches only records with a higher `seq`. */
  after?: number | undefined
  /** Inclusive bounds on `at`. */
  since?: number | undefined
  until?: number | undefined
  sessions?: readonly string[] | undefined
  /** If true, matches only what Belay refused: denials, and reviews that were not approved. */
  isRefusal?: boolean | undefined
}

/** The hash-chained log of denials, approval requests and responses, overrides, resets and undos. */
export class AuditLog {
  readonly #getDatabase: () => Database
  readonly #getHeadDatabase: () => Database
  readonly #listeners = new Set<() => void>()
  #unflushedLink: ChainLink | undefined
  #countedRefusals = { seq: 0, count: 0 }
  #flushTimer: NodeJS.Timeout | undefined

  constructor(getDatabase: () => Database, getHeadDatabase: () => Database) {
    this.#getDatabase = getDatabase
    this.#getHeadDatabase = getHeadDatabase
  }

  /** Stores `entry` synchronously and returns its `seq`. `durable: false` skips the fsync, for routine records. */
  append(entry: AuditEntry, { durable = true } = {}): number {
    return this.#commit(durable, () => this.#insert(entry)).seq
  }

  /** Lists at most `limit` matching records, newest first. */
  list(filter: AuditFilter = {}, limit = 50): AuditRecord[] {
    const { where, values } = buildWhereClause(filter)
    // To avoid a sort, SQLite would otherwise scan the refusals of every session.
    const index = filter.sessions && filter.isRefusal ? 'INDEXED BY ledger_by_session_verdict' : ''
    return this.#getDatabase()
      .all<AuditRow>(`SELECT * FROM ledger ${index} WHERE ${where} ORDER BY seq DESC LIMIT ?`, ...values, limit)
      .map(toRecord)
  }

  count(filter: AuditFilter): number {
    const { where, values } = buildWhereClause(filter)
    return (
      this.#getDatabase().get<{ count: number }>(`SELECT count(*) AS count FROM ledger WHERE ${where}`, ...values)
        ?.count ?? 0
    )
  }

  /** Counts all refusals. A repeated call reads only the new records. */
  countRefusals(): number {
    const { seq: after, count } = this.#countedRefusals
    const seq = this.#getDatabase().get<{ seq: number | null }>('SELECT max(seq) AS seq FROM ledger')?.seq ?? 0
    this.#countedRefusals = { seq, count: count + this.count({ isRefusal: true, after, before: seq + 1 }) }
    return this.#countedRefusals.count
  }

  /** Lists the sessions that have matching records, by their latest record. */
  listSessionIds(filter: AuditFilter): string[] {
    const { where, values } = buildWhereClause(filter)
    const sql = `SELECT session FROM ledger WHERE ${where} AND session NOT NULL GROUP BY session ORDER BY max(seq)`
    return this.#getDatabase()
      .all<{ session: string }>(sql, ...values)
      .map(({ session }) => session)
  }

  /** Streams the matching records, oldest first. */
  *iterateRecords(filter: AuditFilter = {}): Generator<AuditRecord> {
    for (const row of this.#readRows(filter)) yield toRecord(row)
  }

  verify(): ChainVerification {
    const steps = this.#runVerification()
    for (;;) {
      const step = steps.next()
      if (step.done) return step.value
    }
  }

  /** Like `verify`, but yields to the event loop. */
  async verifyChainAsync(signal: AbortSignal): Promise<ChainVerification> {
    const timeSlicer = new TimeSlicer(signal)
    const steps = this.#runVerification()
    for (;;) {
      const step = steps.next()
      if (step.done) return step.value
      if (timeSlicer.shouldYield) await timeSlicer.yieldToEventLoop()
    }
  }

  /** Returns a key that changes after an append, and after any write by another process. */
  getVersion(): string {
    const database = this.#getDatabase()
    const last = database.get<{ seq: number | null }>('SELECT max(seq) AS seq FROM ledger')
    return [last?.seq, database.getDataVersion(), this.#getHeadDatabase().getDataVersion()].join()
  }

  /** Erases the payloads that match `filter`, appends an `erase` record, and returns the number erased. */
  erase(filter: AuditFilter): number {
    const { where, values } = buildWhereClause(filter)
    let erased: number[] = []
    this.#commit(true, () => {
      erased = this.#getDatabase()
        .all<ChainLink>(
          `UPDATE ledger SET payload = NULL WHERE ${where} AND payload NOT NULL AND type != 'erase' RETURNING seq`,
          ...values,
        )
        .map((row) => row.seq)
      return this.#insert({ type: 'erase', data: { summary: `payloads erased: ${erased.length}`, erased } })
    })
    this.#getDatabase().truncateWal()
    return erased.length
  }

  /** Syncs non-durable records to disk and advances the head. Runs within `FLUSH_DELAY_MS` of an append. */
  flushPending(): void {
    clearTimeout(this.#flushTimer)
    this.#flushTimer = undefined
    if (!this.#unflushedLink) return
    try {
      this.#getDatabase().sqlite.exec('PRAGMA wal_checkpoint(PASSIVE)')
      this.#advanceHead(this.#unflushedLink)
      this.#unflushedLink = undefined
    } catch {
      // A lagging head is still valid, and the next append advances it.
    }
  }

  /** Calls `listener` after each append by this process. Returns its disposer. */
  onAppend(listener: () => void): () => void {
    this.#listeners.add(listener)
    return () => this.#listeners.delete(listener)
  }

  *#runVerification(): Generator<void, ChainVerification> {
    // Read the head first, so that concurrent appends can only put the chain ahead of it.
    const head = this.#readHead()
    const check = yield* verifyChainSteps(this.#readRowsInBatches(), head)
    return !check.intact && !head && this.#readHead() ? yield* this.#runVerification() : check
  }

  /** A statement left open across a yield would pin this connection to an old snapshot and make its writes fail. */
  *#readRowsInBatches(): Generator<AuditRow> {
    const sql = `SELECT * FROM ledger WHERE seq > ? ORDER BY seq LIMIT ${ROWS_PER_READ}`
    for (let afterSeq: number | undefined = Number.NEGATIVE_INFINITY; afterSeq !== undefined;) {
      const rows: AuditRow[] = this.#getDatabase().all<AuditRow>(sql, afterSeq)
      yield* rows
      afterSeq = rows.at(-1)?.seq
    }
  }

  #readRows(filter: AuditFilter): Iterable<AuditRow> {
    const { where, values } = buildWhereClause(filter)
    const statement = this.#getDatabase().sqlite.prepare(`SELECT * FROM ledger WHERE ${where} ORDER BY seq`)
    return statement.iterate(...values) as Iterable<unknown> as Iterable<AuditRow>
  }

  #readHead(): ChainLink | undefined {
    return this.#getHeadDatabase().get<ChainLink>('SELECT seq, hash FROM head')
  }

  #commit(durable: boolean, write: () => ChainLink): ChainLink {
    const database = this.#getDatabase()
    const link = durable ? database.runDurableTransaction(write) : database.transaction(write)
    // The head may only reference a synced record; otherwise a power failure would look like truncation.
    if (durable) this.#advanceHead(link)
    else this.#flushTimer ??= setTimeout(() => this.flushPending(), FLUSH_DELAY_MS).unref()
    this.#unflushedLink = durable ? undefined : link
    for (const listener of this.#listeners) listener()
    return link
  }

  #advanceHead({ seq, hash }: ChainLink): void {
    this.#getHeadDatabase().run(
      'INSERT INTO head VALUES (1, ?, ?) ON CONFLICT DO UPDATE SET seq = excluded.seq, hash = excluded.hash WHERE excluded.seq > seq',
      seq,
      hash,
    )
  }

  #insert({ type, session, workspace, call, verdict, rule, data }: AuditEntry): ChainLink {
    const database = this.#getDatabase()
    const last = database.get<ChainLink>('SELECT seq, hash FROM ledger ORDER BY seq DESC LIMIT 1') ?? GENESIS_LINK
    const head = this.#readHead()
    if (!head) this.#getHeadDatabase().runDurableTransaction(() => this.#advanceHead(GENESIS_LINK))
    // Continuing from the head keeps a truncation detectable permanently.
    const previous = head && head.seq >= last.seq ? head : last
    // The salt prevents guessing an erased payload from its hash.
    const payload = toRedactedJson({ salt: randomUUID(), data })
    const row = {
      seq: previous.seq + 1,
      at: Date.now(),
      type,
      session: session ?? null,
      workspace: workspace?.toWellFormed() ?? null,
      call: call ?? null,
      verdict: verdict ?? null,
      rule: rule ?? null,
      payload,
      payload_hash: sha256(payload),
    }
    const hash = computeRecordHash(row, previous.hash)
    database.run('INSERT INTO ledger VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)', ...Object.values(row), hash)
    return { seq: row.seq, hash }
  }
}

function buildWhereClause(filter: AuditFilter): { where: string; values: (string | number)[] } {
  const conditions: [sql: string, value: string | number | undefined][] = [
    ['seq < ?', filter.before ?? Number.MAX_SAFE_INTEGER],
    ['seq > ?', filter.after],
    ['at >= ?', filter.since],
    ['at <= ?', filter.until],
    ['session IN (SELECT value FROM json_each(?))', filter.sessions && JSON.stringify(filter.sessions)],
    // The unary plus keeps SQLite on a verdict index.
    ["verdict = ? AND +type IN ('deny', 'answer')", filter.isRefusal ? 'deny' : undefined],
    ...FILTER_FIELDS.map((field): [string, string | number | undefined] => [
      // A session or a call has far fewer records than a type.
      `${field === 'type' && (filter.session ?? filter.call) !== undefined ? '+' : ''}${field} = ?`,
      filter[field],
    ]),
  ]
  const active = conditions.filter(([, value]) => value !== undefined)
  return { where: active.map(([sql]) => sql).join(' AND '), values: active.flatMap(([, value]) => value ?? []) }
}

function toRecord(row: AuditRow): AuditRecord {
  return {
    seq: row.seq,
    at: row.at,
    type: row.type,
    session: row.session ?? undefined,
    workspace: row.workspace ?? undefined,
    call: row.call ?? undefined,
    verdict: (row.verdict as Verdict | null) ?? undefined,
    rule: row.rule ?? undefined,
    data: row.payload === null ? undefined : JSON.parse(row.payload).data,
    hash: row.hash,
  }
}
