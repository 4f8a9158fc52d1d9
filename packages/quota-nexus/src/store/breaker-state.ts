import { z } from '@dsh-belay/core-engine/config'

/** `rate` and `server` belong to one model of a route; the others to the whole route. */
const BREAKER_KINDS = ['rate', 'server', 'balance', 'spending', 'credential'] as const
export type BreakerKind = (typeof BREAKER_KINDS)[number]

/** Serialized breaker state, exchanged between processes. Times are epoch milliseconds. */
export interface BreakerState {
  route: string
  /** Empty for a whole route. */
  model: string
  kind: BreakerKind
  failures: number
  failedAt: number
  until: number
  /** Failures up to this time no longer count. */
  clearedAt: number
  reason: string
}

/** Whether a failure of `kind` ends without user action. */
export function isTransient(kind: string): kind is 'rate' | 'server' {
  return kind === 'rate' || kind === 'server'
}

export const NO_FAILURES = { failures: 0, failedAt: 0, until: 0, reason: '' }

/** The JSON format in Redis, which members of a team exchange across Belay versions. */
const serializedStateSchema = z.object({
  route: z.string(),
  model: z.string(),
  kind: z.enum(BREAKER_KINDS),
  failures: z.int(),
  failedAt: z.int(),
  until: z.int(),
  clearedAt: z.int(),
  reason: z.string(),
})

export function serializeBreakerState(state: BreakerState): string {
  const { route, model, kind, failures, failedAt, until, clearedAt, reason } = state
  const serialized: z.infer<typeof serializedStateSchema> = {
    route,
    model,
    kind,
    failures,
    failedAt,
    until,
    clearedAt,
    reason,
  }
  return JSON.stringify(serialized)
}

/** Returns `undefined` if `json` does not have the format of `serializeBreakerState`. */
export function parseBreakerState(json: string): BreakerState | undefined {
  return serializedStateSchema.safeParse(JSON.parse(json)).data
}

export function getBreakerKey({ kind, route, model }: BreakerState): string {
  return `${kind}\n${route}\n${model}`
}

/**
 * Selects the longest cooldown since the latest `clearedAt`. Returns the `local` object itself if `remote` changes
 * nothing.
 */
export function mergeBreakerStates(local: BreakerState, remote: BreakerState): BreakerState {
  const clearedAt = Math.max(local.clearedAt, remote.clearedAt)
  const [ours, theirs] = [applyClearedAt(local, clearedAt), applyClearedAt(remote, clearedAt)]
  const comparison = theirs.until - ours.until || theirs.failures - ours.failures || theirs.failedAt - ours.failedAt
  return comparison > 0 ? theirs : ours
}

function applyClearedAt(state: BreakerState, clearedAt: number): BreakerState {
  if (state.clearedAt === clearedAt) return state
  return state.failedAt > clearedAt ? { ...state, clearedAt } : { ...state, ...NO_FAILURES, clearedAt }
}
