/**
 * Partitions a session's history by author, using only the source that the host recorded and never a message's text.
 */
import { type FlatMessage, redactSecrets } from '@dsh-belay/core-engine/internal'
import { extractAnswers } from './answers.ts'
import { type CompactionSummary, hasSummaryTitle, type LabeledText } from './summary.ts'

const SOURCE_LABELS: Record<string, string> = {
  schedule: 'A scheduled prompt, which the agent may have written',
  im: 'An instant message',
  webhook: 'A webhook delivery',
  guest: 'A guest in a shared session',
  plugin: 'A host plugin',
}

/**
 * Returns the messages after Belay's last summary. Earlier ones are already stored, and the user may have deleted them
 * since.
 */
export function findUnstoredMessages(history: readonly FlatMessage[]): FlatMessage[] {
  return history.slice(history.findLastIndex(isRedundantSummary) + 1)
}

export function attributeHistory(
  history: readonly FlatMessage[],
): Pick<CompactionSummary, 'userMessages' | 'answers' | 'external'> {
  const userMessages: string[] = []
  const answers: LabeledText[] = []
  const external: LabeledText[] = []
  for (const [index, message] of history.entries()) {
    const addExternal = (label: string) => external.push({ label, text: redactSecrets(message.text) })
    if (message.from === 'prompt') userMessages.push(message.text)
    else if (message.from === 'external') addExternal(SOURCE_LABELS[message.source] ?? message.source)
    else if (message.from === 'checkpoint' && !isRedundantSummary(message, index)) addExternal('An earlier summary')
    for (const { label, text, typedText } of extractAnswers(message)) {
      answers.push({ label, text })
      if (typedText) userMessages.push(typedText)
    }
  }
  return { userMessages, answers, external }
}

/** Belay's own summary duplicates the messages before it, except at `index` 0, where the log lacks them. */
function isRedundantSummary({ from, text }: FlatMessage, index: number): boolean {
  return from === 'checkpoint' && index > 0 && hasSummaryTitle(text)
}
