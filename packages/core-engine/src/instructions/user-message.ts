import {
  extractRequiredActions,
  type Instruction,
  type Permission,
  parseInstruction,
  parsePermission,
  stripLeadIn,
} from './directive.ts'
import { type Sentence, splitProse } from './sentences.ts'
import { isConvention } from './subject.ts'
import { extractTypedText, findDocumentBody } from './typed-text.ts'

const MAX_INSTRUCTION_LENGTH = 400
const CLAUSE_BOUNDARY = /[,，:：]\s*|\s[-–—]\s|\s(?=(?:and|but) )|(?<=\p{sc=Han})\s+(?=\p{sc=Han})/giu
/** A leading clause that limits the instruction after it, and so belongs to it. */
const CONDITION = /^(?:when|if|before|after|while|for|in|on|unless|once)\b|^(?:如果|当|在|对于)|[时前后][,，]/i
const LIST_ITEM = /^(?:[-*•]\s+|\d+[.)、]\s*)/
/** "Never touch:", whose objects are the list items that follow. */
const OPEN_PROHIBITION =
  /^(.*(?:touch|edit|modify|change|delete|run|use|修改|删除|运行|动)[:：])\n((?:[ \t]*(?:[-*•]|\d+[.)]) .*(?:\n|$))+)/gim
const RULE_LIST_HEADING =
  /\b(?:from now on|going forward|(?:ground|house|standing|project|my|our) rules|rules for this (?:repo|project))\b.*:$|(?:以后|今后|记住).*：$/i
/** A greeting, a fact or a reason, as opposed to a request for work. */
const REMARK =
  /^(?:$|(?:it|it's|they|they're|that|that's|those|the|we|our|I|I'll|because|thanks|thank you|hi|hello)\b(?!.*\b(?:want|need|like|should)\b)|因为|它|那是|谢谢|[.。])/i
const COURTESY = /^(?:hi|hello|ok(?:ay)?|good|great|thanks|thank you|你好|好的|谢谢)[.!。！]*$/i

export interface UserInstruction extends Omit<Instruction, 'duration'> {
  kind: 'instruction'
  /** The user's words, unchanged. */
  text: string
  /** Whether it also applies to later sessions. */
  isStanding: boolean
}

export interface UserPermission extends Permission {
  kind: 'permission'
}

/**
 * Returns the instructions and permissions that the user typed in `message`, in order. If `isAnswer`, it replies to a
 * question of the agent, so an instruction in it is standing only if it says so.
 */
export function parseUserMessage(message: string, { isAnswer = false } = {}): (UserInstruction | UserPermission)[] {
  const text = extractTypedText(message).replace(
    OPEN_PROHIBITION,
    (_, heading: string, items: string) =>
      `${heading} ${items
        .trim()
        .split('\n')
        .map((item) => item.trim().replace(LIST_ITEM, ''))
        .join(', ')}\n`,
  )
  let isInRuleList = false
  const sentences = splitProse(text)
  const parsed = sentences.map((sentence): ParsedSentence => {
    const isRuleListItem = isInRuleList && LIST_ITEM.test(sentence.prose)
    const isHeading = RULE_LIST_HEADING.test(sentence.prose)
    isInRuleList = isHeading || isRuleListItem
    return isHeading ? { hasTask: false, isOnlyRule: true } : parseSentence(sentence, isRuleListItem)
  })
  const hasTask = parsed.some((each) => each.hasTask) || text.length < message.trim().length / 2
  const hasOnlyRules =
    !isAnswer &&
    !hasTask &&
    parsed.every((each, index) => each.isOnlyRule || COURTESY.test(sentences[index]?.prose ?? ''))
  const documentBody = findDocumentBody(text)
  return parsed.flatMap(({ permission, instruction, hasTask: sharesSentence, isOnlyRule }, index) => {
    const permissions: UserPermission[] = permission ? [{ kind: 'permission', ...permission }] : []
    if (!instruction || instruction.text.length > MAX_INSTRUCTION_LENGTH) return permissions
    const { duration, ...rest } = instruction
    // Beside a task, "don't touch the tests" describes that task. A sentence of its own against pushing does not.
    const forbidsPush = rest.restrictions.some((each) => each.kind === 'command' && each.args[0] === 'push')
    const isGeneral = !isAnswer && (!hasTask || (forbidsPush && !sharesSentence))
    const isOwnSentence = isOnlyRule === true && !/[;；]$/.test(sentences[index - 1]?.prose ?? '')
    const isStandingByDuration = {
      lasting: true,
      temporary: false,
      doubtful: hasOnlyRules || (isOwnSentence && isConvention(rest.text)),
      unstated: isGeneral,
    }
    const offset = text.lastIndexOf(rest.text)
    const mayBePasted = documentBody !== undefined && offset > documentBody.start && offset < documentBody.end
    const isStanding = !mayBePasted && isStandingByDuration[duration]
    if (!isStanding && rest.restrictions.length === 0) return permissions
    return [...permissions, { kind: 'instruction' as const, ...rest, isStanding }]
  })
}

interface ParsedSentence {
  hasTask: boolean
  /** Whether no other clause precedes the instruction. */
  isOnlyRule?: boolean
  instruction?: Instruction & { text: string }
  permission?: Permission | undefined
}

function parseSentence({ text, prose }: Sentence, isRuleListItem: boolean): ParsedSentence {
  const start = LIST_ITEM.exec(prose)?.[0].length ?? 0
  if (prose.length > MAX_INSTRUCTION_LENGTH * 2) return { hasTask: true }
  const clauseOffsets = [...prose.matchAll(CLAUSE_BOUNDARY)].map((match) => match.index + match[0].length)
  for (const offset of [start, ...clauseOffsets]) {
    const instruction = parseInstruction(`${isRuleListItem ? 'From now on, ' : ''}${prose.slice(offset)}`)
    if (!instruction) continue
    const prefix = prose.slice(start, offset)
    // In "the docs say: never edit it" and "you said, don't push", the user reports an instruction.
    if (/\b(?:says?|said|told|wrote|writes|prints?|reads|like|e\.g\.)\W*$|[说写][着道]?\W*$/i.test(prefix)) break
    const isConditional = CONDITION.test(stripLeadIn(prefix))
    const hasTask = !isConditional && !REMARK.test(stripLeadIn(prefix))
    const actions = instruction.duration === 'temporary' ? extractRequiredActions(prose.slice(offset)) : []
    const impliedPermission = actions.length > 0 ? { duration: 'session' as const, actions } : undefined
    const instructionText = text.slice(isConditional ? start : offset).replace(/^(?:and|but) |[;；]$/gi, '')
    return {
      hasTask: hasTask || isConditional,
      isOnlyRule: stripLeadIn(prefix) === '',
      instruction: { ...instruction, text: instructionText },
      permission: hasTask ? parsePermission(prefix.replace(/[,，\s]+$/, '')) : impliedPermission,
    }
  }
  const lastClause = prose.slice(clauseOffsets.at(-1) ?? start)
  const permission =
    parsePermission(prose) ??
    (/\b(?:if|unless|not|never)\b|n't|如果|不/i.test(prose) ? undefined : parsePermission(lastClause))
  return { hasTask: !REMARK.test(stripLeadIn(prose)), permission }
}
