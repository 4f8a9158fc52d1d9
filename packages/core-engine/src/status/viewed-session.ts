import { createLocalizedError } from '../messages/errors.ts'
import { getRootSession, type Session } from '../model/session.ts'
import type { StatusField, ViewContext } from '../model/status.ts'
import { resolveSessionDirectories } from '../paths/session-directories.ts'
import { RunLog } from '../session/run-log.ts'
import { SqliteSessionStateStore } from '../session/sqlite-session-state-store.ts'
import type { Storage } from '../storage/storage.ts'
import { isProcessAlive } from '../util/processes.ts'

const TOTALS_SCOPES = {
  session: { en: 'this session', zh: '本会话' },
  workspace: { en: 'this workspace', zh: '本工作区' },
  all: { en: 'all workspaces', zh: '所有工作区' },
}

interface SessionSource {
  storage: Storage
  listSessions(): readonly Session[]
}

/**
 * Returns the top-level session of `sessionId`. One that is not live is opened from the store, so its
 * `defineSessionState` values can be read and changed. Returns `undefined` if its workspace is unknown.
 */
export function openViewedSession(source: SessionSource, { sessionId, workspace }: ViewContext): Session | undefined {
  if (!sessionId) return undefined
  const findLiveSession = (id: string) => source.listSessions().find((session) => session.id === id)
  const record = new RunLog(source.storage).listSessionTree(sessionId).find(({ id, root }) => id === root)
  const liveSession = findLiveSession(sessionId) ?? (record && findLiveSession(record.id))
  if (liveSession) return getRootSession(liveSession)
  const directory = workspace ?? record?.workspace
  if (directory === undefined) return undefined
  return {
    id: record?.id ?? sessionId,
    subagent: false,
    startedAt: Date.now(),
    places: resolveSessionDirectories(directory),
    store: new SqliteSessionStateStore(source.storage),
  }
}

/**
 * Like `openViewedSession`, for an action that changes session state. Throws while another process runs a turn of the
 * session, because that process has cached the state and would overwrite the change.
 */
export function openSessionForUpdate(source: SessionSource, viewContext: ViewContext): Session {
  const session = openViewedSession(source, viewContext)
  if (!session) throw createLocalizedError({ en: 'Open a session first.', zh: '请先打开一个会话。' })
  const now = Date.now()
  const turns = new RunLog(source.storage).listTurns({ sessionIds: [session.id], since: now, until: now })
  const foreignTurn = turns.find(({ pid }) => pid !== process.pid && isProcessAlive(pid))
  if (!foreignTurn) return session
  throw createLocalizedError({
    en: `Another process (${foreignTurn.pid}) is running this session. Try again when its turn has ended.`,
    zh: `另一个进程（${foreignTurn.pid}）正在运行该会话，请等它的这一轮结束后再试。`,
  })
}

/** Creates the field that states what the counts next to it cover. */
export function createTotalsScopeField(scope: keyof typeof TOTALS_SCOPES): StatusField {
  return { label: { en: 'Totals for', zh: '统计范围' }, value: TOTALS_SCOPES[scope], tone: 'muted' }
}
