import { createApprovalLinks } from '../approvals/approval-links.ts'
import { localizeApprovalReason } from '../approvals/deferred-approval-messages.ts'
import { DeferredApprovalStore } from '../approvals/deferred-approval-store.ts'
import { formatMessage } from '../messages/catalog.ts'
import { localizeRuleTitle } from '../messages/reasons.ts'
import type { Message } from '../model/message.ts'
import type { AttentionItem, ReportEvent, ReportSource } from '../model/report.ts'
import type { AuditRecord } from '../storage/audit-log.ts'
import { CORE_SCHEMA } from '../storage/core-schema.ts'
import type { Storage } from '../storage/storage.ts'
import { getOrCreate } from '../util/maps.ts'
import { toSingleLine } from '../util/text.ts'
import { createReportMessage } from './messages.ts'

const MAX_APPROVALS = 100
const MAX_REFUSALS = 200
const MAX_EVENTS = 300
const MAX_SUMMARY_LENGTH = 120
const SEVERITY_BY_VERDICT = { allow: 'good', review: 'warning', deny: 'danger' } as const

const REFUSAL_ANSWERS = ['rejected', 'cancelled', 'headless', 'subagent', 'policy-never'] as const

/** Contributes pending approvals, refusals and the audit log's timeline. */
export function createDecisionsReportSource(storage: Storage): ReportSource {
  return async ({ sessionIds: sessions, since, until }) => {
    if (!storage.has(CORE_SCHEMA)) return {}
    const filter = { sessions, since, until }
    const refusalFilter = { ...filter, isRefusal: true }
    const refusals = storage.ledger.list(refusalFilter, MAX_REFUSALS).reverse()
    const refusalCount = refusals.length < MAX_REFUSALS ? refusals.length : storage.ledger.count(refusalFilter)
    const records = storage.ledger.list(filter, MAX_EVENTS).reverse()
    const sessionIds = new Set(sessions)
    const approvals = new DeferredApprovalStore(storage)
      .listPending()
      .filter(({ session = '', askedAt }) => sessionIds.has(session) && askedAt >= since && askedAt <= until)
    return {
      attention: [
        ...approvals.slice(-MAX_APPROVALS).map((approval): AttentionItem => {
          const { call } = approval
          const summary = toSingleLine(approval.summary, MAX_SUMMARY_LENGTH)
          const text = createReportMessage('report.approval', { summary, reason: localizeApprovalReason(approval) })
          return { kind: 'approval', text, command: `belay allow ${call}`, links: createApprovalLinks(call) }
        }),
        ...createOmissionItems(approvals.length - MAX_APPROVALS),
        ...listUnansweredQuestions(records),
      ],
      sections: [
        {
          title:
            refusalCount > MAX_REFUSALS
              ? createReportMessage('report.refused-truncated', { count: refusalCount, limit: MAX_REFUSALS })
              : createReportMessage('report.refused', { count: refusalCount }),
          lines: describeRefusals(refusals),
        },
      ],
      events: records.map(toReportEvent),
    }
  }
}

const getSummary = ({ data }: AuditRecord) => toSingleLine(data?.summary ?? '(erased)', MAX_SUMMARY_LENGTH)

function createOmissionItems(omittedCount: number): AttentionItem[] {
  const text = createReportMessage('report.omitted-approvals', { count: omittedCount })
  return omittedCount > 0 ? [{ kind: 'other', text, command: 'belay allow --list' }] : []
}

function listUnansweredQuestions(records: readonly AuditRecord[]): AttentionItem[] {
  const decisions = records.filter(({ type }) => ['ask', 'answer', 'override'].includes(type))
  return [...new Map(decisions.map((record) => [record.call, record])).values()]
    .filter(({ type }) => type === 'ask')
    .map((record) => ({
      kind: 'approval',
      text: createReportMessage('report.unanswered', { summary: getSummary(record) }),
      command: `belay audit list --call ${record.call}`,
    }))
}

function describeRefusals(records: readonly AuditRecord[]): Message[] {
  const refusals = records.map((record) => ({
    summary: getSummary(record),
    rule: String(record.rule),
    cause: REFUSAL_ANSWERS.find((answer) => answer === record.data?.answer) ?? ('denied' as const),
  }))
  const counts = new Map<string, { refusal: (typeof refusals)[number]; count: number }>()
  for (const refusal of refusals) getOrCreate(counts, JSON.stringify(refusal), () => ({ refusal, count: 0 })).count++
  return [...counts.values()].map(({ refusal: { summary, rule, cause }, count }) => {
    const line = createReportMessage('report.refusal', {
      summary,
      rule: { en: rule, zh: formatMessage(localizeRuleTitle(rule), 'zh') },
      cause: createReportMessage(`report.cause.${cause}`),
    })
    return count > 1 ? createReportMessage('report.repeated', { line, count }) : line
  })
}

function toReportEvent(record: AuditRecord): ReportEvent {
  const { at, type, verdict, rule, data } = record
  const label = type === 'answer' ? (verdict === 'deny' ? 'refused' : 'approved') : type
  return {
    at,
    text: `${label}: ${getSummary(record)}${rule ? ` (${rule})` : ''}${data?.via ? `, by ${data.via}` : ''}`,
    severity: type === 'stop' ? 'danger' : verdict && SEVERITY_BY_VERDICT[verdict],
  }
}
