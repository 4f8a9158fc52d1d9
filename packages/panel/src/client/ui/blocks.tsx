import type { DetailBlock } from '@dsh-belay/core-engine/internal'
import { memo } from 'react'
import { useTranslate } from '../host/host-context.ts'
import { splitDiffRuns } from './diff-runs.ts'

export const Blocks = memo(({ blocks = [] }: { blocks: readonly DetailBlock[] | undefined }) => {
  const translate = useTranslate()
  return blocks.map(({ label, format, text, tone }, index) => (
    <figure key={index} className="belay-block" data-tone={tone}>
      <figcaption>{translate(label)}</figcaption>
      <Preformatted format={format} text={translate(text)} />
    </figure>
  ))
})

export const Preformatted = memo(({ format, text }: { format: DetailBlock['format']; text: string }) => (
  <pre className="belay-pre">
    {format === 'plain'
      ? text
      : splitDiffRuns(text).map((run, index) => (
          <span key={index} data-kind={run.kind}>
            {run.text}
          </span>
        ))}
  </pre>
))
