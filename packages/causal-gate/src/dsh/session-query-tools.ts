import type { Action, ToolDescriber } from '@dsh-belay/core-engine/api'
import { getLogDirectory } from '../gates/privacy-gate.ts'

const createLogRead = (path: string): Action => ({
  kind: 'read',
  target: { kind: 'path', path },
  content: true,
  recursive: true,
})

/** Without `session_id`, the host queries the calling session. */
const describeSingleSessionQuery: ToolDescriber = ({ session_id: sessionId }, session) =>
  typeof sessionId === 'string' ? [createLogRead(`${getLogDirectory(session)}/${encodeURIComponent(sessionId)}`)] : []

/** Describes DSH's session query tools as reads of session logs, so that the `other-session` rule applies to them. */
export const SESSION_QUERY_DESCRIBERS = new Map<string, ToolDescriber>([
  ['session_search', (_args, session) => [createLogRead(getLogDirectory(session))]],
  ['session_trace', describeSingleSessionQuery],
  ['session_event_read', describeSingleSessionQuery],
  ['session_event_search', describeSingleSessionQuery],
  ['session_event_trace', describeSingleSessionQuery],
])
