import type { Schema, Session } from '@dsh-belay/core-engine/api'
import type { CheckKind } from '@dsh-belay/core-engine/checks'
import { type Database, redactSecrets, type Storage, type TurnStatus } from '@dsh-belay/core-engine/internal'
import type { CheckRun, ClaimStatus, EvidenceRecord } from './entries.ts'
import { deserializeRecord, deserializeRun, serializeRecord, serializeRun } from './serializers.ts'

const SCHEMA: Schema = {
  name: 'evidence-proof',
  migrations: [
    `CREATE TABLE records (id INTEGER PRIMARY KEY, workspace TEXT NOT NULL, session TEXT NOT NULL, record TEXT NOT NULL);
     CREATE INDEX records_by_session ON records (session, id);
     CREATE INDEX records_by_workspace ON records (workspace, id);
     CREATE TABLE runs (session TEXT PRIMARY KEY, workspace TEXT NOT NULL, at INTEGER NOT NULL, runs TEXT NOT NULL);
     CREATE INDEX runs_by_workspace ON runs (workspace, at);
     CREATE TABLE claims (
       id INTEGER PRIMARY KEY, at INTEGER NOT NULL, workspace TEXT NOT NULL, session TEXT NOT NULL,
       origin TEXT NOT NULL, text TEXT NOT NULL, standing TEXT NOT NULL, why TEXT NOT NULL);
     CREATE INDEX claims_by_workspace ON claims (workspace, id);
     CREATE INDEX claims_by_standing ON claims (standing, id);`,
    `CREATE TABLE run_history (
       id INTEGER PRIMARY KEY, at INTEGER NOT NULL, workspace TEXT NOT NULL, session TEXT NOT NULL, run TEXT NOT NULL);
     CREATE INDEX run_history_by_session ON run_history (session, id);
     CREATE INDEX run_history_by_workspace ON run_history (workspace, id);
     CREATE TABLE turns (
       id INTEGER PRIMARY KEY, at INTEGER NOT NULL, workspace TEXT NOT NULL, session TEXT NOT NULL,
       status TEXT NOT NULL, summary TEXT NOT NULL, problems TEXT NOT NULL);
     CREATE INDEX turns_by_session ON turns (session, id);
     CREATE INDEX turns_by_workspace ON turns (workspace, id);
     CREATE INDEX claims_by_session ON claims (session, id);`,
  ],
}
/** Maximum rows in each table but `runs`, across all workspaces. */
const MAX_ROWS = 50_000
const MAX_SEARCHED_RECORDS = 4000

type Condition = [sql: string, value: string | number | undefined]

export interface StoredClaim {
  id: number
  at: number
  session: string
  /** `answer`, `commit message` or a file path. */
  origin: string
  text: string
  status: ClaimStatus
  reason: string
}

export interface StoredTurn {
  at: number
  session: string
  status: TurnStatus
  summary: string
  /** What was unresolved at the turn's end: challenged claims, and a `doneWhen` command that did not pass. */
  problems: string[]
}

export interface RowFilter {
  workspace?: string | undefined
  sessionIds?: readonly string[] | undefined
  /** Epoch milliseconds, inclusive. */
  since?: number | undefined
  until?: number | undefined
  /** Selects rows with a lower id, for paging. */
  before?: number | undefined
  limit: number
}

/** Persists the evidence and claims of all sessions across host restarts. */
export class EvidenceStore {
  readonly #storage: Storage

  constructor(storage: Storage) {
    this.#storage = storage
  }

  /** Returns `undefined` on a storage error. Claims are then still checked against the session's in-memory evidence. */
  #withDatabase<Result>(callback: (database: Database) => Result): Result | undefined {
    return this.#storage.runBestEffort(() => callback(this.#storage.open(SCHEMA)))
  }

  addRecord({ id, places }: Session, record: EvidenceRecord): void {
    this.#withDatabase((database) =>
      insertRow(database, 'records', [places.workspace, id, JSON.stringify(serializeRecord(record))]),
    )
  }

  /** Newest first. */
  listRecords(session: Session, limit: number): EvidenceRecord[] {
    const sql = 'SELECT record FROM records WHERE session = ? ORDER BY id DESC LIMIT ?'
    const rows = this.#withDatabase((database) => database.all<{ record: string }>(sql, session.id, limit)) ?? []
    return rows.map(({ record }) => deserializeRecord(JSON.parse(record)))
  }

  findEarlierRecord({ id, places }: Session, value: string): EvidenceRecord | undefined {
    const sql = `SELECT record FROM (SELECT record, session FROM records WHERE workspace = ? ORDER BY id DESC LIMIT ?)
                 WHERE session != ? AND instr(record, ?) LIMIT 1`
    const values = [places.workspace, MAX_SEARCHED_RECORDS, id, `"value":${JSON.stringify(value)}`]
    const row = this.#withDatabase((database) => database.get<{ record: string }>(sql, ...values))
    return row && deserializeRecord(JSON.parse(row.record))
  }

  saveRuns({ id, places }: Session, runs: readonly CheckRun[]): void {
    const at = runs.at(-1)?.at ?? 0
    const values = [id, places.workspace, at, JSON.stringify(runs.map(serializeRun))]
    this.#withDatabase((database) => database.run('REPLACE INTO runs VALUES (?, ?, ?, ?)', ...values))
  }

  listRuns(session: Session): CheckRun[] {
    return this.#queryRuns('session = ?', session.id)
  }

  listEarlierRuns({ id, places }: Session, kind: CheckKind): CheckRun[] {
    const condition = 'workspace = ? AND session != ? AND instr(runs, ?) ORDER BY at DESC LIMIT 1'
    return this.#queryRuns(condition, places.workspace, id, `"kind":"${kind}"`).filter((run) => run.kind === kind)
  }

  addClaims(
    { id, places }: Session,
    origin: string,
    claims: readonly Pick<StoredClaim, 'text' | 'status' | 'reason'>[],
  ): void {
    this.#withDatabase((database) =>
      database.transaction(() => {
        for (const { text, status, reason } of claims) {
          const values = [
            Date.now(),
            places.workspace,
            id,
            redactSecrets(origin),
            redactSecrets(text),
            status,
            redactSecrets(reason),
          ]
          insertRow(database, 'claims', values)
        }
      }),
    )
  }

  /** Newest first. */
  listClaims({ status, ...filter }: RowFilter & { status?: string | undefined }): StoredClaim[] {
    const columns = 'id, at, session, origin, text, standing AS status, why AS reason'
    return this.#selectRows(`SELECT ${columns} FROM claims`, filter, [['standing = ?', status || undefined]])
  }

  /** Counts the claims of `workspace`, or of all workspaces, by status. */
  countClaims(workspace: string | undefined): Map<ClaimStatus, number> {
    if (!this.#storage.has(SCHEMA)) return new Map()
    const sql = `SELECT standing AS status, count(*) AS count FROM claims ${workspace ? 'WHERE workspace = ?' : ''} GROUP BY 1`
    const rows = this.#storage
      .open(SCHEMA)
      .all<{ status: ClaimStatus; count: number }>(sql, ...(workspace ? [workspace] : []))
    return new Map(rows.map(({ status, count }) => [status, count]))
  }

  appendRunHistory({ id, places }: Session, run: CheckRun): void {
    const values = [run.at, places.workspace, id, JSON.stringify(serializeRun(run))]
    this.#withDatabase((database) => insertRow(database, 'run_history', values))
  }

  /** Lists every run, superseded or not. Newest first. */
  listRunHistory(filter: RowFilter): (CheckRun & { session: string })[] {
    const rows = this.#storage.runBestEffort(() =>
      this.#selectRows<{ run: string; session: string }>('SELECT run, session FROM run_history', filter),
    )
    return rows?.map(({ run, session }) => ({ ...deserializeRun(JSON.parse(run)), session })) ?? []
  }

  addTurn({ id, places }: Session, { status, summary, problems }: Omit<StoredTurn, 'at' | 'session'>): void {
    const values = [
      Date.now(),
      places.workspace,
      id,
      status,
      redactSecrets(summary),
      JSON.stringify(problems.map(redactSecrets)),
    ]
    this.#withDatabase((database) => insertRow(database, 'turns', values))
  }

  /** Newest first. */
  listTurns(filter: RowFilter): StoredTurn[] {
    const select = 'SELECT at, session, status, summary, problems FROM turns'
    const rows = this.#selectRows<Omit<StoredTurn, 'problems'> & { problems: string }>(select, filter)
    return rows.map((row) => ({ ...row, problems: JSON.parse(row.problems) }))
  }

  /** Does not create the database. A condition without a value is left out. */
  #selectRows<Row>(select: string, filter: RowFilter, otherConditions: Condition[] = []): Row[] {
    if (!this.#storage.has(SCHEMA)) return []
    const allConditions: Condition[] = [
      ['workspace = ?', filter.workspace || undefined],
      ['session IN (SELECT value FROM json_each(?))', filter.sessionIds && JSON.stringify(filter.sessionIds)],
      ['at >= ?', filter.since],
      ['at <= ?', filter.until],
      ['id < ?', filter.before],
      ...otherConditions,
    ]
    const conditions = allConditions.flatMap(([sql, value]) => (value === undefined ? [] : [{ sql, value }]))
    const where = conditions.map(({ sql }) => sql).join(' AND ') || 'true'
    const values = conditions.map(({ value }) => value)
    return this.#storage.open(SCHEMA).all(`${select} WHERE ${where} ORDER BY id DESC LIMIT ?`, ...values, filter.limit)
  }

  #queryRuns(condition: string, ...values: string[]): CheckRun[] {
    const row = this.#withDatabase((database) =>
      database.get<{ runs: string }>(`SELECT runs FROM runs WHERE ${condition}`, ...values),
    )
    return JSON.parse(row?.runs ?? '[]').map(deserializeRun)
  }
}

function insertRow(
  database: Database,
  table: 'records' | 'claims' | 'run_history' | 'turns',
  values: (string | number)[],
): void {
  const sql = `INSERT INTO ${table} VALUES (NULL${', ?'.repeat(values.length)})`
  const id = Number(database.getStatement(sql).run(...values).lastInsertRowid)
  if (id % 1000 === 0) database.run(`DELETE FROM ${table} WHERE id <= ?`, id - MAX_ROWS)
}
