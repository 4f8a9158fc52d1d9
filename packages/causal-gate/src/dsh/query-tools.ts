import type { Belay, BelayTool, Session, ToolCallContext } from '@dsh-belay/core-engine/api'
import { NO_IMPACT } from '@dsh-belay/core-engine/internal'
import type { AdvisorGate } from '../gates/advisor-gate.ts'
import type { CausalGateState } from '../gates/causal-gate-state.ts'
import { DENY_RULE_DESCRIPTIONS } from '../policy/rules.ts'
import { serializeScope } from '../scope/scope.ts'
import { getRootSessionId } from '../store.ts'

/**
 * Creates the seven tools that report `CausalGateState`. Their descriptions are short, because every model request
 * includes them.
 */
export function createQueryTools(
  { settings, scopes, actionBudget, circuitBreaker, quarantine }: CausalGateState,
  belay: Belay,
): BelayTool[] {
  const createFilter = (session: Session) => ({
    sessionId: getRootSessionId(session),
    workspace: session.places.workspace,
  })
  const getBudgetBalance = (session: Session) => {
    const { declaredAt } = scopes.getDeclaration(createFilter(session))
    const { mostUsedSubsystem, remaining } = actionBudget.getBalance(getRootSessionId(session), declaredAt)
    return { budget: actionBudget.budget, weakest: mostUsedSubsystem, left: remaining }
  }
  const getBreakerStatus = (session: Session) => {
    const { open = false, points = 0, causes } = circuitBreaker.listStatuses(createFilter(session))[0] ?? {}
    return { open, points, threshold: settings.stopLoss.points, causes }
  }
  const listQuarantineEntries = (session: Session) =>
    quarantine.listEntries(createFilter(session)).map(({ id, tool, kind, cause }) => ({ id, tool, kind, cause }))
  const listDenyRules = async (session: Session) =>
    (await belay.loadRules(session)).filter(({ verdict }) => verdict === 'deny')
  const createTool = (
    name: string,
    description: string,
    buildReport: (session: Session) => object | Promise<object>,
  ): BelayTool => ({
    name,
    description,
    run: async (_args, session) => JSON.stringify(await buildReport(session)),
  })
  return [
    createTool('query_iron_laws', "Belay's three guarantees.", (session) => ({
      mode: belay.mode,
      laws: [
        { law: "Private paths and other sessions' logs are inaccessible.", privatePaths: settings.privatePaths.length },
        { law: 'Only the faulty call is quarantined.', held: listQuarantineEntries(session).length },
        { law: 'Every call passes the same gates, whoever makes it.', liveSessions: belay.listSessions().length },
      ],
    })),
    createTool('query_steady_state', 'Irreversible actions left.', (session) => ({
      ...getBudgetBalance(session),
      account: actionBudget.aggregateEntries(getRootSessionId(session)),
    })),
    createTool('list_rigid_anchors', 'What is always denied.', async (session) => ({
      redLines: DENY_RULE_DESCRIPTIONS,
      protectedBranches: settings.protectedBranches,
      rules: await listDenyRules(session),
    })),
    createTool('query_conduction_chain', "State of Belay's five stages.", async (session) => ({
      R: { anchors: Object.keys(DENY_RULE_DESCRIPTIONS).length + (await listDenyRules(session)).length },
      S: getBudgetBalance(session),
      D: getBreakerStatus(session),
      H: { privatePaths: settings.privatePaths.length, untrusted: settings.untrusted },
      M: { held: listQuarantineEntries(session).length },
    })),
    createTool('query_boundary', 'Paths you may not read or write.', (session) => ({
      privatePaths: settings.privatePaths,
      otherSessionsLogs: `${session.places.dshHome}/sessions`,
      untrusted: settings.untrusted,
    })),
    createTool('query_bugstop', 'Quarantined calls and tools.', (session) => ({
      held: listQuarantineEntries(session),
    })),
    createTool('query_anchor_channel', 'What you may destroy without approval.', (session) => {
      const { scope, via } = scopes.getDeclaration(createFilter(session))
      return {
        ...serializeScope(scope),
        declaredBy: via,
        inherited: session.subagent,
        note: 'Only the user sets it; chat text does not.',
      }
    }),
  ]
}

export function createPingTool(advisorGate: AdvisorGate): BelayTool {
  return {
    name: 'federation_ping',
    description: "Probe Belay's advisors.",
    async run(_args, session) {
      const invocation = { program: 'federation_ping', args: [], cwd: session.places.workspace }
      const probeCall: ToolCallContext = {
        id: 'ping',
        tool: invocation.program,
        kind: 'other',
        args: {},
        summary: invocation.program,
        session,
        effects: [{ kind: 'opaque', by: invocation }],
        invocations: [invocation],
        impact: NO_IMPACT,
        assumeUnsaved: false,
        recheck: false,
        token: {},
      }
      return JSON.stringify(await advisorGate.collectAdvice(probeCall))
    },
  }
}
