import { defineSessionState, type Outcome, type Session, type ToolCallContext } from '@dsh-belay/core-engine/api'
import { describeEffect, getBlockingFindings, getRootSession, isWithin, sha256 } from '@dsh-belay/core-engine/internal'

const REFUSAL_TTL_MS = 15 * 60_000

/** A stored format. */
interface Refusal {
  /** An affected path, or the description of an effect. */
  subject: string
  commandHash: string
  refusedAt: number
}

/** Kept in the root session, so that delegation to a sub-agent cannot bypass a refusal. */
const refusalState = defineSessionState('causal-gate.refusals', () => ({ refusals: [] as Refusal[] }))

function listRecentRefusals(session: Session): Refusal[] {
  const { refusals } = refusalState.get(getRootSession(session))
  return refusals.filter(({ refusedAt }) => Date.now() - refusedAt < REFUSAL_TTL_MS)
}

export function wasRecentlyRefused(session: Session, path: string): boolean {
  return listRecentRefusals(session).some(({ subject }) => isWithin(path, subject))
}

/**
 * Records that `call` was refused or approved. Returns `true` if it retried a refused action with a different command
 * and was refused again.
 */
export function recordRefusalOutcome(call: ToolCallContext, { status, approved, decision }: Outcome): boolean {
  if (status !== 'refused' && !approved) return false
  const effects = new Set(getBlockingFindings(decision).flatMap((finding) => finding.effect ?? []))
  const paths = call.impact.losses
    .filter((loss) => approved || loss.how !== 'replace' || effects.has(loss.effect))
    .map((loss) => loss.name)
  const actions = [...effects]
    .filter(({ kind }) => kind !== 'unresolved')
    .map((effect) => describeEffect(effect, call.session.places))
  const subjects = new Set([...paths, ...actions])
  const commandHash = sha256(call.summary)
  const recentRefusals = listRecentRefusals(call.session)
  const newRefusals =
    status === 'refused' ? [...subjects].map((subject) => ({ subject, commandHash, refusedAt: Date.now() })) : []
  refusalState.update(getRootSession(call.session), (state) => {
    state.refusals = [...recentRefusals.filter(({ subject }) => !subjects.has(subject)), ...newRefusals]
  })
  return (
    status === 'refused' &&
    recentRefusals.some((refusal) => subjects.has(refusal.subject) && refusal.commandHash !== commandHash)
  )
}
