import { createApprovalLinks } from '../approvals/approval-links.ts'
import { DeferredApprovalStore } from '../approvals/deferred-approval-store.ts'
import type { Verdict } from '../model/gate.ts'
import type { FormField, Pane, PaneItem, StatusField } from '../model/status.ts'
import { RunLog } from '../session/run-log.ts'
import type { AuditRecord } from '../storage/audit-log.ts'
import type { Storage } from '../storage/storage.ts'
import type { StatusRegistry } from './status-registry.ts'
import { TimelineLabels } from './timeline-labels.ts'
import { createTimelineDetail, createTimelineRow } from './timeline-rows.ts'

const PAGE_SIZE = 50
const MAX_RECORDS_PER_CALL = 100

const ASKED_LABEL = { en: 'Sent to review', zh: '送审' }
const REFUSED_LABEL = { en: 'Refused', zh: '已拒绝' }

const FILTERS: FormField[] = [
  { name: 'session', type: 'session', label: { en: 'Session', zh: '会话' } },
  {
    name: 'verdict',
    type: 'choice',
    label: { en: 'Decision', zh: '决策' },
    choices: [
      { value: 'allow', label: { en: 'Allowed', zh: '已允许' } },
      { value: 'review', label: ASKED_LABEL },
      { value: 'deny', label: REFUSED_LABEL },
    ],
  },
]

/** Creates the pane that lists the audit log, newest first, with one row for all the records of a call. */
export function createTimelinePane(storage: Storage, registry: StatusRegistry): Pane {
  const { ledger: auditLog } = storage
  const approvals = new DeferredApprovalStore(storage)
  const listCallRecords = (record: AuditRecord) =>
    record.call ? auditLog.list({ call: record.call }, MAX_RECORDS_PER_CALL) : [record]
  return {
    id: 'timeline',
    title: { en: 'Decisions', zh: '决策' },
    layout: 'list',
    empty: {
      en: 'Nothing is recorded here yet. A call appears when Belay asks about it or refuses it.',
      zh: '暂无记录。Belay 询问或拒绝某个调用后，它会显示在这里。',
    },
    filters: FILTERS,
    load({ values, cursor }) {
      const sessions = listFilteredSessions(storage, values.session?.trim())
      const verdict = (values.verdict || undefined) as Verdict | undefined
      const matchesFilter = (record: AuditRecord) =>
        (!sessions || sessions.includes(record.session ?? '')) && (!verdict || record.verdict === verdict)
      const before = cursor ? Number(cursor) : undefined
      // One query for each session stays on its index, where a single query would sort all their records.
      const records = (sessions ?? [undefined])
        .flatMap((session) => auditLog.list({ session, verdict, before }, PAGE_SIZE))
        .sort((a, b) => b.seq - a.seq)
        .slice(0, PAGE_SIZE)
      const labels = new TimelineLabels(registry.sections)
      const items = records.flatMap((record): PaneItem | never[] => {
        const callRecords = listCallRecords(record)
        // A call's row belongs to its first matching record, so that it stays in position as records are added.
        if (callRecords.findLast(matchesFilter)?.seq !== record.seq) return []
        const links = record.call && approvals.isPending(record.call) ? createApprovalLinks(record.call, ['allow']) : []
        return { ...createTimelineRow(record, callRecords, labels), links }
      })
      const lastRecord = records[PAGE_SIZE - 1]
      return { facts: getTotals(storage, sessions), items, ...(lastRecord && { next: String(lastRecord.seq) }) }
    },
    detail: ({ itemId }) => createTimelineDetail(auditLog.list({ seq: Number(itemId) }).flatMap(listCallRecords)),
  }
}

/** A top-level session includes its sub-agents. Returns `undefined` if there is no filter. */
function listFilteredSessions(storage: Storage, sessionId: string | undefined): string[] | undefined {
  if (!sessionId) return undefined
  const descendants = new RunLog(storage).listSessionTree(sessionId).filter(({ root }) => root === sessionId)
  return [...new Set([sessionId, ...descendants.map(({ id }) => id)])]
}

function getTotals({ ledger, counters }: Storage, sessions: readonly string[] | undefined): StatusField[] {
  const askedCount = sessions
    ? ledger.count({ sessions, verdict: 'review', type: 'ask' })
    : counters.get('core-engine.ask')
  const refusedCount = sessions ? ledger.count({ sessions, isRefusal: true }) : ledger.countRefusals()
  const checkedField = {
    label: { en: 'Calls checked', zh: '已检查的调用' },
    value: String(counters.get('core-engine.calls')),
  }
  return [
    ...(sessions ? [] : [checkedField]),
    { label: ASKED_LABEL, value: String(askedCount) },
    { label: REFUSED_LABEL, value: String(refusedCount) },
  ]
}
