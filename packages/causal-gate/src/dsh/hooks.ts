import type { Context } from '@deepseek-ai/cordis'
import type {} from '@deepseek-ai/dsh-agent'
import type {} from '@deepseek-ai/dsh-tools'
import { getErrorMessage, getMessageOrigin, isUserMessage } from '@dsh-belay/core-engine/internal'
import type { PromptInjectionFilter } from '../gates/prompt-injection-filter.ts'
import type { Quarantine } from '../gates/quarantine.ts'

/** Messages that the host generates, such as AGENTS.md or the skill catalog, legitimately contain instructions. */
const TRUSTED_MESSAGE_FORMS = ['instructions', 'catalog', 'snapshot']

export function releaseQuarantineOnToolChange(ctx: Context, quarantine: Quarantine): void {
  ctx.on('tools/change', () => {
    // In Code Mode, `get` of DSH 0.4 returns only `run_code`. DSH 0.1 has no `getRegistration`.
    const registry: typeof ctx.tools & { getRegistration?: typeof ctx.tools.get } = ctx.tools
    const findTool = (registry.getRegistration ?? registry.get).bind(registry)
    try {
      for (const agent of ctx.get('agents')?.list() ?? []) {
        quarantine.releaseUnregistered(agent.id, (tool) => findTool(tool, agent) !== undefined)
      }
    } catch (error) {
      // A store error must not propagate to the plugin that is registering a tool.
      ctx.belay.logger.warn(`could not release reloaded tools from quarantine: ${getErrorMessage(error)}`)
    }
  })
}

/** Scans the messages of other agents and plugins before they enter a step. */
export function registerMessageFilter(ctx: Context, pluginName: string, filter: PromptInjectionFilter): void {
  const { belay } = ctx
  ctx.on('agent/pre-step', async ({ agent }, next) => {
    const step = await next()
    if (step.kind !== 'enter') return step
    const session = belay.host.getSession(agent)
    const messages = step.messages.flatMap((message) => {
      const { form = '' } = (message.source ?? {}) as { form?: string }
      const origin = getMessageOrigin(message.source)
      if (isUserMessage(message) || TRUSTED_MESSAGE_FORMS.includes(form) || origin.includes('belay-')) return [message]
      const text = message.content.map((block) => (block.type === 'text' ? block.text : '')).join('\n')
      const scanResult = filter.scanText(text, origin, session)
      if (!scanResult || belay.mode === 'observe') return [message]
      if (scanResult.withheld) belay.host.printNotice(scanResult.note)
      return [...(scanResult.withheld ? [] : [message]), belay.host.message(session, pluginName, scanResult.note)]
    })
    return { ...step, messages }
  })
}
