import { useState } from 'react'
import type { SessionReport } from '../../protocol.ts'
import { LinkButton } from '../actions/link-button.tsx'
import { useHostContext, useTranslate } from '../host/host-context.ts'
import { MESSAGES } from '../messages.ts'
import { Button } from '../ui/button.tsx'
import { DisclosureButton } from '../ui/disclosure.tsx'
import { Icon } from '../ui/icons.tsx'
import { LoadErrorNotice } from '../ui/notices.tsx'
import { RichText } from '../ui/rich-text.tsx'
import { StatusFields } from '../ui/status-fields.tsx'
import { OpenItems } from './open-items.tsx'
import { TurnCard } from './turn-card.tsx'
import { useSessionReport } from './use-session-report.ts'

const VISIBLE_ITEM_COUNT = 6
const TURNS_PER_PAGE = 5

/** The first screen: what needs the user, then the turns, newest first. */
export function ReportView() {
  const translate = useTranslate()
  const { viewContext, useSessions } = useHostContext()
  const query = useSessionReport()
  const { report, openItems } = query
  const sessionId = report?.sessionId
  const sessionTitle = useSessions(({ byId }) => byId[sessionId ?? '']?.displayTitle) ?? sessionId
  const scopeLabel = sessionId === viewContext.sessionId ? MESSAGES.thisSession : MESSAGES.lastSession
  return (
    <>
      <header>
        <h2>{translate(MESSAGES.report)}</h2>
        {sessionId && <p className="belay-subtitle">{`${translate(scopeLabel)} · ${sessionTitle}`}</p>}
      </header>
      <LoadErrorNotice of={query} />
      {query.isPending && <p className="belay-empty">{translate(MESSAGES.loading)}</p>}
      {report && (
        <>
          <section className="belay-report-part" aria-label={translate(MESSAGES.needsYou)}>
            {openItems.length > 0 ? (
              <h3>{translate(MESSAGES.needsYou)}</h3>
            ) : (
              <p className="belay-notice" data-tone="good">
                <Icon name="check" />
                {translate(MESSAGES.nothingNeedsYou)}
              </p>
            )}
            <OpenItems items={openItems} limit={VISIBLE_ITEM_COUNT} />
          </section>
          <TurnList key={sessionId} report={report} />
          <StatusFields layout="tiles" facts={report.facts} />
          {report.sections.map((section, index) => (
            <ReportSection key={index} {...section} />
          ))}
        </>
      )}
    </>
  )
}

function TurnList({ report }: { report: SessionReport }) {
  const translate = useTranslate()
  const [visibleCount, setVisibleCount] = useState(TURNS_PER_PAGE)
  const { sessionId, turnCount, hasHistory } = report
  if (!sessionId || turnCount === 0) return <p className="belay-empty">{translate(MESSAGES.noTurns)}</p>
  const numbers = Array.from({ length: Math.min(visibleCount, turnCount) }, (_, index) => turnCount - index)
  const rewindLink = { section: 'core-engine', pane: 'checkpoints', action: 'rewind-session', itemId: sessionId }
  return (
    <section className="belay-report-part" aria-label={translate(MESSAGES.turns)}>
      <header>
        <h3>{translate(MESSAGES.turns)}</h3>
        {hasHistory && turnCount > 1 && <LinkButton link={rewindLink} />}
      </header>
      <ul className="belay-turns">
        {numbers.map((number) => (
          <TurnCard key={number} sessionId={sessionId} number={number} report={report} />
        ))}
      </ul>
      {visibleCount < turnCount && (
        <div className="belay-more">
          <Button label={MESSAGES.earlierTurns} onClick={() => setVisibleCount(visibleCount + 2 * TURNS_PER_PAGE)} />
        </div>
      )}
    </section>
  )
}

function ReportSection({ title, lines }: SessionReport['sections'][number]) {
  const translate = useTranslate()
  const [isOpen, setOpen] = useState(false)
  return (
    <div className="belay-report-section">
      <DisclosureButton className="belay-title" isOpen={isOpen} onToggle={setOpen}>
        {translate(title)}
      </DisclosureButton>
      {isOpen && (
        <ul>
          {lines.map((line, index) => (
            <li key={index}>
              <RichText text={line} />
            </li>
          ))}
        </ul>
      )}
    </div>
  )
}
