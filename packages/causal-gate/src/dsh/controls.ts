import type { Belay, Session, Subcommand } from '@dsh-belay/core-engine/api'
import { createLocalizedError } from '@dsh-belay/core-engine/internal'
import type { Advisor } from '../advisors/advisor.ts'
import type { AdvisorGate } from '../gates/advisor-gate.ts'
import type { CausalGateState } from '../gates/causal-gate-state.ts'
import { createGateMessage } from '../gates/messages.ts'
import { formatReleasedEntries } from '../gates/quarantine.ts'
import { formatResetResult } from '../gates/session-circuit-breaker.ts'
import { type AuthorizedScope, parseScope, tokenizeScope, toScopeTokens } from '../scope/scope.ts'

/** The host API, provided as the Cordis service `causalGate`. The model cannot call it. */
export interface CausalGate {
  /**
   * Replaces the scope of `sessionId`, or of every session of this process if it is omitted. `null` revokes the scope.
   * Returns the previous scope.
   */
  setPrincipalScope(scope: Partial<AuthorizedScope> | string | null, sessionId?: string): AuthorizedScope
  /**
   * Resets the circuit breaker of `sessionId`, or of every live session if it is omitted. `broken` lists the sessions
   * whose breaker was open.
   */
  healBrokenWindow(note: string, sessionId?: string): { broken: string[]; text: string }
  addAdvisor(advisor: Advisor): () => void
}

const toSessionFilter = ({ id, places: directories }: Session) => ({
  sessionId: id,
  workspace: directories.workspace,
})

export function createHostApi(state: CausalGateState, advisorGate: AdvisorGate, belay: Belay): CausalGate {
  const resolveFilter = (sessionId: string) => {
    const session = belay.listSessions().find(({ id }) => id === sessionId)
    return session ? toSessionFilter(requireRootSession(session)) : { sessionId }
  }
  return {
    setPrincipalScope(scope, sessionId) {
      const tokens =
        typeof scope === 'string' ? tokenizeScope(scope) : toScopeTokens({ paths: [], resources: [], ...scope })
      return state.scopes.declareScope(
        sessionId === undefined ? {} : resolveFilter(sessionId),
        parseScope(tokens),
        'setPrincipalScope',
      )
    },
    healBrokenWindow(note, sessionId) {
      const listRootSessions = () => belay.listSessions().filter(({ subagent }) => !subagent)
      const filters = sessionId === undefined ? listRootSessions().map(toSessionFilter) : [resolveFilter(sessionId)]
      const statuses = filters.flatMap((filter) => state.resetCircuitBreaker(filter, note, 'healBrokenWindow'))
      return {
        broken: statuses.filter(({ open }) => open).map(({ session }) => session),
        text: formatResetResult(statuses).en,
      }
    },
    addAdvisor: (advisor) => advisorGate.addAdvisor(advisor),
  }
}

export function createSubcommands(state: CausalGateState): Subcommand[] {
  const createFilter = (session: Session) => toSessionFilter(requireRootSession(session))
  return [
    {
      name: 'scope',
      usage: '/belay scope [GLOB… resource:KIND… | none]',
      run: (input, session) => state.runScopeCommand(createFilter(session), tokenizeScope(input), '/belay scope'),
    },
    {
      name: 'heal',
      usage: '/belay heal [NOTE]',
      run: (note, session) => formatResetResult(state.resetCircuitBreaker(createFilter(session), note, '/belay heal')),
    },
    {
      name: 'release',
      usage: '/belay release [NUMBER | TOOL]',
      run: (selector, session) =>
        formatReleasedEntries(state.quarantine.releaseEntries(createFilter(session), selector, '/belay release')),
    },
  ]
}

function requireRootSession(session: Session): Session {
  if (session.subagent) throw createLocalizedError(createGateMessage('scope.subagent'))
  return session
}
