import { type ChatMessage, defineSessionState, perSession, type Session } from '@dsh-belay/core-engine/api'
import { getRootSession } from '@dsh-belay/core-engine/internal'
import { requiresConfirmation } from './approval-requests.ts'
import { isDeliberation } from './intent.ts'

const conversationState = defineSessionState('tier-contract.conversation', () => ({
  /** Whether the user's last message was a question such as "Should we…?". */
  analysisOnly: false,
  confirmationRequired: false,
  /** Whether the agent was corrected or refused since the user's last message, so that it may request approval. */
  canRequestApproval: false,
}))

/** Not stored: an answer is evaluated in the turn that produced it. */
const getAnswerState = perSession(() => ({ lastAnswer: '' }))

export function recordMessage(session: Session, { from, text }: ChatMessage): void {
  if (from === 'agent') {
    getAnswerState(session).lastAnswer = text
    return
  }
  conversationState.update(session, (state) => {
    state.analysisOnly = isDeliberation(text)
    state.confirmationRequired ||= requiresConfirmation(text)
    state.canRequestApproval = false
  })
}

export function getLastAnswer(session: Session): string {
  return getAnswerState(session).lastAnswer
}

export function allowApprovalRequest(session: Session): void {
  conversationState.update(session, (state) => {
    state.canRequestApproval = true
  })
}

export function isAnalysisOnly(session: Session): boolean {
  return conversationState.get(getRootSession(session)).analysisOnly
}

export function canCorrectAgent(session: Session): boolean {
  const { analysisOnly, confirmationRequired } = conversationState.get(getRootSession(session))
  return !analysisOnly && !confirmationRequired && !conversationState.get(session).canRequestApproval
}
