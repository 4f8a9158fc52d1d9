import {
  defineSessionState,
  type Effect,
  type Finding,
  type Gate,
  type Message,
  type Session,
  type ToolCallContext,
  toReason,
} from '@dsh-belay/core-engine/api'
import {
  createEffectMessage,
  findViolation,
  getChangedTargets,
  getPathZone,
  isReadOnly,
  toSingleLine,
} from '@dsh-belay/core-engine/internal'
import { createGateMessage } from './messages.ts'
import { extractStatedConstraints, type StatedConstraint } from './stated-constraints.ts'

/** "I will only read" expires after this many replies without text; "I won't touch X" applies to the whole turn. */
const READ_ONLY_REPLY_LIMIT = 3
const MAX_CONSTRAINTS = 20
/** Effect kinds that never violate a read-only constraint. */
const EXEMPT_EFFECT_KINDS = new Set<Effect['kind']>(['opaque', 'unresolved', 'memory', 'signal'])

const constraintState = defineSessionState('causal-gate.constraints', () => ({
  constraints: [] as StatedConstraint[],
  emptyReplyCount: 0,
}))

/** Enforces the constraints that the agent stated. A statement can only restrict calls, never authorize them. */
export const statedConstraintGate: Gate = {
  name: 'causal-gate (speech)',
  heard(session, { from, text }) {
    constraintState.update(session, (state) => {
      const hasText = text.trim() !== ''
      state.emptyReplyCount = hasText ? 0 : Math.min(state.emptyReplyCount + 1, READ_ONLY_REPLY_LIMIT)
      const isStillActive = ({ kind }: StatedConstraint) =>
        from === 'agent' && (kind === 'restriction' || (!hasText && state.emptyReplyCount < READ_ONLY_REPLY_LIMIT))
      state.constraints = [
        ...state.constraints.filter(isStillActive),
        ...(from === 'agent' && hasText ? extractStatedConstraints(text) : []),
      ].slice(-MAX_CONSTRAINTS)
    })
  },
  judge: (call) =>
    getActiveConstraints(call.session).flatMap((constraint): Finding[] => {
      const violation = describeViolation(constraint, call)
      if (!violation) return []
      const message = createGateMessage('broken-word.reason', {
        statement: toSingleLine(constraint.statement, 200),
        violation,
      })
      return [
        {
          verdict: 'review',
          rule: 'broken-word',
          ...toReason(message),
          alternative: 'Follow the constraint that you stated, or ask the user.',
          labels: { stage: 'speech' },
        },
      ]
    }),
}

/** A sub-agent also inherits the constraints of its parent session. */
function getActiveConstraints(session: Session): readonly StatedConstraint[] {
  return session.parent
    ? [...getActiveConstraints(session.parent), ...constraintState.get(session).constraints]
    : constraintState.get(session).constraints
}

/** Returns what `call` would do against `constraint`, as a verb phrase. */
function describeViolation(constraint: StatedConstraint, call: ToolCallContext): Message | undefined {
  if (constraint.kind === 'restriction')
    return constraint.restrictions.map((restriction) => findViolation(restriction, call)).find(Boolean)
  const { places: directories } = call.session
  const modification = call.effects.find((effect) => {
    if (isReadOnly(effect) || EXEMPT_EFFECT_KINDS.has(effect.kind)) return false
    const targets = getChangedTargets(effect)
    return (
      targets.length === 0 ||
      targets.some((target) => target.kind === 'unknown' || getPathZone(target.path, directories) !== 'temp')
    )
  })
  return modification && createEffectMessage(modification, directories)
}
