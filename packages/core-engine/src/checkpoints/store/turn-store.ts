import type { Session } from '../../model/session.ts'
import { redactSecrets } from '../../util/redact.ts'
import { toSingleLine } from '../../util/text.ts'
import { type CheckpointStore, IN_WORKSPACE } from './checkpoint-store.ts'

const MAX_TEXT_CHARS = 200
const COLUMNS = 'id, at, session, prompt, host_event AS hostEvent, is_pruned AS isPruned'

export interface StoredTurn {
  id: string
  at: number
  session: string
  prompt: string
  /** The index of the turn's first event in the host's session log. */
  hostEvent: number | null
  /** 1 if retention has deleted one of the turn's checkpoints. */
  isPruned?: number
}

const sanitizeText = (text: string) => toSingleLine(redactSecrets(text), MAX_TEXT_CHARS)

/** Stores `turn`, unless it is already stored. `session` is the session that runs the turn. */
export function saveTurn(store: CheckpointStore, turn: StoredTurn, { places }: Session): void {
  // Every checkpoint saves its turn, and redacting a long prompt is slow.
  if (store.database.get('SELECT 1 FROM turns WHERE id = ?', turn.id)) return
  store.database.run(
    'INSERT OR IGNORE INTO turns (id, at, workspace, project, session, prompt, host_event) VALUES (?, ?, ?, ?, ?, ?, ?)',
    ...[turn.id, turn.at, places.workspace, places.project ?? null, turn.session, sanitizeText(turn.prompt)],
    turn.hostEvent,
  )
}

export function findTurn(store: CheckpointStore, id: string): StoredTurn | undefined {
  return store.queryRows<StoredTurn>(`SELECT ${COLUMNS} FROM turns WHERE id = ?`, id.toLowerCase())[0]
}

/** Lists the turns that changed something in `workspace` or did something irreversible, newest first. */
export function listTurns(store: CheckpointStore, workspace: string): StoredTurn[] {
  const sql = `SELECT ${COLUMNS} FROM turns
               WHERE id IN (SELECT turn FROM checkpoints WHERE ${IN_WORKSPACE}
                            UNION SELECT turn FROM irreversible_actions WHERE ${IN_WORKSPACE})
                  OR is_pruned AND ${IN_WORKSPACE} ORDER BY seq DESC`
  return store.queryRows(sql, ...Array<string>(6).fill(workspace))
}

/** Records an action that a rewind cannot revert, such as a push. */
export function saveIrreversibleAction(
  store: CheckpointStore,
  { session, turn, description }: { session: Session; turn: string | undefined; description: string },
): void {
  const { workspace, project = null } = session.places
  const sql = 'INSERT INTO irreversible_actions VALUES (?, ?, ?, ?, ?, ?)'
  store.database.run(sql, Date.now(), workspace, project, session.id, turn ?? null, sanitizeText(description))
}
