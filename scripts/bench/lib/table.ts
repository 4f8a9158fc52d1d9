export interface Metric {
  figure: string
  ours: number
  peer?: number
  /** 'µs', 'ms', '%', 'MB', 'tokens'… */
  unit?: string
  /** Default: 'lower'. */
  better?: 'lower' | 'higher'
}

const NUMBER_FORMAT = new Intl.NumberFormat('en', {
  maximumSignificantDigits: 3,
  roundingPriority: 'morePrecision',
  maximumFractionDigits: 0,
})

function formatCells({ figure, ours, peer, unit = '', better = 'lower' }: Metric): string[] {
  const formatValue = (value: number) => `${NUMBER_FORMAT.format(value)} ${unit}`.trimEnd()
  if (peer === undefined) return [figure, formatValue(ours), '–', '–']
  const ratio = better === 'lower' ? peer / ours : ours / peer
  return [
    figure,
    formatValue(ours),
    formatValue(peer),
    Number.isFinite(ratio) ? `${NUMBER_FORMAT.format(ratio)}x` : '–',
  ]
}

/** Formats `metrics` as a Markdown table for docs/benchmarks.md. A ratio above 1 means that Belay is better. */
export function formatTable(peerName: string, metrics: Metric[]): string {
  const header = ['Figure', 'Belay', peerName, 'Ratio']
  const body = metrics.map(formatCells)
  const widths = header.map((_, column) => Math.max(...[header, ...body].map((row) => row[column]?.length ?? 0)))
  const separator = widths.map((width, column) => (column === 0 ? '' : ':').padStart(width, '-'))
  const padCell = (cell: string, column: number) => cell[column === 0 ? 'padEnd' : 'padStart'](widths[column] ?? 0)
  return [header, separator, ...body].map((row) => `| ${row.map(padCell).join(' | ')} |`).join('\n')
}

export function printTable(title: string, peerName: string, metrics: Metric[]): void {
  console.log(`\n${title}\n\n${formatTable(peerName, metrics)}`)
}
