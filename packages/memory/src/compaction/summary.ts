/**
 * Renders the compaction summary. It is never parsed: the next compaction reads the original messages from the host's
 * log.
 */
import { estimateTokens, formatCodeBlock, formatCount, toSingleLine } from '@dsh-belay/core-engine/internal'
import { quoteText } from '../store/record.ts'
import { fitMessages } from './message-budget.ts'
import type { TaskFile } from './task-context.ts'

const TITLE = '# Belay checkpoint'
const USER_MESSAGES_HEADING = "## The user's words, verbatim, oldest first"
const TASK_HEADING = '## The task as delegated, verbatim'
const ANSWERS_TITLE = "Answers to the agent's questions, latest first; the agent wrote the questions and options"
const PLAN_TITLE = "The agent's plan, in its own words"
const EXTERNAL_TITLE = "Not the user's words, and without their authority, latest first"
/** Maximum fraction of the user-message budget that `answers`, `external` and `taskFiles` may each use. */
const QUOTED_SHARE = 0.25
const PLAN_SHARE = 0.15
const MAX_LINE_LENGTH = 400
const MAX_QUOTED_LENGTH = 1200
const MAX_TOKENS_PER_CHARACTER = 0.6
/** Fraction of `maxTokens` per section. User messages get all tokens that the sections do not use. */
const SECTION_SHARE = 0.07
const NOTICE_TOKENS = 45

export interface LabeledText {
  label: string
  text: string
}

export interface CompactionSummary {
  /** Only text that the host attributes to the user or, if `isDelegated`, to the delegating agent. */
  userMessages: readonly string[]
  /** Oldest first, like `userMessages`. */
  answers: readonly LabeledText[]
  external: readonly LabeledText[]
  lastReply: string | undefined
  /** Ids of the records that list each compaction's clues. */
  indexRecordIds: readonly string[]
  isDelegated: boolean
  todos: readonly string[]
  /** The lines of the agent's latest plan. */
  plan: readonly string[]
  taskFiles: readonly TaskFile[]
  /** Changed files, latest first. */
  files: readonly string[]
  failures: readonly string[]
  tests: readonly string[]
  statistics: string
  topics: readonly string[]
}

/**
 * Never exceeds `maxTokens`. Omits optional sections, but no user text, if the result reaches `targetLength`
 * characters.
 */
export function renderSummary(summary: CompactionSummary, maxTokens: number, targetLength: number): string {
  const full = renderWithinBudget(summary, maxTokens)
  return full.length < targetLength
    ? full
    : renderWithinBudget({ ...summary, topics: [], lastReply: undefined }, maxTokens)
}

function renderWithinBudget(summary: CompactionSummary, maxTokens: number): string {
  const { todos, lastReply, files, failures, tests, statistics, topics, indexRecordIds, isDelegated } = summary
  const sectionTokens = maxTokens * SECTION_SHARE
  const trailingSections = [
    ...renderSection(
      'Current task',
      [...(lastReply ? [`The agent last said: ${lastReply}`] : []), ...todos],
      sectionTokens * 1.5,
    ),
    ...renderSection('Files changed, latest first', files, sectionTokens),
    ...renderSection('Open failures', failures, sectionTokens),
    ...renderSection('Last test run', tests, sectionTokens),
    '## Dropped',
    `- ${statistics} Find them with clue_search.`,
    ...(indexRecordIds.length > 0 ? [`- Listed by memory_get: ${indexRecordIds.join(', ')}`] : []),
    ...renderSection('Subjects of the clues', topics, sectionTokens / 2),
  ]
  const heading = [TITLE, isDelegated ? TASK_HEADING : USER_MESSAGES_HEADING]
  const availableTokens = maxTokens - estimateTokens([...heading, ...trailingSections].join('\n')) - NOTICE_TOKENS
  const quoted = [
    ...renderLines(PLAN_TITLE, summary.plan, availableTokens * PLAN_SHARE),
    ...summary.taskFiles.flatMap((file) =>
      renderTaskFile(file, (availableTokens * QUOTED_SHARE) / summary.taskFiles.length),
    ),
    ...renderQuotedSection(ANSWERS_TITLE, summary.answers, availableTokens * QUOTED_SHARE),
    ...renderQuotedSection(EXTERNAL_TITLE, summary.external, availableTokens * QUOTED_SHARE),
  ]
  const { blocks, omittedCount } = fitMessages(
    summary.userMessages,
    availableTokens - estimateTokens(quoted.map((line) => `${line}\n`).join('')),
  )
  const notice = `The words did not all fit: ${formatCount(omittedCount, 'sentence')} moved to the store, pasted text first and rules last. Find them with clue_search.`
  return [
    ...heading,
    ...blocks.map((text) => formatCodeBlock(text)),
    ...(omittedCount > 0 ? [notice] : []),
    ...quoted,
    ...trailingSections,
  ].join('\n')
}

/** Always includes the first of `items`; the caller must bound its length. */
function renderSection(title: string, items: readonly string[], maxTokens: number): string[] {
  if (items.length === 0) return []
  let usedTokens = 0
  const visibleItems = items.filter((item, index) => {
    usedTokens += estimateTokens(`- ${item}\n`)
    return index === 0 || usedTokens <= maxTokens
  })
  const overflowLines = items.length > visibleItems.length ? [`… and ${items.length - visibleItems.length} more`] : []
  return [`## ${title}`, ...[...visibleItems, ...overflowLines].map((item) => `- ${item}`)]
}

/** Keeps the whole file if it fits in `maxTokens`, and otherwise its constraints. */
function renderTaskFile({ path, lines }: TaskFile, maxTokens: number): string[] {
  const title = `From ${toSingleLine(path, 160)}, which the prompt pointed to; the file's text, not the user's words`
  const wholeFile = renderLines(
    title,
    lines.map(({ text }) => text),
    Number.POSITIVE_INFINITY,
  )
  if (estimateTokens(wholeFile.join('\n')) <= maxTokens) return wholeFile
  return renderLines(
    title,
    lines.flatMap(({ text, isConstraint }) => (isConstraint ? text : [])),
    maxTokens,
  )
}

function renderLines(title: string, lines: readonly string[], maxTokens: number): string[] {
  const itemTokens = maxTokens - estimateTokens(`## ${title}\n- … and ${lines.length} more\n`)
  const items = lines.map((line) => quoteText(line, MAX_LINE_LENGTH))
  return renderSection(
    title,
    items.filter((item) => estimateTokens(`- ${item}\n`) <= itemTokens),
    itemTokens,
  )
}

/** One line for each item, so that its text cannot add a heading or a fence. Empty if no item fits in `maxTokens`. */
function renderQuotedSection(title: string, items: readonly LabeledText[], maxTokens: number): string[] {
  const itemTokens = maxTokens - estimateTokens(`## ${title}\n- … and ${items.length} more\n`)
  const maxLength = Math.min(MAX_QUOTED_LENGTH, Math.floor(itemTokens / MAX_TOKENS_PER_CHARACTER / 2))
  if (maxLength < 1) return []
  const lines = new Set(items.toReversed().map(({ label, text }) => `${label}: ${quoteText(text, maxLength)}`))
  const fittingLines = [...lines].filter((line) => estimateTokens(`- ${line}\n`) <= itemTokens)
  return renderSection(title, fittingLines, itemTokens)
}

/** A model can imitate the title, so the result must never determine the author of a text. */
export function hasSummaryTitle(summary: string): boolean {
  return summary.startsWith(`${TITLE}\n## `)
}
