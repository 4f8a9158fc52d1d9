import type { SectionDescriptor } from '../../protocol.ts'
import { useLiveQuery } from '../data/use-live.ts'
import { useHostContext, useTranslate } from '../host/host-context.ts'
import { pageLocation } from '../host/navigation.ts'
import { LoadErrorNotice } from '../ui/notices.tsx'
import { RichText } from '../ui/rich-text.tsx'
import { StatusFields } from '../ui/status-fields.tsx'
import { Tabs } from '../ui/tabs.tsx'
import { PaneView } from './pane-view.tsx'

export function SectionView({ section, paneId }: { section: SectionDescriptor; paneId: string | undefined }) {
  const translate = useTranslate()
  const { id, title, description, panes } = section
  const summary = useLiveQuery('summary', { ...useHostContext().viewContext, section: id })
  const pane = panes.find((candidate) => candidate.id === paneId) ?? panes[0]
  const selectPane = (selectedId: string) => pageLocation.set({ section: id, pane: selectedId })
  return (
    <>
      <header>
        <h2>{translate(title)}</h2>
        {description && (
          <p className="belay-subtitle">
            <RichText text={description} />
          </p>
        )}
      </header>
      <LoadErrorNotice of={summary} />
      <StatusFields layout="tiles" facts={summary.value} />
      {pane && <Tabs label={title} level="panes" tabs={panes} selected={pane.id} onSelect={selectPane} />}
      {pane && <PaneView key={pane.id} section={id} pane={pane} />}
    </>
  )
}
