/** Persists account health in the store, which the processes of one machine share. */
import { type BreakerState, getBreakerKey, mergeBreakerStates } from './breaker-state.ts'
import type { QuotaStore } from './store.ts'

export interface RateLimit {
  /** Such as `requests` or `input-tokens`. */
  name: string
  limit: number
  remaining: number
  /** Epoch milliseconds. */
  resetsAt: number | undefined
}

export interface Balance {
  currency: string
  remaining: number
  /** The balance after the last observed top-up. */
  limit: number
  toppedUpAt: number
  at: number
}

/** The rate limits that one response reported for `model` on `route`. */
export interface LimitsRecord {
  route: string
  model: string
  at: number
  limits: readonly RateLimit[]
}

export interface StoredHealth {
  breakerStates: BreakerState[]
  limits: LimitsRecord[]
  balances: { route: string; balance: Balance }[]
}

/** The format of the `limits` column and of `belay quota status --json`. */
export function serializeRateLimit({ name, limit, remaining, resetsAt }: RateLimit) {
  return { name, limit, remaining, resetsAt }
}

/** The format of the `balance` column and of `belay quota status --json`. */
export function serializeBalance({ currency, remaining, limit, toppedUpAt, at }: Balance) {
  return { currency, remaining, at, limit, toppedUpAt }
}

export function saveBreakerState(store: QuotaStore, breakerState: BreakerState): void {
  store.queueUrgentWrite((database) => {
    const identity = [breakerState.route, breakerState.model, breakerState.kind]
    const stored = database.get<BreakerState>(
      'SELECT * FROM holds WHERE route = ? AND model = ? AND kind = ?',
      ...identity,
    )
    const { failures, failedAt, until, clearedAt, reason } = stored
      ? mergeBreakerStates(stored, breakerState)
      : breakerState
    const columnValues = [failures, failedAt, until, clearedAt, reason]
    database.run('REPLACE INTO holds VALUES (?, ?, ?, ?, ?, ?, ?, ?)', ...identity, ...columnValues)
  }, getBreakerKey(breakerState))
}

export function saveLimits(store: QuotaStore, { route, model, at, limits }: LimitsRecord): void {
  store.queueWrite((database) => {
    const json = JSON.stringify(limits.map(serializeRateLimit))
    database.run('REPLACE INTO limits VALUES (?, ?, ?, ?)', route, model, at, json)
  }, `limits\n${route}\n${model}`)
}

export function saveBalance(store: QuotaStore, route: string, balance: Balance | undefined): void {
  store.queueUrgentWrite((database) => {
    database.run(
      'REPLACE INTO balances VALUES (?, ?)',
      route,
      JSON.stringify(balance ? serializeBalance(balance) : null),
    )
  }, `balances\n${route}`)
}

export function loadHealth({ database }: QuotaStore): StoredHealth {
  return {
    breakerStates: database.all<BreakerState>('SELECT * FROM holds'),
    limits: database
      .all<Omit<LimitsRecord, 'limits'> & { limits: string }>('SELECT * FROM limits')
      .map((row) => ({ ...row, limits: JSON.parse(row.limits) as ReturnType<typeof serializeRateLimit>[] })),
    balances: database
      .all<{ route: string; balance: string }>("SELECT * FROM balances WHERE balance != 'null'")
      .map(({ route, balance }) => ({ route, balance: JSON.parse(balance) as ReturnType<typeof serializeBalance> })),
  }
}
