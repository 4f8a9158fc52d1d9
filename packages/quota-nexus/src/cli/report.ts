import { z } from '@dsh-belay/core-engine/config'
import { type CliContext, formatInteger, UsageError } from '@dsh-belay/core-engine/internal'
import { type Currency, currencySchema } from '../config.ts'
import { formatPercent } from '../messages.ts'
import type { QuotaService } from '../service.ts'
import { describePriceDate, formatCost } from '../status/fields.ts'
import {
  DIMENSIONS,
  type Dimension,
  formatCsvLine,
  getCacheHitRatio,
  queryUsage,
  serializeTotals,
  sumTotals,
} from '../usage/report.ts'
import { MEASURES, type UsageTotals } from '../usage/usage-tables.ts'
import { parseOptions } from './options.ts'

const dimension = z
  .string()
  .trim()
  .toLowerCase()
  .pipe(z.enum(DIMENSIONS, `takes ${DIMENSIONS.join(', ')}`))
const day = z.iso.date('takes a day such as 2027-01-31').optional()
const optionsSchema = z.object({
  by: z
    .string()
    .transform((list) => list.split(/[,，]/))
    .pipe(z.tuple([dimension], dimension)),
  since: day,
  until: day,
  currency: currencySchema.optional(),
  csv: z.boolean().default(false),
})

export type ReportOptions = z.input<typeof optionsSchema>

const HEADER = ['Requests', 'Input', 'Cache read', 'Cache write', 'Output', 'Cached', 'Cost']

function formatTotalsCells(totals: UsageTotals, currency: Currency): string[] {
  const { requests, unknown, input, cacheRead, cacheWrite, output } = totals
  return [
    formatInteger(requests) + (unknown ? ` (${formatInteger(unknown)} unknown)` : ''),
    ...[input, cacheRead, cacheWrite, output].map(formatInteger),
    formatPercent(getCacheHitRatio(totals)),
    formatCost(totals, currency).en,
  ]
}

function roundCosts<Row extends UsageTotals>(row: Row): Row {
  return { ...row, USD: Number(row.USD.toFixed(9)), CNY: Number(row.CNY.toFixed(9)) }
}

export async function printReport(cli: CliContext, service: QuotaService, rawOptions: ReportOptions): Promise<void> {
  const { store, settings } = service
  const { by, since, until, csv, currency = settings.currency } = parseOptions(optionsSchema, rawOptions)
  if (csv && cli.json) throw new UsageError('Choose one of --csv and --json.')
  if (since && until && since > until) throw new UsageError('--since is after --until.')
  const rows = queryUsage(store, { by, since, until }).map(roundCosts)
  if (csv) {
    const columns = [...by, ...MEASURES]
    const lines = rows.map((row) => formatCsvLine(columns.map((column) => row[column])))
    // Without a byte order mark, Excel decodes the file in the system's legacy encoding.
    const byteOrderMark = lines.some((line) => /\P{ASCII}/u.test(line)) ? '\ufeff' : ''
    for (const line of [byteOrderMark + formatCsvLine(columns), ...lines]) await cli.writeLine(line)
    return
  }
  const total = roundCosts(sumTotals(rows))
  const capitalize = (name: Dimension) => name.charAt(0).toUpperCase() + name.slice(1)
  const serializedRows = rows.map((row) => ({
    ...Object.fromEntries(by.map((name) => [name, row[name]])),
    ...serializeTotals(row),
  }))
  cli.printReport({ rows: serializedRows, total: serializeTotals(total) }, () =>
    rows.length === 0
      ? 'No usage is recorded for that time.'
      : [
          ...cli.formatTable([
            [...by.map(capitalize), ...HEADER],
            ...rows.map((row) => [...by.map((name) => row[name] || '-'), ...formatTotalsCells(row, currency)]),
            [...by.map((_, column) => (column === 0 ? 'Total' : '')), ...formatTotalsCells(total, currency)],
          ]),
          '',
          `List prices: ${describePriceDate(service)}`,
        ],
  )
}
