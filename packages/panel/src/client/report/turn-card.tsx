import { ALL_SECTIONS, type SessionReport } from '../../protocol.ts'
import { useLiveQuery } from '../data/use-live.ts'
import { useHostContext, useTranslate } from '../host/host-context.ts'
import { formatTurnName } from '../messages.ts'
import { formatTimestamp } from '../ui/format.ts'
import { LoadErrorNotice } from '../ui/notices.tsx'
import { FileList } from './file-list.tsx'
import { RewindButton, TurnBadges } from './turn-summary.tsx'

interface Props {
  sessionId: string
  number: number
  report: SessionReport
}

export function TurnCard({ sessionId, number, report }: Props) {
  const translate = useTranslate()
  const { language } = useHostContext()
  const trigger = number === report.turnCount ? ALL_SECTIONS : null
  const query = useLiveQuery('turn', { sessionId, number }, { trigger, version: report.version })
  const turn = query.value
  return (
    <li className="belay-turn" aria-busy={turn === undefined}>
      <div className="belay-item-head">
        <h4 className="belay-title" title={turn?.prompt}>
          <span className="belay-turn-name">{translate(formatTurnName(number))}</span> {turn?.prompt}
        </h4>
        {turn && <time>{formatTimestamp(turn.startedAt, language)}</time>}
      </div>
      <LoadErrorNotice of={query} />
      {turn && (
        <>
          <div className="belay-turn-status">
            <TurnBadges turn={turn} />
            <RewindButton turn={turn} />
          </div>
          <FileList sessionId={sessionId} turn={turn} />
        </>
      )}
    </li>
  )
}
