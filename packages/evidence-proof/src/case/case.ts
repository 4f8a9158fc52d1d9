import { createPrivateKey, type KeyObject } from 'node:crypto'
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Schema } from '@dsh-belay/core-engine/api'
import { Database, sha256, UsageError } from '@dsh-belay/core-engine/internal'
import { encodeKey, signEnvelope } from './envelope.ts'
import { KEY_FORMAT } from './keys.ts'
import { CaseState, TamperedError } from './replay.ts'
import { createSubject, type Predicate, toStatement } from './statements.ts'

const SCHEMA: Schema = {
  name: 'case',
  owner: 'evidence-proof',
  migrations: [
    `CREATE TABLE places (workspace TEXT NOT NULL, keys TEXT NOT NULL);
     CREATE TABLE log (seq INTEGER PRIMARY KEY, line TEXT NOT NULL);
     CREATE TABLE blobs (digest TEXT PRIMARY KEY, content BLOB NOT NULL);
     CREATE TABLE requests (id INTEGER PRIMARY KEY AUTOINCREMENT, answer TEXT);
     CREATE TABLE verifiers (pid INTEGER PRIMARY KEY, seen INTEGER NOT NULL);`,
  ],
}
const DATABASE = 'case.db'
const RECORDER_KEY = 'recorder.key'
const MAX_KEY_BYTES = 64_000

/** Local paths of the workspace and the key directory. They are not signed or exported. */
export interface CasePaths {
  workspace: string
  keys: string
}

type ChainedKind = 'observation' | 'authorization' | 'receipt' | 'verdict'

/** A case directory: the log and blobs that the host and the verifier share, and the recorder's key. */
export class Case {
  readonly directory: string
  readonly database: Database
  readonly paths: CasePaths
  readonly recorderKey: KeyObject
  readonly #replay: CaseState
  #pendingReplay: Promise<unknown> = Promise.resolve()

  private constructor(directory: string, database: Database, replay: CaseState) {
    this.directory = directory
    this.database = database
    this.#replay = replay
    this.paths = database.get<CasePaths>('SELECT workspace, keys FROM places') as CasePaths
    this.recorderKey = createPrivateKey(readFileSync(join(directory, RECORDER_KEY)))
    if (encodeKey(this.recorderKey) !== replay.order.keys.recorder)
      throw new Error(`${join(directory, RECORDER_KEY)} is not this case's recorder key`)
  }

  static create(
    directory: string,
    { order, paths, recorderKey }: { order: string; paths: CasePaths; recorderKey: KeyObject },
  ): void {
    const database = new Database(join(directory, DATABASE), SCHEMA)
    writeFileSync(join(directory, RECORDER_KEY), recorderKey.export({ type: 'pkcs8', format: 'pem' }), { mode: 0o600 })
    database.runDurableTransaction(() => {
      database.run('INSERT INTO places VALUES (?, ?)', paths.workspace, paths.keys)
      database.run('INSERT INTO log VALUES (0, ?)', order)
    })
    database.close()
  }

  static async open(directory: string): Promise<Case> {
    if (!existsSync(join(directory, DATABASE)))
      throw new UsageError(`${directory} is not a case. Make one with "belay proof init".`)
    assertNoPrivateKeys(directory)
    const database = new Database(join(directory, DATABASE), SCHEMA)
    try {
      const order = database.get<{ line: string }>('SELECT line FROM log WHERE seq = 0')?.line ?? ''
      return new Case(directory, database, await CaseState.from(order))
    } catch (error) {
      database.close()
      throw error
    }
  }

  static async withCase<Result>(directory: string, callback: (proofCase: Case) => Promise<Result>): Promise<Result> {
    const proofCase = await Case.open(directory)
    try {
      return await callback(proofCase)
    } finally {
      proofCase.close()
    }
  }

  get order() {
    return this.#replay.order
  }

  get orderDigest(): string {
    return this.#replay.digests[0] ?? ''
  }

  /** Returns the state after all records, including those of other processes. Each record is verified once. */
  getState(): Promise<CaseState> {
    const next = this.#pendingReplay.then(() => this.#replay.applyRecords(this.readLines(this.#replay.head.length)))
    this.#pendingReplay = next.catch(() => {})
    return next.then(() => this.#replay)
  }

  /** Runs `callback` with the write lock held, after all records have been replayed. */
  async withWriteLock<Result>(callback: (state: CaseState) => Result): Promise<Result> {
    for (;;) {
      const state = await this.getState()
      const committed = this.database.runDurableTransaction(() => {
        const { length, head } = this.#readHead()
        if (length > state.head.length) return undefined
        if (head !== state.head.head) throw new TamperedError('the log was cut or rewritten while the case was open')
        return { result: callback(state) }
      })
      if (committed) return committed.result
    }
  }

  readLines(from = 0, to = Number.MAX_SAFE_INTEGER): string[] {
    return this.database
      .all<{ line: string }>('SELECT line FROM log WHERE seq >= ? AND seq < ? ORDER BY seq', from, to)
      .map(({ line }) => line)
  }

  /** Signs a record, appends it to the log and returns its digest. */
  append<Kind extends ChainedKind>(
    kind: Kind,
    fields: Omit<Predicate<Kind>, 'seq' | 'prev'>,
    key = this.recorderKey,
  ): string {
    return this.database.transaction(() => {
      const { length: seq, head: prev } = this.#readHead()
      const predicate = { seq, prev, ...fields } as Predicate<Kind>
      const line = signEnvelope(toStatement(kind, [createSubject('work-order', this.orderDigest)], predicate), key)
      this.database.run('INSERT INTO log VALUES (?, ?)', seq, line)
      return sha256(line)
    })
  }

  putBlob(content: Uint8Array): void {
    this.database.run('INSERT OR IGNORE INTO blobs VALUES (?, ?)', sha256(content), content)
  }

  getBlob(digest: string): Buffer {
    const content = this.database.get<{ content: Uint8Array }>(
      'SELECT content FROM blobs WHERE digest = ?',
      digest,
    )?.content
    if (!content || sha256(content) !== digest)
      throw new TamperedError(`the stored content ${digest} is missing or altered`)
    return Buffer.from(content)
  }

  close(): void {
    this.database.close()
  }

  #readHead() {
    const { seq = -1, line = '' } =
      this.database.get<{ seq: number; line: string }>('SELECT seq, line FROM log ORDER BY seq DESC LIMIT 1') ?? {}
    return { length: seq + 1, head: sha256(line) }
  }
}

/**
 * Throws if `directory` contains a symlink or a private key other than the recorder's, because the agent can read it.
 */
function assertNoPrivateKeys(directory: string): void {
  for (const entry of readdirSync(directory, { recursive: true, withFileTypes: true })) {
    const path = join(entry.parentPath, entry.name)
    if (entry.isSymbolicLink())
      throw new Error(`the case holds a link, ${path}, which could lead to a private key. Remove it.`)
    // Skip the database files: closing a descriptor would release this process's POSIX locks on them.
    const isCaseFile =
      entry.parentPath === directory && (entry.name === RECORDER_KEY || /^case\.db(?:-wal|-shm)?$/.test(entry.name))
    if (isCaseFile || !entry.isFile() || statSync(path).size > MAX_KEY_BYTES) continue
    const text = readFileSync(path, 'utf8')
    if (text.includes(KEY_FORMAT) || text.includes('PRIVATE KEY-----')) {
      throw new Error(`the case holds a private key, ${path}. Move it out of the case.`)
    }
  }
}
