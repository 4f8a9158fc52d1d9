import {
  type AuditLog,
  createLocalizedError,
  type DetailBlock,
  localizeRecognizedText,
  type OpenItem,
  type Pane,
  type PaneAction,
  type PaneItem,
  type PaneRequest,
  type Translations,
  toSingleLine,
  type ViewContext,
} from '@dsh-belay/core-engine/internal'
import { type DecisionContext, formatSkillReference, promoteSkill, rejectSkill } from '../skills/skill-decisions.ts'
import type { SkillService } from '../skills/skill-service.ts'
import { formatSkillText } from '../skills/skill-text.ts'
import type { Skill, SkillRepository } from '../store/skill-repository.ts'
import { requireWorkspace } from './record-actions.ts'

const STATUSES = {
  pending: { text: { en: 'Waiting for you', zh: '等待你确认' }, tone: 'warning', actions: ['promote', 'reject'] },
  staged: { text: { en: 'Not yet checked', zh: '尚未审核' }, tone: 'warning', actions: ['reject', 'remove'] },
  promoted: { text: { en: 'In use', zh: '使用中' }, tone: 'good', actions: ['reject', 'remove'] },
  rejected: { text: { en: 'Rejected', zh: '已拒绝' }, tone: 'danger', actions: ['remove'] },
  retired: { text: { en: 'Earlier version', zh: '旧版本' }, tone: 'muted', actions: ['promote', 'remove'] },
} as const

const MAX_SUBTITLE_LENGTH = 300

/** Includes the version, so that an action never applies to a text that was staged after the page loaded. */
const getItemId = (skill: Skill) => `${skill.status}:${formatSkillReference(skill)}`

export function createSkillsPane(skills: SkillService, auditLog: AuditLog): Pane {
  const listSkills = ({ workspace }: ViewContext) => {
    const repository = workspace ? skills.getRepository(workspace) : undefined
    return repository ? [...repository.list(), ...repository.listRetired()] : []
  }
  const findSkill = (request: PaneRequest) => listSkills(request).find((skill) => getItemId(skill) === request.itemId)
  const createItemAction = (
    action: Pick<PaneAction, 'id' | 'label' | 'confirm'>,
    result: Translations,
    apply: (context: DecisionContext, skill: Skill) => void,
  ): PaneAction => {
    const requireSkill = (request: PaneRequest) => {
      const skill = findSkill(request)
      if (skill && STATUSES[skill.status].actions.some((id) => id === action.id)) return skill
      throw createLocalizedError({ en: 'This skill has changed. Read it again.', zh: '该技能已变更，请重新查看。' })
    }
    return {
      ...action,
      on: 'item',
      preview: (request) => ({
        blocks: [toTextBlock(skills.getRepository(requireWorkspace(request)), requireSkill(request))],
      }),
      run(request) {
        const workspace = requireWorkspace(request)
        apply({ repository: skills.getRepository(workspace), auditLog, workspace }, requireSkill(request))
        skills.notifyChange()
        return result
      },
    }
  }
  return {
    id: 'skills',
    title: { en: 'Skills', zh: '技能' },
    layout: 'list',
    empty: {
      en: 'A skill that the agent proposes appears here. Later sessions follow it only after you promote it.',
      zh: '智能体提议的技能会显示在这里。只有你启用之后，后续会话才会使用它。',
    },
    load: (request) => ({
      items: listSkills(request)
        .sort((a, b) => Number(b.status === 'pending') - Number(a.status === 'pending'))
        .map(toPaneItem),
    }),
    detail(request) {
      const skill = findSkill(request)
      return skill ? [toTextBlock(skills.getRepository(requireWorkspace(request)), skill)] : []
    },
    actions: [
      createReviewAction(skills),
      createItemAction(
        {
          id: 'promote',
          label: { en: 'Promote', zh: '启用' },
          confirm: { en: 'Let later sessions follow this text?', zh: '让之后的会话使用这份内容？' },
        },
        { en: 'Promoted.', zh: '已启用。' },
        promoteSkill,
      ),
      createItemAction(
        {
          id: 'reject',
          label: { en: 'Reject', zh: '拒绝' },
          confirm: { en: 'Keep later sessions from following this text?', zh: '不让之后的会话使用这份内容？' },
        },
        { en: 'Rejected.', zh: '已拒绝。' },
        rejectSkill,
      ),
      createItemAction(
        {
          id: 'remove',
          label: { en: 'Remove', zh: '删除' },
          confirm: { en: 'Delete this version of the skill?', zh: '删除该技能的这个版本？' },
        },
        { en: 'Removed.', zh: '已删除。' },
        ({ repository }, skill) => repository.remove(skill),
      ),
    ],
  }
}

/** Lists the skills that wait for the user's decision. */
export function listPendingSkillItems(repository: SkillRepository): OpenItem[] {
  return repository.list('pending').map((skill) => ({
    text: { en: `The agent proposes the skill ${skill.name}.`, zh: `智能体提议了技能 ${skill.name}。` },
    tone: 'warning',
    links: STATUSES.pending.actions.map((action) => ({
      section: 'memory',
      pane: 'skills',
      action,
      itemId: getItemId(skill),
    })),
  }))
}

function createReviewAction(skills: SkillService): PaneAction {
  return {
    id: 'review',
    label: { en: 'Check drafts now', zh: '立即审核草稿' },
    on: 'pane',
    async run(request) {
      const { length } = await skills.reviewStaged(requireWorkspace(request))
      return length === 0
        ? { en: 'No draft needs a check.', zh: '没有需要审核的草稿。' }
        : { en: `Drafts checked: ${length}. The list shows the results.`, zh: `已审核 ${length} 份草稿，结果见列表。` }
    },
  }
}

function toPaneItem(skill: Skill): PaneItem {
  const { text, tone, actions } = STATUSES[skill.status]
  return {
    id: getItemId(skill),
    at: skill.at,
    title: skill.name,
    subtitle: skill.reason
      ? localizeRecognizedText(skill.reason, 'skill-rejection.')
      : toSingleLine(skill.description, MAX_SUBTITLE_LENGTH),
    badges: [{ text, tone }],
    actions,
  }
}

function toTextBlock(repository: SkillRepository, skill: Skill): DetailBlock {
  const { format, text } = formatSkillText(repository, skill)
  const { name } = skill
  const diffLabel = { en: `${name}: changes from the version in use`, zh: `${name}：与使用中版本的差异` }
  return { label: format === 'diff' ? diffLabel : name, format, text }
}
