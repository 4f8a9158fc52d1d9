import type { CheckpointStore } from '../store/checkpoint-store.ts'
import type { ChangeSet } from '../store/manifest.ts'

/** An item that an undo leaves as it is. */
export interface UndoError {
  /** A file, or the root of a repository. */
  path: string
  reason: string
}

/** The steps of an undo or a rewind. In each change, `before` is the present state and `after` is the target. */
export interface RevertPlan extends ChangeSet {
  /** The results of three-way merges, by id. */
  mergedContents: Map<string, Buffer>
  errors: UndoError[]
}

export interface PlanContext {
  store: CheckpointStore
  plan: RevertPlan
  at: number
  /** The roots of the repositories and work trees whose changes are reverted. */
  changedRoots: ReadonlySet<string>
  /** Resolves every conflict in favour of the earlier state. */
  force: boolean
  /** The plan of an interrupted run of the same undo. */
  interrupted: ChangeSet | undefined
}

/** Groups `changes` by `getKey`, oldest first within each group. */
export function groupChronologically<Entry extends { at: number }>(
  changes: readonly Entry[],
  getKey: (entry: Entry) => string,
): Map<string, Entry[]> {
  return Map.groupBy(
    changes.toSorted((a, b) => a.at - b.at),
    getKey,
  )
}
