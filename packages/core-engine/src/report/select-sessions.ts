import { listPathAndAncestors } from '../paths/paths.ts'
import { RunLog, type SessionRecord } from '../session/run-log.ts'
import { CORE_SCHEMA } from '../storage/core-schema.ts'
import type { Storage } from '../storage/storage.ts'

export interface SessionSelector {
  /** The workspace, or a directory inside it. */
  directory: string
  sessionId?: string | undefined
  since?: number | undefined
}

/**
 * Selects session `sessionId`, else the workspace's sessions that were active after `since`, else its last session.
 * Sub-agents are included. Belay 0.1.0 kept no run log, so its sessions are found through the audit log.
 */
export function selectSessions(storage: Storage, { directory, sessionId, since }: SessionSelector): SessionRecord[] {
  const runLog = new RunLog(storage)
  const listSessionTree = (id: string): SessionRecord[] => {
    const sessions = runLog.listSessionTree(id)
    if (sessions.length > 0 || !storage.has(CORE_SCHEMA)) return sessions
    const records = storage.ledger.list({ session: id }, 1)
    return records.map(({ workspace = directory }) => ({ id, root: id, workspace, resumeCommand: null }))
  }
  if (sessionId !== undefined) return listSessionTree(sessionId)

  for (const workspace of listPathAndAncestors(directory)) {
    const lastSessionId = runLog.findLastSessionId(workspace)
    if (lastSessionId === undefined) continue
    return since === undefined ? listSessionTree(lastSessionId) : runLog.listActiveSessions(workspace, since)
  }
  if (!storage.has(CORE_SCHEMA)) return []
  const auditedIds = storage.ledger.listSessionIds({ workspace: directory, since })
  return auditedIds.slice(since === undefined ? -1 : 0).flatMap(listSessionTree)
}
