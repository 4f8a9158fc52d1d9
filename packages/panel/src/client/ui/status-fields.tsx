import type { StatusField } from '@dsh-belay/core-engine/internal'
import { useEffect, useState } from 'react'
import { reloadAllSections } from '../data/change-stream.ts'
import { useTranslate } from '../host/host-context.ts'
import { formatCountdown } from './format.ts'
import { RichText } from './rich-text.tsx'

interface Props {
  facts: readonly StatusField[] | undefined
  layout: 'tiles' | 'rows' | 'inline'
}

export function StatusFields({ facts, layout }: Props) {
  const translate = useTranslate()
  if (!facts?.length) return null
  return (
    <dl className={`belay-facts belay-${layout}`}>
      {facts.map(({ label, value, tone, share, until }, index) => (
        <div key={index} data-tone={tone}>
          <dt>{translate(label)}</dt>
          <dd>
            <RichText text={value} />
            {until !== undefined && <Countdown key={until} until={until} />}
          </dd>
          {share !== undefined && (
            <dd className="belay-bar" aria-hidden="true">
              <span style={{ width: `${share * 100}%` }} />
            </dd>
          )}
        </div>
      ))}
    </dl>
  )
}

function Countdown({ until }: { until: number }) {
  const [now, setNow] = useState(Date.now)
  useEffect(() => {
    if (now >= until) return
    const timer = setTimeout(() => {
      setNow(Date.now())
      // The countdown has expired, so the displayed status is stale.
      if (Date.now() >= until) reloadAllSections()
    }, 1000)
    return () => clearTimeout(timer)
  }, [now, until])
  return <span role="timer"> · {formatCountdown(until - now)}</span>
}
