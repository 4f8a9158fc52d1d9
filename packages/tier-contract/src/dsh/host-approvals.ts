import type { Context } from '@deepseek-ai/cordis'
import type {} from '@deepseek-ai/dsh-tools'
import type {} from '@deepseek-ai/dsh-user-approval'

const HOST_REQUIREMENT = "This approval is the host's own requirement, not a change of tier."

/** Tells the user and the model that an approval which Belay did not request does not make the call Tier C. */
export function labelHostApprovals(ctx: Context, pluginName: string): void {
  const { host } = ctx.belay
  // This listener encloses core-engine's, which never returns `ask` for a finding of its own.
  ctx.on(
    'tools/pre-execute',
    async (_exec, next) => {
      const decision = await next()
      if (decision.kind !== 'ask') return decision
      return { ...decision, reason: `${HOST_REQUIREMENT} ${decision.reason ?? ''}`.trimEnd() }
    },
    { prepend: true },
  )
  ctx.on(
    'approval/request',
    ({ agent, reason }, next) => {
      const isBelayRequest = reason?.startsWith('[belay:')
      if (!isBelayRequest) host.notify(host.getSession(agent), pluginName, `[belay:host-approval] ${HOST_REQUIREMENT}`)
      return next()
    },
    { prepend: true },
  )
}
