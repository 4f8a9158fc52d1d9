import type { Context } from '@deepseek-ai/cordis'
import type {} from '@dsh-belay/core-engine'
import type { Settings } from './config.ts'
import { ExecutionModeStore } from './conversation/execution-modes.ts'
import { labelHostApprovals } from './dsh/host-approvals.ts'
import { registerTierPrompt } from './dsh/system-prompt.ts'
import { TierGate } from './gates/tier-gate.ts'
import { createTierSection } from './status/section.ts'

export { Config } from './config.ts'
export const name = 'belay-tier-contract'
export const inject = ['belay']

export function apply(ctx: Context, settings: Settings): void {
  const { belay } = ctx
  const { status, storage } = belay
  const modes = new ExecutionModeStore(storage, settings.mode)
  ctx.effect(() => belay.addGate(new TierGate(belay, settings)))
  ctx.effect(() => belay.addSubcommand(modes.createSubcommand(() => status.changed('tier-contract'))))
  ctx.effect(() => status.add(createTierSection(belay, modes)))
  if (belay.mode === 'observe') return
  registerTierPrompt(ctx, modes, settings.mode)
  labelHostApprovals(ctx, name)
}
