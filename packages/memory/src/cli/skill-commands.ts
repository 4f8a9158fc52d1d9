/** `belay skills …`: the user's decision on the skills that the agent staged. */
import { type CliContext, toSingleLine } from '@dsh-belay/core-engine/internal'
import type { Command } from 'commander'
import { formatSkillReference, promoteSkill, rejectSkill } from '../skills/skill-decisions.ts'
import { computeSkillVersion, type Skill, SkillRepository } from '../store/skill-repository.ts'
import { openRepository } from './open-repository.ts'

const SKILL_ARGUMENT = ['<name>', 'a name, or NAME@VERSION'] as const

export function registerSkillCommands(program: Command, cli: CliContext): void {
  const openSkills = async () => {
    const { store, project } = await openRepository(cli)
    return new SkillRepository(store, project)
  }
  // Imported lazily: no other command needs the diff library.
  const formatText = async (repository: SkillRepository, skill: Skill) =>
    (await import('../skills/skill-text.ts')).formatSkillText(repository, skill).text
  const createContext = (repository: SkillRepository) => ({
    repository,
    auditLog: cli.storage.ledger,
    workspace: cli.directories.workspace,
  })
  const skills = program.command('skills').description('review the skills that the agent staged')
  skills
    .command('list')
    .description('list every version of every skill')
    .action(async () => {
      const repository = await openSkills()
      const versions = [...repository.list(), ...repository.listRetired()]
      const rows = versions.map((skill) => [
        formatSkillReference(skill),
        skill.status,
        toSingleLine(skill.reason ?? skill.description, 100),
      ])
      cli.printReport(versions.map(toJson), () =>
        rows.length > 0 ? cli.formatTable(rows) : 'No skills have been staged.',
      )
    })
  skills
    .command('show')
    .description('print a skill, or its diff against the promoted version')
    .argument(...SKILL_ARGUMENT)
    .action(async (reference: string) => {
      const repository = await openSkills()
      const skill = requireSkill(repository, reference, ['pending', 'staged', 'promoted', 'rejected', 'retired'])
      const text = await formatText(repository, skill)
      const isPromotable = skill.status === 'pending' || skill.status === 'retired'
      cli.printReport({ ...toJson(skill), text }, () => [
        `${formatSkillReference(skill)} (${[skill.status, skill.reason].filter(Boolean).join(': ')})`,
        text,
        ...(isPromotable ? [`Promote this text with: belay skills promote ${formatSkillReference(skill)}`] : []),
      ])
    })
  skills
    .command('promote')
    .description('put a skill that passed review, or an earlier version, into use')
    .argument(...SKILL_ARGUMENT)
    .action(async (reference: string) => {
      const repository = await openSkills()
      const skill = requireSkill(repository, reference, reference.includes('@') ? ['pending', 'retired'] : ['pending'])
      const text = await formatText(repository, skill)
      const summary = promoteSkill(createContext(repository), skill)
      cli.printReport(toJson({ ...skill, status: 'promoted' }), () => [text, summary])
    })
  skills
    .command('reject')
    .description('reject a draft; with NAME@VERSION, also take a promoted skill out of use')
    .argument(...SKILL_ARGUMENT)
    .action(async (reference: string) => {
      const repository = await openSkills()
      const skill = requireSkill(
        repository,
        reference,
        reference.includes('@') ? ['pending', 'staged', 'promoted'] : ['pending', 'staged'],
      )
      const summary = rejectSkill(createContext(repository), skill)
      cli.printReport(toJson({ ...skill, status: skill.status === 'promoted' ? 'retired' : 'rejected' }), () => summary)
    })
}

/** Returns the version that `reference` names, with the first of `statuses` that one has. */
function requireSkill(repository: SkillRepository, reference: string, statuses: readonly Skill['status'][]): Skill {
  const versions = [...repository.list(), ...repository.listRetired()].filter(
    (skill) => skill.name === reference || formatSkillReference(skill) === reference,
  )
  const [skill] = statuses.flatMap((status) => versions.filter((version) => version.status === status))
  if (skill) return skill
  if (versions.length === 0)
    throw new Error(`There is no skill "${reference}" in ${repository.project}. See \`belay skills list\`.`)
  const found = versions.map((version) => `${formatSkillReference(version)} is ${version.status}`).join(', ')
  throw new Error(`Expected a version of "${reference}" that is ${statuses.join(' or ')}, but ${found}.`)
}

function toJson(skill: Skill) {
  const { name, status, description, content, reason, at } = skill
  return {
    name,
    version: computeSkillVersion(skill),
    status,
    description,
    content,
    reason,
    at: new Date(at).toISOString(),
  }
}
