import { z } from '@dsh-belay/core-engine/config'
import type { FlatMessage } from '@dsh-belay/core-engine/internal'
import { quoteText } from '../store/record.ts'
import { parseJsonObject } from '../text/json.ts'

const MAX_QUESTION_LENGTH = 240
const questionsSchema = z.array(z.object({ id: z.string(), question: z.string() })).catch([])
const answersSchema = z
  .array(z.object({ id: z.string(), selected: z.array(z.string()).default([]), custom: z.string().default('') }))
  .catch([])

export interface Answer {
  /** Quotes the question, which the agent wrote. */
  label: string
  /** The selected options, which the agent wrote, and `typedText`. */
  text: string
  /** The only part that the user wrote. It may be empty. */
  typedText: string
}

/** Empty unless `message` is a result of `ask_user_question`. Skipped questions are left out. */
export function extractAnswers(message: FlatMessage): Answer[] {
  if (message.from !== 'tool' || message.tool !== 'ask_user_question' || message.isError) return []
  const questions = questionsSchema.parse(parseJsonObject(message.args).questions)
  return answersSchema.parse(parseJsonObject(message.text).answers).flatMap(({ id, selected, custom }) => {
    const question = questions.find((candidate) => candidate.id === id)?.question ?? ''
    const text = [...selected, custom].filter(Boolean).join('; ')
    return text ? { label: `Answer to ${quoteText(question, MAX_QUESTION_LENGTH)}`, text, typedText: custom } : []
  })
}
