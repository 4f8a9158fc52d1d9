import { createLocalizedError } from '../../messages/errors.ts'
import { toSummary } from '../../messages/reasons.ts'
import { recognizeMessage } from '../../messages/recognize.ts'
import type { Message } from '../../model/message.ts'
import { toRelativePath } from '../../paths/paths.ts'
import type { Storage } from '../../storage/storage.ts'
import { toSingleLine } from '../../util/text.ts'
import { type Checkpoint, CheckpointStore, createHistoryId } from '../store/checkpoint-store.ts'
import {
  type ChangeSet,
  filterChangeSet,
  type GitEntry,
  isGitObject,
  listChanges,
  mergeChangeSets,
} from '../store/manifest.ts'
import { filterLostChanges, findLastLoss } from './last-loss.ts'
import { createRevertMessage, formatRevertText } from './messages.ts'
import type { RevertPlan, UndoError } from './plan.ts'
import { planRevert } from './plan-revert.ts'
import { applyRevertPlan, saveOverwrittenState } from './restore.ts'
import {
  filterChangesInEffect,
  type HistoryFilter,
  type HistorySelection,
  recoverInterruptedCalls,
  selectHistory,
} from './selection.ts'

interface RevertOptions {
  dryRun?: boolean | undefined
  /** Overwrites later work that conflicts, after saving it. */
  force?: boolean | undefined
  /** The interface that the user made the request through, for the audit log. */
  via: string
}

export interface UndoRequest extends RevertOptions {
  /** The workspace or one of its subdirectories. */
  directory: string
  /** The call to revert completely. If omitted, the last loss is restored. */
  id?: string | undefined
  session?: string | undefined
}

export interface RevertReport {
  workspace: string
  dryRun: boolean
  restored: string[]
  removed: string[]
  /** Descriptions of the restored refs, stashes and index entries. */
  git: string[]
  problems: UndoError[]
  /** Id of the checkpoint that reverts this undo. Absent if nothing changed. */
  undoId?: string
}

export type UndoReport = RevertReport & Pick<Checkpoint, 'id' | 'summary'>
export type RewindReport = RevertReport & Pick<HistorySelection, 'description' | 'irreversibleActions' | 'firstTurn'>

type RevertTarget = Pick<HistorySelection, 'workspace' | 'checkpoints' | 'filterChanges'> & {
  /** The summary of the undo's own checkpoint. It also identifies an interrupted run of the same undo. */
  command: string
  auditSummary: Message
  session?: string | undefined
}

/** Reverts one call, or the last loss. Rerunning completes an interrupted undo. */
export async function undoCheckpoint(storage: Storage, request: UndoRequest): Promise<UndoReport> {
  const store = new CheckpointStore(storage)
  await recoverInterruptedCalls(store, request.directory)
  const checkpoint = request.id ? findCallCheckpoint(store, request.id) : await findLastLoss(store, request)
  const { id, summary, workspace } = checkpoint
  const filterChanges = (changes: ChangeSet) => {
    const remaining = filterChangesInEffect(store, changes)
    return request.id ? remaining : filterLostChanges(checkpoint, remaining)
  }
  const checkpoints = request.id ? listWithNested(store, checkpoint) : [checkpoint]
  const target = {
    workspace,
    checkpoints,
    filterChanges,
    command: `belay undo ${id}`,
    auditSummary: createRevertMessage('undo.summary', { summary }),
    session: request.session,
  }
  const report = await revertChanges(storage, target, request)
  const remaining = report.problems.length > 0 && !request.dryRun ? store.findCheckpoint(id) : undefined
  if (remaining) store.saveCheckpoint(remaining, { ...store.readManifest(remaining), conflictAt: Date.now() })
  return { id, summary, ...report }
}

/** Reverts the agent's changes of a turn, a session or a period. Rerunning completes an interrupted rewind. */
export async function rewindHistory(storage: Storage, request: HistoryFilter & RevertOptions): Promise<RewindReport> {
  const selection = await selectHistory(new CheckpointStore(storage), request)
  const { description, irreversibleActions, firstTurn, workspace } = selection
  const command = `belay rewind of ${request.since === undefined ? description : 'a period'}`
  const report = await revertChanges(
    storage,
    {
      ...selection,
      command,
      auditSummary: createRevertMessage('rewind.summary', { subject: recognizeMessage(description, 'selection.') }),
    },
    request,
  )
  if (selection.isPruned)
    report.problems.push({
      path: workspace,
      reason: formatRevertText('conflict.pruned'),
    })
  return { ...report, description, irreversibleActions, firstTurn }
}

function findCallCheckpoint(store: CheckpointStore, id: string): Checkpoint {
  const checkpoint = store.findCheckpoint(id.toLowerCase())
  if (checkpoint?.state === 'open' && checkpoint.snapshot)
    throw createLocalizedError(createRevertMessage('undo.running', { id: checkpoint.id }))
  if (checkpoint) return checkpoint
  throw createLocalizedError(createRevertMessage('undo.unknown-id', { id: toSingleLine(id, 40) }))
}

function listWithNested(store: CheckpointStore, checkpoint: Checkpoint): Checkpoint[] {
  return [
    checkpoint,
    ...(store.readManifest(checkpoint).nestedIds ?? []).flatMap((id) => store.findCheckpoint(id) ?? []),
  ]
}

async function revertChanges(
  storage: Storage,
  target: RevertTarget,
  { dryRun = false, force = false, via }: RevertOptions,
): Promise<RevertReport> {
  const store = new CheckpointStore(storage)
  const { workspace, checkpoints, command, session = null } = target
  const sources = checkpoints.map((checkpoint) => {
    const manifest = store.readManifest(checkpoint)
    return { checkpoint, manifest, changes: target.filterChanges(manifest) }
  })
  const changes = mergeChangeSets(sources.map((source) => source.changes))
  const interruptedUndos = store.queryCheckpoints(
    "state = 'undoing' AND workspace = ? AND summary = ?",
    workspace,
    command,
  )
  const interrupted =
    interruptedUndos.length > 0 ? mergeChangeSets(interruptedUndos.map((undo) => store.readManifest(undo))) : undefined
  const plan = await planRevert(changes, { store, force, interrupted })
  if (dryRun || listChanges(changes).length === 0) return { workspace, dryRun, ...summarizePlan(plan, []) }

  const undoId = createHistoryId()
  const hasSteps = listChanges(plan).length > 0 || interrupted !== undefined
  const knownIds = new Set(changes.files.map(({ after }) => after?.id))
  const hasOnlyCopy = plan.files.some(({ before }) => before && !knownIds.has(before.id))
  const header = { id: undoId, workspace, session, summary: command, loss: hasOnlyCopy ? ('unsaved' as const) : null }
  const manifest = { ...plan, nestedIds: interruptedUndos.map(({ id }) => id) }
  let failures: UndoError[] = []
  if (hasSteps) {
    await store.blobs.runWithLease(async () => {
      await saveOverwrittenState(plan, store)
      store.database.runDurableTransaction(() => store.saveCheckpoint({ ...header, state: 'undoing' }, manifest))
    })
    failures = await applyRevertPlan(plan, store, changes.git)
  }
  const report = { workspace, dryRun, ...summarizePlan(plan, failures), ...(hasSteps && { undoId }) }
  const leftPaths = new Set(report.problems.map(({ path }) => path))
  store.database.transaction(() => {
    for (const id of [undoId, ...manifest.nestedIds])
      store.database.run("UPDATE checkpoints SET state = 'undo' WHERE id = ?", id)
    for (const source of sources) {
      const selected = listChanges(source.changes)
      const reverted = selected.filter((change) => !leftPaths.has('path' in change ? change.path : change.root))
      for (const change of reverted) change.undoneBy = undoId
      const isComplete = reverted.length === selected.length
      if (reverted.length > 0 || selected.length === 0) markReverted(store, source, isComplete ? undoId : undefined)
    }
  })
  if (hasSteps) recordInAuditLog(storage, { target, report, via })
  return report
}

/** `undoId` is absent if some of the selected changes were left. */
function markReverted(
  store: CheckpointStore,
  { checkpoint, manifest }: { checkpoint: Checkpoint; manifest: ChangeSet },
  undoId: string | undefined,
): void {
  if (checkpoint.state === 'undo' || checkpoint.state === 'undoing') {
    store.saveCheckpoint({ ...checkpoint, state: 'undo' }, manifest)
    if (undoId && listChanges(manifest).some(({ undoneBy }) => undoneBy === undoId))
      store.database.run('UPDATE checkpoints SET undone_by = ? WHERE id = ?', undoId, checkpoint.id)
    return
  }
  const remaining = filterChangeSet(
    filterChangesInEffect(store, manifest),
    (change) => !checkpoint.loss || (change.loss && !('beforeMode' in change)),
  )
  const isUndone = undoId !== undefined && (checkpoint.state === 'open' || listChanges(remaining).length === 0)
  store.saveCheckpoint({ ...checkpoint, state: isUndone ? 'undone' : checkpoint.state }, manifest)
}

/** A damaged audit log must not prevent an undo. */
function recordInAuditLog(
  storage: Storage,
  { target, report, via }: { target: RevertTarget; report: RevertReport; via: string },
): void {
  const { workspace, session, checkpoints, auditSummary } = target
  const data = {
    ...toSummary(auditSummary),
    via,
    undoId: report.undoId,
    restored: report.restored.length,
    removed: report.removed.length,
  }
  const calls = checkpoints.filter(({ loss }, index) => index === 0 || loss === 'unsaved')
  storage.runBestEffort(() => {
    for (const { id } of calls) storage.ledger.append({ type: 'undo', call: id, workspace, session, data })
    storage.counters.add('core-engine.undo')
  })
}

const markIfRemoved = (item: string, isRemoved: boolean) =>
  isRemoved ? formatRevertText('git-item.removed', { item }) : item

/** Describes the state that `entry` has on `side`. */
export function describeGitEntry(entry: GitEntry, side: 'before' | 'after'): string[] {
  const { root, type, name, [side]: value } = entry
  if (type === 'repository') return [markIfRemoved(formatRevertText('git-item.repository', { root }), !value)]
  if (type === 'ref') return [value ? `${name} (${value.slice(0, 8)})` : markIfRemoved(name, true)]
  if (type === 'index') return [formatRevertText('git-item.index', { path: toRelativePath(root, name) })]
  if (type !== 'stash') return type === 'head' && value ? [`HEAD (${value})`] : []
  const lines = new Set(value?.split('\n'))
  const differentLines = lines.symmetricDifference(new Set(entry[side === 'before' ? 'after' : 'before']?.split('\n')))
  return [...differentLines].map((line) =>
    markIfRemoved(`stash "${line.slice(line.indexOf(' ') + 1)}"`, !lines.has(line)),
  )
}

function summarizePlan(
  plan: RevertPlan,
  failures: readonly UndoError[],
): Pick<RevertReport, 'restored' | 'removed' | 'git' | 'problems'> {
  const failedPaths = new Set(failures.map(({ path }) => path))
  const steps = plan.files.filter(({ path, category }) => category !== 'git' && !failedPaths.has(path))
  const gitFiles = plan.files.filter(
    (file) =>
      file.category === 'git' &&
      !isGitObject(file) &&
      !file.path.endsWith('/AUTO_MERGE') &&
      !failedPaths.has(file.path),
  )
  const hasRepositoryStep = plan.git.some(({ type }) => type === 'repository')
  return {
    restored: steps.flatMap(({ path, after }) => (after ? path : [])),
    removed: steps.flatMap(({ path, after }) => (after ? [] : path)),
    git: [
      ...plan.git.flatMap((entry) => (failedPaths.has(entry.root) ? [] : describeGitEntry(entry, 'after'))),
      ...(hasRepositoryStep
        ? []
        : gitFiles.map(
            ({ path, after }) => `${path.slice(path.lastIndexOf('/.git') + 1)}${after ? '' : ' (removed)'}`,
          )),
    ],
    problems: [...plan.errors, ...failures],
  }
}
