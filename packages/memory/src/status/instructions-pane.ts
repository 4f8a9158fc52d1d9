import type { Belay } from '@dsh-belay/core-engine/api'
import {
  createLocalizedError,
  openSessionForUpdate,
  openViewedSession,
  type Pane,
  type PaneAction,
  type PaneItem,
  sha256,
} from '@dsh-belay/core-engine/internal'
import { endSessionEntry, listSessionEntries, type SessionEntry } from '../instructions/session-instructions.ts'
import { describeEnforcement, describeRestriction } from '../instructions/standing-instructions.ts'
import type { StoredRecord } from '../records/project-repository.ts'
import type { MemoryService } from '../service.ts'
import { createAddAction, createEditAction, createForgetAction } from './record-actions.ts'

const EVERY_SESSION_BADGE = { text: { en: 'Every session', zh: '所有会话' }, tone: 'good' } as const
const THIS_SESSION_BADGE = { text: { en: 'This session only', zh: '仅本会话' } }
const PERMISSION_BADGE = { text: { en: 'Exception', zh: '例外' }, tone: 'warning' } as const

const getEntryId = (entry: SessionEntry) => `session-${sha256(JSON.stringify(entry)).slice(0, 16)}`

/** Creates the pane of the standing instructions, and of the viewed session's own instructions and exceptions. */
export function createInstructionsPane(memory: MemoryService, belay: Belay): Pane {
  const withEnforcementPreview = (action: PaneAction): PaneAction => ({
    ...action,
    preview: ({ values: { text = '' } }) => (text.trim() ? { text: describeEnforcement(text) } : {}),
  })
  return {
    id: 'instructions',
    title: { en: 'Instructions', zh: '指令' },
    layout: 'list',
    empty: {
      en: 'Instructions in your prompts, such as “never edit migrations/”, appear here. You can also add one.',
      zh: '你在提示中给出的指令（如“永远不要修改 migrations/”）会显示在这里，也可以直接添加。',
    },
    actions: [
      withEnforcementPreview(createAddAction(memory, { en: 'Add instruction', zh: '添加指令' }, true)),
      withEnforcementPreview(createEditAction(memory)),
      createForgetAction(memory),
      {
        id: 'withdraw',
        on: 'item',
        label: { en: 'Withdraw', zh: '撤回' },
        run(request) {
          const session = openSessionForUpdate(belay, request)
          const entry = listSessionEntries(session).find((each) => getEntryId(each) === request.itemId)
          if (!entry) throw createLocalizedError({ en: 'This is no longer in force.', zh: '该项已不再生效。' })
          endSessionEntry(session, entry)
          return { en: 'Withdrawn.', zh: '已撤回。' }
        },
      },
    ],
    load(request) {
      const { workspace } = request
      const session = openViewedSession(belay, request)
      const standing = workspace && memory.store.exists ? memory.getRepository(workspace).listInstructions() : []
      return {
        items: [...(session ? listSessionEntries(session) : []).map(toSessionItem), ...standing.map(toStandingItem)],
      }
    },
  }
}

function toStandingItem({ id, text, at }: StoredRecord): PaneItem {
  return {
    id,
    title: text,
    subtitle: describeEnforcement(text),
    ...(at !== undefined && { at }),
    badges: [EVERY_SESSION_BADGE],
    actions: ['edit', 'forget'],
    values: { text },
  }
}

function toSessionItem(entry: SessionEntry): PaneItem {
  const common = { id: getEntryId(entry), actions: ['withdraw'] }
  if (typeof entry === 'string')
    return { ...common, title: entry, subtitle: describeEnforcement(entry), badges: [THIS_SESSION_BADGE] }
  const { en, zh } = describeRestriction(entry)
  return {
    ...common,
    title: { en: `You allowed: ${en}`, zh: `你已允许：${zh}` },
    badges: [PERMISSION_BADGE, THIS_SESSION_BADGE],
  }
}
