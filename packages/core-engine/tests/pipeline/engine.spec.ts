import { registerCleanup, scratchDir, scratchRepo } from '@dsh-belay/testkit'
import { expect, it } from 'vitest'
import { CoreConfig } from '../../src/config/core-settings.ts'
import { DSH_TOOLS } from '../../src/hosts/dsh/tools/adapter.ts'
import { perCall } from '../../src/model/gate.ts'
import { createStandaloneSession } from '../../src/model/session.ts'
import { resolveSessionDirectories } from '../../src/paths/session-directories.ts'
import { createEngine } from '../../src/pipeline/engine.ts'
import { defineSessionState } from '../../src/session/session-state.ts'
import { Storage } from '../../src/storage/storage.ts'

const LOSS_GATE = {
  name: 'losses',
  judge: ({ impact }) =>
    impact.losses.map(({ name, fingerprint }) => ({
      verdict: 'review',
      rule: 'loss',
      reason: name,
      covers: [name + fingerprint],
    })),
}

function startEngine(workspace, { gate = LOSS_GATE, store = scratchDir(), settings = {} } = {}) {
  const storage = new Storage(store.dir)
  registerCleanup(() => storage.close())
  const engine = createEngine({ settings: CoreConfig.parse(settings), tools: DSH_TOOLS, storage, logger: console })
  engine.evaluator.gates.add(gate)
  return { engine, session: engine.openSession(createStandaloneSession(resolveSessionDirectories(workspace.dir))) }
}

/** Runs calls through the engine without executing them. Each prompt is approved for the session. */
function createCallRunner(workspace, options = {}) {
  const { engine, session } = startEngine(workspace, options)
  return async (tool, args, value = {}) => {
    const promptReasons = []
    let { call, authorization } = await engine.authorizeCall({ tool, args, session })
    do {
      if (authorization.kind === 'approval-required') {
        promptReasons.push(authorization.prompt.reason.replace(`[belay:loss] ${workspace.dir}/`, ''))
        engine.recordApproval(call.id, { kind: 'session' })
      }
      authorization = await engine.prepareExecution(call.id)
    } while (authorization.kind === 'approval-required')
    await engine.recordResult(call.id, { status: 'succeeded', text: '', value })
    return promptReasons
  }
}

it('prepareExecution prompts again if the content changed after the approval', async () => {
  const workspace = scratchDir({ 'a.txt': '1' })
  const { engine, session } = startEngine(workspace)
  const { call } = await engine.authorizeCall({ tool: 'bash', args: { command: 'rm a.txt' }, session })
  expect(engine.recordApproval(call.id, { kind: 'once' })).toEqual({ kind: 'allowed' })
  workspace.write({ 'a.txt': 'newer' })
  expect(await engine.prepareExecution(call.id)).toMatchObject({ kind: 'approval-required' })
  expect(engine.recordApproval(call.id, { kind: 'rejected' })).toMatchObject({ kind: 'refused' })
  expect(await engine.prepareExecution(call.id)).toMatchObject({ kind: 'refused' })
})

it('a session approval applies after a restart', async () => {
  const [workspace, store] = [scratchDir({ 'a.txt': '1' }), scratchDir()]
  const removeInNewEngine = () => createCallRunner(workspace, { store })('bash', { command: 'rm a.txt' })
  expect([await removeInNewEngine(), await removeInNewEngine()]).toEqual([['a.txt'], []])
})

it('defineSessionState restores the state after a restart, with secrets redacted', () => {
  const [workspace, store] = [scratchDir(), scratchDir()]
  const notes = defineSessionState('notes', () => ({ lines: [''] }))
  notes.update(startEngine(workspace, { store }).session, ({ lines }) => lines.push('API_TOKEN=0123456789abcdef'))
  expect(notes.get(startEngine(workspace, { store }).session)).toEqual({ lines: ['', 'API_TOKEN=[redacted]'] })
})

it('perCall passes state from each evaluation of a call to its after hook', async () => {
  const getState = perCall(() => ({ evaluationCount: 0 }))
  const counts = []
  const gate = {
    name: 'counter',
    judge: (call) => void getState(call).evaluationCount++,
    after: (call) => void counts.push(getState(call).evaluationCount),
  }
  const call = createCallRunner(scratchDir(), { gate })
  await call('bash', { command: 'touch a' })
  await call('bash', { command: 'ls' })
  expect(counts).toEqual([2, 1])
})

it('endTurn reports a turnStopping hook that throws', async () => {
  const gate = { name: 'broken', turnStopping: () => Promise.reject(new Error('disk full')) }
  const { engine, session } = startEngine(scratchDir(), { gate })
  expect(await engine.endTurn(session, { number: 1 })).toEqual([
    { notice: '[belay:check-failed] broken could not check this answer: disk full' },
  ])
})

it.each([
  ['enforce', 'Try again.'],
  ['observe', undefined],
])('endTurn in %s mode returns the sendBack %s', async (mode, sendBack) => {
  const gate = { name: 'strict', turnStopping: () => ({ sendBack: 'Try again.' }) }
  const { engine, session } = startEngine(scratchDir(), { gate, settings: { mode } })
  expect(await engine.endTurn(session, { number: 1 })).toEqual([{ sendBack }])
})

it('a session approval does not apply while the git index is unreadable', async () => {
  const repo = scratchRepo({ 'a.txt': '1' }).write({ 'a.txt': '2' })
  const call = createCallRunner(repo)
  const discardEdits = () => call('bash', { command: 'git checkout -- a.txt' })
  expect([await discardEdits(), await discardEdits()]).toEqual([['a.txt'], []])
  repo.write({ '.git/index': 'damaged' })
  expect([await discardEdits(), await discardEdits()]).toEqual([['a.txt'], ['a.txt']])
})

it('terminal_send starts in the cwd of terminal_open, and tracks the working directory per sessionId', async () => {
  const call = createCallRunner(scratchDir({ 'src/a': '1', 'src/b': '2', 'src/deep/a': '3', 'src/deep/c': '4' }))
  await call('terminal_open', { type: 'shell', cwd: 'src' }, { sessionId: 'one' })
  await call('terminal_open', { type: 'shell', cwd: 'src' }, { sessionId: 'two' })
  expect(await call('terminal_send', { sessionId: 'one', text: 'rm a; cd deep' })).toEqual(['src/a'])
  expect(await call('terminal_send', { sessionId: 'one', text: 'rm a' })).toEqual(['src/deep/a'])
  expect(await call('terminal_send', { sessionId: 'two', text: 'rm b' })).toEqual(['src/b'])
  await call('terminal_open', { type: 'shell', cwd: 'src/deep' }, { sessionId: 'three' })
  expect(await call('terminal_send', { sessionId: 'three', text: 'rm c' })).toEqual(['src/deep/c'])
  expect(await call('terminal_send', { sessionId: 'unseen', text: 'rm b' })).toEqual(['[belay:loss] b'])
})
