import type { Severity, StatusField, Storage } from '@dsh-belay/core-engine/internal'
import type { CaseState } from '../case/replay.ts'
import type { Verdict } from '../case/statements.ts'
import { PACKAGE_NAME } from '../config.ts'

export const VERDICT_SEVERITIES: Record<Verdict, Severity> = { VERIFIED: 'good', REFUTED: 'danger', UNKNOWN: 'warning' }
const NO_OPEN_CASE = { en: 'none open (see "belay proof init")', zh: '未打开（见 "belay proof init"）' }

export function getClaimFields({ counters }: Storage): StatusField[] {
  return [
    { label: { en: 'Claims checked', zh: '已核查的声明' }, value: String(counters.get(`${PACKAGE_NAME}.claims`)) },
    {
      label: { en: 'Claims challenged', zh: '被质疑的声明' },
      value: String(counters.get(`${PACKAGE_NAME}.challenged`)),
    },
  ]
}

/** `state` is an error message if the case cannot be read, and `undefined` if none is configured. */
export function getCaseField(state: CaseState | string | undefined): StatusField {
  const label = { en: 'Case', zh: '工单' }
  if (state === undefined) return { label, value: NO_OPEN_CASE, tone: 'muted' }
  const { verdict, reason } =
    typeof state === 'string' ? ({ verdict: 'UNKNOWN', reason: state } as const) : state.outcome
  return { label, value: `${verdict}: ${reason}`, tone: VERDICT_SEVERITIES[verdict] }
}

export function getWorkOrderFields({
  order,
  head,
  patchCount,
  observationCount,
  lastVerdict,
}: CaseState): StatusField[] {
  const { passed, failed, skipped, exitCode } = lastVerdict?.tests ?? {}
  const lastRun =
    exitCode === undefined ? 'none' : `${passed} passed, ${failed} failed, ${skipped} skipped, exit code ${exitCode}`
  return [
    { label: { en: 'Goal', zh: '目标' }, value: order.goal },
    { label: { en: 'Base commit', zh: '基准提交' }, value: order.base },
    { label: { en: 'Writable', zh: '可写路径' }, value: order.writable.join(', ') },
    { label: { en: 'Deadline', zh: '截止时间' }, value: new Date(order.deadline).toISOString() },
    { label: { en: 'Test command', zh: '测试命令' }, value: order.tests.command.join(' ') },
    { label: { en: 'Last test run', zh: '最近一次测试' }, value: lastRun },
    {
      label: { en: 'Records', zh: '记录' },
      value: `${head.length} (patches: ${patchCount}, observations: ${observationCount})`,
    },
  ]
}
