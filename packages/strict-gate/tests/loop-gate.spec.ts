import { CoreConfig } from '@dsh-belay/core-engine/config'
import {
  createEngine,
  createStandaloneSession,
  DSH_TOOLS,
  resolveSessionDirectories,
  Storage,
} from '@dsh-belay/core-engine/internal'
import { registerCleanup, scratchDir } from '@dsh-belay/testkit'
import { expect, it } from 'vitest'
import { createLoopGate } from '../src/gates/loop-gate.ts'

/** Runs calls through the engine without executing them. */
function startEngine(store = scratchDir()) {
  const storage = new Storage(store.dir)
  registerCleanup(() => storage.close())
  const engine = createEngine({ settings: CoreConfig.parse({}), storage, logger: console, tools: DSH_TOOLS })
  const stopReasons = []
  const limits = { threshold: 3, cooldown: 3, maxRepeats: 20 }
  const stopTurn = (_, { reason }) => void stopReasons.push(reason)
  engine.evaluator.gates.add(createLoopGate({ limits, incrementCounter() {}, stopTurn }))
  const session = engine.openSession(createStandaloneSession(resolveSessionDirectories(store.dir)))
  return {
    stopReasons,
    sendUserMessage: () => engine.handleMessage(session, { from: 'person', text: 'Try again.' }),
    async runCall(args, result, tool = 'bash') {
      const { call } = await engine.authorizeCall({ tool, args, session })
      await engine.prepareExecution(call.id)
      return engine.recordResult(call.id, result)
    },
  }
}

const FAILING_CALL = [{ command: 'ls /missing' }, { status: 'failed', exitCode: 2, text: 'ls: No such file' }] as const

it('counts repeated failures across restarts', async () => {
  const store = scratchDir()
  const runAfterRestart = () => startEngine(store).runCall(...FAILING_CALL)
  expect([await runAfterRestart(), await runAfterRestart(), await runAfterRestart()]).toEqual([
    [],
    [],
    [{ notice: expect.stringContaining('[belay:repeated-failure]') }],
  ])
})

it('resets the count on a user message', async () => {
  const { runCall, sendUserMessage } = startEngine()
  await runCall(...FAILING_CALL)
  await runCall(...FAILING_CALL)
  sendUserMessage()
  expect(await runCall(...FAILING_CALL)).toEqual([])
})

it.each([
  ['a passing test whose duration varies', 'bash', (n) => ({ status: 'succeeded', text: `2 passed in ${n}ms` }), 1],
  ['a command whose output changes', 'bash', (n) => ({ status: 'succeeded', text: `${n} of 99` }), 0],
  ['the output of a running job', 'job_output', () => ({ status: 'started', jobId: '1', text: '' }), 0],
  ['the output of a finished job', 'job_output', () => ({ status: 'succeeded', jobId: '1', text: '' }), 1],
])('counts the stops in 25 repeats of %s', async (_, tool, createResult, expectedStopCount) => {
  const { runCall, stopReasons } = startEngine()
  for (let index = 0; index < 25; index++) await runCall({ command: 'cat status' }, createResult(index), tool)
  expect(stopReasons).toHaveLength(expectedStopCount)
})
