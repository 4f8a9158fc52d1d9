import type { Context } from '@deepseek-ai/cordis'
import type { ToolExecution } from '@deepseek-ai/dsh-tools'
import type { ApprovalOutcome, ApprovalRequest } from '@deepseek-ai/dsh-user-approval'
import type {} from '@deepseek-ai/dsh-user-questions'
import type { ApprovalResponse } from '../../approvals/messages.ts'
import type { ApprovalPrompt } from '../../approvals/prompt.ts'
import type { Language, Translations } from '../../model/message.ts'
import type { Notifier } from '../../notifications/notifier.ts'
import type { Host } from './belay-service.ts'

interface PromptOption {
  label: Translations
  kind: 'once' | 'session' | 'rejected'
}

const REJECT_OPTION: PromptOption = { label: { en: 'Reject', zh: '拒绝' }, kind: 'rejected' }
const EXPLICIT_OPTIONS: readonly PromptOption[] = [
  { label: { en: 'APPROVED', zh: '批准' }, kind: 'once' },
  REJECT_OPTION,
]
const REVIEW_OPTIONS: readonly PromptOption[] = [
  { label: { en: 'Allow once', zh: '允许一次' }, kind: 'once' },
  { label: { en: 'Allow for this session', zh: '本会话内允许' }, kind: 'session' },
  REJECT_OPTION,
]

const RESPONSE_BY_OUTCOME: Record<ApprovalOutcome, ApprovalResponse> = {
  'allowed-once': { kind: 'once' },
  rejected: { kind: 'rejected' },
  cancelled: { kind: 'cancelled' },
  unavailable: { kind: 'headless' },
}

interface PendingApproval {
  prompt: ApprovalPrompt
  response?: ApprovalResponse
}

/**
 * Returns a function that sends a review to the host's approval service, as the host does for an `ask` decision.
 * Sending the request directly exposes the response, so that a refusal can state its actual reason.
 */
export function createApprovalRequester(
  ctx: Context,
  host: Host,
  notifier: Notifier,
): (exec: ToolExecution, prompt: ApprovalPrompt) => Promise<ApprovalResponse> {
  const pending = new WeakMap<ApprovalRequest, PendingApproval>()

  // The host's approval card drops formatting, so the web UI shows the prompt through `userQuestions`.
  ctx.on(
    'approval/request',
    async (request, next) => {
      const pendingApproval = pending.get(request)
      if (!pendingApproval) {
        const text = `DSH asks for approval of a ${request.toolName} call: ${request.reason ?? ''}\nAnswer it in DSH.`
        const cancelNotification = notifier.scheduleQuestion({ session: host.getSession(request.agent), text })
        return Promise.try(next).finally(cancelNotification)
      }
      const response = await showDetailedPrompt(ctx, request, pendingApproval.prompt, host.getLanguage())
      if (!response) return next()
      pendingApproval.response = response
      if (response.kind === 'once' || response.kind === 'session') return 'allowed-once'
      return response.kind === 'rejected' ? 'rejected' : 'cancelled'
    },
    { prepend: true },
  )

  return async ({ agent, name, callId, signal }, prompt) => {
    const approval = ctx.get('approval')
    if (!agent || !approval) return { kind: 'headless' }
    const session = host.getSession(agent)
    if (!host.canRequestApproval(session)) return { kind: session.subagent ? 'subagent' : 'policy-never' }
    // DSH 0.4 shows `displayReason` on its own card, and DSH 0.1 ignores it.
    const { reason, displayReason } = prompt
    const request = { agent, toolName: name, callId, reason, displayReason, signal }
    const entry: PendingApproval = { prompt }
    pending.set(request, entry)
    // The host throws if no turn is in progress.
    const outcome = await approval.request(request).catch((): ApprovalOutcome => 'unavailable')
    return outcome === 'cancelled' ? RESPONSE_BY_OUTCOME.cancelled : (entry.response ?? RESPONSE_BY_OUTCOME[outcome])
  }
}

/** Returns `undefined` if the host cannot show the prompt. */
async function showDetailedPrompt(
  ctx: Context,
  { agent, signal }: ApprovalRequest,
  prompt: ApprovalPrompt,
  language: Language,
): Promise<ApprovalResponse | undefined> {
  const options = prompt.explicit ? EXPLICIT_OPTIONS : REVIEW_OPTIONS
  const item = {
    id: 'belay',
    question: prompt.title[language],
    detail: prompt.detail[language],
    options: options.map(({ label }) => ({ label: label[language] })),
  }
  try {
    const reply = await ctx.get('userQuestions')?.ask({ agent, questions: [item], ...(signal && { signal }) })
    if (!reply) return undefined
    const [answer] = reply.answers
    const { kind } = options.find(({ label }) => label[language] === answer?.selected[0]) ?? REJECT_OPTION
    return kind === 'rejected' ? { kind, comment: answer?.custom } : { kind }
  } catch (error) {
    return /^ASK_(?:ABORTED|CANCELLED)$/.test((error as { code?: string }).code ?? '')
      ? { kind: 'cancelled' }
      : undefined
  }
}
