import type { TrackedDirectory, TrackedFile } from './file-tree.ts'
import type { RepositoryState } from './repository-state.ts'

/** The stored form of a snapshot's entries. A key is a type letter and a JSON path, which preserves lone surrogates. */

export type EntryType = 'f' | 'd' | 'r'

export type SnapshotEntry =
  | { type: 'f'; path: string; value: TrackedFile }
  | { type: 'd'; path: string; value: TrackedDirectory }
  | { type: 'r'; path: string; value: RepositoryState }

export function formatEntryKey(type: EntryType, path: string): string {
  return type + JSON.stringify(path)
}

export function serializeFile({ id, mode, bytes, statKey, birthtimeMs, repository, indexId }: TrackedFile): string {
  return JSON.stringify([id, mode, bytes, statKey, birthtimeMs, repository, repository ? null : indexId])
}

export function serializeDirectory({ mode, identity, skipReason }: TrackedDirectory): string {
  return JSON.stringify([mode, identity, skipReason])
}

export function serializeRepository(state: RepositoryState): string {
  const { head, commit, refs, stash, worktreeByBranch, gitDir, commonDir, indexListing, staged } = state
  return JSON.stringify({ head, commit, refs, stash, worktreeByBranch, gitDir, commonDir, indexListing, staged })
}

export function parseEntry({ key, entry }: { key: string; entry: string }): SnapshotEntry {
  const path: string = JSON.parse(key.slice(1))
  const value = JSON.parse(entry)
  if (key.startsWith('r')) return { type: 'r', path, value }
  if (key.startsWith('d'))
    return { type: 'd', path, value: { mode: value[0], identity: value[1], skipReason: value[2] ?? undefined } }
  const [id, mode, bytes, statKey, birthtimeMs, repository, indexId] = value
  const location = { repository: repository ?? undefined, indexId: repository ? id : (indexId ?? undefined) }
  return { type: 'f', path, value: { id, mode, bytes, statKey, birthtimeMs, ...location } }
}
