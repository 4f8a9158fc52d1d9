import type { UserMessage } from '@deepseek-ai/dsh-session'
import type { PostToolDecision, ToolExecutionResult } from '@deepseek-ai/dsh-tools'
import type { ResultAmendment } from '../../model/gate.ts'

interface AmendmentContext {
  result: Readonly<ToolExecutionResult>
  amendments: readonly ResultAmendment[]
  /** Whether a Code Mode program made the call. */
  isNested: boolean
  createMessage(text: string): UserMessage
}

export const createTextBlock = (text: string) => ({ type: 'text' as const, text })

/** Merges `amendments` into the `decision` of the other `tools/post-execute` listeners. */
export function applyAmendments(
  decision: PostToolDecision,
  { result, amendments, isNested, createMessage }: AmendmentContext,
): PostToolDecision {
  const notices = amendments.flatMap((amendment) => amendment.notice ?? [])
  const replacement = amendments.find((amendment) => amendment.replace !== undefined)?.replace
  const additions = amendments.flatMap((amendment) => amendment.append ?? [])
  // In Code Mode a program consumes the result, so only messages reach the model.
  const asMessages = isNested || 'value' in decision
  const texts = asMessages ? [replacement ?? [], additions, notices].flat() : notices
  const additionalContexts = [...(decision.additionalContexts ?? []), ...texts.map(createMessage)]
  if (asMessages || (replacement === undefined && additions.length === 0)) return { ...decision, additionalContexts }
  const original = decision.kind === 'block' ? decision.feedback : (decision.content ?? result.content)
  const content = [
    ...(replacement === undefined ? original : [createTextBlock(replacement)]),
    ...additions.map((text) => createTextBlock(`\n${text}`)),
  ]
  return decision.kind === 'block'
    ? { kind: 'block', feedback: content, additionalContexts }
    : { kind: 'accept', content, additionalContexts }
}
