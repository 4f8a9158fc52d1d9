import type { Context } from '@deepseek-ai/cordis'
import type {} from '@deepseek-ai/dsh-agent'
import type {} from '@deepseek-ai/dsh-system-prompt'
import { flattenMessages } from '@dsh-belay/core-engine/internal'
import { PLUGIN_NAME } from '../config.ts'
import type { MemoryService } from '../service.ts'

/** After all of the host's own sections, so that projects share the longest possible cached prefix. */
const SECTION_ORDER = 20_000

/** Adds the snapshot to the system prompt. */
export function registerSnapshot(ctx: Context, memory: MemoryService): void {
  const { host } = ctx.belay
  ctx.inject(['systemPrompt'], ({ systemPrompt }) => {
    // Pass the text as a variable, because the host expands `{{ x }}` in a section's own text.
    systemPrompt.variable(
      'belay_memory',
      ({ agent }) =>
        (agent && memory.runSafely(() => memory.getSessionMemory(host.getSession(agent)).getSnapshot())) ?? '',
    )
    systemPrompt.section({ name: 'belay:memory', order: SECTION_ORDER, text: '{{belay_memory}}' })
  })
}

/** Handles prompts before the step that they start, so that a correction applies before the recall for it. */
export function registerPromptHook(ctx: Context, memory: MemoryService): void {
  const { host } = ctx.belay
  ctx.on('agent/pre-step', async ({ agent }, next) => {
    const step = await next()
    if (step.kind !== 'enter') return step
    const session = host.getSession(agent)
    const additions = memory.prepareStep(session, flattenMessages(step.messages))
    return {
      ...step,
      messages: [...step.messages, ...additions.map((text) => host.message(session, PLUGIN_NAME, text))],
    }
  })
}
