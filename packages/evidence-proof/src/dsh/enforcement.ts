import type { Context } from '@deepseek-ai/cordis'
import type { ToolExecution } from '@deepseek-ai/dsh-tools'
import { type Finding, type Session, toReason } from '@dsh-belay/core-engine/api'
import { getToolKind, isReadOnly } from '@dsh-belay/core-engine/internal'
import type { EvidenceProofConfig } from '../config.ts'
import { createEvidenceMessage } from '../messages.ts'
import { DecisionTokenStore, type TokenStage } from './decision-tokens.ts'

/**
 * Tools that do not modify the workspace, or that produce a receipt. A shell command is allowed only
 * if all of its effects are reads; the verifier would detect any change that the analysis missed.
 */
const ALLOWED_TOOLS = `proof_apply_patch memory_remember memory_reflect
  read read_image glob grep web_search web_fetch skill ask_user_question todo_write exit_plan_mode get_goal
  job_list job_output present cordis_inspect schedule_list schedule_view team_task_get team_task_list
  list_session list_workspace session_search session_trace session_event_read session_event_search session_event_trace`.split(
  /\s+/,
)

const ENFORCEMENT_FINDING: Finding = {
  verdict: 'deny',
  rule: 'proof-enforced',
  ...toReason(createEvidenceMessage('proof-enforced.reason')),
  alternative:
    'Change files with proof_apply_patch, test with proof_run_tests, and search with reading tools or commands such as grep and ls.',
  overrideHint: 'The user can start DSH without the enforce patch.',
}

/**
 * Denies every tool except the allowed ones and those described as read-only. These run only with an unused decision
 * token.
 */
export async function registerEnforcement(ctx: Context, { readOnlyTools }: EvidenceProofConfig): Promise<void> {
  const { belay } = ctx
  const allowedTools = new Set([...ALLOWED_TOOLS, ...readOnlyTools])
  const isAllowed = (tool: string, args: unknown, session: Session | undefined) => {
    const fields = (args ?? {}) as Record<string, unknown>
    if (allowedTools.has(tool) || (tool === 'str_replace_editor' && fields.command === 'view')) return true
    try {
      return session !== undefined && belay.getToolDescriber(tool)?.(fields, session).every(isReadOnly) === true
    } catch {
      return false
    }
  }
  ctx.effect(() =>
    belay.addGate({
      name: 'proof-enforcement',
      judge({ tool, kind, interactive, args, effects, session }) {
        const onlyReads = kind === 'shell' && !interactive && effects.every(isReadOnly)
        return onlyReads || isAllowed(tool, args, session) ? undefined : [ENFORCEMENT_FINDING]
      },
    }),
  )

  const tokens = new DecisionTokenStore()
  const getTokenError = (exec: Readonly<ToolExecution>, stage: TokenStage) => {
    const reason = tokens.consumeToken(exec, stage)
    if (!reason || belay.mode === 'observe') return undefined
    return `[belay:proof-token] This call ${reason}, so it did not run. Another plugin may be interfering; tell the user.`
  }
  ctx.on('tools/pre-execute', (exec, next) => {
    // The gate above evaluates a shell command, once its effects are known.
    if (
      getToolKind(exec.name) === 'shell' ||
      isAllowed(exec.name, exec.arguments, exec.agent && belay.host.getSession(exec.agent))
    )
      tokens.issueToken(exec)
    return next()
  })
  ctx.effect(() => ctx.tools.guard((exec) => getTokenError(exec, 'guard')))
  // Check the token again, because the host skips its guards if any plugin returns a malformed decision.
  ctx.on('tools/execute', (exec, next) => {
    const tokenError = getTokenError(exec, 'start')
    if (tokenError) throw new Error(tokenError)
    return next()
  })

  // A `run_code` program can write files directly, so it is refused. In Code Mode that would leave no usable tool.
  if (belay.mode === 'observe') return
  const restoreCodeMode = await belay.host.disableCodeMode()
  ctx.effect(() => restoreCodeMode)
}
