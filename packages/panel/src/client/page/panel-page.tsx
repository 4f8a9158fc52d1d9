import { type ReactNode, useEffect, useRef } from 'react'
import { ActionHost } from '../actions/action-host.tsx'
import { useSections } from '../data/use-sections.ts'
import { useTranslate } from '../host/host-context.ts'
import { pageLocation, REPORT_LOCATION, REPORT_SECTION_ID } from '../host/navigation.ts'
import { MESSAGES } from '../messages.ts'
import { useObservableValue } from '../observable-value.ts'
import { SectionView } from '../panes/section-view.tsx'
import { GuardNotice } from '../report/guard.tsx'
import { ReportView } from '../report/report-view.tsx'
import { ErrorBoundary, LoadErrorNotice } from '../ui/notices.tsx'
import { Tabs } from '../ui/tabs.tsx'

const REPORT_TAB = { id: REPORT_SECTION_ID, title: MESSAGES.report }

/** `navigationFooter` is rendered below the list of sections. */
export function PanelPage({ navigationFooter }: { navigationFooter?: ReactNode }) {
  const translate = useTranslate()
  const query = useSections()
  const location = useObservableValue(pageLocation)
  const section = query.sections.find(({ id }) => id === location.section)
  const selectedTab = section ?? REPORT_TAB
  const scroller = useRef<HTMLDivElement>(null)
  useEffect(() => void scroller.current?.scrollTo(0, 0), [selectedTab.id])
  // The page always reopens on the report.
  useEffect(() => () => pageLocation.set(REPORT_LOCATION), [])
  return (
    <div ref={scroller} className="belay belay-page">
      <div className="belay-page-layout">
        <nav>
          <h1>Belay</h1>
          <Tabs
            label={MESSAGES.sections}
            level="sections"
            tabs={[REPORT_TAB, ...query.sections]}
            selected={selectedTab.id}
            onSelect={(id) => pageLocation.set({ section: id })}
          />
          {navigationFooter}
        </nav>
        <div key={selectedTab.id} className="belay-content" role="tabpanel" aria-label={translate(selectedTab.title)}>
          <ActionHost>
            <GuardNotice />
            <LoadErrorNotice of={query} />
            <ErrorBoundary>
              {section ? <SectionView section={section} paneId={location.pane} /> : <ReportView />}
            </ErrorBoundary>
          </ActionHost>
        </div>
      </div>
    </div>
  )
}
