import type { StatusSection } from '@dsh-belay/core-engine/api'
import { z } from '@dsh-belay/core-engine/config'
import {
  localizeError,
  type Pane,
  type StatusField,
  type StatusRegistry,
  type ViewContext,
} from '@dsh-belay/core-engine/internal'
import { ALL_SECTIONS, type Handlers, type PaneDescriptor } from '../protocol.ts'
import { HttpError } from './http-error.ts'
import { viewContextSchema } from './view-context.ts'

type StatusHandlers = Handlers<'sections' | 'glance' | 'summary' | 'page' | 'detail' | 'preview' | 'act'>

const sectionSchema = viewContextSchema.extend({ section: z.string() })
const paneSchema = sectionSchema.extend({
  pane: z.string(),
  values: z.record(z.string(), z.string()).default({}),
  cursor: z.string().optional(),
  itemId: z.string().optional(),
})
const actionSchema = paneSchema.extend({ action: z.string() })

/** Creates the API handlers that expose the sections of `registry` to the client. */
export function createStatusHandlers(registry: StatusRegistry): StatusHandlers {
  const getSection = ({ section }: { section: string }) => requireEntry(registry.sections, section, 'section')
  const getPane = (address: { section: string; pane: string }) =>
    requireEntry(getSection(address).panes, address.pane, 'pane')
  const getAction = (address: { section: string; pane: string; action: string }) =>
    requireEntry(getPane(address).actions ?? [], address.action, 'action')
  return {
    sections: () =>
      sortSections(registry).map(({ id, title, description, panes }) => ({
        id,
        title,
        description,
        panes: panes.map(toPaneDescriptor),
      })),
    glance(input) {
      const viewContext = viewContextSchema.parse(input)
      return sortSections(registry).flatMap((section) => getCompactFields(section, viewContext))
    },
    summary(input) {
      const request = sectionSchema.parse(input)
      const section = getSection(request)
      return section.getHeadline?.(request) ?? section.summary(request)
    },
    page(input) {
      const request = paneSchema.parse(input)
      return getPane(request).load(request)
    },
    detail(input) {
      const request = paneSchema.parse(input)
      return getPane(request).detail?.(request) ?? []
    },
    preview(input) {
      const request = actionSchema.parse(input)
      return getAction(request).preview?.(request) ?? {}
    },
    async act(input) {
      const request = actionSchema.parse(input)
      const action = getAction(request)
      try {
        const result = await action.run(request)
        return typeof result === 'object' && 'text' in result ? result : { text: result }
      } finally {
        // An action of one section may resolve an item that another lists.
        registry.changed(ALL_SECTIONS)
      }
    },
  }
}

/** Plugins load in any order. The core section registers first and stays first; the rest are sorted by id. */
function sortSections({ sections }: StatusRegistry): StatusSection[] {
  return [...sections.slice(0, 1), ...sections.slice(1).sort((a, b) => a.id.localeCompare(b.id))]
}

function requireEntry<Entry extends { id: string }>(entries: readonly Entry[], id: string, kind: string): Entry {
  const entry = entries.find((candidate) => candidate.id === id)
  if (entry) return entry
  throw new HttpError(404, {
    en: `There is no ${kind} "${id}". Its plugin may have been unloaded.`,
    zh: `找不到“${id}”，其插件可能已被卸载。`,
  })
}

function toPaneDescriptor({ id, title, layout, empty, filters = [], actions = [], detail }: Pane): PaneDescriptor {
  const descriptors = actions.map(({ run: _run, preview, ...descriptor }) => ({ ...descriptor, hasPreview: !!preview }))
  return { id, title, layout, empty, filters, actions: descriptors, hasDetail: detail !== undefined }
}

/** Returns an error field if `section` throws, so that the other sections still render. */
function getCompactFields(section: StatusSection, viewContext: ViewContext): readonly StatusField[] {
  try {
    return section.getCompactSummary?.(viewContext) ?? []
  } catch (error) {
    return [{ label: section.title, value: localizeError(error), tone: 'danger' }]
  }
}
