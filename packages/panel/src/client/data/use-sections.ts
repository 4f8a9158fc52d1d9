import type { PaneLink } from '@dsh-belay/core-engine/internal'
import type { ActionDescriptor, PaneDescriptor, SectionDescriptor } from '../../protocol.ts'
import { useLiveQuery } from './use-live.ts'

/** Cached, so that a reopened page can request its rows immediately. */
let lastSections: readonly SectionDescriptor[] = []

export function useSections() {
  const query = useLiveQuery('sections', {})
  lastSections = query.value ?? lastSections
  return { ...query, sections: lastSections }
}

/** Returns `undefined` if the target of `link` does not exist, as when its plugin is not installed. */
export function resolveLink(
  sections: readonly SectionDescriptor[],
  link: PaneLink,
): { pane: PaneDescriptor; action: ActionDescriptor | undefined } | undefined {
  const pane = sections.find(({ id }) => id === link.section)?.panes.find(({ id }) => id === link.pane)
  const action = pane?.actions.find(({ id }) => id === link.action)
  return pane && (action || link.action === undefined) ? { pane, action } : undefined
}
