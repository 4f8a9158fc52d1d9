import type { StatusField } from '@dsh-belay/core-engine/internal'
import type { ProjectMemoryRepository } from '../records/project-repository.ts'
import { SkillRepository } from '../store/skill-repository.ts'

/** Returns a project's totals. Does not create the database if it is missing. */
export function getCountFields(repository: ProjectMemoryRepository): StatusField[] {
  const formatRecordCount = (partition: 'pages' | 'clues') =>
    (repository.store.exists ? repository.count(partition) : 0).toLocaleString('en')
  const skills = new SkillRepository(repository.store, repository.project)
  const staged = skills.list('staged').length + skills.list('pending').length
  const promoted = skills.list('promoted').length
  return [
    { label: { en: 'Pages', zh: '页面' }, value: formatRecordCount('pages') },
    { label: { en: 'Clues', zh: '线索' }, value: formatRecordCount('clues') },
    {
      label: { en: 'Skills', zh: '技能' },
      value: { en: `${promoted} promoted, ${staged} staged`, zh: `${promoted} 个已启用，${staged} 个待审` },
    },
  ]
}
