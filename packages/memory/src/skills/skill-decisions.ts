/** The user's decisions on a skill, in the CLI or the web UI. Each returns the summary that it audits. */
import { type AuditLog, createLocalizedError, toSingleLine, toSummary } from '@dsh-belay/core-engine/internal'
import { createMemoryMessage } from '../messages.ts'
import { computeSkillVersion, type Skill, type SkillRepository } from '../store/skill-repository.ts'

export interface DecisionContext {
  repository: SkillRepository
  auditLog: AuditLog
  workspace: string
}

export function formatSkillReference(skill: Skill): string {
  return `${toSingleLine(skill.name, 200)}@${computeSkillVersion(skill)}`
}

/** `skill` must be pending or retired. Throws if its stored text has changed. */
export function promoteSkill(context: DecisionContext, skill: Skill): string {
  const reference = formatSkillReference(skill)
  if (context.repository.promote(skill)) return auditDecision(context, 'skill-review.reason-promoted', skill)
  throw createLocalizedError({
    en: `${reference} has changed. Nothing was promoted.`,
    zh: `${reference} 已变更，未启用任何内容。`,
  })
}

export function rejectSkill(context: DecisionContext, skill: Skill): string {
  context.repository.reject(skill)
  return auditDecision(context, 'skill-review.declined', skill)
}

function auditDecision(
  { auditLog, workspace }: DecisionContext,
  key: `skill-review.${'reason-promoted' | 'declined'}`,
  skill: Skill,
): string {
  const data = toSummary(createMemoryMessage(key, { name: formatSkillReference(skill) }))
  auditLog.append({ type: 'skill', workspace, data })
  return data.summary
}
