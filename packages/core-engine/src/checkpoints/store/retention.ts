import type { CheckpointSettings } from '../../config/checkpoints-schema.ts'
import { isProcessAlive } from '../../util/processes.ts'
import type { Checkpoint, CheckpointStore } from './checkpoint-store.ts'
import { listBlobIds } from './manifest.ts'
import { isAbandoned, listSnapshots, type SnapshotRow } from './snapshot-store.ts'

const DAY_MS = 86_400_000
/** Eviction frees this much more than necessary, so that it does not run after every call. */
const TARGET_SIZE_RATIO = 0.9

type RetentionSettings = Pick<CheckpointSettings, 'keepDays' | 'keepMegabytes'>

/** Deletes what is older than `keepDays`, then evicts more until the store fits in `keepMegabytes`. */
export function pruneCheckpoints(store: CheckpointStore, settings: RetentionSettings, now = Date.now()): void {
  const { database } = store
  const cutoffTime = now - settings.keepDays * DAY_MS
  const maxBytes = settings.keepMegabytes * 2 ** 20
  const hasEvicted = database.transaction(() => {
    for (const table of ['claims', 'turns', 'irreversible_actions'])
      database.run(`DELETE FROM ${table} WHERE at < ?`, cutoffTime)
    for (const [id, bytes] of store.packLinks.measureLinks())
      database.run('UPDATE blobs SET bytes = ? WHERE id = ?', bytes, id)
    const expiredCount =
      database.run('DELETE FROM checkpoints WHERE at < ?', cutoffTime) +
      database.run('DELETE FROM snapshots WHERE heartbeat_at < ?', cutoffTime)
    if (expiredCount === 0 && store.storedBytes <= maxBytes) return false
    evictToSizeLimit(store, maxBytes * TARGET_SIZE_RATIO)
    store.packLinks.deleteUnusedLinks()
    return true
  })
  store.blobs.addedBytes = 0
  if (hasEvicted) database.sqlite.exec('PRAGMA journal_size_limit = 0; PRAGMA wal_checkpoint(PASSIVE)')
}

/** The blobs that survive an eviction, with their chunks. */
class RetainedBlobs {
  readonly ids = new Set<string>()
  readonly rows: Map<string, { bytes: number; used_at: number; is_chunked: number }>
  bytes = 0
  readonly #store: CheckpointStore

  constructor(store: CheckpointStore) {
    this.#store = store
    const rows = store.database.all<{ id: string; bytes: number; used_at: number; is_chunked: number }>(
      'SELECT id, bytes, used_at, is_chunked FROM blobs',
    )
    this.rows = new Map(rows.map((row) => [row.id, row]))
  }

  /** Retains all of `blobIds`, or none if that would raise `bytes` above `maxBytes`. */
  tryRetain(blobIds: readonly string[], maxBytes = Infinity): boolean {
    const isNew = (id: string) => this.rows.has(id) && !this.ids.has(id)
    const withChunks = (id: string) =>
      this.rows.get(id)?.is_chunked ? [id, ...this.#store.blobs.listChunkIds(id)] : id
    const newIds = [...new Set(blobIds.filter(isNew).flatMap(withChunks))].filter(isNew)
    const totalBytes = newIds.reduce((sum, id) => sum + (this.rows.get(id)?.bytes ?? 0), this.bytes)
    if (newIds.length > 0 && totalBytes > maxBytes) return false
    for (const id of newIds) this.ids.add(id)
    this.bytes = totalBytes
    return true
  }
}

/** Retains, in this order: snapshots in use, only copies, other checkpoints, idle snapshots. Newest first in each. */
function evictToSizeLimit(store: CheckpointStore, maxBytes: number): void {
  const { database } = store
  const retained = new RetainedBlobs(store)
  const snapshots = listSnapshots(store)
  const idleSnapshots = snapshots.filter((row) => isAbandoned(row) && !row.hasOpenCheckpoint)
  for (const row of snapshots) if (!idleSnapshots.includes(row)) retained.tryRetain(listSnapshotBlobIds(store, row))
  const snapshotBytes = retained.bytes

  const checkpoints = store.listCheckpoints({ limit: -1 }).sort((a, b) => getRetentionRank(a) - getRetentionRank(b))
  const newestOnlyCopy = checkpoints.find((checkpoint) => getRetentionRank(checkpoint) === 1)
  for (const checkpoint of checkpoints) {
    const rank = getRetentionRank(checkpoint)
    // A workspace that fills the limit by itself must not evict its own history.
    const limit = rank === 1 ? snapshotBytes + maxBytes : Math.max(maxBytes, snapshotBytes + maxBytes / 2)
    const isExempt = rank === 0 || checkpoint === newestOnlyCopy
    if (retained.tryRetain(listCheckpointBlobIds(store, checkpoint), isExempt ? Infinity : limit)) continue
    store.deleteCheckpoint(checkpoint.id)
    database.run('UPDATE turns SET is_pruned = 1 WHERE id = ?', checkpoint.turn ?? null)
  }
  for (const row of idleSnapshots) {
    if (!retained.tryRetain(listSnapshotBlobIds(store, row), maxBytes))
      database.run('DELETE FROM snapshots WHERE id = ?', row.id)
  }

  const leases = database.all<{ pid: number; since: number }>('SELECT pid, since FROM blob_leases')
  const activeLeases = leases.filter(({ pid, since }) => isProcessAlive(pid) && Date.now() - since < DAY_MS)
  const leasedSince = Math.min(...activeLeases.map(({ since }) => since))
  for (const [id, { used_at }] of retained.rows)
    if (!retained.ids.has(id) && used_at < leasedSince) database.run('DELETE FROM blobs WHERE id = ?', id)
}

/** 0 is in progress, 1 holds an only copy of the user's work, and 2 is routine. */
function getRetentionRank({ state, loss }: Checkpoint): number {
  if (state === 'open' || state === 'undoing') return 0
  return loss === 'unsaved' && state !== 'undone' ? 1 : 2
}

function listCheckpointBlobIds(store: CheckpointStore, checkpoint: Checkpoint): string[] {
  try {
    return [checkpoint.contents, ...listBlobIds(store.readManifest(checkpoint))]
  } catch {
    // One damaged manifest must not stop retention.
    return [checkpoint.contents]
  }
}

/** Returns every object id in the snapshot's entries, a superset of its blobs. */
function listSnapshotBlobIds(store: CheckpointStore, { id }: SnapshotRow): string[] {
  const rows = store.database.all<{ entry: string }>('SELECT entry FROM snapshot_entries WHERE snapshot = ?', id)
  return rows.flatMap(({ entry }) => entry.match(/[0-9a-f]{40,}/g) ?? [])
}
