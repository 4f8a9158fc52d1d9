import { type FlatMessage, formatCount, redactSecrets, toSingleLine } from '@dsh-belay/core-engine/internal'
import { createExtractedRecord } from '../extraction/extracted-record.ts'
import { maskRefutedAnswer } from '../session/refuted-answers.ts'
import type { SessionMemory } from '../session/session-memory.ts'
import { quoteText, type RecordDraft } from '../store/record.ts'
import { extractClues } from './extract-clues.ts'
import { attributeHistory, findUnstoredMessages } from './history.ts'
import { renderSummary } from './summary.ts'
import { findPlan, findTaskFiles } from './task-context.ts'

/** Length of the text that the host wraps around a summary, which counts towards its size. */
const HOST_WRAPPER_LENGTH = 420
const MAX_QUOTE_LENGTH = 240
const MAX_INDEX_RECORDS = 5
const TOPIC_LINES = 6
const TOPICS_PER_LINE = 8

/**
 * Stores clues for `fullHistory` and returns the summary that replaces it. Throws if they cannot be stored.
 * In `fullHistory`, each earlier summary follows the messages that it replaced.
 */
export function compactHistory(memory: SessionMemory, fullHistory: readonly FlatMessage[], maxTokens: number): string {
  const { repository, session, progress } = memory
  const history = fullHistory.map((message) =>
    message.from === 'agent' ? { ...message, text: maskRefutedAnswer(session, message.text) } : message,
  )
  const unstoredMessages = findUnstoredMessages(history)
  const clues = extractClues(unstoredMessages, session).filter((clue) => !repository.isDeletedClue(clue))
  const links = [...new Set(repository.addAll({ clues }).ids)]
  const formatMessageCount = (from: FlatMessage['from'], noun: string) =>
    formatCount(unstoredMessages.filter((each) => each.from === from).length, noun)
  const statistics = `${formatMessageCount('prompt', 'prompt')}, ${formatMessageCount('agent', 'agent message')} and ${formatMessageCount('tool', 'tool result')} became ${formatCount(links.length, 'clue')}.`
  if (links.length > 0) {
    const indexRecord = createExtractedRecord(
      'compaction',
      'agent',
      `Compacted at ${new Date().toISOString()}: ${statistics}`,
      session.id,
    )
    repository.add('clues', { ...indexRecord, tags: [], links })
  }
  memory.clearContextIds()

  const quoteRecords = (ids: readonly string[]) =>
    repository.getAll(ids).map(({ text }) => quoteText(text, MAX_QUOTE_LENGTH))
  const staleNotice = progress.lastTestRun?.isStale ? ' Files have changed since.' : ''
  const lastReply = history.findLast(({ from }) => from === 'agent')
  const indexRecords = repository.list({
    partition: 'clues',
    only: 'compaction',
    group: session.id,
    limit: MAX_INDEX_RECORDS,
  })
  const summary = {
    ...attributeHistory(history),
    lastReply: lastReply && quoteText(redactSecrets(lastReply.text), MAX_QUOTE_LENGTH),
    indexRecordIds: indexRecords.map(({ id }) => id).reverse(),
    isDelegated: session.subagent,
    todos: progress.todos,
    plan: findPlan(history),
    taskFiles: findTaskFiles(history, session),
    files: progress.files.toReversed(),
    failures: quoteRecords(progress.failures.map((failure) => failure.clueId).reverse()),
    tests: quoteRecords(progress.lastTestRun ? [progress.lastTestRun.clueId] : []).map((line) => line + staleNotice),
    statistics,
    topics: extractTopics(clues),
  }
  const lastCheckpointIndex = history.findLastIndex(({ from }) => from === 'checkpoint')
  const length = history
    .slice(Math.max(lastCheckpointIndex, 0))
    .reduce((sum, message) => sum + message.text.length + ('args' in message ? message.args.length : 0), 0)
  return renderSummary(summary, maxTokens, length - HOST_WRAPPER_LENGTH)
}

/** Returns the most frequent anchors and keywords of `clues`, as lines of suggested search terms. */
function extractTopics(clues: readonly RecordDraft[]): string[] {
  const counts = new Map<string, number>()
  for (const { anchors = [], tags = [] } of clues) {
    for (const topic of [...anchors, ...tags]) counts.set(topic, (counts.get(topic) ?? 0) + 1)
  }
  const topics = [...counts].sort((a, b) => b[1] - a[1]).map(([topic]) => toSingleLine(topic, 30))
  return Array.from({ length: TOPIC_LINES }, (_, line) =>
    topics.slice(line * TOPICS_PER_LINE, (line + 1) * TOPICS_PER_LINE).join(', '),
  ).filter(Boolean)
}
