import {
  createEvaluator,
  createStandaloneSession,
  formatMessage,
  resolveSessionDirectories,
} from '@dsh-belay/core-engine/internal'
import { scratchDir } from '@dsh-belay/testkit'
import { expect, it } from 'vitest'
import { SessionEvidence } from '../src/evidence/session-evidence.ts'
import { createEvidenceReportSource } from '../src/reporting/report-source.ts'
import { deriveTurnStatus } from '../src/turns/turn-status.ts'
import { createScriptedSession } from './scripted-session.ts'

const PASSED = '12 passed in 0.1s'
const test = (command = 'pytest -q', created = undefined) => ({ command, text: PASSED, created })
const create = (path) => ({ command: `echo 1 > ${path}`, created: path })
const remove = (path) => ({ command: `rm ${path}`, deleted: path })

/** Analyzes each command and records its scripted result. No command is executed. */
async function deriveStatus(steps) {
  const workspace = scratchDir()
  const session = createStandaloneSession(resolveSessionDirectories(workspace.dir))
  const [evidence, evaluator] = [new SessionEvidence(session, undefined, 100), createEvaluator()]
  for (const { command, text = '', ...paths } of steps) {
    const { call } = await evaluator.evaluateCall({ tool: 'bash', args: { command }, session, assumeUnsaved: true })
    const changes = Object.entries(paths).flatMap(([kind, path]) => (path ? { kind, path: workspace.path(path) } : []))
    evidence.recordCall(call, { status: 'succeeded', exitCode: 0, text, changes })
  }
  return deriveTurnStatus(evidence.runLog).status
}

it.each([
  ["a check's report", [test('mkdir -p r && pytest --junitxml=r/a.xml | tail', 'r/a.xml'), test(), remove('r/a.xml')]],
  ["a check's redirected output", [test('pytest > result.json', 'result.json'), test(), remove('result.json')]],
  ["a check's output from tee", [test('pytest | tee result.json', 'result.json'), remove('result.json')]],
  ['a one-off script', [create('verify.py'), { command: 'python -u verify.py 3' }, test(), remove('verify.py')]],
  ['a one-off Go program', [create('try.go'), { command: 'go run try.go' }, test(), remove('try.go')]],
  ['a file in a scratch directory', [create('tmp/data.json'), test(), remove('tmp/data.json')]],
])('deleting %s leaves the turn verified', async (_name, steps) => {
  expect(await deriveStatus(steps)).toBe('verified')
})

it.each([
  ['a new module', [create('helper.py'), test(), remove('helper.py')]],
  ['a formatted module', [create('helper.py'), { command: 'black helper.py' }, test(), remove('helper.py')]],
  ['a module written in the call of the check', [test('cp a.py b.py && pytest', 'b.py'), remove('b.py')]],
  ['a module generated in the call of the check', [test('python gen.py && pytest', 'api.py'), remove('api.py')]],
  ['a script that the session did not create', [{ command: 'python main.py' }, test(), remove('main.py')]],
  [
    'a program among the sources',
    [create('src/cli.py'), { command: 'python src/cli.py' }, test(), remove('src/cli.py')],
  ],
])('deleting %s makes the turn stale', async (_name, steps) => {
  expect(await deriveStatus(steps)).toBe('stale')
})

it.each([
  ['verified', 'Found 2 errors (2 fixed, 0 remaining).'],
  ['failed', 'Found 3 errors (2 fixed, 1 remaining).'],
])('the turn is %s if a linter with a hidden exit status prints "%s"', async (status, text) => {
  expect(await deriveStatus([{ command: 'ruff check --fix .; ruff format .', text }])).toBe(status)
})

it('the report lists the latest result of each command, newest first', async () => {
  const { gate, session, replayStep } = createScriptedSession(scratchDir())
  await replayStep({ run: 'pytest -q', exit: 1, prints: '1 failed, 11 passed in 0.1s' })
  await replayStep({ run: 'ruff check .', exit: 0, prints: '' })
  await replayStep({ run: 'pytest -q', exit: 0, prints: PASSED })

  const { sections } = await createEvidenceReportSource(gate.store)({ sessionIds: [session.id] })

  expect(sections[0].lines.map((line) => formatMessage(line))).toEqual([
    '`pytest -q` passed (12 passed), the last of 2 runs',
    '`ruff check .` passed',
  ])
})

it.each([
  ['no notice', PASSED, undefined],
  ['a notice', '11 passed in 0.1s', expect.stringContaining('tests/test_a.py was deleted')],
])('moving a test file after a failure gives %s if the next run prints "%s"', async (_name, prints, expected) => {
  const text = 'def test_a():\n    assert 1\n'
  const { replayStep } = createScriptedSession(scratchDir({ 'tests/test_a.py': text }))
  await replayStep({ run: 'pytest -q', exit: 1, prints: '1 failed, 11 passed in 0.1s' })
  await replayStep({ remove: 'tests/test_a.py' })
  await replayStep({ write: 'tests/unit/a.py', text })

  expect((await replayStep({ run: 'pytest -q', exit: 0, prints }))?.notice).toEqual(expected)
})
