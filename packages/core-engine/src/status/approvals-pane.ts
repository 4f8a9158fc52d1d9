import { localizeApprovalReason } from '../approvals/deferred-approval-messages.ts'
import { type DeferredApproval, DeferredApprovalStore } from '../approvals/deferred-approval-store.ts'
import { createLocalizedError } from '../messages/errors.ts'
import type { Translations } from '../model/message.ts'
import type { DetailBlock, Pane, PaneAction, PaneItem, PaneRequest } from '../model/status.ts'
import { RunLog } from '../session/run-log.ts'
import type { Storage } from '../storage/storage.ts'

const PAGE_SIZE = 50
const VIA = 'the panel'
const PENDING_BADGE = { text: { en: 'Waiting for you', zh: '等待你处理' }, tone: 'warning' } as const
const GRANTED_BADGE = { text: { en: 'Allowed, not yet run', zh: '已允许，尚未执行' }, tone: 'good' } as const
const NOT_PENDING = {
  en: 'This request is no longer waiting: it was allowed or rejected, or is more than a week old.',
  zh: '该请求已不在等待中：它已被允许或驳回，或已超过一周。',
}

/** Creates the pane of the approval queue: the reviews that nobody answered, then the grants that are still unused. */
export function createApprovalsPane(storage: Storage): Pane {
  const store = new DeferredApprovalStore(storage)
  const requireApproval = ({ itemId = '' }: PaneRequest) => {
    const approval = store.findApproval(itemId)
    if (!approval) throw createLocalizedError(NOT_PENDING)
    return approval
  }
  const requirePending = (request: PaneRequest) => {
    if (!store.isPending(request.itemId ?? '')) throw createLocalizedError(NOT_PENDING)
    return requireApproval(request)
  }
  const createRejectAction = (id: string, label: Translations, result: Translations): PaneAction => ({
    id,
    on: 'item',
    label,
    run(request) {
      store.rejectApproval(requireApproval(request), VIA)
      return result
    },
  })
  return {
    id: 'approvals',
    title: { en: 'Approvals', zh: '待批准' },
    layout: 'list',
    empty: {
      en: 'Nothing is waiting. A call that needed you while nobody could answer stays here for a week.',
      zh: '没有等待处理的请求。需要你批准却无人应答的调用会在这里保留一周。',
    },
    actions: [
      {
        id: 'allow',
        on: 'item',
        label: { en: 'Allow once', zh: '允许一次' },
        preview(request) {
          const approval = requirePending(request)
          return {
            text: localizeApprovalReason(approval),
            tone: 'warning',
            blocks: [
              { label: { en: 'Call', zh: '调用' }, format: 'plain', text: approval.summary },
              { label: { en: 'Workspace', zh: '工作区' }, format: 'plain', text: approval.workspace },
              ...loadLossBlocks(storage, approval),
            ],
          }
        },
        run(request) {
          const { session } = store.grantApproval(requirePending(request).call, VIA)
          const command = session && new RunLog(storage).findResumeCommand(session)
          const label = { en: 'To resume the session in a terminal', zh: '在终端中恢复该会话' }
          return {
            text: {
              en: 'Allowed once, within a day. The agent is told at its next turn in that workspace. If the affected content changes, Belay asks again.',
              zh: '已允许一次，一天内有效。智能体会在该工作区的下一轮得知。如果涉及的内容发生变化，Belay 会再次询问。',
            },
            blocks: command ? [{ label, format: 'plain', text: command }] : [],
          }
        },
      },
      createRejectAction(
        'reject',
        { en: 'Reject', zh: '驳回' },
        { en: 'Rejected. Nothing was run.', zh: '已驳回，未执行任何操作。' },
      ),
      createRejectAction(
        'withdraw',
        { en: 'Withdraw', zh: '撤回' },
        { en: 'Withdrawn. The call needs your approval again.', zh: '已撤回，该调用需要重新批准。' },
      ),
    ],
    load({ cursor }) {
      const entries = [
        ...store.listPending().map((approval) => ({ approval, isGranted: false })),
        ...store.listGranted().map((approval) => ({ approval, isGranted: true })),
      ].sort((a, b) => Number(a.isGranted) - Number(b.isGranted) || b.approval.askedAt - a.approval.askedAt)
      const start = Number(cursor) || 0
      const end = start + PAGE_SIZE
      return {
        items: entries.slice(start, end).map(({ approval, isGranted }) => toPaneItem(approval, isGranted)),
        ...(end < entries.length && { next: String(end) }),
      }
    },
    detail({ itemId = '' }) {
      const approval = store.findApproval(itemId)
      return approval ? loadLossBlocks(storage, approval) : []
    },
  }
}

function toPaneItem(approval: DeferredApproval, isGranted: boolean): PaneItem {
  const { call, summary, askedAt, session, workspace } = approval
  return {
    id: call,
    title: summary,
    subtitle: localizeApprovalReason(approval),
    at: askedAt,
    session,
    badges: [isGranted ? GRANTED_BADGE : PENDING_BADGE],
    facts: [{ label: { en: 'Workspace', zh: '工作区' }, value: workspace }],
    actions: isGranted ? ['withdraw'] : ['allow', 'reject'],
  }
}

/** Returns what the approval prompt showed: the affected items and the diff. */
function loadLossBlocks(storage: Storage, { call }: DeferredApproval): DetailBlock[] {
  const data = storage.ledger.list({ call }).find(({ type }) => type === 'ask')?.data
  const blocks: DetailBlock[] = [
    { label: { en: 'Affected items', zh: '涉及内容' }, format: 'plain', text: String(data?.detail ?? '') },
    { label: { en: 'Diff', zh: '差异' }, format: 'diff', text: data?.diff ?? '' },
  ]
  return blocks.filter(({ text }) => text !== '')
}
