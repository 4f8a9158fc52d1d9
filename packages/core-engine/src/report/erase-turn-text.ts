/** Erases the copies of prompts and answers that reports, `belay rewind --list` and notifications show. */
import { CHECKPOINT_SCHEMA } from '../checkpoints/store/schema.ts'
import { eraseQueuedNotifications } from '../notifications/outbox.ts'
import { RunLog } from '../session/run-log.ts'
import { CORE_SCHEMA } from '../storage/core-schema.ts'
import type { Storage } from '../storage/storage.ts'

interface TextSelector {
  includesWorkspace(workspace: string): boolean
  /** `text` is redacted and may be truncated, in which case it ends with `…`. */
  includesText(text: string): boolean
}

/** Erases the text of session `sessionId`, or of every session. */
export function eraseSessionText(storage: Storage, sessionId: string | undefined): void {
  const isSelected = ({ session }: { session?: string }) => sessionId === undefined || session === sessionId
  new RunLog(storage).eraseText(sessionId)
  eraseHistoryPrompts(storage, isSelected)
  eraseQueuedNotifications(storage, isSelected)
}

/** Erases each prompt, answer, pending approval and queued notification that `selector` includes. */
export function eraseMatchingText(storage: Storage, selector: TextSelector): void {
  const isSelected = ({ workspace, text }: { workspace?: string; text?: string }) =>
    Boolean(workspace && text && selector.includesWorkspace(workspace) && selector.includesText(text))
  new RunLog(storage).eraseMatchingText(isSelected)
  erasePendingApprovals(storage, isSelected)
  eraseHistoryPrompts(storage, isSelected)
  eraseQueuedNotifications(storage, isSelected)
}

/** The reason for a review can quote an instruction. */
function erasePendingApprovals(storage: Storage, isSelected: (entry: { workspace: string; text: string }) => boolean) {
  if (!storage.has(CORE_SCHEMA)) return
  const database = storage.open(CORE_SCHEMA)
  const approvals = database.all<{ call: string; workspace: string; text: string }>(
    'SELECT call, workspace, reason AS text FROM permits WHERE granted_at IS NULL',
  )
  const ids = approvals.filter(isSelected).map(({ call }) => call)
  database.run('DELETE FROM permits WHERE call IN (SELECT value FROM json_each(?))', JSON.stringify(ids))
}

interface HistoryPrompt {
  id: string
  session: string
  workspace: string
  text: string
}

function eraseHistoryPrompts(storage: Storage, isSelected: (prompt: HistoryPrompt) => boolean): void {
  if (!storage.has(CHECKPOINT_SCHEMA)) return
  const database = storage.open(CHECKPOINT_SCHEMA)
  const prompts = database.all<HistoryPrompt>(
    "SELECT id, session, coalesce(project, workspace) AS workspace, prompt AS text FROM turns WHERE prompt != ''",
  )
  const ids = prompts.filter(isSelected).map(({ id }) => id)
  database.run("UPDATE turns SET prompt = '' WHERE id IN (SELECT value FROM json_each(?))", JSON.stringify(ids))
  database.truncateWal()
}
