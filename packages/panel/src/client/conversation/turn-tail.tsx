import { useRef } from 'react'
import { ALL_SECTIONS, type SessionReport } from '../../protocol.ts'
import { ActionHost } from '../actions/action-host.tsx'
import { useLiveQuery } from '../data/use-live.ts'
import type { HostTurn } from '../host/slot-types.ts'
import { OpenItems } from '../report/open-items.tsx'
import { listTurnBadges, RewindButton, TurnBadges } from '../report/turn-summary.tsx'
import { useSessionReport } from '../report/use-session-report.ts'
import { LoadErrorNotice } from '../ui/notices.tsx'
import { useIsNearViewport } from '../ui/use-is-near-viewport.ts'

const VISIBLE_ITEM_COUNT = 3

/** Shows a turn's status, its open items and Rewind below the turn. It loads once the turn scrolls into view. */
export function TurnTail({ turn: { start, end }, sessionId }: { turn: HostTurn; sessionId: string }) {
  const ref = useRef<HTMLDivElement>(null)
  const wasVisible = useRef(false)
  if (useIsNearViewport(ref)) wasVisible.current = true
  const { report } = useSessionReport()
  return (
    <div ref={ref} className="belay belay-tail">
      {wasVisible.current && report && start && end && (
        <ActionHost>
          <TurnStatus sessionId={sessionId} since={start.time} until={end.time} report={report} />
        </ActionHost>
      )}
    </div>
  )
}

interface TurnStatusProps {
  sessionId: string
  since: number
  until: number
  report: SessionReport
}

function TurnStatus({ report, ...address }: TurnStatusProps) {
  const turnNumber = useRef<number>()
  const trigger = turnNumber.current === report.turnCount ? ALL_SECTIONS : null
  const query = useLiveQuery('turn', { ...address, omitFiles: true }, { trigger, version: report.version })
  const turn = query.value
  turnNumber.current = turn?.number
  if (!turn) return <LoadErrorNotice of={query} />
  const items = turn.number === report.turnCount ? [...turn.items, ...report.stateItems] : turn.items
  if (items.length + listTurnBadges(turn).length === 0 && !turn.changeState) return null
  return (
    <>
      <div className="belay-turn-status">
        <span className="belay-turn-name">Belay</span>
        <TurnBadges turn={turn} />
        <RewindButton turn={turn} />
      </div>
      <OpenItems items={items} limit={VISIBLE_ITEM_COUNT} />
    </>
  )
}
