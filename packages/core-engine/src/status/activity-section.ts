import type { Pane, StatusField, StatusSection } from '../model/status.ts'
import type { Storage } from '../storage/storage.ts'
import type { IntegrityMonitor } from './integrity-monitor.ts'

const COUNTERS = [
  { name: 'calls', label: { en: 'Calls checked', zh: '已检查的调用' } },
  { name: 'ask', label: { en: 'Sent to review', zh: '送审' } },
]
const MODES = {
  enforce: { value: { en: 'enforce', zh: '拦截' } },
  observe: { value: { en: 'observe', zh: '仅观察' }, tone: 'warning' },
} as const
const MODE_DESCRIPTIONS = {
  enforce: { en: 'Asks about or refuses risky calls', zh: '询问或拒绝有风险的调用' },
  observe: { en: 'Only records decisions', zh: '仅记录决策' },
}

export function createModeField(mode: keyof typeof MODES): StatusField {
  return { label: { en: 'Mode', zh: '模式' }, ...MODES[mode] }
}

export function getCounterFields(storage: Storage): StatusField[] {
  return [
    ...COUNTERS.map(({ name, label }) => ({ label, value: String(storage.counters.get(`core-engine.${name}`)) })),
    { label: { en: 'Denied', zh: '已拒绝' }, value: String(storage.ledger.countRefusals()) },
  ]
}

function createIntegrityField(integrityMonitor: IntegrityMonitor): StatusField {
  const label = { en: 'Audit log', zh: '审计日志' }
  const verification = integrityMonitor.getLatestResult()
  if (!verification) return { label, value: { en: 'checking…', zh: '校验中…' } }
  if ('failure' in verification) {
    return {
      label,
      value: { en: `not checked: ${verification.failure}`, zh: `无法校验：${verification.failure}` },
      tone: 'warning',
    }
  }
  if (verification.intact) {
    const count = verification.records.toLocaleString('en')
    return { label, value: { en: `intact (${count} checked)`, zh: `完好（已校验 ${count} 条）` }, tone: 'good' }
  }
  const { seq, problem: reason } = verification
  return {
    label,
    value: { en: `broken at record ${seq}: ${reason}`, zh: `在第 ${seq} 条断开：${reason}` },
    tone: 'danger',
  }
}

interface ActivityDependencies {
  storage: Storage
  mode: keyof typeof MODES
  integrityMonitor: IntegrityMonitor
}

/** Creates the status section of core-engine. */
export function createActivitySection(
  { storage, mode, integrityMonitor }: ActivityDependencies,
  panes: readonly Pane[],
): StatusSection {
  return {
    id: 'core-engine',
    title: { en: 'Activity', zh: '活动' },
    description: {
      en: 'What Belay decided in every workspace, and each change to this workspace that can be undone.',
      zh: 'Belay 在所有工作区作出的决策，以及本工作区内每一项可撤销的改动。',
    },
    summary: () => [createModeField(mode), ...getCounterFields(storage)],
    getHeadline: () => [
      { ...createModeField(mode), value: MODE_DESCRIPTIONS[mode] },
      createIntegrityField(integrityMonitor),
    ],
    panes,
  }
}
