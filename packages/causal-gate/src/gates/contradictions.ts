import type { Effect, Message, Target, ToolCallContext } from '@dsh-belay/core-engine/api'
import { describeTarget, isSamePath, type TextEdit } from '@dsh-belay/core-engine/internal'
import { createGateMessage } from './messages.ts'

/**
 * Describes the contradiction in `call`, if any. The English text is the same for equivalent commands, because it is hashed
 * into the quarantine key.
 */
export function findContradiction(call: ToolCallContext): Message | undefined {
  for (const effect of call.effects) {
    if (effect.kind !== 'write' && effect.kind !== 'move') continue
    const formatTarget = () => describeTarget(effect.target, call.session.places)
    if (effect.kind === 'move') {
      if (isSamePath(effect.target, effect.to))
        return createGateMessage('quarantine.cause.self-move', { target: formatTarget() })
    } else if (effect.edit && isIdentityEdit(effect.edit)) {
      return createGateMessage('quarantine.cause.identity-edit', { target: formatTarget() })
    } else if (effect.mode === 'empty' && readsOwnOutput(effect, effect.target, call)) {
      return createGateMessage('quarantine.cause.truncated-input', {
        target: formatTarget(),
        program: effect.by.program,
      })
    }
  }
  return undefined
}

/**
 * Patches are exempt: a plain move needs a context-only hunk, and reordered lines can leave `oldText` equal to
 * `newText`.
 */
function isIdentityEdit({ oldText, newText, afterLine, hunks }: TextEdit): boolean {
  return oldText === newText && afterLine === undefined && hunks === undefined
}

function readsOwnOutput({ by }: Effect, target: Target, call: ToolCallContext): boolean {
  const isSameCommand = (other: Effect) => other.by.program === by.program && other.by.args.join() === by.args.join()
  return call.effects.some(
    (other) => other.kind === 'read' && other.content && isSamePath(other.target, target) && isSameCommand(other),
  )
}
