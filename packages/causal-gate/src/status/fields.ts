import type { StatusField, ViewContext } from '@dsh-belay/core-engine/internal'
import type { CausalGateState } from '../gates/causal-gate-state.ts'
import { formatScope, isScopeEmpty } from '../scope/scope.ts'

/** Names the web UI in the audit log. */
export const PANEL_SOURCE = 'the panel'
export const SECTION_ID = 'causal-gate'
export const QUARANTINE_LABEL = { en: 'Quarantine', zh: '隔离' }

export function getScopeField({ scopes }: CausalGateState, viewContext: ViewContext): StatusField {
  const { scope } = scopes.getDeclaration(viewContext)
  return {
    label: { en: 'Scope', zh: '授权范围' },
    value: isScopeEmpty(scope) ? { en: 'none', zh: '无' } : formatScope(scope),
  }
}

/** The fields of `belay status`, for one session or, without `sessionId`, for a workspace. */
export function getStatusFields(state: CausalGateState, viewContext: ViewContext): StatusField[] {
  const isOpen = state.circuitBreaker.listStatuses(viewContext).some((breaker) => breaker.open)
  const quarantineCount = state.quarantine.listEntries(viewContext).length
  return [
    getScopeField(state, viewContext),
    {
      label: { en: 'Stop-loss', zh: '止损' },
      value: isOpen ? { en: 'open', zh: '已触发' } : { en: 'closed', zh: '未触发' },
      tone: isOpen ? 'danger' : 'good',
    },
    { label: QUARANTINE_LABEL, value: String(quarantineCount), tone: quarantineCount ? 'warning' : 'muted' },
  ]
}
