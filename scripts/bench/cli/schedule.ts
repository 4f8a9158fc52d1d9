/** The turns of the large store: 1,000 sessions in two weeks. Turn 1 is the newest. Each rule also has a SQL form. */

export const TURN_COUNT = 10_000
export const TURNS_PER_SESSION = 10
const TURN_INTERVAL_MS = 120_000

export const getTurnAgeMs = (turn: number) => turn * TURN_INTERVAL_MS
export const SQL_AGE_MS = `(n * ${TURN_INTERVAL_MS})`

export const getSessionId = (turn: number) => `session-${Math.floor((turn - 1) / TURNS_PER_SESSION)}-x`
export const SQL_SESSION_ID = `('session-' || ((n - 1) / ${TURNS_PER_SESSION}) || '-x')`
