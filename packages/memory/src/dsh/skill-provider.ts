import type { Context } from '@deepseek-ai/cordis'
import type {} from '@deepseek-ai/dsh-agent'
import type {} from '@deepseek-ai/dsh-skill'
import { PLUGIN_NAME } from '../config.ts'
import type { MemoryService } from '../service.ts'

/** Ranks below every skill directory, so that a promoted skill never shadows one of the user's. */
const SKILL_RANK = 700

/** Adds the promoted skills to the host's catalog. */
export function registerSkillProvider(ctx: Context, memory: MemoryService): void {
  const { skills } = memory
  ctx.inject(['skills'], (scope) => {
    scope.skills.registerProvider(({ invalidate }) => {
      skills.onChange = invalidate
      // `belay skills` runs in another process, whose commits change the data version.
      let knownDataVersion: number | undefined
      scope.on(
        'agent/pre-step',
        (_step, next) => {
          const dataVersion = memory.runSafely(() =>
            memory.store.exists ? memory.store.use((database) => database.getDataVersion()) : undefined,
          )
          if (dataVersion !== knownDataVersion) invalidate()
          knownDataVersion = dataVersion
          return next()
        },
        { prepend: true },
      )
      const listPromotedSkills = (cwd: string | undefined) =>
        (memory.runSafely(() => skills.listPromoted(cwd)) ?? []).map((skill) => ({
          name: skill.name,
          description: skill.description,
          content: skill.content,
          invocation: { modelInvocable: true, userInvocable: true },
          source: 'runtime',
          provider: PLUGIN_NAME,
        }))
      return {
        name: PLUGIN_NAME,
        list: async ({ cwd }) =>
          listPromotedSkills(cwd).map(({ content, ...skill }) => ({ ...skill, rank: SKILL_RANK, locator: skill.name })),
        get: async ({ locator }, { cwd }) => listPromotedSkills(cwd).find((skill) => skill.name === locator),
      }
    })
  })
}
