import { defineMessages, formatMessage, translateEach } from '../messages/catalog.ts'
import { localizeStoredReasons } from '../messages/reasons.ts'
import type { Language, Translations } from '../model/message.ts'

export const createApprovalMessage = defineMessages({
  'approval.granted': {
    en: 'Allowed once, within a day, in {workspace}:\n  {summary}\n{reason}\nThe agent is told at the start of its next turn there. If the affected content has changed, Belay asks again.',
    zh: '已允许在 {workspace} 中执行一次，一天内有效：\n  {summary}\n{reason}\n智能体会在该工作区的下一轮开始时得知此事。如果涉及的内容有变化，Belay 会再次询问。',
  },
  'approval.none-pending': { en: 'No approval is pending in this workspace.', zh: '此工作区没有待审批的调用。' },
  'approval.missing-id': {
    en: 'Missing argument `<id>`. Use the call id from the refusal message or from `belay allow --list`.',
    zh: '缺少参数 `<id>`。请使用拒绝消息或 `belay allow --list` 中给出的调用 ID。',
  },
  'approval.unknown-id': {
    en: 'No refused call has the id "{id}". `belay allow --list` shows the ids.',
    zh: '没有 ID 为“{id}”的被拒调用。可用 `belay allow --list` 查看 ID。',
  },
  'approval.denied': {
    en: 'Call {id} was denied by the rule {rule}, which no approval overrides.',
    zh: '调用 {id} 被规则 {rule} 禁止，无法通过审批放行。',
  },
  'approval.not-pending': {
    en: 'Call {id} is not waiting for permission: it has been approved or rejected, or is more than a week old.',
    zh: '调用 {id} 不在等待审批：它已被批准或拒绝，或已超过一周。',
  },
})

/** The fields of a `DeferredApproval` that the user sees. */
interface ApprovalDescription {
  call: string
  workspace: string
  summary: string
  reason: string
  askedAt: number
  /** `data.findings` of the call's audit record, as JSON. */
  findingsJson: string | null
}

/** Returns the reasons of `approval`, one per line and without rule ids. */
export function localizeApprovalReason({ reason, findingsJson }: ApprovalDescription): Translations {
  const reasons = localizeStoredReasons({ reason, findings: JSON.parse(findingsJson ?? '[]') })
  return translateEach((language) => reasons.map(({ text }) => formatMessage(text, language)).join('\n'))
}

export function formatGrantMessage(approval: ApprovalDescription, language: Language = 'en'): string {
  const { summary, workspace } = approval
  const reason = localizeApprovalReason(approval)
  return formatMessage(createApprovalMessage('approval.granted', { workspace, summary, reason }), language)
}

/** `allowCommand` is the command that takes an id in the user's interface. */
export function formatPendingApprovals(
  approvals: readonly ApprovalDescription[],
  allowCommand: string,
  language: Language = 'en',
): string {
  const entries = approvals.map((approval) =>
    [
      `${new Date(approval.askedAt).toLocaleString('sv')}  ${approval.summary}`,
      ...localizeApprovalReason(approval)[language].split('\n'),
      `${allowCommand} ${approval.call}`,
    ].join('\n  '),
  )
  return entries.join('\n\n') || formatMessage(createApprovalMessage('approval.none-pending'), language)
}
