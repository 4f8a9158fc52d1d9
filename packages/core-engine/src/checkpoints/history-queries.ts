import { formatNotice } from '../messages/catalog.ts'
import type { ReportFile } from '../model/report.ts'
import type { Session } from '../model/session.ts'
import { defineSessionState } from '../session/session-state.ts'
import type { Storage } from '../storage/storage.ts'
import { createLossMessage } from './messages.ts'
import { computeNetChanges } from './net-changes.ts'
import { formatPaths } from './recording/notices.ts'
import {
  filterChangesInEffect,
  type HistoryFilter,
  listTurnCheckpoints,
  recoverInterruptedCalls,
  selectHistory,
} from './revert/selection.ts'
import { CheckpointStore } from './store/checkpoint-store.ts'
import { listChanges, mergeChangeSets } from './store/manifest.ts'
import { listTurns, type StoredTurn } from './store/turn-store.ts'

export interface TurnSummary extends StoredTurn {
  fileCount: number
  isRewound: boolean
}

/** Returns the agent's net changes that `filter` selects. */
export async function diffHistory(
  storage: Storage,
  filter: HistoryFilter,
  includeDiffs: boolean,
): Promise<ReportFile[]> {
  const store = new CheckpointStore(storage)
  const { checkpoints, filterChanges, workspace } = await selectHistory(store, filter)
  const entries = checkpoints.flatMap((checkpoint) => filterChanges(store.readManifest(checkpoint)).files)
  return computeNetChanges(store, entries, { workspace, includeDiffs })
}

/** Lists the newest `limit` turns of the workspace that contains `directory`. */
export async function summarizeTurns(storage: Storage, directory: string, limit: number): Promise<TurnSummary[]> {
  const store = new CheckpointStore(storage)
  await recoverInterruptedCalls(store, directory)
  return listTurns(store, store.findEnclosingWorkspace(directory))
    .slice(0, limit)
    .map((turn) => ({ ...turn, ...summarizeTurnChanges(store, turn.id) }))
}

export function summarizeTurnChanges(store: CheckpointStore, turnId: string) {
  const changes = mergeChangeSets(
    listTurnCheckpoints(store, turnId).map((checkpoint) => store.readManifest(checkpoint)),
  )
  const paths = changes.files.flatMap(({ path, category }) => (category === 'git' ? [] : path))
  const hasChanges = listChanges(changes).length > 0
  const isRewound = hasChanges && listChanges(filterChangesInEffect(store, changes)).length === 0
  return { fileCount: new Set(paths).size, hasChanges, isRewound }
}

/** Whether the last changes that `session` had made at the time `at` were rewound afterwards. */
export function wasRewoundAfter(store: CheckpointStore, { session, at }: { session: string; at: number }): boolean {
  if (store.queryCheckpoints("state = 'undo' AND at >= ? LIMIT 1", at).length === 0) return false
  const sql = 'SELECT id FROM turns WHERE session = ? AND at <= ? ORDER BY seq DESC LIMIT 1'
  const [turn] = store.queryRows<{ id: string }>(sql, session, at)
  return turn !== undefined && summarizeTurnChanges(store, turn.id).isRewound
}

const notifiedUndos = defineSessionState('core-engine.undos', () => ({ lastUndoAt: 0 }))

/** Returns a notice for each undo or rewind in the session's workspace that the agent has not been told about. */
export function takeRewindNotices(store: CheckpointStore, session: Session): string[] {
  const { workspace, project = workspace } = session.places
  const since = Math.max(notifiedUndos.get(session).lastUndoAt + 1, session.startedAt)
  const undos = store.queryCheckpoints(
    "state = 'undo' AND at >= ? AND workspace IN (?, ?) ORDER BY at",
    since,
    workspace,
    project,
  )
  return undos.map((undo) => {
    notifiedUndos.update(session, (state) => Object.assign(state, { lastUndoAt: undo.at }))
    const { files, git } = store.readManifest(undo)
    const names = [
      ...files.flatMap(({ path, category }) => (category === 'git' ? [] : path)),
      ...git.map(({ type, name }) => (type === 'ref' ? name : `git's ${type}`)),
    ]
    return formatNotice(
      createLossMessage('rewound.reason', {
        command: undo.summary,
        names: formatPaths(workspace, names) || 'directories',
      }),
    )
  })
}
