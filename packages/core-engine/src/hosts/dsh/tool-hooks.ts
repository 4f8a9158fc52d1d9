import type { Context } from '@deepseek-ai/cordis'
import type { ToolExecution } from '@deepseek-ai/dsh-tools'
import { toReason } from '../../messages/catalog.ts'
import { createRuleMessage } from '../../messages/rule-messages.ts'
import type { Finding } from '../../model/gate.ts'
import type { Engine } from '../../pipeline/engine.ts'
import { getOrCreate } from '../../util/maps.ts'
import { createApprovalRequester } from './approval-ui.ts'
import { CORE_PLUGIN_NAME, type DshHost } from './dsh-host.ts'
import { subscribeToFileIntents } from './file-intents.ts'
import { subscribeToJobEnds } from './job-events.ts'
import { applyAmendments, createTextBlock } from './result-amendments.ts'
import type { SessionRegistry } from './session-registry.ts'
import { TrackedCall } from './tracked-call.ts'

const OUTERMOST = { prepend: true }

/** Connects the engine to the host's tool events. These hooks also receive sub-agent and Code Mode calls. */
export function registerToolHooks(
  ctx: Context,
  { engine, sessions, host }: { engine: Engine; sessions: SessionRegistry; host: DshHost },
): void {
  const dependencies = { engine, requestApproval: createApprovalRequester(ctx, host, engine.notifier) }
  const calls = new WeakMap<object, TrackedCall>()
  const trackCall = (exec: ToolExecution) =>
    getOrCreate(calls, exec, () => new TrackedCall(exec, sessions.refreshSession(exec.agent?.session), dependencies))

  ctx.on(
    'tools/pre-execute',
    async (exec, next) => {
      const hostDecision = await next()
      if (isBlockingDecision(hostDecision)) return hostDecision
      const tracked = trackCall(exec)
      const refusal = await tracked.authorize(
        hostDecision.kind === 'ask' ? [createHostFinding(hostDecision.reason)] : [],
      )
      if (refusal !== undefined) return { kind: 'deny', reason: refusal }
      const hasAnsweredHost = hostDecision.kind === 'ask' && tracked.call && engine.isApprovedByUser(tracked.call.id)
      return hasAnsweredHost ? { kind: 'allow' } : hostDecision
    },
    OUTERMOST,
  )

  ctx.effect(() => ctx.tools.guard((exec) => calls.get(exec)?.refusal))

  // Enforces again: a listener that skips `next()` bypasses pre-execute, and a malformed decision bypasses the guards.
  ctx.on(
    'tools/execute',
    async (exec, next) => {
      const refusal = await trackCall(exec).prepareExecution()
      if (refusal === undefined) return next()
      return { isError: true, content: [createTextBlock(`Error: ${refusal}`)], error: { message: refusal } }
    },
    OUTERMOST,
  )

  subscribeToFileIntents(ctx, {
    findCall: (actor) => calls.get(actor)?.call,
    async authorize(actor, action, path) {
      const refusal = await calls.get(actor)?.authorizeFileChange(action, path)
      if (refusal !== undefined) throw new Error(refusal)
    },
  })

  ctx.on(
    'tools/post-execute',
    async (exec, result, next) => {
      const tracked = trackCall(exec)
      const amendments = await tracked.recordResult(result)
      const decision = await next()
      if (amendments.length === 0) return decision
      for (const { notice } of amendments) if (notice) host.printNotice(notice)
      const createMessage = (text: string) => host.message(tracked.session, CORE_PLUGIN_NAME, text)
      return applyAmendments(decision, { result, amendments, isNested: exec.parent !== undefined, createMessage })
    },
    OUTERMOST,
  )

  subscribeToJobEnds(ctx, (jobId) => void engine.recordJobEnd(jobId))

  // An exception in an earlier stage skips post-execute.
  ctx.on('tools/result', (exec, result) => {
    const tracked = trackCall(exec)
    void tracked.recordResult(result).then((amendments) => {
      for (const { notice } of amendments) if (notice) host.notify(tracked.session, CORE_PLUGIN_NAME, notice)
    })
  })
}

/** A deny without a reason, or a kind that the host does not know, would run the tool. DSH 0.1 has no `cancel`. */
function isBlockingDecision(decision: { kind: string; reason?: unknown }): boolean {
  return decision.kind === 'cancel' || (decision.kind === 'deny' && typeof decision.reason === 'string')
}

function createHostFinding(reason = 'Another plugin asks for approval.'): Finding {
  return {
    verdict: 'review',
    rule: 'host-approval',
    ...toReason(createRuleMessage('host-approval.reason', { reason })),
  }
}
