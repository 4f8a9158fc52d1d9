import { randomBytes } from 'node:crypto'
import type { SQLInputValue } from 'node:sqlite'
import type { ProvenanceRow } from '../../impact/provenance.ts'
import { listPathAndAncestors } from '../../paths/paths.ts'
import type { Database } from '../../storage/database.ts'
import type { Storage } from '../../storage/storage.ts'
import { redactSecrets } from '../../util/redact.ts'
import { computeBlobId } from '../../workspace/scan/file-version.ts'
import { BlobStore } from './blob-store.ts'
import type { CheckpointManifest, LossKind } from './manifest.ts'
import { isVersion1Manifest, parseManifest, serializeManifest } from './manifest-format.ts'
import { PackLinks } from './pack-links.ts'
import { CHECKPOINT_SCHEMA } from './schema.ts'

export const IN_WORKSPACE = '(workspace = ? OR project = ?)'
const COLUMNS = `seq, id, at, workspace, project, session, root_session AS rootSession, turn, snapshot, summary, state,
  loss, files, contents, undone_by AS undoneBy`

export interface CheckpointHeader {
  /** The id of the call or undo whose changes the checkpoint records. */
  id: string
  workspace: string
  /** The directory in which the session started, if it has moved. The checkpoint is listed there too. */
  project?: string | null | undefined
  session: string | null
  /** The user's own session. Absent if the agent is not known to have made the changes. */
  rootSession?: string | null | undefined
  turn?: string | null | undefined
  /** The snapshot that an open checkpoint's changes are relative to. */
  snapshot?: number | null | undefined
  summary: string
  /** `open` until the call has ended. An undo is `undoing` until it has finished, and then `undo`. */
  state: 'open' | 'settled' | 'undone' | 'undoing' | 'undo'
  loss: LossKind | null
}

export interface Checkpoint extends CheckpointHeader {
  seq: number
  at: number
  files: number
  /** Id of the blob that contains the `CheckpointManifest` as JSON. */
  contents: string
  /** For an undo: the undo that reverted it. */
  undoneBy: string | null
}

/** Creates the id of a turn, or of a checkpoint that has no call. */
export function createHistoryId(): string {
  return randomBytes(4).toString('hex')
}

/** Stores checkpoints and file provenance. */
export class CheckpointStore {
  readonly blobs = new BlobStore(() => this.database)
  readonly packLinks: PackLinks
  readonly #storage: Storage

  constructor(storage: Storage) {
    this.#storage = storage
    this.packLinks = new PackLinks(`${storage.root}/packs`, this.blobs)
  }

  get database(): Database {
    return this.#storage.open(CHECKPOINT_SCHEMA)
  }

  get exists(): boolean {
    return this.#storage.has(CHECKPOINT_SCHEMA)
  }

  /** Inserts or updates a checkpoint. If `loss` is `unsaved`, the write is synced to disk before this returns. */
  saveCheckpoint(header: CheckpointHeader, manifest: CheckpointManifest): void {
    const { id, workspace, project, session, rootSession, turn, snapshot, summary, state, loss } = header
    const { database } = this
    const fileCount = new Set(manifest.files.flatMap(({ path, category }) => (category === 'git' ? [] : path))).size
    const writeCheckpoint = () =>
      database.run(
        `INSERT INTO checkpoints
           (id, at, workspace, project, session, root_session, turn, snapshot, summary, state, loss, files, contents)
         VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE
         SET state = excluded.state, loss = excluded.loss, files = excluded.files, contents = excluded.contents,
           updated_at = excluded.at`,
        ...[id, Date.now(), workspace, project ?? null, session, rootSession ?? null, turn ?? null, snapshot ?? null],
        ...[redactSecrets(summary), state, loss, fileCount],
        this.blobs.putBlob(Buffer.from(serializeManifest(manifest))),
      )
    if (loss === 'unsaved') database.runDurableTransaction(writeCheckpoint)
    else database.transaction(writeCheckpoint)
  }

  saveProvenance(session: string, rows: readonly ProvenanceRow[]): void {
    for (const { subject, claim } of rows)
      this.database.run('INSERT OR REPLACE INTO claims VALUES (?, ?, ?, ?)', session, subject, claim, Date.now())
  }

  loadProvenance(session: string): ProvenanceRow[] {
    return this.queryRows('SELECT subject, claim FROM claims WHERE session = ?', session)
  }

  deleteCheckpoint(id: string): void {
    this.database.run('DELETE FROM checkpoints WHERE id = ?', id)
  }

  findCheckpoint(id: string): Checkpoint | undefined {
    return this.queryCheckpoints('id = ?', id)[0]
  }

  /** Returns no rows, and creates no database, if there is none. */
  queryRows<Row>(sql: string, ...values: SQLInputValue[]): Row[] {
    return this.exists ? this.database.all(sql, ...values) : []
  }

  /** `clauses` is the SQL that follows `WHERE`. */
  queryCheckpoints(clauses: string, ...values: SQLInputValue[]): Checkpoint[] {
    return this.queryRows(`SELECT ${COLUMNS} FROM checkpoints WHERE ${clauses}`, ...values)
  }

  /** Lists checkpoints, newest first. Without `workspace`, lists those of all workspaces. */
  listCheckpoints(filter: { workspace?: string | undefined; before?: number; limit?: number }): Checkpoint[] {
    const { workspace, before = Number.MAX_SAFE_INTEGER, limit = 50 } = filter
    const clauses = `${workspace ? `${IN_WORKSPACE} AND` : ''} seq < ? ORDER BY seq DESC LIMIT ?`
    return this.queryCheckpoints(clauses, ...(workspace ? [workspace, workspace] : []), before, limit)
  }

  /** Lists the checkpoints that are open or have a loss that is not undone, newest first. */
  listPendingLosses(workspace: string): Checkpoint[] {
    const clauses = `${IN_WORKSPACE} AND (state = 'open' OR state = 'settled' AND loss NOT NULL) ORDER BY seq DESC`
    return this.queryCheckpoints(clauses, workspace, workspace)
  }

  /** Whether the undo `undoId` has not been reverted, or its reversal has been. */
  isUndoInEffect(undoId: string): boolean {
    const undoneBy = this.findCheckpoint(undoId)?.undoneBy
    return !undoneBy || !this.isUndoInEffect(undoneBy)
  }

  /** Returns the nearest of `directory` and its ancestors that has checkpoints, or else `directory`. */
  findEnclosingWorkspace(directory: string): string {
    const hasCheckpoints = (workspace: string) =>
      this.queryCheckpoints(`${IN_WORKSPACE} LIMIT 1`, workspace, workspace)[0]
    return listPathAndAncestors(directory).find(hasCheckpoints) ?? directory
  }

  readManifest(checkpoint: Checkpoint): CheckpointManifest {
    try {
      const { contents } = checkpoint
      const content = this.blobs.readUnverifiedBlob(contents)
      const text = content?.toString() ?? ''
      const isValid = content && (isVersion1Manifest(text) || computeBlobId(content) === contents)
      const json = isValid ? text : this.blobs.readBlob(contents)
      return parseManifest(String(json), checkpoint)
    } catch (cause) {
      const message = `Checkpoint ${checkpoint.id} is damaged: its manifest blob ${checkpoint.contents} is unreadable.`
      throw new Error(message, { cause })
    }
  }

  get storedBytes(): number {
    return this.queryRows<{ sum: number }>('SELECT total(bytes) AS sum FROM blobs')[0]?.sum ?? 0
  }
}
