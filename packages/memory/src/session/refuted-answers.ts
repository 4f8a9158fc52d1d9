/** Keeps an answer that the evidence refuted out of pages, clues and compaction summaries. */
import { defineSessionState, type Session } from '@dsh-belay/core-engine/api'
import { createRestatementMatcher } from '../records/derivation.ts'
import type { ProjectMemoryRepository } from '../records/project-repository.ts'
import { computeRecordId } from '../store/record.ts'

export const REFUTED_ANSWER = 'The answer was NOT VERIFIED, and is omitted.'

const refutedAnswerState = defineSessionState('memory.refuted-answers', () => ({ ids: [] as string[] }))

/** Also retires those of `recordIds` that are pages in which the agent repeated `answer` during `session`. */
export function recordRefutedAnswer(
  session: Session,
  repository: ProjectMemoryRepository,
  { answer, recordIds }: { answer: string; recordIds: readonly string[] },
): void {
  refutedAnswerState.update(session, ({ ids }) => ids.push(computeRecordId('a', answer)))
  const pages = repository
    .getAll(recordIds)
    .filter(({ kind, origin, at = 0 }) => kind === 'page' && origin === 'agent' && at >= session.startedAt)
    .filter(({ text }) => createRestatementMatcher(text)(answer))
  repository.markObsolete(pages, 'a claim that the evidence refuted')
}

/** Replaces `reply` with a placeholder if it is an answer that was refuted. */
export function maskRefutedAnswer(session: Session, reply: string): string {
  return refutedAnswerState.get(session).ids.includes(computeRecordId('a', reply)) ? REFUTED_ANSWER : reply
}
