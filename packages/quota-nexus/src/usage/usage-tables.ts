/** Writes a request to three tables: `usage` (daily sums), `spending` (budget totals) and `requests` (a recent log). */
import type { Database } from '@dsh-belay/core-engine/internal'
import { formatLocalDay } from '../messages.ts'
import type { PricingContext } from './prices.ts'
import { type Money, NO_TOKENS, type TokenCounts, ZERO_COST } from './tokens.ts'

const REQUEST_RETENTION_MS = 90 * 86_400_000

/** One request that reached a provider. */
export interface UsageEntry {
  pricingContext: PricingContext
  project: string
  /** The root session, also for requests of its sub-agents. */
  session: string
  purpose: string
  /** The token counts that the provider reported. */
  tokens: TokenCounts
  /** Set if the provider's final usage is missing. Budgets are charged this estimate; reports show only `tokens`. */
  estimate?: TokenCounts | undefined
  durationMs?: number
  /** The time before this attempt that the request spent in queues, cooldowns and failed attempts. */
  waitMs?: number
}

export interface PricedEntry extends UsageEntry {
  /** Undefined if the model has no price. */
  cost: Money | undefined
  /** The amount that budgets count. */
  charged: Money
}

export interface UsageTotals extends TokenCounts, Money {
  requests: number
  /** Requests whose usage is not known in full. */
  unknown: number
  /** Requests to a model without a price. */
  unpriced: number
}

interface RequestRow extends Required<TokenCounts> {
  id: number
  at: number
  day: string
  project: string
  session: string
  account: string
  model: string
  purpose: string
  url: string | null
  estimatedInput: number | null
  estimatedOutput: number | null
  chargedUSD: number
  chargedCNY: number
}

/** In the order of the `usage` table's columns. */
export const MEASURES = [
  'requests',
  'unknown',
  'unpriced',
  'input',
  'cacheRead',
  'cacheWrite',
  'output',
  'reasoning',
  'USD',
  'CNY',
] as const satisfies (keyof UsageTotals)[]

const buildIncrementSql = (columns: readonly string[]) =>
  columns.map((name) => `${name} = ${name} + excluded.${name}`).join()
const ADD_USAGE = `INSERT INTO usage VALUES (?, ?, ?, ?, ?, ?, ${MEASURES.map(() => '?')})
  ON CONFLICT DO UPDATE SET ${buildIncrementSql(MEASURES)}`
const ADD_SPENDING = `INSERT INTO spending VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET ${buildIncrementSql(['USD', 'CNY'])}`

export function createEmptyTotals(): UsageTotals {
  return { requests: 0, unknown: 0, unpriced: 0, ...NO_TOKENS, ...ZERO_COST }
}

export function toRequestTotals({
  tokens,
  cost,
  estimate,
}: Pick<PricedEntry, 'tokens' | 'cost' | 'estimate'>): UsageTotals {
  return { requests: 1, unknown: estimate ? 1 : 0, unpriced: cost ? 0 : 1, ...tokens, ...(cost ?? ZERO_COST) }
}

/** Returns the `spending` table key for each budget period. */
export function getSpendingScopes(session: string, day: string) {
  return { session: `session:${session}`, daily: `day:${day}`, monthly: `month:${day.slice(0, 7)}` }
}

export function saveEntry(database: Database, entry: PricedEntry): void {
  const {
    pricingContext: { at, url },
    tokens,
    estimate,
    charged,
    durationMs = 0,
    waitMs = 0,
  } = entry
  const day = formatLocalDay(at)
  const totals = toRequestTotals(entry)
  addTotals(database, { ...entry, day }, totals)
  const values = [
    ...getIdentity({ ...entry, day }),
    ...MEASURES.map((measure) => totals[measure]),
    ...[
      at,
      url?.replace(/\?.*/, '') ?? null,
      tokens.cacheWrite1h ?? 0,
      estimate?.input ?? null,
      estimate?.output ?? null,
    ],
    ...[charged.USD, charged.CNY, Math.round(durationMs), Math.round(waitMs)],
  ]
  database.run(`INSERT INTO requests VALUES (NULL, ${values.map(() => '?')})`, ...values)
  database.run('DELETE FROM requests WHERE at < ?', at - REQUEST_RETENTION_MS)
}

/** An entry with the day under which it was summed, which depended on the time zone of its process. */
type DatedEntry = PricedEntry & { day: string }

/** Lists the distinct sellers and models of the unpriced requests. */
export function listUnpricedContexts(database: Database): PricingContext[] {
  return database
    .all<Pick<RequestRow, 'account' | 'model' | 'url'>>(
      'SELECT DISTINCT account, model, url FROM requests WHERE unpriced',
    )
    .map(({ account, model, url }) => ({ route: account, model, url: url ?? undefined, at: Date.now() }))
}

export function listUnpricedEntries(
  database: Database,
  { route, model, url }: PricingContext,
): { id: number; entry: DatedEntry }[] {
  const sql = 'SELECT * FROM requests WHERE unpriced AND account = ? AND model = ? AND url IS ?'
  return database.all<RequestRow>(sql, route, model, url ?? null).map((row) => {
    const { id, day, project, session, purpose, input, cacheRead, cacheWrite, cacheWrite1h, output, reasoning } = row
    const tokens = { input, cacheRead, cacheWrite, cacheWrite1h, output, reasoning }
    const estimate =
      row.estimatedInput === null
        ? undefined
        : { ...tokens, input: row.estimatedInput, output: row.estimatedOutput ?? 0 }
    const pricingContext = { at: row.at, route, model, url }
    const charged = { USD: row.chargedUSD, CNY: row.chargedCNY }
    return { id, entry: { day, project, session, purpose, pricingContext, tokens, estimate, charged, cost: undefined } }
  })
}

/** Applies the cost of `entry` to request `id`, for which budgets had counted `previousCharge`. */
export function replaceUnpricedEntry(database: Database, id: number, previousCharge: Money, entry: DatedEntry): void {
  const { cost = ZERO_COST, charged } = entry
  const difference = { USD: charged.USD - previousCharge.USD, CNY: charged.CNY - previousCharge.CNY }
  addTotals(database, { ...entry, charged: difference }, { ...createEmptyTotals(), unpriced: -1, ...cost })
  database.run(
    'UPDATE requests SET unpriced = 0, USD = ?, CNY = ?, chargedUSD = ?, chargedCNY = ? WHERE id = ?',
    ...[cost.USD, cost.CNY, charged.USD, charged.CNY, id],
  )
}

function getIdentity({ day, project, session, pricingContext: { route, model }, purpose }: DatedEntry): string[] {
  return [day, project, session, route, model, purpose]
}

function addTotals(database: Database, entry: DatedEntry, totals: UsageTotals): void {
  database.run(ADD_USAGE, ...getIdentity(entry), ...MEASURES.map((measure) => totals[measure]))
  for (const scope of Object.values(getSpendingScopes(entry.session, entry.day)))
    database.run(ADD_SPENDING, scope, entry.charged.USD, entry.charged.CNY)
}
