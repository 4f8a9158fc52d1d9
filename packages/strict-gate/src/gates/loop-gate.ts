import {
  type Belay,
  defineSessionState,
  type Gate,
  type Outcome,
  perSession,
  type Session,
  type ToolCallContext,
} from '@dsh-belay/core-engine/api'
import { hasHiddenFailure } from '@dsh-belay/core-engine/checks'
import { createCallFingerprint, isFailure } from '../loops/fingerprint.ts'
import { formatLoopNotice, formatStopReason } from '../loops/messages.ts'
import { createLoopHistory, type LoopLimits, recordCall } from '../loops/tracker.ts'
import type { IncrementCounter } from '../store/counters.ts'

interface LoopGateOptions {
  /** `undefined` disables loop detection; failures are still counted. */
  limits: LoopLimits | undefined
  incrementCounter: IncrementCounter
  stopTurn: Belay['stopTurn']
}

const loopHistory = defineSessionState('strict-gate.loops', createLoopHistory)

function resetHistory(session: Session): void {
  loopHistory.update(session, (history) => Object.assign(history, createLoopHistory()))
}

/** Notifies the model when it repeats the same failure or the same calls, and ends the turn if it continues. */
export function createLoopGate({ limits, incrementCounter, stopTurn }: LoopGateOptions): Gate {
  /** The ids of the Code Mode programs that are running. */
  const getRunningPrograms = perSession(() => new Set<string>())
  return {
    name: 'strict-loops',
    before({ kind, session, id }) {
      if (kind === 'code') getRunningPrograms(session).add(id)
    },
    after(call, reportedOutcome) {
      const { session } = call
      getRunningPrograms(session).delete(call.id)
      const outcome = applyHiddenFailure(call, reportedOutcome)
      if (isFailure(outcome)) incrementCounter(session, 'failures')
      if (!limits) return undefined
      const fingerprint = createCallFingerprint(call, outcome, getRunningPrograms(session).size > 0)
      const detection = loopHistory.update(session, (history) => recordCall(history, fingerprint, limits))
      if (!detection) return undefined
      const { action, loop } = detection
      if (action === 'stop') {
        resetHistory(session)
        stopTurn(session, { rule: 'loop', reason: formatStopReason(loop) })
        return undefined
      }
      incrementCounter(session, 'notices')
      return { notice: formatLoopNotice(loop, outcome) }
    },
    heard(session, { from }) {
      // The user may have requested a retry.
      if (from === 'person') resetHistory(session)
    },
    turnEnded(session) {
      resetHistory(session)
      getRunningPrograms(session).clear()
    },
  }
}

/** Marks `outcome` as failed if a pipe or `|| true` masked the exit code of a command whose output shows a failure. */
function applyHiddenFailure({ invocations }: ToolCallContext, outcome: Outcome): Outcome {
  const mayBeMasked = outcome.status === 'succeeded' || outcome.status === 'unknown'
  return mayBeMasked && hasHiddenFailure(invocations, outcome.text) ? { ...outcome, status: 'failed' } : outcome
}
