import {
  type ActionResult,
  localizeMessage,
  type Pane,
  type PaneAction,
  type PaneItem,
  type PaneRequest,
  type StatusField,
} from '@dsh-belay/core-engine/internal'
import { RESOURCE_KINDS } from '../config.ts'
import type { CausalGateState } from '../gates/causal-gate-state.ts'
import type { BreakerStatus } from '../gates/session-circuit-breaker.ts'
import { formatScope, isScopeEmpty, parseScope, tokenizeScope } from '../scope/scope.ts'
import { getScopeField, PANEL_SOURCE } from './fields.ts'
import {
  getHolderId,
  listScopeHolders,
  requireHolder,
  type ScopeHolder,
  type StatusDependencies,
} from './scope-holders.ts'
import { listUnmatchedGlobs, previewScope } from './scope-preview.ts'

const OPEN_BADGE = {
  text: { en: 'Stop-loss open: every change asks', zh: '止损已触发：每次修改都需批准' },
  tone: 'danger',
} as const
const TITLES = {
  viewed: { en: 'This session', zh: '本会话' },
  other: { en: 'Another session', zh: '其他会话' },
  workspace: { en: 'Every session in the workspace', zh: '工作区内的所有会话' },
}

export function createSessionsPane(dependencies: StatusDependencies): Pane {
  return {
    id: 'sessions',
    title: { en: 'Sessions', zh: '会话' },
    layout: 'cards',
    empty: { en: 'Open a session to set its scope.', zh: '打开一个会话后即可设置其授权范围。' },
    actions: createActions(dependencies),
    load: (request) => ({
      items: listScopeHolders(dependencies, request).map((holder) => createCard(dependencies.state, holder, request)),
    }),
  }
}

function createActions(dependencies: StatusDependencies): PaneAction[] {
  const { state } = dependencies
  const parseTypedScope = ({ values }: PaneRequest) => parseScope(tokenizeScope(values.scope ?? ''))
  return [
    {
      id: 'heal',
      on: 'item',
      label: { en: 'Heal', zh: '复位' },
      confirm: {
        en: 'Clear the recorded violations, so that ordinary changes run without asking?',
        zh: '清除已记录的违规，让普通修改无需询问即可执行？',
      },
      fields: [
        {
          name: 'note',
          type: 'text',
          label: { en: 'Note', zh: '备注' },
          placeholder: { en: 'optional, for the audit log', zh: '可选，记入审计日志' },
        },
      ],
      run(request) {
        const holder = requireHolder(dependencies, request)
        const statuses = state.resetCircuitBreaker(holder, request.values.note ?? '', PANEL_SOURCE)
        return statuses.some(({ open }) => open)
          ? { en: 'The stop-loss is closed again.', zh: '止损已复位。' }
          : { en: 'The stop-loss was not open. The violations are cleared.', zh: '止损未触发，违规记录已清除。' }
      },
    },
    {
      id: 'scope',
      on: 'item',
      label: { en: 'Set scope', zh: '设置范围' },
      fields: [
        {
          name: 'scope',
          type: 'text',
          label: { en: 'May be destroyed without asking', zh: '无需询问即可销毁' },
          placeholder: 'tmp/** resource:container',
          help: {
            en: `Globs relative to the workspace, separated by spaces, and \`resource:KIND\`. Kinds: ${RESOURCE_KINDS.join(', ')}.`,
            zh: `相对于工作区的通配符，以空格分隔；也可写 \`resource:类型\`。类型：${RESOURCE_KINDS.join('、')}。`,
          },
          required: true,
        },
      ],
      preview: (request) => previewScope(parseTypedScope(request), requireHolder(dependencies, request).workspace),
      run(request): ActionResult {
        const [holder, scope] = [requireHolder(dependencies, request), parseTypedScope(request)]
        state.scopes.declareScope(holder, scope, PANEL_SOURCE)
        const { text = '', tone } = previewScope(scope, holder.workspace)
        const warning = localizeMessage(text)
        const description = formatScope(scope)
        return {
          text: {
            en: `Scope set: ${description}. ${warning.en}`.trim(),
            zh: `已设置范围：${description}。${warning.zh}`,
          },
          tone,
        }
      },
    },
    {
      id: 'withdraw',
      on: 'item',
      label: { en: 'Withdraw', zh: '撤回' },
      run(request) {
        state.scopes.declareScope(requireHolder(dependencies, request), parseScope([]), PANEL_SOURCE)
        return {
          en: 'The scope is withdrawn. Destructive calls ask again.',
          zh: '已撤回授权范围，破坏性调用会重新询问。',
        }
      },
    },
  ]
}

function createCard(state: CausalGateState, holder: ScopeHolder, request: PaneRequest): PaneItem {
  const { sessionId, workspace } = holder
  const { scope, declaredAt } = state.scopes.getDeclaration(holder)
  const hasScope = !isScopeEmpty(scope)
  const [breaker] = sessionId === undefined ? [] : state.circuitBreaker.listStatuses(holder)
  const unmatched = listUnmatchedGlobs(scope, workspace).join(' ')
  const facts: StatusField[] = [getScopeField(state, holder)]
  if (unmatched) facts.push({ label: { en: 'Matches nothing', zh: '没有匹配' }, value: unmatched, tone: 'warning' })
  if (hasScope && sessionId) facts.push(createAllowanceField(state, sessionId, declaredAt))
  if (breaker) facts.push(createViolationsField(breaker))
  const kind = sessionId === undefined ? 'workspace' : sessionId === request.sessionId ? 'viewed' : 'other'
  return {
    id: getHolderId(holder),
    title: TITLES[kind],
    subtitle: workspace,
    session: kind === 'other' ? sessionId : undefined,
    badges: breaker?.open ? [OPEN_BADGE] : [],
    facts,
    actions: [...(breaker ? ['heal'] : []), 'scope', ...(hasScope ? ['withdraw'] : [])],
    values: { scope: hasScope ? formatScope(scope) : '' },
  }
}

function createAllowanceField({ actionBudget }: CausalGateState, sessionId: string, declaredAt: number): StatusField {
  const { remaining } = actionBudget.getBalance(sessionId, declaredAt)
  const { budget } = actionBudget
  return {
    label: { en: 'Destructive calls it still covers', zh: '还可放行的破坏性调用' },
    value: { en: `${remaining} of ${budget}`, zh: `${remaining} 次，共 ${budget} 次` },
    share: remaining / budget,
    ...(remaining === 0 && { tone: 'warning' }),
  }
}

function createViolationsField({ causeMessages, points, threshold, open }: BreakerStatus): StatusField {
  return {
    label: { en: 'Recent violations', zh: '近期违规' },
    value: localizeMessage(causeMessages),
    share: Math.min(1, points / threshold),
    tone: open ? 'danger' : 'warning',
  }
}
