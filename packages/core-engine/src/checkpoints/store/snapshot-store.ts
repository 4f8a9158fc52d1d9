import { randomUUID } from 'node:crypto'
import { isProcessAlive } from '../../util/processes.ts'
import type { CheckpointStore } from './checkpoint-store.ts'

/** A process that owns an open checkpoint updates its heartbeat far more often, so its pid has been reused. */
const HEARTBEAT_TIMEOUT_MS = 600_000

export interface SnapshotRow {
  id: number
  workspace: string
  owner: string | null
  pid: number | null
  heartbeatAt: number
  options: string
  hasOpenCheckpoint: number
}

export function isAbandoned({ pid, heartbeatAt, hasOpenCheckpoint }: SnapshotRow): boolean {
  if (pid === null || !isProcessAlive(pid)) return true
  return hasOpenCheckpoint === 1 && Date.now() - heartbeatAt > HEARTBEAT_TIMEOUT_MS
}

/** Lists the snapshots of all workspaces: those with an open checkpoint first, then the newest first. */
export function listSnapshots(store: CheckpointStore): SnapshotRow[] {
  return store.queryRows(
    `SELECT id, workspace, owner, pid, heartbeat_at AS heartbeatAt, options,
       EXISTS (SELECT 1 FROM checkpoints WHERE state = 'open' AND snapshot = snapshots.id) AS hasOpenCheckpoint
     FROM snapshots ORDER BY hasOpenCheckpoint DESC, heartbeat_at DESC`,
  )
}

/** The stored copy of a workspace's newest snapshot. One process owns it, and another adopts it when that one exits. */
export class SnapshotStore {
  id: number | undefined
  readonly #store: CheckpointStore
  readonly #workspace: string
  readonly #owner = randomUUID()

  constructor(store: CheckpointStore, workspace: string) {
    this.#store = store
    this.#workspace = workspace
  }

  /** Takes ownership of an abandoned snapshot of the workspace, if there is one. */
  adoptSnapshot(): SnapshotRow | undefined {
    return this.#store.database.transaction(() => {
      const row = listSnapshots(this.#store).find((row) => row.workspace === this.#workspace && isAbandoned(row))
      const sql = 'UPDATE snapshots SET owner = ?, pid = ? WHERE id = ?'
      if (row) this.#store.database.run(sql, this.#owner, process.pid, row.id)
      this.id = row?.id
      return row
    })
  }

  /** Returns false if the snapshot has been pruned or adopted by another process. */
  updateHeartbeat(): boolean {
    const sql = 'UPDATE snapshots SET heartbeat_at = ? WHERE id = ? AND owner = ?'
    return this.#store.database.run(sql, Date.now(), this.id ?? null, this.#owner) > 0
  }

  /** Whether retention has deleted the snapshot, which happens after `keepDays` without a heartbeat. */
  get hasExpired(): boolean {
    return this.id !== undefined && !this.#store.database.get('SELECT 1 FROM snapshots WHERE id = ?', this.id)
  }

  createSnapshot(): void {
    const sql = "INSERT INTO snapshots VALUES (NULL, ?, ?, ?, ?, '{}') RETURNING id"
    this.id = this.#store.database.get<{ id: number }>(sql, this.#workspace, this.#owner, process.pid, Date.now())?.id
  }

  saveOptions(options: string): void {
    this.#store.database.run('UPDATE snapshots SET options = ? WHERE id = ?', options, this.id ?? null)
  }

  /** An `entry` of `undefined` deletes the key. */
  saveEntry(key: string, entry: string | undefined): void {
    const { database } = this.#store
    const id = this.id ?? null
    if (entry === undefined) database.run('DELETE FROM snapshot_entries WHERE snapshot = ? AND key = ?', id, key)
    else database.run('INSERT OR REPLACE INTO snapshot_entries VALUES (?, ?, ?)', id, key, entry)
  }

  loadEntries(): { key: string; entry: string }[] {
    return this.#store.queryRows('SELECT key, entry FROM snapshot_entries WHERE snapshot = ?', this.id ?? null)
  }

  releaseSnapshot(): void {
    const sql = 'UPDATE snapshots SET owner = NULL, pid = NULL WHERE id = ? AND owner = ?'
    if (this.id !== undefined) this.#store.database.run(sql, this.id, this.#owner)
  }
}
