import type { Session } from './session.ts'

export const NOTIFICATION_EVENTS = ['question', 'refused', 'work-lost', 'stopped', 'budget', 'turn-end'] as const

export type NotificationEvent = (typeof NOTIFICATION_EVENTS)[number]

/** A message for a user who is away. It is redacted and truncated before it is sent. */
export interface Notification {
  event: NotificationEvent
  /** What happened, with the files or the id concerned. */
  text: string
  /** The command that the user should run next. */
  command?: string | undefined
  session?: Session | undefined
}
