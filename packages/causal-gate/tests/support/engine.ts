import {
  createEngine,
  createStandaloneSession,
  DSH_TOOLS,
  resolveSessionDirectories,
  Storage,
} from '@dsh-belay/core-engine/internal'
import { registerCleanup, scratchDir } from '@dsh-belay/testkit'
import { CoreConfig } from '../../../core-engine/src/config/core-settings.ts'
import { Config } from '../../src/config.ts'
import { CausalGateState } from '../../src/gates/causal-gate-state.ts'
import { createPolicyGate } from '../../src/gates/policy-gate.ts'
import { statedConstraintGate } from '../../src/gates/stated-constraint-gate.ts'

/** Starts an engine with causal-gate's gates. An engine on the same `store` resumes the session, as after a restart. */
export function startEngine(workspace, store = scratchDir()) {
  const storage = new Storage(store.dir)
  registerCleanup(() => storage.close())
  const engine = createEngine({ settings: CoreConfig.parse({}), storage, logger: console, tools: DSH_TOOLS })
  const state = new CausalGateState(storage, Config.parse({}))
  const gates = [createPolicyGate(state, () => undefined), state.circuitBreaker, state.quarantine, statedConstraintGate]
  for (const gate of gates) engine.evaluator.gates.add(gate)
  const session = engine.openSession(createStandaloneSession(resolveSessionDirectories(workspace.dir)))

  /** Rejects any prompt. If the call is allowed, `execute` supplies its result. Returns all text for the model. */
  async function submitCall(tool, args, execute = () => ({ status: 'succeeded', text: '' })) {
    let { call, authorization } = await engine.authorizeCall({ tool, args, session })
    if (authorization.kind === 'allowed') authorization = await engine.prepareExecution(call.id)
    if (authorization.kind === 'approval-required') authorization = engine.recordApproval(call.id, { kind: 'rejected' })
    const result = authorization.kind === 'refused' ? { status: 'refused', text: authorization.message } : execute()
    const amendments = await engine.recordResult(call.id, result)
    return [result.text, ...amendments.flatMap(Object.values)].join('\n')
  }

  return { engine, session, submitCall }
}
