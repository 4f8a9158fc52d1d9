import { createLocalizedError } from '../../messages/errors.ts'
import { isWithin } from '../../paths/paths.ts'
import { toSingleLine } from '../../util/text.ts'
import { WorkspaceTimeline } from '../recording/workspace-timeline.ts'
import { type Checkpoint, type CheckpointStore, IN_WORKSPACE } from '../store/checkpoint-store.ts'
import { type ChangeSet, filterChangeSet, listChanges } from '../store/manifest.ts'
import { isAbandoned, listSnapshots } from '../store/snapshot-store.ts'
import { findTurn, listTurns, type StoredTurn } from '../store/turn-store.ts'
import { createRevertMessage, formatRevertText } from './messages.ts'

/** Which of the agent's changes to show or rewind. Without `turn`, `session` and `since`, those of the last turn. */
export interface HistoryFilter {
  /** The workspace or one of its subdirectories. */
  directory: string
  turn?: string | undefined
  /** A session id, or a unique prefix of one. */
  session?: string | undefined
  /** Epoch milliseconds. */
  since?: number | undefined
  /** Absolute paths. If there are any, refs and stashes are not selected. */
  paths?: readonly string[] | undefined
}

export interface HistorySelection {
  workspace: string
  description: string
  checkpoints: Checkpoint[]
  /** The selected turn, or the first turn of the selected period. */
  firstTurn: StoredTurn | undefined
  irreversibleActions: string[]
  /** Whether retention has deleted some of the selected checkpoints. */
  isPruned: boolean
  /** Selects the changes within a checkpoint. */
  filterChanges(changes: ChangeSet): ChangeSet
}

/** Completes the checkpoints of calls whose host was killed. */
export async function recoverInterruptedCalls(store: CheckpointStore, directory: string): Promise<void> {
  const workspace = store.findEnclosingWorkspace(directory)
  for (const row of listSnapshots(store))
    if (row.hasOpenCheckpoint && row.workspace === workspace && isAbandoned(row))
      await WorkspaceTimeline.recoverSnapshot(store, row)
}

/** Returns the changes that no undo has reverted. */
export function filterChangesInEffect(store: CheckpointStore, changes: ChangeSet): ChangeSet {
  const undoIds = new Set(listChanges(changes).flatMap(({ undoneBy }) => undoneBy ?? []))
  if (undoIds.size === 0) return { files: changes.files, directories: changes.directories, git: changes.git }
  const effectiveUndoIds = new Set(undoIds.values().filter((id) => store.isUndoInEffect(id)))
  return filterChangeSet(changes, ({ undoneBy }) => !undoneBy || !effectiveUndoIds.has(undoneBy))
}

export function listTurnCheckpoints(store: CheckpointStore, turnId: string): Checkpoint[] {
  return store.queryCheckpoints("turn = ? AND state IN ('settled', 'undone') ORDER BY seq", turnId)
}

export async function selectHistory(store: CheckpointStore, filter: HistoryFilter): Promise<HistorySelection> {
  await recoverInterruptedCalls(store, filter.directory)
  const { since, paths = [] } = filter
  const workspace = store.findEnclosingWorkspace(filter.directory)
  const filterChanges = (changes: ChangeSet) =>
    filterChangeSet(filterChangesInEffect(store, changes), (change) => {
      const path = 'path' in change ? change.path : change.type === 'index' ? change.name : ''
      const isSelectedGitDirectory =
        'root' in change &&
        change.type !== 'index' &&
        paths.some((selected) => selected !== workspace && isWithin(change.root, selected))
      return (
        change.at >= (since ?? 0) &&
        (paths.length === 0 || isSelectedGitDirectory || paths.some((selected) => isWithin(path, selected)))
      )
    })
  const turns = listTurns(store, workspace)
  const createSelection = (
    description: string,
    selectedTurns: readonly StoredTurn[],
    condition: string,
    ...values: (string | number)[]
  ): HistorySelection => {
    const clauses = `${condition} AND state IN ('settled', 'undone') AND coalesce(updated_at, at) >= ? ORDER BY seq`
    const actionsSql = `SELECT description FROM irreversible_actions WHERE ${condition} AND at >= ? ORDER BY at`
    return {
      workspace,
      description,
      checkpoints: store.queryCheckpoints(clauses, ...values, since ?? 0),
      firstTurn: selectedTurns.at(-1),
      irreversibleActions: store
        .queryRows<{ description: string }>(actionsSql, ...values, since ?? 0)
        .map((row) => row.description),
      isPruned: selectedTurns.some(({ isPruned }) => isPruned),
      filterChanges,
    }
  }
  if (filter.session !== undefined) {
    const session = resolveSessionId(store, workspace, filter.session)
    return createSelection(
      formatRevertText('selection.session', { session }),
      turns.filter((turn) => turn.session === session),
      'root_session = ?',
      session,
    )
  }
  if (since !== undefined) {
    const description = formatRevertText('selection.since', { time: new Date(since).toLocaleString('sv') })
    return createSelection(
      description,
      turns.filter(({ at }) => at >= since),
      `${IN_WORKSPACE} AND root_session NOT NULL`,
      workspace,
      workspace,
    )
  }
  const hasChanges = ({ id, isPruned }: StoredTurn) => {
    const checkpoints = listTurnCheckpoints(store, id)
    if (checkpoints.length === 0) return isPruned
    return checkpoints.some((checkpoint) => listChanges(filterChanges(store.readManifest(checkpoint))).length > 0)
  }
  const turn = filter.turn === undefined ? turns.find(hasChanges) : findTurn(store, filter.turn)
  if (turn)
    return createSelection(
      formatRevertText('selection.turn', {
        turn: turn.prompt ? `${turn.id} (${toSingleLine(turn.prompt, 60)})` : turn.id,
      }),
      [turn],
      'turn = ?',
      turn.id,
    )
  if (filter.turn !== undefined)
    throw createLocalizedError(createRevertMessage('rewind.unknown-turn', { id: toSingleLine(filter.turn, 40) }))
  return createSelection(formatRevertText('selection.last-turn'), [], 'turn = ?', turns[0]?.id ?? '')
}

function resolveSessionId(store: CheckpointStore, workspace: string, prefix: string): string {
  const sql = `SELECT root_session AS id FROM checkpoints WHERE root_session = ?1 OR instr(root_session, ?1) = 1 AND ?2 IN (workspace, project)
               UNION SELECT session FROM turns WHERE session = ?1`
  const ids = store.queryRows<{ id: string }>(sql, prefix, workspace).map(({ id }) => id)
  const id = ids.length === 1 ? ids[0] : ids.find((candidate) => candidate === prefix)
  if (id) return id
  const shownPrefix = toSingleLine(prefix, 60)
  throw createLocalizedError(
    ids.length > 0
      ? createRevertMessage('rewind.ambiguous-session', { count: ids.length, id: shownPrefix })
      : createRevertMessage('rewind.unknown-session', { id: shownPrefix }),
  )
}
