import {
  createEvaluator,
  createStandaloneSession,
  resolveSessionDirectories,
  StatusRegistry,
  Storage,
} from '@dsh-belay/core-engine/internal'
import { registerCleanup, type ScratchDir, scratchDir } from '@dsh-belay/testkit'
import { extractClaims } from '../src/claims/extract.ts'
import { Config } from '../src/config.ts'
import { ClaimGate } from '../src/gates/claim-gate.ts'
import { TurnGate } from '../src/gates/turn-gate.ts'
import type { ScenarioStep } from './statements/scenarios.ts'

export function createTempStorage(): Storage {
  const storage = new Storage(scratchDir().dir)
  registerCleanup(() => storage.close())
  return storage
}

let sessionCount = 0

/** Runs the claim gate with the real analyzer and scripted results. No command is executed. */
export function createScriptedSession(workspace: ScratchDir, { storage = createTempStorage(), config = {} } = {}) {
  const [settings, status] = [Config.parse(config), new StatusRegistry()]
  const gate = new ClaimGate({ storage, status }, settings)
  const host = { appendNotice() {}, runSandboxed: async () => undefined }
  const turnGate = new TurnGate({ mode: 'enforce', status, host }, gate, settings)
  const session = {
    ...createStandaloneSession(resolveSessionDirectories(workspace.dir)),
    id: `session-${++sessionCount}`,
  }
  const evaluator = createEvaluator()
  evaluator.gates.add(gate)
  const evaluateCall = (tool: string, args: object) => evaluator.evaluateCall({ tool, args, session })

  async function replayStep(step: ScenarioStep) {
    if ('run' in step) {
      const { call, decision } = await evaluateCall('bash', { command: step.run })
      const status = step.exit === 0 ? 'succeeded' : 'failed'
      return gate.after(call, {
        status,
        decision,
        approved: false,
        text: step.prints,
        exitCode: step.exit,
        changes: [],
      })
    }
    const file = 'write' in step ? step.write : step.remove
    const before = workspace.exists(file) ? Buffer.from(workspace.read(file)) : undefined
    const { call, decision } = await ('write' in step
      ? evaluateCall('write', { file_path: file, content: step.text })
      : evaluateCall('bash', { command: `rm ${file}` }))
    if ('write' in step) workspace.write({ [file]: step.text })
    else workspace.remove(file)
    const kind = 'remove' in step ? 'deleted' : before ? 'modified' : 'created'
    const changes = [{ path: workspace.path(file), kind, before: async () => before } as const]
    return gate.after(call, { status: 'succeeded', decision, approved: false, text: '', changes })
  }
  return {
    gate,
    session,
    evaluateCall,
    replayStep,
    assess: (text: string) => gate.reviewClaims(session, extractClaims(text)),
    stopWithAnswer(text: string) {
      turnGate.heard(session, { from: 'agent', text })
      return turnGate.turnStopping(session, { number: 1 })
    },
  }
}
