import type { Analysis } from '../analysis/analyze.ts'
import type { PersistentShellState, ShellExitState } from '../analysis/context.ts'
import { NODE_FILE_SYSTEM, NULL_FILE_SYSTEM } from '../analysis/file-system.ts'
import { inferActions } from '../analysis/unknown-tool.ts'
import { assessImpact } from '../impact/assess-impact.ts'
import { isDestructive } from '../impact/destructions.ts'
import { assessWorstCaseImpact } from '../impact/worst-case.ts'
import { toReason } from '../messages/catalog.ts'
import { createRuleMessage } from '../messages/rule-messages.ts'
import { type Action, type Effect, isReadOnly } from '../model/effect.ts'
import type { Decision, Finding, Gate, RemoteHost, ToolCallContext, ToolDescriber } from '../model/gate.ts'
import { type Impact, NO_IMPACT } from '../model/impact.ts'
import type { Rule } from '../model/rule.ts'
import type { Session } from '../model/session.ts'
import { isCredential } from '../paths/credentials.ts'
import { createUnresolvedFindings, mergeFindings } from '../policy/decision.ts'
import { PROJECT_RULE_GATE } from '../policy/project-rule-gate.ts'
import { UserRuleGate } from '../policy/user-rule-gate.ts'
import { getErrorMessage, toSingleLine } from '../util/text.ts'
import { createCallContext } from './call-context.ts'
import type { ToolAdapter, ToolAnalyzer } from './tool-adapter.ts'

export interface CallRequest {
  tool: string
  args: unknown
  session: Session
  remote?: RemoteHost | undefined
  /** The call's actions, if the host reported them. `args` is then not analyzed. */
  actions?: readonly Action[] | undefined
  /** The state that a persistent shell retains from earlier calls. */
  shell?: PersistentShellState | undefined
  /** Set for the re-evaluation of that call, immediately before it runs. */
  previous?: ToolCallContext
  assumeUnsaved?: boolean
  signal?: AbortSignal | undefined
}

export interface Evaluation {
  call: ToolCallContext
  decision: Decision
  /** The reviews that a user's `allow` rule overrode. */
  overridden: readonly Finding[]
  shellAfter: ShellExitState | undefined
}

/** Analyzes a call's effects and impact, and merges the gates' findings into one decision. Has no side effects. */
export class PolicyEvaluator {
  readonly gates = new Set<Gate>()
  readonly describers = new Map<string, ToolDescriber>()
  readonly #userRuleGate: UserRuleGate
  readonly tools: ToolAdapter
  #analyzer: ToolAnalyzer | undefined

  constructor(tools: ToolAdapter, rules: readonly Rule[]) {
    this.tools = tools
    this.#userRuleGate = new UserRuleGate(rules)
  }

  async evaluateCall(request: CallRequest): Promise<Evaluation> {
    const { session } = request
    this.#analyzer ??= await this.tools.loadAnalyzer()
    const { effects, invocations, shellExitState: shellAfter } = this.#analyzeCall(request, this.#analyzer)
    const impact = effects.some(isDestructive) ? await assessCallImpact(effects, request) : NO_IMPACT
    const call = createCallContext(request, { effects, invocations, impact }, this.tools)
    let findings = createUnresolvedFindings(call)
    for (const gate of [this.#userRuleGate, PROJECT_RULE_GATE, ...this.gates]) {
      if (!gate.judge) continue
      try {
        const gateFindings = await gate.judge(call)
        if (gateFindings?.length)
          findings = findings.concat(gateFindings.map((finding) => validateFinding(finding, gate)))
      } catch (error) {
        if (!effects.every((effect) => isPlainRead(effect, session)))
          findings.push(createCheckFailedFinding(gate.name, error))
      }
    }
    findings = findings.map((finding) => addLabels(finding, this.gates))
    const overridden = findings.filter((finding) => this.#userRuleGate.overridesFinding(finding, session))
    return { call, decision: mergeFindings(findings, overridden), overridden, shellAfter }
  }

  #analyzeCall(request: CallRequest, analyzeToolCall: ToolAnalyzer): Analysis {
    const { tool, args, session, shell, remote, actions: stated } = request
    const describe = stated ? () => stated : this.describers.get(tool)
    const { places: directories } = session
    const cwd = remote ? remote.cwd : directories.workspace
    const disk = request.assumeUnsaved || remote ? NULL_FILE_SYSTEM : NODE_FILE_SYSTEM
    const builtinAnalysis = describe
      ? undefined
      : analyzeToolCall({ tool, args, cwd, remoteHost: remote?.id, places: directories, shell, fileSystem: disk })
    if (builtinAnalysis) return builtinAnalysis
    const by = { program: tool, args: [JSON.stringify(args) ?? ''], cwd: cwd ?? directories.workspace }
    const actions = describeSafely(
      describe ?? ((fields) => inferActions(tool, fields, { ...directories, workspace: by.cwd })),
      args,
      session,
    )
    return {
      effects: actions.map((action) => ({ ...action, by, ...(remote && { on: remote.id }) })),
      invocations: [by],
    }
  }
}

function assessCallImpact(
  effects: readonly Effect[],
  { session, signal, assumeUnsaved }: CallRequest,
): Promise<Impact> {
  return assumeUnsaved ? assessWorstCaseImpact(effects, session.places) : assessImpact(effects, session, signal)
}

/** Whether `effect` may proceed when a gate fails: a read of anything but a credential or secret. */
function isPlainRead(effect: Action, { places: directories }: Session): boolean {
  if (effect.kind === 'read' && effect.content) return !isCredential(effect.target, directories)
  return isReadOnly(effect) && effect.kind !== 'secret'
}

function addLabels(finding: Finding, gates: Iterable<Gate>): Finding {
  let labels: Finding['labels']
  for (const gate of gates) {
    const gateLabels = gate.getLabels?.(finding)
    if (gateLabels) labels = { ...labels, ...gateLabels }
  }
  return labels ? { ...finding, labels: { ...labels, ...finding.labels } } : finding
}

/** Creates the `review` finding for a failure of `component`. A check that failed never counts as passed. */
export function createCheckFailedFinding(component: string, error: unknown): Finding {
  return {
    verdict: 'review',
    rule: 'check-failed',
    ...toReason(
      createRuleMessage('check-failed.component', { component, error: toSingleLine(getErrorMessage(error), 400) }),
    ),
    alternative: 'Reading still works. Ask the user to run `belay doctor`.',
  }
}

function describeSafely(describe: ToolDescriber, args: unknown, session: Session): readonly Action[] {
  if (typeof args !== 'object' || args === null || Array.isArray(args)) {
    return [{ kind: 'unresolved', why: 'the arguments are not an object', malformed: true }]
  }
  try {
    return describe(args as Record<string, unknown>, session)
  } catch (error) {
    return [{ kind: 'unresolved', why: `its effects could not be described: ${getErrorMessage(error)}` }]
  }
}

/** A gate written in JavaScript can return any value, and the host runs the tool if a decision is malformed. */
function validateFinding(finding: Finding, gate: Gate): Finding {
  if (finding.verdict === 'allow') return finding
  const isNonEmptyString = (field: unknown) => typeof field === 'string' && field !== ''
  if (
    ['review', 'deny'].includes(finding.verdict) &&
    isNonEmptyString(finding.rule) &&
    isNonEmptyString(finding.reason)
  )
    return finding
  const fallbackFinding = createCheckFailedFinding(gate.name, 'a finding needs a verdict, a rule and a reason')
  return finding.verdict === 'deny' ? { ...fallbackFinding, verdict: 'deny' } : fallbackFinding
}
