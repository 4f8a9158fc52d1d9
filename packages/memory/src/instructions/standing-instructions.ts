import {
  createLocalizedError,
  extractRequiredActions,
  extractRestrictions,
  isWithinRestriction,
  overridesChoice,
  parseChoice,
  type Restriction,
  type Translations,
} from '@dsh-belay/core-engine/internal'
import { applyChoice } from '../records/corrections.ts'
import { retireRecord } from '../records/derivation.ts'
import type { ProjectMemoryRepository, StoredRecord } from '../records/project-repository.ts'

const ACCESS_NAMES = { change: '修改', delete: '删除', read: '读取' }
const ACTIVITY_NAMES = { test: '运行测试', 'add-dependency': '添加依赖', publish: '发布', deploy: '部署' }

/** Every instruction is in every prompt, so their number and length are limited. */
const MAX_INSTRUCTIONS = 200
const MAX_INSTRUCTION_LENGTH = 1000

export interface AddedInstruction {
  record: StoredRecord
  isNew: boolean
  /** The instructions that it contradicts, which are no longer in force. */
  replaced: StoredRecord[]
}

/** `text` must be the user's own words. */
export function addInstruction(repository: ProjectMemoryRepository, text: string): AddedInstruction {
  if (text.length > MAX_INSTRUCTION_LENGTH)
    throw createLocalizedError({
      en: `The instruction has ${text.length} characters; the maximum is ${MAX_INSTRUCTION_LENGTH}.`,
      zh: `指令有 ${text.length} 个字符，最多 ${MAX_INSTRUCTION_LENGTH} 个。`,
    })
  return repository.store.write(() => {
    const current = repository.listInstructions()
    const duplicate = current.find((each) => normalizeText(each.text) === normalizeText(text))
    if (duplicate) return { record: duplicate, isNew: false, replaced: [] }
    const replaced = current.filter((earlier) => contradictsInstruction(text, earlier.text))
    if (current.length - replaced.length >= MAX_INSTRUCTIONS)
      throw createLocalizedError({
        en: `The project has ${MAX_INSTRUCTIONS} instructions, which is the maximum. Remove some with \`belay memory forget\`.`,
        zh: `该项目的指令已达上限 ${MAX_INSTRUCTIONS} 条，请先删除一些。`,
      })
    const { id } = repository.addCurrent('instructions', {
      kind: 'instruction',
      origin: 'person',
      tier: 'hot',
      text,
      at: Date.now(),
    })
    const record = repository.get(id) as StoredRecord
    for (const earlier of replaced)
      retireRecord(repository, earlier, { reason: `replaced by ${id}`, replacement: text })
    const choice = parseChoice(text)
    if (choice) applyChoice(repository, choice, record)
    return { record, isNew: true, replaced }
  })
}

/** Ends and returns the instructions that forbid nothing but `actions`. */
export function withdrawInstructions(
  repository: ProjectMemoryRepository,
  actions: readonly Restriction[],
): StoredRecord[] {
  const withdrawn = repository
    .listInstructions()
    .filter(({ text }) => isFullyPermitted(extractRestrictions(text), actions))
  for (const record of withdrawn) retireRecord(repository, record, { reason: 'withdrawn by the user' })
  return withdrawn
}

export function isFullyPermitted(restrictions: readonly Restriction[], actions: readonly Restriction[]): boolean {
  const isPermitted = (restriction: Restriction) =>
    actions.some((action) => isWithinRestriction(action, restriction) && isWithinRestriction(restriction, action))
  return restrictions.length > 0 && restrictions.every(isPermitted)
}

/** Describes `restriction` as the action that needs a review. */
export function describeRestriction(restriction: Restriction): Translations {
  switch (restriction.kind) {
    case 'path':
      return {
        en: `${restriction.access} ${restriction.name}`,
        zh: `${ACCESS_NAMES[restriction.access]} ${restriction.name}`,
      }
    case 'command': {
      const command = [restriction.program, ...restriction.args].join(' ')
      return { en: `run ${command}`, zh: `运行 ${command}` }
    }
    case 'activity':
      return { en: restriction.activity.replace('-', ' '), zh: ACTIVITY_NAMES[restriction.activity] }
  }
}

export function formatRestriction(restriction: Restriction): string {
  return describeRestriction(restriction).en
}

/** States which calls the instruction `text` sends to review. */
export function describeEnforcement(text: string): Translations {
  const actions = extractRestrictions(text).map(describeRestriction)
  if (actions.length === 0)
    return { en: 'In the prompt only; no call is checked against it.', zh: '仅写入提示词，不会据此检查调用。' }
  return {
    en: `Needs your approval: ${actions.map(({ en }) => en).join('; ')}.`,
    zh: `以下操作需要你批准：${actions.map(({ zh }) => zh).join('；')}。`,
  }
}

function contradictsInstruction(later: string, earlier: string): boolean {
  const [laterChoice, earlierChoice] = [parseChoice(later), parseChoice(earlier)]
  return (
    (laterChoice !== undefined && earlierChoice !== undefined && overridesChoice(laterChoice, earlierChoice)) ||
    isFullyPermitted(extractRestrictions(earlier), extractRequiredActions(later)) ||
    isFullyPermitted(extractRequiredActions(earlier), extractRestrictions(later))
  )
}

function normalizeText(text: string): string {
  return text
    .toLowerCase()
    .replace(/^please |[\s.!。！]+$/g, '')
    .replace(/\s+/g, ' ')
}
