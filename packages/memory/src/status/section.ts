import type { Belay, StatusSection } from '@dsh-belay/core-engine/api'
import type { MemoryService } from '../service.ts'
import { getCountFields } from './counts.ts'
import { createInstructionsPane } from './instructions-pane.ts'
import { createRecordPanes } from './record-panes.ts'
import { createSkillsPane, listPendingSkillItems } from './skills-pane.ts'

export function createMemorySection(memory: MemoryService, belay: Belay): StatusSection {
  const { pages, hot, compactions } = createRecordPanes(memory)
  return {
    id: 'memory',
    title: { en: 'Memory', zh: '记忆' },
    description: {
      en: 'What sessions in this workspace are told and can recall.',
      zh: '本工作区的会话会被告知、可以回忆的内容。',
    },
    labels: {
      skill: { en: 'Skill', zh: '技能' },
    },
    summary: ({ workspace }) =>
      (workspace && memory.runSafely(() => getCountFields(memory.getRepository(workspace)))) || [],
    listOpenItems: ({ workspace }) => (workspace ? listPendingSkillItems(memory.skills.getRepository(workspace)) : []),
    panes: [
      createInstructionsPane(memory, belay),
      pages,
      createSkillsPane(memory.skills, belay.storage.ledger),
      hot,
      compactions,
    ],
  }
}
