import type { ResultAmendment } from '../model/gate.ts'
import { perSession, type Session } from '../model/session.ts'
import { isStoreFailure } from '../storage/database.ts'
import { getErrorMessage } from '../util/text.ts'

const getReportedStoreFailures = perSession(() => new Set<string>())

/**
 * Notifies the model that a gate's `after` hook failed. A store failure is persistent, so it is reported once per
 * session.
 */
export function createGateFailureAmendments(session: Session, gateName: string, error: unknown): ResultAmendment[] {
  const cause = getErrorMessage(error)
  const note = `[belay:check-failed] ${gateName} could not check this result: ${cause}`
  if (!isStoreFailure(error)) return [{ append: note }]
  if (getReportedStoreFailures(session).has(cause)) return []
  getReportedStoreFailures(session).add(cause)
  return [{ append: `${note}. Later results may go unchecked too, without this note. Tell the user.` }]
}
