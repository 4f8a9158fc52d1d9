import type { Chart } from '@dsh-belay/core-engine/internal'
import { useTranslate } from '../host/host-context.ts'
import { computeAxisMax, formatAmount } from './format.ts'

/** Scales each series separately, from zero to the maximum in its legend. */
export function ChartView({ chart: { title, labels, series } }: { chart: Chart }) {
  const translate = useTranslate()
  const scaled = series.map((entry) => ({
    ...entry,
    top: entry.unit === '%' ? 100 : computeAxisMax(Math.max(...entry.values.map(Number))),
  }))
  const formatDataPoint = (index: number) =>
    [
      labels[index],
      ...series.map(({ name, unit, values }) => `${translate(name)} ${formatAmount(values[index], unit)}`),
    ].join(' · ')
  return (
    <figure className="belay-chart">
      <figcaption>{translate(title)}</figcaption>
      <div className="belay-axis">
        {scaled.map(({ name, kind, unit, top: axisMax }) => (
          <span key={translate(name)} data-kind={kind}>
            {translate(name)} 0–{formatAmount(axisMax, unit)}
          </span>
        ))}
      </div>
      <div className="belay-plot">
        <svg viewBox={`0 0 ${labels.length} 1`} preserveAspectRatio="none" aria-hidden="true">
          {scaled.map(({ name, kind, values, top: axisMax }) => (
            <path key={translate(name)} data-kind={kind} d={buildSvgPath(kind, values, axisMax)} />
          ))}
        </svg>
        {labels.map((label, index) => (
          <span key={label} role="img" aria-label={formatDataPoint(index)} title={formatDataPoint(index)} />
        ))}
      </div>
      <div className="belay-axis">
        <span>{labels[0]}</span>
        <span>{labels[Math.floor(labels.length / 2)]}</span>
        <span>{labels.at(-1)}</span>
      </div>
    </figure>
  )
}

function buildSvgPath(kind: 'bar' | 'line', values: readonly (number | null)[], axisMax: number): string {
  const buildSegment = (value: number | null, index: number) => {
    if (value === null) return ''
    const y = 1 - value / axisMax
    if (kind === 'bar') return `M${index + 0.2} 1V${y}h.6V1z`
    // The horizontal segment keeps a value between two `null` values visible.
    return `${typeof values[index - 1] === 'number' ? 'L' : 'M'}${index + 0.4} ${y}h.2`
  }
  return values.map(buildSegment).join('')
}
