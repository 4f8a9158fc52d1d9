/** Applies the instructions and permissions in the user's prompts. */

import { isDeepStrictEqual } from 'node:util'
import { defineSessionState, type Session } from '@dsh-belay/core-engine/api'
import {
  extractRestrictions,
  extractTypedText,
  formatMessage,
  getErrorMessage,
  getRootSession,
  isWithinRestriction,
  parseUserMessage,
  type Restriction,
  type UserInstruction,
  type UserPermission,
} from '@dsh-belay/core-engine/internal'
import { createMemoryMessage } from '../messages.ts'
import { applyFactCorrections } from '../records/corrections.ts'
import type { ProjectMemoryRepository } from '../records/project-repository.ts'
import { quoteText } from '../store/record.ts'
import { addInstruction, formatRestriction, isFullyPermitted, withdrawInstructions } from './standing-instructions.ts'

const MAX_SESSION_ENTRIES = 100
const MAX_QUOTE_LENGTH = 400

const instructionState = defineSessionState('memory.instructions', () => ({
  /** The texts of the instructions that end with the session. */
  instructions: [] as string[],
  /** What the user has permitted until the session ends. */
  sessionExceptions: [] as Restriction[],
  /** What the user's latest prompt asks for. */
  requestExceptions: [] as Restriction[],
}))

export interface ActiveInstruction {
  text: string
  /** Absent for an instruction that ends with the session. */
  id?: string
}

/** A sub-agent is bound by the instructions of the user's session. */
export function getActiveInstructions(
  session: Session,
  repository: ProjectMemoryRepository,
): { instructions: ActiveInstruction[]; exceptions: Restriction[] } {
  const { instructions, sessionExceptions, requestExceptions } = instructionState.get(getRootSession(session))
  const standing = repository.store.exists ? repository.listInstructions() : []
  return {
    instructions: [...standing, ...instructions.map((text) => ({ text }))],
    exceptions: [...sessionExceptions, ...requestExceptions],
  }
}

/** The text of an instruction that ends with the session, or an action that the user has permitted despite one. */
export type SessionEntry = string | Restriction

export function listSessionEntries(session: Session): SessionEntry[] {
  const { instructions, sessionExceptions, requestExceptions } = instructionState.get(session)
  const exceptions = new Map([...sessionExceptions, ...requestExceptions].map((each) => [JSON.stringify(each), each]))
  return [...instructions, ...exceptions.values()]
}

export function endSessionEntry(session: Session, entry: SessionEntry): void {
  const isOther = (other: SessionEntry) => !isDeepStrictEqual(other, entry)
  instructionState.update(session, (state) => {
    state.instructions = state.instructions.filter(isOther)
    state.sessionExceptions = state.sessionExceptions.filter(isOther)
    state.requestExceptions = state.requestExceptions.filter(isOther)
  })
}

/** `prompt` must be the user's own message. Returns a sentence for the user about each change. */
export function applyUserPrompt(session: Session, repository: ProjectMemoryRepository, prompt: string): string[] {
  instructionState.update(session, (state) => {
    state.requestExceptions = []
  })
  return applyUserText(session, repository, prompt, { isAnswer: false })
}

/** Like `applyUserPrompt`, for text that the user typed in reply to the agent's question. The request continues. */
export function applyUserAnswer(session: Session, repository: ProjectMemoryRepository, answer: string): string[] {
  return applyUserText(session, repository, answer, { isAnswer: true })
}

function applyUserText(
  session: Session,
  repository: ProjectMemoryRepository,
  text: string,
  options: { isAnswer: boolean },
): string[] {
  const notices = parseUserMessage(text, options).flatMap((directive) =>
    directive.kind === 'instruction'
      ? keepInstruction(session, repository, directive)
      : applyPermission(session, repository, directive),
  )
  applyFactCorrections(repository, extractTypedText(text))
  return notices
}

function keepInstruction(
  session: Session,
  repository: ProjectMemoryRepository,
  { text, isStanding, restrictions }: UserInstruction,
): string[] {
  const quote = quoteText(text, MAX_QUOTE_LENGTH)
  const keepForSession = () =>
    instructionState.update(session, (state) => {
      state.instructions = [...new Set([...state.instructions, text])].slice(-MAX_SESSION_ENTRIES)
    })
  instructionState.update(session, (state) => {
    const isUnaffected = (exception: Restriction) =>
      !restrictions.some((each) => isWithinRestriction(exception, each) && isWithinRestriction(each, exception))
    state.sessionExceptions = state.sessionExceptions.filter(
      (exception) => !restrictions.some((each) => isWithinRestriction(exception, each)),
    )
    state.requestExceptions = state.requestExceptions.filter(isUnaffected)
  })
  if (!isStanding) {
    keepForSession()
    return [formatMessage(createMemoryMessage('instruction.reason-session', { quote }))]
  }
  try {
    const { record, isNew, replaced } = addInstruction(repository, text)
    const replacements = replaced
      .map((each) =>
        formatMessage(createMemoryMessage('replacement.quote', { quote: quoteText(each.text, MAX_QUOTE_LENGTH) })),
      )
      .join('')
    return isNew
      ? [formatMessage(createMemoryMessage('instruction.reason-standing', { quote, id: record.id, replacements }))]
      : []
  } catch (error) {
    keepForSession()
    return [formatMessage(createMemoryMessage('instruction.reason-unstored', { quote, error: getErrorMessage(error) }))]
  }
}

function applyPermission(
  session: Session,
  repository: ProjectMemoryRepository,
  { duration, actions }: UserPermission,
): string[] {
  const withdrawn = duration === 'lasting' ? withdrawInstructions(repository, actions).map(({ text }) => text) : []
  const ended = instructionState.update(session, (state) => {
    const permitted = state.instructions.filter((text) => isFullyPermitted(extractRestrictions(text), actions))
    state.instructions = state.instructions.filter((text) => !permitted.includes(text))
    return permitted
  })
  // Only an instruction that is in force gets an exception, so that a permission does not apply to a later one.
  const restrictions = getActiveInstructions(session, repository).instructions.flatMap(({ text }) =>
    extractRestrictions(text),
  )
  const exceptions = actions.filter((action) => restrictions.some((each) => isWithinRestriction(action, each)))
  instructionState.update(session, (state) => {
    const key = duration === 'request' ? 'requestExceptions' : 'sessionExceptions'
    state[key] = [...state[key], ...exceptions].slice(-MAX_SESSION_ENTRIES)
  })
  const period = duration === 'request' ? 'this request' : 'this session'
  return [
    ...[...withdrawn, ...ended].map((text) => `No longer in force: ${quoteText(text, MAX_QUOTE_LENGTH)}`),
    ...exceptions.map((action) => `Allowed for ${period} only: ${formatRestriction(action)}.`),
  ]
}
