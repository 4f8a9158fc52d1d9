import { perSession, type Session } from '@dsh-belay/core-engine/api'
import { formatInteger, formatMessage } from '@dsh-belay/core-engine/internal'
import type { Account } from '../accounts/account.ts'
import type { Notifier } from '../alerts/notifier.ts'
import { formatPercent } from '../messages.ts'
import { createQuotaMessage } from '../notice-messages.ts'
import type { QuotaStore } from '../store/store.ts'

const CONTEXT_LEVELS = [80, 60, 45] as const
const MAX_STORED_SWITCHES = 1000

export type ContextLevel = 0 | (typeof CONTEXT_LEVELS)[number]

export interface ContextUsage {
  tokens: number
  window: number
  level: ContextLevel
}

/** In-memory state of an active session, released with the session. */
export interface SessionActivity {
  /** The account that holds the session's prompt cache. */
  preferredAccount?: Account
  /** The account that served the latest response. */
  lastAccount?: Account
  lastRequestAt: number
  context?: ContextUsage
}

export const getSessionActivity = perSession<SessionActivity>(() => ({ lastRequestAt: 0 }))

export interface AccountSwitch {
  id: number
  at: number
  session: string
  source: string
  target: string
  reason: string
}

/**
 * Reports each level once as usage rises, and again after a compaction. Only the highest level is also sent to the
 * model.
 */
export function updateContextUsage(
  notifier: Notifier,
  session: Session,
  { tokens, window }: Omit<ContextUsage, 'level'>,
): void {
  const activity = getSessionActivity(session)
  const level = CONTEXT_LEVELS.find((candidate) => tokens * 100 >= window * candidate) ?? 0
  const hasRisen = level > (activity.context?.level ?? 0)
  activity.context = { tokens, window, level }
  if (!hasRisen || session.subagent) return
  const params = {
    percentage: formatPercent(tokens / window),
    used: formatInteger(tokens),
    window: formatInteger(window),
  }
  if (level === CONTEXT_LEVELS[0])
    notifier.notifySession(session.id, formatMessage(createQuotaMessage('quota.reason-context', params)))
  else notifier.notifyUser(`The context is ${params.percentage} full (${params.used} of ${params.window} tokens).`)
}

export function recordSwitch(
  store: QuotaStore,
  { session, source, target, reason }: Omit<AccountSwitch, 'id' | 'at'>,
): void {
  const at = Date.now()
  store.queueWrite((database) => {
    database.run('INSERT INTO switches VALUES (NULL, ?, ?, ?, ?, ?)', at, session, source, target, reason)
    database.run('DELETE FROM switches WHERE id <= last_insert_rowid() - ?', MAX_STORED_SWITCHES)
  })
}
