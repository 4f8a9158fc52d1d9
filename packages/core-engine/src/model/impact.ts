import type { Effect } from './effect.ts'

/** Whether and how an item can be recovered. */
export type RecoveryStatus = 'in-git' | 'build-output' | 'scratch' | 'session-made' | UnsavedStatus

export type UnsavedStatus =
  | 'edited'
  | 'staged'
  | 'untracked'
  | 'ignored'
  | 'outside-git'
  | 'commits'
  | 'stash'
  /** The worst case: the item was not inspected, so it is assumed to contain unsaved work. */
  | 'assumed'

/** An existing file, directory, ref or stash that a call would destroy. */
export interface AffectedItem {
  effect: Effect
  /** An absolute path, or the name of a ref or stash. A directory represents its descendants with the same status. */
  name: string
  /** `replace` overwrites a file with new content; `discard` truncates it or reverts it to git's version. */
  how: 'delete' | 'discard' | 'replace'
  standing: RecoveryStatus
  bytes: number
  /** Changes whenever the content does, so that an approval can be bound to it. */
  fingerprint: string
  /** Whether the item is too large for a checkpoint, or cannot be saved for another reason. */
  exceedsCheckpointLimits?: boolean
}

export interface Impact {
  stakes: readonly AffectedItem[]
  /** The items of `stakes` that have no other copy and that this session did not create. */
  losses: readonly AffectedItem[]
  /** The reason why the worst case was assumed instead of reading the file system, if it was. */
  fallback?: string
}

export const NO_IMPACT: Impact = { stakes: [], losses: [] }

const RECOVERABLE_STATUSES = new Set<RecoveryStatus>(['in-git', 'build-output', 'scratch', 'session-made'])

export function isUnsaved(status: RecoveryStatus): status is UnsavedStatus {
  return !RECOVERABLE_STATUSES.has(status)
}

export function createImpact(items: readonly AffectedItem[]): Impact {
  return items.length === 0 ? NO_IMPACT : { stakes: items, losses: items.filter((item) => isUnsaved(item.standing)) }
}

/** A file that a finished call actually changed. */
export interface FileChange {
  path: string
  kind: 'created' | 'modified' | 'deleted'
  /** Reads the content from before the call. `undefined` for a new file and for one that no checkpoint covers. */
  before(): Promise<Buffer | undefined>
}
