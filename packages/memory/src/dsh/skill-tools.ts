import type { Context } from '@deepseek-ai/cordis'
import type { Action, BelayTool } from '@dsh-belay/core-engine/api'
import { estimateTokens, toSingleLine } from '@dsh-belay/core-engine/internal'
import type { MemoryService } from '../service.ts'
import { MAX_SKILL_LENGTH } from '../skills/review.ts'
import type { SkillService } from '../skills/skill-service.ts'
import { formatSkillLine } from '../store/skill-repository.ts'
import { readTextArgument } from './tool-arguments.ts'

const createUpkeepEffects = (tokens: number): Action[] => [{ kind: 'memory', operation: 'upkeep', tokens }]

/** Adds the skill tools if the workspace credential is set at startup, so that no session's tool list changes. */
export function registerSkillTools(ctx: Context, { skills }: MemoryService): void {
  let hasTools = false
  const addToolsIfAuthorized = async () => {
    if (!(await skills.isAuthorized()) || hasTools) return
    hasTools = true
    for (const tool of createSkillTools(skills)) ctx.effect(() => ctx.belay.addTool(tool))
  }
  // The `credentials` service may start later, or never.
  for (const service of ['belay', 'credentials']) ctx.inject([service], () => addToolsIfAuthorized())
}

function createSkillTools(skills: SkillService): BelayTool[] {
  return [
    {
      name: 'skill_stage',
      description: 'Stage a reusable procedure as a skill. It is reviewed when your turn ends.',
      parameters: {
        name: { type: 'string', description: 'kebab-case' },
        description: { type: 'string', description: 'When to use it' },
        content: { type: 'string', description: 'Markdown' },
      },
      required: ['name', 'description', 'content'],
      effects: ({ content }) => createUpkeepEffects(estimateTokens(String(content))),
      async run(args, session) {
        const name = readTextArgument(args, 'name', 200)
        await skills.stage(session, {
          name,
          description: readTextArgument(args, 'description', MAX_SKILL_LENGTH),
          content: readTextArgument(args, 'content', MAX_SKILL_LENGTH),
        })
        return `Staged ${toSingleLine(name, 200)}. It is not in use until it is reviewed and promoted.`
      },
    },
    {
      name: 'skill_list',
      description: 'List the skills with their status.',
      effects: () => [{ kind: 'memory', operation: 'read', tokens: 0 }],
      run: (_args, { places }) =>
        skills
          .getRepository(places.workspace)
          .list()
          .map((skill) => toSingleLine(formatSkillLine(skill), 300))
          .join('\n') || 'No skills have been staged.',
    },
    {
      name: 'skill_review',
      description: 'Review the staged skills now.',
      effects: () => createUpkeepEffects(0),
      run: async (_args, { id, places }) =>
        (await skills.reviewStaged(places.workspace, id)).join('\n') || 'Nothing is staged.',
    },
  ]
}
