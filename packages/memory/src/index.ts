import type { Context } from '@deepseek-ai/cordis'
import type {} from '@dsh-belay/core-engine'
import { type MemorySettings, PLUGIN_NAME } from './config.ts'
import { registerCompactionHandler } from './dsh/compaction-handler.ts'
import { createMemoryTools } from './dsh/memory-tools.ts'
import { registerPromptHook, registerSnapshot } from './dsh/prompt-hooks.ts'
import { registerSkillProvider } from './dsh/skill-provider.ts'
import { registerSkillTools } from './dsh/skill-tools.ts'
import { createInstructionGate } from './gates/instruction-gate.ts'
import { MemoryService } from './service.ts'
import { SKILL_CHANGE_GATE } from './skills/directory-gate.ts'
import { createMemorySection } from './status/section.ts'

export { MemoryConfig as Config } from './config.ts'
export const name = PLUGIN_NAME
export const inject = ['belay']

export function apply(ctx: Context, settings: MemorySettings): void {
  const { belay } = ctx
  const memory = new MemoryService(belay, settings)
  ctx.effect(() => () => memory.store.close())
  ctx.effect(() => belay.addGate(memory.createGate()))
  ctx.effect(() => belay.addGate(createInstructionGate(({ places }) => memory.getRepository(places.workspace))))
  ctx.effect(() => belay.addGate(SKILL_CHANGE_GATE))
  ctx.effect(() => belay.status.add(createMemorySection(memory, belay)))
  for (const tool of createMemoryTools(memory.getSessionMemory, settings.global)) ctx.effect(() => belay.addTool(tool))
  registerSkillTools(ctx, memory)
  registerSkillProvider(ctx, memory)
  registerPromptHook(ctx, memory)
  if (belay.mode === 'observe') return
  registerSnapshot(ctx, memory)
  if (settings.compaction) registerCompactionHandler(ctx, memory)
}
