import { type Finding, type Gate, perCall, type ToolCallContext, toReason } from '@dsh-belay/core-engine/api'
import { createAuditEntry, getErrorMessage, recognizeMessage } from '@dsh-belay/core-engine/internal'
import { evaluatePolicy } from '../policy/policy.ts'
import { findOutOfScopeFindings, isScopeEmpty } from '../scope/scope.ts'
import { getRootSessionId } from '../store.ts'
import type { CausalGateState } from './causal-gate-state.ts'
import { createGateMessage } from './messages.ts'
import { wasRecentlyRefused } from './refusals.ts'

const USER_RULE_IDS = ['user-rule', 'project-rule']

const IN_SCOPE: Finding = {
  verdict: 'allow',
  rule: 'in-scope',
  reason: "The user's scope covers it.",
  labels: { stage: 'scope' },
}

/** The policy's findings in the latest evaluation of a call, before the scope is applied. */
const getCallState = perCall(() => ({ findings: [] as readonly Finding[] }))

const labelWithStage = (stage: string, findings: readonly Finding[]) =>
  findings.map((finding) => ({ ...finding, labels: { stage } }))

/**
 * Creates the gate for stages R, scope and S. A denial is final; a review is overridden if the scope covers it and
 * budget remains.
 */
export function createPolicyGate(
  { settings, scopes, actionBudget, store }: CausalGateState,
  getWebPort: () => number | undefined,
): Gate {
  const evaluateCall = (call: ToolCallContext) =>
    evaluatePolicy(call, {
      protectedBranches: settings.protectedBranches,
      webPort: getWebPort(),
      wasRecentlyRefused: (path) => wasRecentlyRefused(call.session, path),
    })

  function applyScope(call: ToolCallContext, reviews: Finding[]): Finding[] {
    const sessionId = getRootSessionId(call.session)
    const { scope, declaredAt } = scopes.getDeclaration({ sessionId, workspace: call.session.places.workspace })
    const remainingFindings = isScopeEmpty(scope) ? undefined : findOutOfScopeFindings(scope, call, evaluateCall)
    if (!remainingFindings) return labelWithStage('scope', reviews)
    const balance = actionBudget.getBalance(sessionId, declaredAt)
    if (balance.remaining > 0) return [...labelWithStage('scope', remainingFindings), IN_SCOPE]
    const message = createGateMessage('reserve-spent.reason', {
      budget: actionBudget.budget,
      subsystem: recognizeMessage(String(balance.mostUsedSubsystem), 'subsystem.'),
    })
    return labelWithStage('S', [{ verdict: 'review', rule: 'reserve-spent', ...toReason(message) }, ...reviews])
  }

  return {
    name: 'causal-gate',
    judge(call) {
      const findings = evaluateCall(call)
      if (findings.length > 0 || call.recheck) getCallState(call).findings = findings
      if (findings.length === 0) return findings
      const denials = findings.filter((finding) => finding.verdict === 'deny')
      if (denials.length > 0) return labelWithStage('R', denials)
      try {
        return applyScope(call, findings)
      } catch (error) {
        // An unreadable scope overrides nothing. `findings` are kept, so a read that needs review still gets it.
        return labelWithStage('scope', [
          ...findings,
          {
            verdict: 'review',
            rule: 'check-failed',
            ...toReason(createGateMessage('check-failed.scope', { error: getErrorMessage(error) })),
          },
        ])
      }
    },
    getLabels: ({ verdict, rule }) => (verdict === 'deny' && USER_RULE_IDS.includes(rule) ? { stage: 'R' } : undefined),
    after(call, outcome) {
      if (outcome.status === 'refused') return undefined
      if (outcome.decision.findings.includes(IN_SCOPE)) {
        store.storage.ledger.append({
          ...createAuditEntry('override', call, outcome.decision, { via: 'the scope' }),
          verdict: 'allow',
          rule: IN_SCOPE.rule,
        })
      }
      if (outcome.status !== 'crashed')
        actionBudget.chargeCall(
          call,
          outcome,
          new Set(getCallState(call).findings.flatMap((finding) => finding.effect ?? [])),
        )
      return undefined
    },
  }
}
