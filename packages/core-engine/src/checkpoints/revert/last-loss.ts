import { createLocalizedError } from '../../messages/errors.ts'
import { listPathAndAncestors } from '../../paths/paths.ts'
import { tryLstat } from '../../workspace/scan/file-version.ts'
import type { Checkpoint, CheckpointStore } from '../store/checkpoint-store.ts'
import { type ChangeSet, listChanges } from '../store/manifest.ts'
import { createRevertMessage } from './messages.ts'
import { planRevert } from './plan-revert.ts'
import { filterChangesInEffect } from './selection.ts'

/** For this long, an `unsaved` loss is restored before any later `replaceable` loss. */
const UNSAVED_LOSS_PRIORITY_MS = 86_400_000

/**
 * Selects the checkpoint for an undo without an id. A loss whose conflict has been reported is passed over while the
 * conflict lasts, unless no other is left. `force` selects the last reported conflict, unless a loss is newer.
 */
export async function findLastLoss(
  store: CheckpointStore,
  { directory, force = false }: { directory: string; force?: boolean | undefined },
): Promise<Checkpoint> {
  const workspace = store.findEnclosingWorkspace(directory)
  const getPriority = ({ loss, at }: Checkpoint) => (loss === 'replaceable' ? at - UNSAVED_LOSS_PRIORITY_MS : at)
  const candidates = store
    .listPendingLosses(workspace)
    .filter(({ state, snapshot }) => state !== 'open' || !snapshot)
    .sort((a, b) => getPriority(b) - getPriority(a))
  let lastConflict: { checkpoint: Checkpoint; at: number } | undefined
  for (const checkpoint of candidates) {
    const manifest = store.readManifest(checkpoint)
    const changes = filterLostChanges(checkpoint, filterChangesInEffect(store, manifest))
    if (listChanges(changes).length === 0) continue
    const { conflictAt } = manifest
    if (conflictAt === undefined) return force && lastConflict ? lastConflict.checkpoint : checkpoint
    if (!force && listChanges(await planRevert(changes, { store, force, interrupted: undefined })).length > 0)
      return checkpoint
    if (conflictAt > (lastConflict?.at ?? 0)) lastConflict = { checkpoint, at: conflictAt }
  }
  if (lastConflict) return lastConflict.checkpoint
  throw createLocalizedError(createRevertMessage('undo.no-loss', { workspace }))
}

/** An open checkpoint of version 0.1.0 lists every saved file as deleted, whether or not the call deleted it. */
export function filterLostChanges({ state }: Checkpoint, changes: ChangeSet): ChangeSet {
  const files = changes.files.filter(({ path, after, loss }) => loss && (state !== 'open' || after || !tryLstat(path)))
  const git = changes.git.filter(({ loss }) => loss)
  const retainedPaths = new Set(changes.files.flatMap(({ path, after, loss }) => (after && !loss ? path : [])))
  const directories = (files.length + git.length > 0 ? changes.directories : []).filter(
    ({ path, afterMode }) =>
      afterMode === undefined && !listPathAndAncestors(path).some((ancestor) => retainedPaths.has(ancestor)),
  )
  return { files, directories, git }
}
