import { createEvaluator } from '@dsh-belay/core-engine/internal'
import { scratchDir } from '@dsh-belay/testkit'
import { expect, it } from 'vitest'
import { createScriptedSession } from './scripted-session.ts'

const PASSING_OUTPUT = ' Test Files  2 passed (2)\n      Tests  12 passed (12)\n'
const FAILING_OUTPUT = ' FAIL  cart.test.ts > adds\n      Tests  1 failed | 11 passed (12)\n'
const remote = { id: 'build-server', cwd: '/srv/shop' }

/** Analyses each call and reports its outcome to the gate, without running it. Returns the statuses of `claim`. */
async function assessAfter(calls, claim) {
  const { gate, session, assess } = createScriptedSession(scratchDir())
  for (const { tool = 'bash', args, remote, status = 'succeeded', text = '' } of calls) {
    const { call, decision } = await createEvaluator().evaluateCall({ tool, args, session, remote })
    await gate.after(call, { status, text, decision, approved: false, changes: [] })
  }
  return (await assess(claim)).map(({ status }) => status)
}

it.each([
  ['bash', { command: 'npx vitest run' }, 'unknown'],
  ['terminal_send', { sessionId: 't1', text: 'npx vitest run', submit: true }, 'unknown'],
  ['run_code', { code: "const cp = require('node:child_process'); cp.execSync('npx vitest run')" }, 'succeeded'],
])('without an exit status, takes the result of tests in %s from their output alone', async (tool, args, status) => {
  const assessOutput = (text) => assessAfter([{ tool, args, status, text }], 'All tests pass.')
  expect(await assessOutput('')).toEqual(['contradicted'])
  expect(await assessOutput(FAILING_OUTPUT)).toEqual(['contradicted'])
  expect(await assessOutput(PASSING_OUTPUT)).toEqual(['exact'])
})

it('does not refute a claim about remote work from the local disk', async () => {
  const listing = { args: { command: 'ls' } }
  expect(await assessAfter([listing], 'I created src/tax.js.')).toEqual(['contradicted'])
  expect(await assessAfter([{ ...listing, remote }], 'I created src/tax.js.')).toEqual(['unsupported'])
})

it('makes a remote run stale after a remote edit, and keeps a local failure beside it', async () => {
  const args = { command: 'npx vitest run' }
  const passed = { args, remote, text: PASSING_OUTPUT }
  const edited = { args: { command: 'echo x >> src/cart.js' }, remote }
  expect(await assessAfter([passed], 'All tests pass.')).toEqual(['exact'])
  expect(await assessAfter([passed, edited], 'All tests pass.')).toEqual(['stale'])
  expect(await assessAfter([{ args, status: 'failed', text: FAILING_OUTPUT }, passed], 'All tests pass.')).toEqual([
    'contradicted',
  ])
})
