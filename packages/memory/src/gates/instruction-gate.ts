import {
  type Finding,
  type Gate,
  type Outcome,
  type Session,
  type ToolCallContext,
  toReason,
} from '@dsh-belay/core-engine/api'
import {
  cacheDuringDryRun,
  extractRestrictions,
  findViolation,
  formatList,
  isRestrictedPath,
  toRelativePath,
} from '@dsh-belay/core-engine/internal'
import { type ActiveInstruction, getActiveInstructions } from '../instructions/session-instructions.ts'
import { createMemoryMessage } from '../messages.ts'
import type { ProjectMemoryRepository } from '../records/project-repository.ts'
import { quoteText } from '../store/record.ts'

const MAX_QUOTE_LENGTH = 400
/** "Never edit the lockfile by hand" allows the program that generates it. */
const MANUAL_EDITS_ONLY = /\b(?:by hand|hand-edit|manually|directly)\b|手动|手工|直接/i

/** Sends a call that breaks an instruction of the user's to review, and reports a program that broke one unseen. */
export function createInstructionGate(getRepository: (session: Session) => ProjectMemoryRepository): Gate {
  const getInstructions = cacheDuringDryRun((session) => getActiveInstructions(session, getRepository(session)))
  return {
    name: 'memory (instructions)',
    judge(call) {
      const { instructions, exceptions } = getInstructions(call.session)
      return instructions.flatMap((instruction): Finding[] => {
        const violation = extractRestrictions(instruction.text)
          .map((restriction) => findViolation(restriction, call, exceptions))
          .find(Boolean)
        if (!violation) return []
        const removal = instruction.id ? `, or remove it with \`belay memory forget ${instruction.id}\`` : ''
        return [
          {
            verdict: 'review',
            rule: 'user-instruction',
            ...toReason(
              createMemoryMessage('user-instruction.reason', { instruction: quoteInstruction(instruction), violation }),
            ),
            alternative: `Follow the instruction, or ask the user. They can allow this in the chat${removal}.`,
          },
        ]
      })
    },
    after(call, outcome) {
      if (outcome.changes.length === 0 || wasReviewed(outcome) || isStashOnly(call)) return undefined
      const { instructions, exceptions } = getInstructions(call.session)
      const { places: directories } = call.session
      const violations = instructions.flatMap((instruction) => {
        const restrictions = MANUAL_EDITS_ONLY.test(instruction.text) ? [] : extractRestrictions(instruction.text)
        const paths = outcome.changes
          .filter(({ path, kind }) =>
            restrictions.some(
              (each) =>
                each.kind === 'path' &&
                (each.access === 'change' || (each.access === 'delete' && kind === 'deleted')) &&
                isRestrictedPath(each, path, directories, exceptions),
            ),
          )
          .map(({ path }) => toRelativePath(directories.workspace, path))
        return paths.length > 0
          ? `The user said ${quoteInstruction(instruction)}, but this call changed ${formatList(paths)}.`
          : []
      })
      const undo = outcome.undoId ? ` The user can revert it with \`belay undo ${outcome.undoId}\`.` : ''
      return violations.length > 0 ? { notice: `[belay:user-instruction] ${violations.join(' ')}${undo}` } : undefined
    },
  }
}

/** An approval overrides the finding, so `approved` is all that remains of it. */
function wasReviewed({ approved, decision }: Outcome): boolean {
  return approved || decision.findings.some(({ rule }) => rule === 'user-instruction')
}

/** A stash sets changes aside and edits nothing. core-engine reports one that takes the user's work. */
function isStashOnly({ invocations }: ToolCallContext): boolean {
  return invocations.length > 0 && invocations.every(({ program, args }) => program === 'git' && args[0] === 'stash')
}

function quoteInstruction({ text }: ActiveInstruction): string {
  return quoteText(text, MAX_QUOTE_LENGTH)
}
