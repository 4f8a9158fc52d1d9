import { defineSessionState, type Session } from '@dsh-belay/core-engine/api'
import { getRootSession, type StatusField, type Storage } from '@dsh-belay/core-engine/internal'

const LABELS = {
  failures: { en: 'Failures', zh: '失败' },
  notices: { en: 'Notices', zh: '提醒' },
  refusals: { en: 'Refusals', zh: '拒绝' },
  repairs: { en: 'Repairs', zh: '修复' },
  specChecks: { en: 'Spec checks', zh: '规约检查' },
  syntaxErrors: { en: 'Syntax errors', zh: '语法错误' },
}

export type CounterName = keyof typeof LABELS
export type IncrementCounter = (session: Session, counter: CounterName, amount?: number) => void

const sessionCounts = defineSessionState('strict-gate.counts', (): Partial<Record<CounterName, number>> => ({}))

function toStatusFields(getCount: (counter: CounterName) => number): StatusField[] {
  return Object.entries(LABELS).map(([counter, label]) => ({ label, value: String(getCount(counter as CounterName)) }))
}

export function getTotalCounterFields(storage: Storage): StatusField[] {
  return toStatusFields((counter) => storage.counters.get(`strict-gate.${counter}`))
}

/** Returns the counts of the top-level session of `session`, which include its sub-agents. */
export function getSessionCounterFields(session: Session): StatusField[] {
  return toStatusFields((counter) => sessionCounts.get(getRootSession(session))[counter] ?? 0)
}

/** Each increment updates the session's count and the total. Both survive a restart. */
export function createCounterIncrementer(storage: Storage, onChange: () => void): IncrementCounter {
  return (session, counter, amount = 1) => {
    sessionCounts.update(getRootSession(session), (counts) => {
      counts[counter] = (counts[counter] ?? 0) + amount
    })
    storage.counters.add(`strict-gate.${counter}`, amount)
    onChange()
  }
}
