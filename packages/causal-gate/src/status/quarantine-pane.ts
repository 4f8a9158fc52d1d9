import { createLocalizedError, localizeRecognizedText, type Pane, type PaneItem } from '@dsh-belay/core-engine/internal'
import type { Quarantine, QuarantineEntry } from '../gates/quarantine.ts'
import { PANEL_SOURCE, QUARANTINE_LABEL } from './fields.ts'

const PAGE_SIZE = 50
const FAULT_LABELS = {
  malformed: { en: 'Malformed call', zh: '调用格式错误' },
  contradictory: { en: 'Call contradicts itself', zh: '调用自相矛盾' },
  crashing: { en: 'Keeps crashing', zh: '反复崩溃' },
}

export function createQuarantinePane(quarantine: Quarantine): Pane {
  return {
    id: 'quarantine',
    title: QUARANTINE_LABEL,
    layout: 'list',
    empty: {
      en: 'Nothing is quarantined. A malformed call, or a tool that keeps crashing, would appear here.',
      zh: '没有被隔离的内容。格式错误的调用或反复崩溃的工具会显示在这里。',
    },
    actions: [
      {
        id: 'release',
        on: 'item',
        label: { en: 'Release', zh: '解除' },
        run({ itemId }) {
          // An empty selector would release every entry.
          const [entry] = itemId ? quarantine.releaseEntries({}, itemId, PANEL_SOURCE) : []
          if (!entry) throw createLocalizedError({ en: 'This entry was already released.', zh: '该条目已解除。' })
          return { en: `Released the ${entry.tool} call.`, zh: `已解除对 ${entry.tool} 调用的隔离。` }
        },
      },
    ],
    load({ cursor }) {
      const entries = quarantine.listEntries({}).filter(({ id }) => !cursor || id < Number(cursor))
      const items = entries.slice(-PAGE_SIZE).reverse().map(toPaneItem)
      return { items, ...(entries.length > PAGE_SIZE && { next: String(items.at(-1)?.id) }) }
    },
  }
}

function toPaneItem({ id, session, tool, kind, cause, at }: QuarantineEntry): PaneItem {
  return {
    id: String(id),
    title: tool,
    subtitle: localizeRecognizedText(cause, 'quarantine.cause.'),
    at,
    session,
    badges: [{ text: FAULT_LABELS[kind], tone: 'warning' }],
    actions: ['release'],
  }
}
