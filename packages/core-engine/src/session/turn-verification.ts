import { defineSessionState } from './session-state.ts'

/** What the recorded checks and changes show at the end of a turn. */
export type TurnStatus = 'verified' | 'failed' | 'stale' | 'unverified' | 'unchanged'

interface TurnVerification {
  /** Absent if no plugin derives a status. */
  status?: TurnStatus
  /** One line: what ran, its result, and what changed since. */
  summary: string
  /** Whether the recorded evidence refutes the session's latest answer. */
  isAnswerRefuted: boolean
}

/** The plugin that checks answers updates it in `turnStopping`, so other plugins can read it in `turnEnded`. */
export const turnVerificationState = defineSessionState<TurnVerification>('turn-verification', () => ({
  summary: '',
  isAnswerRefuted: false,
}))
