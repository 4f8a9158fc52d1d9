import type { Context } from '@deepseek-ai/cordis'
import type {} from '@deepseek-ai/dsh-agent'
import type {} from '@deepseek-ai/dsh-system-prompt'
import type { ExecutionMode } from '../config.ts'
import type { ExecutionModeStore } from '../conversation/execution-modes.ts'
import { formatModeChange, formatTierPrompt } from '../conversation/prompt.ts'

const PROMPT_ORDER = 150

export function registerTierPrompt(ctx: Context, modes: ExecutionModeStore, configuredMode: ExecutionMode): void {
  const { host } = ctx.belay
  ctx.inject(['systemPrompt'], ({ systemPrompt }) => {
    systemPrompt.section({ name: 'belay:tiers', order: PROMPT_ORDER, text: formatTierPrompt(configuredMode) })
    // The host sends a context as a message whenever its text changes, so the system prompt stays unchanged.
    systemPrompt.context({
      name: 'belay:mode',
      order: PROMPT_ORDER,
      text({ agent }) {
        const mode = agent ? modes.getMode(host.getSession(agent)) : configuredMode
        return mode === configuredMode ? '' : formatModeChange(mode)
      },
    })
  })
}
