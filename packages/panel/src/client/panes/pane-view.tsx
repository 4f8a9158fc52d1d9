import { useCallback, useEffect, useMemo, useRef, useState } from 'react'
import type { PaneDescriptor } from '../../protocol.ts'
import { FieldInput } from '../actions/field-input.tsx'
import { LinkButton } from '../actions/link-button.tsx'
import { usePages } from '../data/use-pages.ts'
import { useHostContext, useTranslate } from '../host/host-context.ts'
import { MESSAGES } from '../messages.ts'
import { Button } from '../ui/button.tsx'
import { ChartView } from '../ui/chart.tsx'
import { LoadErrorNotice } from '../ui/notices.tsx'
import { RichText } from '../ui/rich-text.tsx'
import { StatusFields } from '../ui/status-fields.tsx'
import { useIsNearViewport } from '../ui/use-is-near-viewport.ts'
import { ItemView } from './item-view.tsx'

export function PaneView({ section, pane }: { section: string; pane: PaneDescriptor }) {
  const translate = useTranslate()
  const { viewContext } = useHostContext()
  const [filterValues, setFilterValues] = useState<Record<string, string>>({})
  const address = useMemo(
    () => ({ ...viewContext, section, pane: pane.id, values: filterValues }),
    [viewContext, section, pane.id, filterValues],
  )
  const pages = usePages(address)
  const { facts, charts = [], items = [], next, values } = pages.value ?? {}
  const setFilter = useCallback(
    (name: string, value: string) => setFilterValues((previous) => ({ ...previous, [name]: value })),
    [],
  )
  const isFiltered = Object.values(filterValues).some((value) => value.trim())
  // Until the first page has loaded, the initial values of the pane's actions are unknown.
  const paneActions = pages.value || pages.errorText ? pane.actions.filter(({ on }) => on === 'pane') : []

  return (
    <div className="belay-pane" role="tabpanel" aria-label={translate(pane.title)} aria-busy={pages.isPending}>
      <div className="belay-toolbar">
        {pane.filters?.map((field) => (
          <FieldInput
            key={field.name}
            field={field}
            value={filterValues[field.name] ?? ''}
            onChange={(value) => setFilter(field.name, value)}
          />
        ))}
        <StatusFields layout="inline" facts={facts} />
        <div className="belay-actions">
          {paneActions.map(({ id }) => (
            <LinkButton key={id} link={{ section, pane: pane.id, action: id, values }} onDone={pages.reloadAll} />
          ))}
        </div>
      </div>
      <LoadErrorNotice of={pages} />
      {charts.map((chart) => (
        <ChartView key={translate(chart.title)} chart={chart} />
      ))}
      <ul className={`belay-${pane.layout}`}>
        {items.map((item) => (
          <ItemView
            key={item.id}
            item={item}
            pane={pane}
            address={address}
            onActionDone={pages.reloadAll}
            onFilter={setFilter}
          />
        ))}
      </ul>
      {!pages.errorText && items.length + charts.length === 0 && (
        <p className="belay-empty">
          <RichText text={!pages.value ? MESSAGES.loading : isFiltered ? MESSAGES.noMatch : pane.empty} />
        </p>
      )}
      {next !== undefined && <LoadMoreButton key={next} onReached={pages.showMore} />}
    </div>
  )
}

/** Calls `onReached` on click, or when the button scrolls near the viewport. */
function LoadMoreButton({ onReached }: { onReached(): void }) {
  const ref = useRef<HTMLDivElement>(null)
  const isNear = useIsNearViewport(ref)
  useEffect(() => void (isNear && onReached()), [isNear, onReached])
  return (
    <div ref={ref} className="belay-more">
      <Button label={MESSAGES.more} onClick={onReached} />
    </div>
  )
}
