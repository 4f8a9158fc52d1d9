import { createTwoFilesPatch, FILE_HEADERS_ONLY } from 'diff/lib/patch/create.js'
import { computeSkillVersion, type Skill, type SkillRepository } from '../store/skill-repository.ts'

/** Returns the text of `skill`, or its diff against the promoted version if that is another one. */
export function formatSkillText(repository: SkillRepository, skill: Skill): { format: 'plain' | 'diff'; text: string } {
  const toText = ({ description, content }: Skill) => `description: ${description}\n\n${content}\n`
  const toLabel = (version: Skill) => `${version.name}@${computeSkillVersion(version)} (${version.status})`
  const promoted = repository.list('promoted').find(({ name }) => name === skill.name)
  if (!promoted || toText(promoted) === toText(skill)) return { format: 'plain', text: toText(skill) }
  const options = { headerOptions: FILE_HEADERS_ONLY }
  const text = createTwoFilesPatch(
    toLabel(promoted),
    toLabel(skill),
    toText(promoted),
    toText(skill),
    undefined,
    undefined,
    options,
  )
  return { format: 'diff', text }
}
