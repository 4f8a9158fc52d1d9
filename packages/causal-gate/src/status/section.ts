import type { StatusSection } from '@dsh-belay/core-engine/api'
import {
  localizeMessage,
  type OpenItem,
  openViewedSession,
  type StatusField,
  type ViewContext,
} from '@dsh-belay/core-engine/internal'
import type { CausalGateState } from '../gates/causal-gate-state.ts'
import { isScopeEmpty } from '../scope/scope.ts'
import { getScopeField, getStatusFields, SECTION_ID } from './fields.ts'
import { createQuarantinePane } from './quarantine-pane.ts'
import type { StatusDependencies } from './scope-holders.ts'
import { createSessionsPane } from './sessions-pane.ts'

const MAX_OPEN_ITEMS = 10
/** The rule's title says the same in plain words. */
const HIDDEN = { en: '', zh: '' }

const TIMELINE_LABELS: NonNullable<StatusSection['labels']> = {
  scope: { en: 'Scope set', zh: '已设置范围' },
  'stop-loss': { en: 'Stop-loss', zh: '止损' },
  advice: { en: 'Advice', zh: '建议' },
  quarantine: { en: 'Quarantined', zh: '已隔离' },
  untrusted: { en: 'Untrusted text', zh: '不可信文本' },
  'stage R': { en: 'No approval overrides this', zh: '任何批准都不能放行' },
  ...Object.fromEntries(['scope', 'S', 'D', 'H', 'M', 'speech', 'advisor'].map((stage) => [`stage ${stage}`, HIDDEN])),
  'the scope': { en: 'the scope', zh: '授权范围' },
  'the tool being reloaded': { en: 'the tool being reloaded', zh: '工具重新加载' },
}

export function createStatusSection(dependencies: StatusDependencies): StatusSection {
  const { state, belay } = dependencies
  /** A sub-agent has the state of its top-level session. */
  const toRootFilter = (viewContext: ViewContext): ViewContext => ({
    ...viewContext,
    sessionId: openViewedSession(belay, viewContext)?.id ?? viewContext.sessionId,
  })
  return {
    id: SECTION_ID,
    title: { en: 'Scope and stop-loss', zh: '范围与止损' },
    description: {
      en: 'A scope lets the agent destroy things without asking. After repeated violations, the stop-loss makes every change ask. Covers all workspaces.',
      zh: '授权范围允许智能体不经询问销毁其中的内容。多次违规后，止损会让每次修改都需批准。涵盖所有工作区。',
    },
    labels: TIMELINE_LABELS,
    summary: (viewContext) => getStatusFields(state, toRootFilter(viewContext)),
    getHeadline: () => getTotalFields(state),
    getCompactSummary(viewContext) {
      const filter = toRootFilter(viewContext)
      return isScopeEmpty(state.scopes.getDeclaration(filter).scope) ? [] : [getScopeField(state, filter)]
    },
    listOpenItems: (viewContext) =>
      viewContext.sessionId || viewContext.workspace ? listOpenItems(state, toRootFilter(viewContext)) : [],
    panes: [createSessionsPane(dependencies), createQuarantinePane(state.quarantine)],
  }
}

/** Counts over all workspaces, as the panes list them. */
function getTotalFields({ circuitBreaker, quarantine }: CausalGateState): StatusField[] {
  const openCount = circuitBreaker.listStatuses({}).filter(({ open }) => open).length
  const quarantineCount = quarantine.listEntries({}).length
  return [
    {
      label: { en: 'Sessions with an open stop-loss', zh: '已触发止损的会话' },
      value: String(openCount),
      tone: openCount ? 'danger' : 'muted',
    },
    {
      label: { en: 'Quarantined calls', zh: '被隔离的调用' },
      value: String(quarantineCount),
      tone: quarantineCount ? 'warning' : 'muted',
    },
  ]
}

function listOpenItems({ circuitBreaker, quarantine }: CausalGateState, filter: ViewContext): OpenItem[] {
  const breakers = circuitBreaker.listStatuses(filter).filter(({ open }) => open)
  const breakerItems = breakers.map(({ session, causeMessages }): OpenItem => {
    const { en, zh } = localizeMessage(causeMessages)
    return {
      text: {
        en: `The stop-loss is open after ${en}, so every change needs your approval.`,
        zh: `止损已触发（${zh}），每次修改都需要你批准。`,
      },
      tone: 'danger',
      links: [{ section: SECTION_ID, pane: 'sessions', action: 'heal', itemId: session }],
    }
  })
  const quarantineItems = quarantine.listEntries(filter).map(
    ({ id, tool }): OpenItem => ({
      text: { en: `A faulty ${tool} call is quarantined.`, zh: `一个有问题的 ${tool} 调用已被隔离。` },
      tone: 'warning',
      links: [
        { section: SECTION_ID, pane: 'quarantine', label: { en: 'Details', zh: '详情' } },
        { section: SECTION_ID, pane: 'quarantine', action: 'release', itemId: String(id) },
      ],
    }),
  )
  return [...breakerItems, ...quarantineItems].slice(0, MAX_OPEN_ITEMS)
}
