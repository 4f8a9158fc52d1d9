import { estimateTokens, formatCodeBlock } from '@dsh-belay/core-engine/internal'
import { containsRule, containsStrictRule, extractAnchors } from '../extraction/patterns.ts'
import { splitSentences } from '../text/passages.ts'

/** A longer message probably contains pasted text. */
const MAX_TYPED_LENGTH = 800
const EDGE_SENTENCES = 2
const PRIORITY = { strictRule: 4, rule: 2, typed: 3, edge: 2, latest: 3, specific: 2, surplusRule: 1 }
/**
 * Maximum fraction of the budget for rules inside long messages. In a pasted specification most sentences contain
 * "must".
 */
const EMBEDDED_RULES_SHARE = 0.5
const LIST_ITEM = /^\s*(?:[-*•]\s|\d+[.)、])/
const LIST_INTRODUCTION = /[:：]\s*$/
/** Replaces the sentences omitted from a long message. */
const OMISSION_MARKER = '[…]'

export interface FittedMessages {
  /** Whole messages, or parts of them, in order. */
  blocks: string[]
  /** The number of sentences left out. */
  omittedCount: number
}

interface Sentence {
  text: string
  priority: number
  /** For a rule inside a long message: its index among that message's rules. */
  embeddedRank: number | undefined
  kept: boolean
}

const estimateBlockTokens = (text: string) => estimateTokens(`${formatCodeBlock(text)}\n`)
const isLong = (message: string) => message.length > MAX_TYPED_LENGTH

/**
 * Returns `messages` unchanged if they fit in `maxTokens`. Otherwise drops pasted text first, then typed text, and
 * rules last.
 */
export function fitMessages(messages: readonly string[], maxTokens: number): FittedMessages {
  const distinct = [...new Set(messages.toReversed())].reverse()
  if (distinct.reduce((sum, message) => sum + estimateBlockTokens(message), 0) <= maxTokens)
    return { blocks: distinct, omittedCount: 0 }

  const parsed = distinct.map((message, index) => ({
    long: isLong(message),
    sentences: prioritizeSentences(message, index === distinct.length - 1),
  }))
  // Reversed so that the stable sorts prefer the newest sentence on a tie.
  const candidates = parsed.flatMap((message) => message.sentences.map((sentence) => ({ sentence, message }))).reverse()
  demoteSurplusRules(
    candidates.map(({ sentence }) => sentence),
    maxTokens * EMBEDDED_RULES_SHARE,
  )
  const startedMessages = new Set<object>()
  let remainingTokens = maxTokens
  for (const { sentence, message } of candidates.sort((a, b) => b.sentence.priority - a.sentence.priority)) {
    const cost = estimateBlockTokens(
      message.long && !startedMessages.has(message)
        ? `${OMISSION_MARKER}\n${sentence.text}\n${OMISSION_MARKER}`
        : sentence.text,
    )
    sentence.kept = cost <= remainingTokens
    if (!sentence.kept) continue
    remainingTokens -= cost
    startedMessages.add(message)
  }
  return {
    blocks: parsed.flatMap(({ long, sentences }) => buildBlocks(sentences, long)),
    omittedCount: candidates.filter(({ sentence }) => !sentence.kept && sentence.text.trim()).length,
  }
}

/** Allocates `maxTokens` round-robin across messages, so that a message with few rules keeps all of them. */
function demoteSurplusRules(sentences: readonly Sentence[], maxTokens: number): void {
  const embeddedRules = sentences.filter(({ embeddedRank }) => embeddedRank !== undefined)
  let usedTokens = 0
  for (const rule of embeddedRules.sort(
    (a, b) => b.priority - a.priority || Number(a.embeddedRank) - Number(b.embeddedRank),
  )) {
    usedTokens += estimateBlockTokens(rule.text)
    if (usedTokens > maxTokens) rule.priority = PRIORITY.surplusRule
  }
}

/** Returns one block with omission markers if `long`, and otherwise one block per run of kept sentences. */
function buildBlocks(sentences: readonly Sentence[], long: boolean): string[] {
  const runs = ['']
  for (const { text, kept } of sentences) {
    if (kept) runs[runs.length - 1] += text
    else runs.push('')
  }
  const parts = runs.flatMap((run, index) => [...(index > 0 ? [OMISSION_MARKER] : []), run.trim()]).filter(Boolean)
  const textParts = parts.filter((part) => part !== OMISSION_MARKER)
  if (!long || textParts.length === 0) return textParts
  return [parts.filter((part, index) => part !== OMISSION_MARKER || parts[index - 1] !== OMISSION_MARKER).join('\n')]
}

function prioritizeSentences(message: string, isLatest: boolean): Sentence[] {
  const { strictRule, rule, typed, edge, latest, specific } = PRIORITY
  const sentences = splitSentences(message)
  const long = isLong(message)
  let inheritedPriority = 0
  let embeddedCount = 0
  return sentences.map((text, index) => {
    const ownPriority = containsStrictRule(text) ? strictRule : containsRule(text) ? rule : 0
    // List items inherit the priority of their introduction, such as "Never touch:".
    const rulePriority = LIST_ITEM.test(text) ? Math.max(ownPriority, inheritedPriority) : ownPriority
    if (LIST_INTRODUCTION.test(text)) inheritedPriority = rulePriority
    else if (text.trim() && !LIST_ITEM.test(text)) inheritedPriority = 0

    const isAtEdge = index < EDGE_SENTENCES || index >= sentences.length - EDGE_SENTENCES
    const positionPriority = !long ? typed : isAtEdge ? edge : 0
    const isSpecific = positionPriority > 0 && (/\d/.test(text) || extractAnchors(text).length > 0)
    const priority =
      rulePriority + positionPriority + (positionPriority > 0 && isLatest ? latest : 0) + (isSpecific ? specific : 0)
    return {
      text,
      priority,
      embeddedRank: positionPriority === 0 && rulePriority > 0 ? embeddedCount++ : undefined,
      kept: false,
    }
  })
}
