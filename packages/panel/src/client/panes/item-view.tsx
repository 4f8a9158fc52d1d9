import type { PaneItem } from '@dsh-belay/core-engine/internal'
import { memo, useState } from 'react'
import type { PaneAddress, PaneDescriptor } from '../../protocol.ts'
import { LinkButton } from '../actions/link-button.tsx'
import { useHostContext, useTranslate } from '../host/host-context.ts'
import { Badge } from '../ui/badge.tsx'
import { DisclosureButton } from '../ui/disclosure.tsx'
import { formatTimestamp } from '../ui/format.ts'
import { RichText } from '../ui/rich-text.tsx'
import { StatusFields } from '../ui/status-fields.tsx'
import { Detail } from './detail.tsx'

interface Props {
  item: PaneItem
  pane: PaneDescriptor
  address: PaneAddress
  onActionDone(): void
  onFilter(name: string, value: string): void
}

export const ItemView = memo(({ item, pane, address, onActionDone, onFilter }: Props) => {
  const translate = useTranslate()
  const { language } = useHostContext()
  const [isOpen, setOpen] = useState(false)
  const { id: itemId, title, subtitle, at, badges = [], session, values } = item
  const sessionFilter = pane.filters?.find(({ type }) => type === 'session')
  const actionLinks = pane.actions
    .filter(({ id, on }) => on === 'item' && item.actions?.includes(id))
    .map(({ id }) => ({ section: address.section, pane: pane.id, action: id, itemId, values }))
  return (
    <li className="belay-item" data-open={isOpen || !pane.hasDetail}>
      <div className="belay-item-head">
        {pane.hasDetail ? (
          <DisclosureButton className="belay-title" isOpen={isOpen} onToggle={setOpen}>
            <span>{translate(title)}</span>
          </DisclosureButton>
        ) : (
          <h3 className="belay-title">{translate(title)}</h3>
        )}
        {at !== undefined && <time>{formatTimestamp(at, language)}</time>}
      </div>
      {subtitle && (
        <p className="belay-subtitle">
          <RichText text={subtitle} />
        </p>
      )}
      <div className="belay-item-foot">
        <div className="belay-badges">
          {badges.map((badge, index) => (
            <Badge key={index} {...badge} />
          ))}
          {session && (
            <SessionName id={session} onSelect={sessionFilter && (() => onFilter(sessionFilter.name, session))} />
          )}
        </div>
        <StatusFields layout={pane.layout === 'cards' ? 'rows' : 'inline'} facts={item.facts} />
        <div className="belay-actions">
          {[...actionLinks, ...(item.links ?? [])].map((link) => (
            <LinkButton key={`${link.pane}/${link.action}`} link={link} subject={title} onDone={onActionDone} />
          ))}
        </div>
      </div>
      {isOpen && <Detail address={{ ...address, itemId }} />}
    </li>
  )
})

function SessionName({ id, onSelect }: { id: string; onSelect: (() => void) | undefined }) {
  const name = useHostContext().useSessions(({ byId }) => byId[id]?.displayTitle) ?? id
  if (!onSelect) return <span className="belay-session">{name}</span>
  return (
    <button type="button" className="belay-session" title={id} onClick={onSelect}>
      {name}
    </button>
  )
}
