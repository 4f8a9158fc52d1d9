import { escapeControlCharacters } from '@dsh-belay/core-engine/internal'
import { formatLocalDay } from '../messages.ts'
import type { QuotaStore } from '../store/store.ts'
import { createEmptyTotals, MEASURES, type UsageTotals } from './usage-tables.ts'

const UNPRICED_LOOKBACK_MS = 30 * 86_400_000

export const DIMENSIONS = ['day', 'project', 'session', 'model', 'account', 'purpose'] as const
export type Dimension = (typeof DIMENSIONS)[number]
export type ReportRow = Partial<Record<Dimension, string>> & UsageTotals

export interface ReportQuery {
  by: readonly [Dimension, ...Dimension[]]
  /** Inclusive range of days, as YYYY-MM-DD. */
  since?: string | undefined
  until?: string | undefined
}

const SUMS = MEASURES.map((measure) => `sum(${measure}) AS ${measure}`).join()

export function queryUsage(store: QuotaStore, { by, since = '0', until = '9' }: ReportQuery): ReportRow[] {
  const sql = `SELECT ${by}, ${SUMS} FROM usage WHERE day BETWEEN ? AND ? GROUP BY ${by} ORDER BY ${by}`
  return store.readRows<ReportRow>(sql, since, until)
}

export function getSessionTotals(store: QuotaStore, session: string): UsageTotals {
  return sumTotals(store.readRows<UsageTotals>(`SELECT ${SUMS} FROM usage WHERE session = ?`, session))
}

interface RequestFilter {
  sessionIds: readonly string[]
  /** Epoch milliseconds. */
  since: number
  until: number
}

/** Sums the request log. Sessions older than the log get their daily sums, which have no durations. */
export function getRequestTotals(store: QuotaStore, { sessionIds, since, until }: RequestFilter) {
  const sessions = 'session IN (SELECT value FROM json_each(?))'
  const sessionsJson = JSON.stringify(sessionIds)
  const isLogged = store.readRows(`SELECT 1 FROM requests WHERE ${sessions} LIMIT 1`, sessionsJson).length > 0
  const [sql, range] = isLogged
    ? [`${SUMS}, total(durationMs) AS durationMs, total(waitMs) AS waitMs FROM requests WHERE at`, [since, until]]
    : [`${SUMS} FROM usage WHERE day`, [since, Math.min(until, Date.now())].map(formatLocalDay)]
  const rows = store.readRows<UsageTotals & { durationMs?: number; waitMs?: number }>(
    `SELECT ${sql} BETWEEN ? AND ? AND ${sessions}`,
    ...range,
    sessionsJson,
  )
  return { ...sumTotals(rows), durationMs: rows[0]?.durationMs ?? 0, waitMs: rows[0]?.waitMs ?? 0 }
}

export function sumTotals(rows: readonly UsageTotals[]): UsageTotals {
  const totals = createEmptyTotals()
  for (const row of rows) for (const measure of MEASURES) totals[measure] += row[measure] ?? 0
  return totals
}

/** The format of totals in `--json` output. */
export function serializeTotals(totals: UsageTotals) {
  const { requests, unknown, unpriced, input, cacheRead, cacheWrite, output, reasoning, USD, CNY } = totals
  return { requests, unknown, unpriced, input, cacheRead, cacheWrite, output, reasoning, USD, CNY }
}

/** Returns the fraction of prompt tokens read from the provider's cache. */
export function getCacheHitRatio({ input, cacheRead, cacheWrite }: UsageTotals): number {
  return cacheRead && cacheRead / (input + cacheRead + cacheWrite)
}

/** Where a formula could begin. Many locales split cells at semicolons, and then ignore our quotes. */
const FORMULA_START = /(?<=^|[;\t\n])(?=\s*[=+\-@＝＋－＠])/g

/** Text that a spreadsheet would run as a formula gets a leading apostrophe. */
export function formatCsvLine(cells: readonly (string | number | null | undefined)[]): string {
  const quoteCell = (text: string) => (/[",;\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text)
  return cells
    .map((cell) =>
      typeof cell === 'string' ? quoteCell(escapeControlCharacters(cell).replace(FORMULA_START, "'")) : cell,
    )
    .join()
}

/** Lists each `account/model` that has requests without a price in the last 30 days. */
export function listUnpricedModels(store: QuotaStore): string[] {
  return queryUsage(store, { by: ['account', 'model'], since: formatLocalDay(Date.now() - UNPRICED_LOOKBACK_MS) })
    .filter((row) => row.unpriced > 0)
    .map(({ account, model }) => `${account}/${model}`)
}
