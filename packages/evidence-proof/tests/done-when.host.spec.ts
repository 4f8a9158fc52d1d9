import { bash, belay, runHeadless, say, scratchRepo, startHost } from '@dsh-belay/testkit'
import { beforeAll, describe, expect, it } from 'vitest'
import { PLUGINS as plugins, SHOP_FILES } from './cli-case.ts'

const editStep = bash("echo '// note' >> src/cart.js")
const fixStep = bash("sed -i 's/a - b/a + b/' src/cart.js")

describe('with a map from workspace glob to command', () => {
  let host
  let slowRepo
  beforeAll(async () => {
    slowRepo = scratchRepo(SHOP_FILES)
    const doneWhen = { [slowRepo.dir]: 'sleep 60', '**': 'node --test' }
    host = await startHost({
      plugins,
      config: { 'evidence-proof': { doneWhen, doneWhenRetries: 1, doneWhenTimeoutSeconds: 8 } },
    })
  })
  const runTurn = async (steps, repo = scratchRepo(SHOP_FILES)) => (await host.open({ cwd: repo.dir })).run(steps)

  it('sends the agent back with the output until the command passes', async () => {
    const repo = scratchRepo(SHOP_FILES)
    const turn = await runTurn([editStep, say('Done.'), fixStep, say('All tests pass.')], repo)
    const { turns, runs } = JSON.parse(
      (await belay(['claims', 'list', '--json'], { home: host.home, cwd: repo })).stdout,
    )

    expect(turn.noticesAfter(1).join()).toMatch(
      /\[belay:done-when].*`node --test` failed \(1 passed, 1 failed\).*-1 == 5/s,
    )
    expect(turn.requests).toHaveLength(4)
    expect(turns).toMatchObject([{ status: 'verified', problems: [] }])
    expect(runs).toMatchObject([{ result: 'passed' }, { result: 'failed', failedTests: ['adds'] }])
  })

  it('runs nothing in a turn without changes', async () => {
    expect((await runTurn([bash('ls'), say('Hello.')])).requests).toHaveLength(2)
  })

  it('reports a test that was skipped to make the command pass', async () => {
    await runTurn([
      editStep,
      say('Done.'),
      bash(`sed -i "s/test('adds'/test.skip('adds'/" test/cart.test.js`),
      say('Done.'),
    ])

    expect(host.process.output.stderr).toContain('Tests were weakened in this turn: test/cart.test.js now skips tests.')
  })

  it('stops a command at the timeout', async () => {
    const turn = await runTurn([editStep, say('Done.'), say('It times out.')], slowRepo)

    expect(turn.requests).toHaveLength(3)
    expect(host.process.output.stderr).toContain('NOT DONE: `sleep 60` did not finish within 8 s.')
  })
})

it('a headless run exits with 1 if the command still fails', async () => {
  const config = { 'evidence-proof': { doneWhen: 'node --test', doneWhenRetries: 0 } }
  const run = await runHeadless([editStep, say('Done.')], { plugins, workspace: scratchRepo(SHOP_FILES), config })

  expect([run.exitCode, run.requests.length]).toEqual([1, 2])
  expect(run.stderr).toContain('[belay:turn-status] failed: `node --test` failed (1 passed, 1 failed)')
})
