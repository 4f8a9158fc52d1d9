import { getRootSession, type Session } from '../model/session.ts'
import type { Database, Schema } from '../storage/database.ts'
import type { Storage } from '../storage/storage.ts'
import { redactSecrets } from '../util/redact.ts'
import { toSingleLine } from '../util/text.ts'

const RETENTION_MS = 90 * 86_400_000
const MAX_TEXT_LENGTH = 400

const SCHEMA: Schema = {
  name: 'runs',
  owner: 'core-engine',
  migrations: [
    `CREATE TABLE sessions (
       id TEXT PRIMARY KEY, root TEXT NOT NULL, workspace TEXT NOT NULL, resume_command TEXT, active_at INTEGER NOT NULL
     );
     CREATE INDEX sessions_by_workspace ON sessions (workspace, active_at);
     CREATE INDEX sessions_by_root ON sessions (root);
     CREATE INDEX sessions_by_age ON sessions (active_at);
     CREATE TABLE turns (
       id INTEGER PRIMARY KEY, session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE, pid INTEGER NOT NULL,
       started_at INTEGER NOT NULL, ended_at INTEGER, outcome TEXT, detail TEXT, step_count INTEGER NOT NULL DEFAULT 0,
       prompt TEXT, answer TEXT
     );
     CREATE INDEX turns_by_session ON turns (session, started_at);
     CREATE TABLE git_operations (
       session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE, at INTEGER NOT NULL, summary TEXT NOT NULL
     );
     CREATE INDEX git_operations_by_session ON git_operations (session, at);`,
  ],
}

const IN_SESSIONS = 'session IN (SELECT value FROM json_each(?))'

export interface TurnEnding {
  outcome: 'completed' | 'stopped' | 'cancelled' | 'failed'
  /** The reason for a stop or a failure. */
  detail?: string | undefined
  stepCount: number
  answer?: string | undefined
}

export interface TurnRecord {
  session: string
  pid: number
  startedAt: number
  /** `null` while the turn runs, and if its process was killed. */
  endedAt: number | null
  outcome: TurnEnding['outcome'] | null
  detail: string | null
  stepCount: number
  prompt: string | null
  answer: string | null
}

export interface SessionRecord {
  id: string
  root: string
  workspace: string
  resumeCommand: string | null
}

interface RecordRange {
  sessionIds: readonly string[]
  since: number
  until: number
}

const toStoredText = (text: string | undefined) => (text ? toSingleLine(redactSecrets(text), MAX_TEXT_LENGTH) : null)

/** Stores the sessions and turns that reports describe. A failed write is logged and not thrown. */
export class RunLog {
  readonly #storage: Storage

  constructor(storage: Storage) {
    this.#storage = storage
  }

  /** Returns the turn's id, or `undefined` if it could not be stored. */
  recordTurnStart(session: Session, resumeCommand: string | undefined): number | undefined {
    const root = getRootSession(session)
    const now = Date.now()
    return this.#write((database) => {
      database.run('DELETE FROM sessions WHERE active_at < ?', now - RETENTION_MS)
      database.run(
        `INSERT INTO sessions VALUES (?, ?, ?, ?, ?)
         ON CONFLICT DO UPDATE SET resume_command = excluded.resume_command, active_at = excluded.active_at`,
        session.id,
        root.id,
        root.places.project ?? root.places.workspace,
        resumeCommand ?? null,
        now,
      )
      const sql = 'INSERT INTO turns (session, pid, started_at) VALUES (?, ?, ?) RETURNING id'
      return database.get<{ id: number }>(sql, session.id, process.pid, now)?.id
    })
  }

  /** Only the turn's first prompt is kept. */
  recordPrompt(turnId: number, prompt: string): void {
    const sql = 'UPDATE turns SET prompt = ? WHERE id = ? AND prompt IS NULL'
    this.#write((database) => database.run(sql, toStoredText(prompt), turnId))
  }

  recordTurnEnd(turnId: number, { outcome, detail, stepCount, answer }: TurnEnding): void {
    this.#write((database) => {
      const sql = 'UPDATE turns SET ended_at = ?, outcome = ?, detail = ?, step_count = ?, answer = ? WHERE id = ?'
      const now = Date.now()
      database.run(sql, now, outcome, toStoredText(detail), stepCount, toStoredText(answer), turnId)
      database.run('UPDATE sessions SET active_at = ? WHERE id = (SELECT session FROM turns WHERE id = ?)', now, turnId)
    })
  }

  recordGitOperation(session: Session, summary: string): void {
    const sql = 'INSERT INTO git_operations SELECT id, ?, ? FROM sessions WHERE id = ?'
    this.#write((database) => database.run(sql, Date.now(), toStoredText(summary), session.id))
  }

  /** Erases the prompts, answers and git operations of session `sessionId`, or of every session. */
  eraseText(sessionId: string | undefined): void {
    if (!this.#storage.has(SCHEMA)) return
    const database = this.#storage.open(SCHEMA)
    const where = 'WHERE session = coalesce(?, session)'
    database.run(`UPDATE turns SET prompt = NULL, answer = NULL, detail = NULL ${where}`, sessionId ?? null)
    database.run(`DELETE FROM git_operations ${where}`, sessionId ?? null)
    database.truncateWal()
  }

  /** Erases each prompt and answer that `isSelected` accepts. */
  eraseMatchingText(isSelected: (entry: { workspace: string; text: string }) => boolean): void {
    if (!this.#storage.has(SCHEMA)) return
    const database = this.#storage.open(SCHEMA)
    for (const column of ['prompt', 'answer']) {
      const entries = database.all<{ id: number; workspace: string; text: string }>(
        `SELECT turns.id, workspace, ${column} AS text FROM turns JOIN sessions ON sessions.id = session
         WHERE ${column} NOT NULL`,
      )
      const ids = JSON.stringify(entries.filter(isSelected).map(({ id }) => id))
      database.run(`UPDATE turns SET ${column} = NULL WHERE id IN (SELECT value FROM json_each(?))`, ids)
    }
    database.truncateWal()
  }

  /** Lists the top-level session of `sessionId` and all of its sub-agents. */
  listSessionTree(sessionId: string): SessionRecord[] {
    return this.#listSessions('root = (SELECT root FROM sessions WHERE id = ?)', sessionId)
  }

  /** Lists the session trees of `workspace` that were active at or after `since`, or have a turn that never ended. */
  listActiveSessions(workspace: string, since: number): SessionRecord[] {
    const isRunning = 'EXISTS (SELECT 1 FROM turns WHERE session = sessions.id AND ended_at IS NULL)'
    const roots = `SELECT root FROM sessions WHERE workspace = ? AND (active_at >= ? OR ${isRunning})`
    return this.#listSessions(`root IN (${roots})`, workspace, since)
  }

  /** Returns the command that resumes the top-level session of `sessionId`. */
  findResumeCommand(sessionId: string): string | undefined {
    return this.listSessionTree(sessionId).find(({ id, root }) => id === root)?.resumeCommand ?? undefined
  }

  findLastSessionId(workspace: string): string | undefined {
    const sql = 'SELECT root FROM sessions WHERE workspace = ? ORDER BY active_at DESC LIMIT 1'
    return this.#read<{ root: string }>(sql, workspace)[0]?.root
  }

  /** Lists the turns that overlap the range, oldest first. */
  listTurns({ sessionIds, since, until }: RecordRange): TurnRecord[] {
    const sql = `SELECT session, pid, started_at AS startedAt, ended_at AS endedAt, outcome, detail,
      step_count AS stepCount, prompt, answer
      FROM turns WHERE ${IN_SESSIONS} AND started_at <= ? AND (ended_at IS NULL OR ended_at > ?) ORDER BY id`
    return this.#read(sql, JSON.stringify(sessionIds), until, since)
  }

  listGitOperations({ sessionIds, since, until }: RecordRange): { at: number; summary: string }[] {
    const sql = `SELECT at, summary FROM git_operations WHERE ${IN_SESSIONS} AND at BETWEEN ? AND ? ORDER BY at`
    return this.#read(sql, JSON.stringify(sessionIds), since, until)
  }

  #listSessions(condition: string, ...values: (string | number)[]): SessionRecord[] {
    const columns = 'id, root, workspace, resume_command AS resumeCommand'
    return this.#read(`SELECT ${columns} FROM sessions WHERE ${condition} ORDER BY active_at`, ...values)
  }

  #read<Row>(sql: string, ...values: (string | number)[]): Row[] {
    return this.#storage.has(SCHEMA) ? this.#storage.open(SCHEMA).all<Row>(sql, ...values) : []
  }

  #write<Result>(operation: (database: Database) => Result): Result | undefined {
    return this.#storage.runBestEffort(() => {
      const database = this.#storage.open(SCHEMA)
      return database.transaction(() => operation(database))
    })
  }
}
