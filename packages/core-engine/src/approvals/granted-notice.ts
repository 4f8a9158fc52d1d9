import { formatNotice } from '../messages/catalog.ts'
import { createRuleMessage } from '../messages/rule-messages.ts'
import type { Session } from '../model/session.ts'
import { defineSessionState } from '../session/session-state.ts'
import { CORE_SCHEMA } from '../storage/core-schema.ts'
import type { Storage } from '../storage/storage.ts'
import { DeferredApprovalStore } from './deferred-approval-store.ts'

const announcedGrants = defineSessionState('core-engine.announced-grants', () => ({ calls: [] as string[] }))

/** Returns a notice of the unused grants in the workspace of `session`. Each session learns of a grant once. */
export function takeGrantedNotice(storage: Storage, session: Session): string | undefined {
  if (session.subagent || !storage.has(CORE_SCHEMA)) return undefined
  const granted = storage.runBestEffort(() => new DeferredApprovalStore(storage).listGranted(session.places.workspace))
  const unannounced = (granted ?? []).filter(({ call }) => !announcedGrants.get(session).calls.includes(call))
  if (unannounced.length === 0) return undefined
  announcedGrants.update(session, ({ calls }) => calls.push(...unannounced.map(({ call }) => call)))
  const calls = unannounced.map(({ summary }) => `- ${summary}`).join('\n')
  return formatNotice(createRuleMessage('approved.reason', { calls }))
}
