import type { ReportItem } from '../../protocol.ts'
import { LinkButton } from '../actions/link-button.tsx'
import { Icon } from '../ui/icons.tsx'
import { RichText } from '../ui/rich-text.tsx'
import { useLimitedList } from '../ui/use-limited-list.tsx'

/** Lists what needs the user, with its buttons. At first it shows at most `limit` items. */
export function OpenItems({ items, limit }: { items: readonly ReportItem[]; limit: number }) {
  const { visibleEntries, showAllButton } = useLimitedList(items, limit)
  if (items.length === 0) return null
  return (
    <div className="belay-open-items">
      <ul>
        {visibleEntries.map(({ text, tone, links, command }, index) => (
          <li key={index} data-tone={tone}>
            <Icon name="warning" />
            <p>
              <RichText text={text} />
              {!links && command && <code className="belay-command">{command}</code>}
            </p>
            <div className="belay-actions">
              {links?.map((link) => (
                <LinkButton key={`${link.pane}/${link.action}/${link.itemId}`} link={link} />
              ))}
            </div>
          </li>
        ))}
      </ul>
      {showAllButton}
    </div>
  )
}
