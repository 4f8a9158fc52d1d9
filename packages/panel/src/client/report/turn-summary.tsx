import type { TurnReport } from '../../protocol.ts'
import { LinkButton } from '../actions/link-button.tsx'
import { useTranslate } from '../host/host-context.ts'
import { formatTurnName, MESSAGES } from '../messages.ts'
import { Badge, type BadgeProps } from '../ui/badge.tsx'

const STATUS_BADGES: Record<string, BadgeProps> = {
  verified: { text: { en: 'Checks passed', zh: '检查已通过' }, tone: 'good' },
  failed: { text: { en: 'Checks failed', zh: '检查未通过' }, tone: 'danger' },
  stale: { text: { en: 'Changed after the last check', zh: '上次检查后又有改动' }, tone: 'warning' },
  unverified: { text: { en: 'Not checked', zh: '未经检查' }, tone: 'warning' },
  unchanged: { text: { en: 'Nothing to check', zh: '无需检查' } },
}

const ENDING_BADGES: Record<string, BadgeProps> = {
  'still running': { text: { en: 'Running', zh: '进行中' } },
  stopped: { text: { en: 'Stopped by Belay', zh: '已被 Belay 停止' }, tone: 'danger' },
  failed: { text: { en: 'Ended with an error', zh: '因错误结束' }, tone: 'danger' },
  cancelled: { text: { en: 'Cancelled', zh: '已取消' } },
  interrupted: { text: { en: 'Interrupted', zh: '已中断' }, tone: 'danger' },
}

export function listTurnBadges({ status = '', ending = '', changeState }: TurnReport): BadgeProps[] {
  const rewoundBadges = changeState === 'rewound' ? [{ text: MESSAGES.rewound }] : []
  return [...rewoundBadges, ENDING_BADGES[ending] ?? [], STATUS_BADGES[status] ?? []].flat()
}

export function TurnBadges({ turn }: { turn: TurnReport }) {
  const translate = useTranslate()
  return (
    <>
      {listTurnBadges(turn).map((badge, index) => (
        <Badge key={index} {...badge} />
      ))}
      {turn.cost && <span className="belay-cost">{translate(turn.cost)}</span>}
    </>
  )
}

export function RewindButton({ turn }: { turn: TurnReport }) {
  const translate = useTranslate()
  if (turn.changeState !== 'in-effect' || turn.ending === 'still running') return null
  const link = { section: 'core-engine', pane: 'checkpoints', action: 'rewind', itemId: turn.historyId }
  const subject = [translate(formatTurnName(turn.number)), turn.prompt ?? []].flat().join(' · ')
  return (
    <div className="belay-actions">
      <LinkButton link={link} subject={subject} />
    </div>
  )
}
