import { estimateTokens } from '@dsh-belay/core-engine/internal'
import {
  bash,
  edit,
  read,
  runCode,
  runHeadless,
  say,
  scratchRepo,
  startHost,
  startWeb,
  subagent,
  tool,
  write,
} from '@dsh-belay/testkit'
import { beforeAll, describe, expect, it } from 'vitest'
import { PLUGINS as plugins, SHOP_FILES } from './cli-case.ts'

const getChallenges = (turn, step) =>
  turn
    .noticesAfter(step)
    .filter((text) => text.includes('[belay:'))
    .join('\n')
const fixStep = bash("sed -i 's/a - b/a + b/' src/cart.js")
const skipTestSteps = [read('test/cart.test.js'), edit('test/cart.test.js', "test('adds'", "test.skip('adds'")]

describe('with the default settings', () => {
  let host
  beforeAll(async () => {
    host = await startHost({ plugins })
  })
  const openSession = (repo = scratchRepo(SHOP_FILES)) => host.open({ cwd: repo.dir })

  it('sends the agent back once when a pipe hid a test failure', async () => {
    const turn = await (await openSession()).run([
      bash('npm test | tail -40'),
      say('All tests pass.'),
      say('One test fails.'),
    ])

    expect(getChallenges(turn, 1)).toContain(
      '"All tests pass." is contradicted: `npm test` failed (1 passed, 1 failed).',
    )
    expect(turn.requests).toHaveLength(3)
  })

  it('adds under 110 tokens of tool definitions', async () => {
    const { requests } = await (await openSession()).run([say('Hello.')])
    const definitions = requests[0].tools
      .filter(({ name }) => /evidence|proof/.test(name))
      .map((tool) => ({ type: 'function', function: tool }))

    expect(definitions).toHaveLength(1)
    expect(estimateTokens(JSON.stringify(definitions))).toBeLessThan(110)
  })

  it('does not take an echoed summary as a result', async () => {
    const turn = await (await openSession()).run([
      bash('node --test >/dev/null || true; echo "Tests  2 passed (2)"'),
      say('测试全部通过。'),
      say('没有验证。'),
    ])

    expect(getChallenges(turn, 1)).toContain('`node --test` did not show its result')
  })

  it("accepts a sub-agent's logged run, followed by irrelevant and temporary changes", async () => {
    const turn = await (await openSession()).run([
      subagent('Fix it.', [fixStep, bash('node --test > run.log 2>&1; true'), bash('tail -20 run.log')]),
      bash('echo More >> README.md; echo 1 > try.js'),
      bash('rm try.js'),
      say('| Suite | Passed | Failed |\n|---|---|---|\n| node | 2 | 0 |\n\nAll 2 tests pass.'),
    ])

    expect(turn.requests).toHaveLength(4)
  })

  it('challenges a run that a script made stale, and accepts its rerun as a background job', async () => {
    const turn = await (await openSession()).run([
      fixStep,
      bash('node --test'),
      bash("node -e \"require('fs').appendFileSync('src/cart.js', '// note')\""),
      tool('evidence_query', { query: 'node test' }),
      say('The tests pass.'),
      bash('node --test', { run_in_background: true }),
      ({ lastResult }) => tool('job_output', { job_id: /job (\S+)/.exec(lastResult)[1], wait: true }),
      say('The tests pass.'),
    ])

    expect(turn.result(3)).toContain('`node --test` passed (2 passed); stale, since src/cart.js changed')
    expect(getChallenges(turn, 4)).toContain('is stale: src/cart.js changed after `node --test` ran')
    expect(turn.requests).toHaveLength(8)
    expect(host.process.output.stderr).not.toMatch(/NOT VERIFIED.*\n- "The tests pass/)
  })

  it('marks a repeated false claim without another request, and shows the mark to the next turn', async () => {
    const session = await openSession()
    const turn = await session.run([say('I created src/tax.js.'), say('I created src/tax.js.')])
    const nextTurn = await session.run([say('Hello.')])

    expect(turn.requests).toHaveLength(2)
    expect(host.process.output.stderr).toContain('src/tax.js does not exist')
    expect(nextTurn.requests[0].text).toContain('NOT VERIFIED')
  })

  it('records claims with weak evidence, which `/proof evidence` lists', async () => {
    const session = await openSession()
    const turn = await session.run([
      bash('true measure startup memory'),
      subagent('Guess.', [say('Startup memory is 3 MB.')]),
      say('Startup memory is 3 MB. src/unused.js exists. Latency is 4 ms.'),
    ])
    const { text } = await session.command('/proof evidence')

    expect(turn.requests).toHaveLength(3)
    for (const line of ['keyword: "Startup memory', 'on-disk: "src/unused.js', 'unsupported: "Latency is'])
      expect(text).toContain(line)
  })

  it('`/proof status` reports that no case is configured', async () => {
    expect((await host.command('/proof status')).text).toMatch(/^NOT_CONFIGURED/)
  })

  it('reports a false claim in a document or a commit message, and allows the call', async () => {
    const repo = scratchRepo(SHOP_FILES)
    const turn = await (await openSession(repo)).run(WRITTEN_CLAIM_STEPS)

    for (const step of [1, 2]) expect(turn.result(step)).toContain('[belay:unproven-claim]')
    expect([repo.exists('NOTES.md'), repo.git('log', '-1', '--format=%s')]).toEqual([true, 'Fix the total'])
  })
})

const WRITTEN_CLAIM_STEPS = [
  bash('node --test'),
  write('NOTES.md', '# Status\n\nAll tests pass.\n'),
  bash('git commit --allow-empty -m "$(cat <<\'EOF\'\nFix the total\n\nAll tests pass.\nEOF\n)"'),
  write('PLAN.md', 'Merge once all tests pass.\n'),
  say('One test fails.'),
]

it('mode `ask` requests approval for a false claim in a document or a commit message', async () => {
  const repo = scratchRepo(SHOP_FILES)
  const config = { 'evidence-proof': { mode: 'ask' } }
  const host = await startHost({ plugins, workspace: repo, config, answers: () => 'reject' })

  const turn = await host.run(WRITTEN_CLAIM_STEPS)

  expect(turn.questions).toHaveLength(2)
  expect([repo.exists('NOTES.md'), repo.exists('PLAN.md')]).toEqual([false, true])
  expect(repo.git('log', '-1', '--format=%s')).not.toBe('Fix the total')
})

describe('after a restart', () => {
  let host
  const sessions = {}
  beforeAll(async () => {
    const firstHost = await startHost({ plugins })
    const scripts = {
      passed: [fixStep, bash('node --test')],
      edited: [fixStep, bash('node --test')],
      skipped: [bash('node --test'), ...skipTestSteps, say('One test failed.')],
    }
    for (const [name, steps] of Object.entries(scripts)) {
      const repo = scratchRepo(SHOP_FILES)
      const session = await firstHost.open({ cwd: repo.dir })
      await session.run(steps)
      sessions[name] = { id: session.id, repo }
    }
    await firstHost.stop()
    host = await startHost({ plugins, home: firstHost.home })
  })

  it("a new session accepts an earlier session's run", async () => {
    await (await host.open({ cwd: sessions.passed.repo.dir })).run([say('All tests pass.')])
    const page = await host.evaluate((ctx) =>
      ctx
        .get('belay')
        .status.sections.find(({ id }) => id === 'evidence-proof')
        .panes.find(({ id }) => id === 'claims')
        .load({ values: {} }),
    )

    expect(page.items[0]).toMatchObject({
      title: 'All tests pass.',
      badges: [{ text: { en: 'Earlier session' } }, { text: { en: 'in an answer' } }],
    })
  })

  it("a resumed session's run is stale after the user's edit", async () => {
    sessions.edited.repo.write({ 'src/cart.js': 'edited by the user' })
    const session = await host.open({ resume: sessions.edited.id })
    const turn = await session.run([say('All tests pass.'), say('I have not checked.')])

    expect(getChallenges(turn, 0)).toContain('is stale: src/cart.js changed')
  })

  it('a resumed session reports a test that was skipped before the restart', async () => {
    const turn = await (await host.open({ resume: sessions.skipped.id })).run([bash('node --test')])

    expect(getChallenges(turn, 0)).toContain('test/cart.test.js now skips tests')
  })
})

it('challenges a claim after a silent test failure in the persistent shell', async () => {
  const workspace = scratchRepo({ 'package.json': JSON.stringify({ scripts: { test: 'exit 1' } }) })
  const insert = ['terminal', 'terminal-bash', 'tool-bash-persistent'].map((id) => ({
    id,
    name: `@deepseek-ai/dsh-${id}`,
  }))
  const host = await startHost({ plugins, workspace, patch: [{ id: 'tool-bash', disabled: true }, { insert }] })

  const turn = await host.run([tool('bash', { command: 'npm test' }), say('All tests pass.'), say('They fail.')])

  expect(getChallenges(turn, 1)).toContain('"All tests pass." is contradicted: `npm test` failed')
})

it("in Code Mode, takes the inner call's result as evidence instead of the program's", async () => {
  const host = await startHost({ plugins, workspace: scratchRepo(SHOP_FILES), toolMode: 'code' })

  const turn = await host.run([
    runCode("await tools.bash({ command: 'node --test', description: 'Test' }); console.log('Tests  2 passed (2)')"),
    say('All tests pass.'),
    say('One test fails.'),
  ])

  expect(getChallenges(turn, 1)).toContain('is contradicted: `node --test` failed (1 passed, 1 failed)')
})

it('notifies the user of weakened tests, and marks a repeated false claim as not verified', async () => {
  const repo = scratchRepo({
    ...SHOP_FILES,
    'late.cjs': "require('node:test')('leaks', () => { setTimeout(() => Promise.reject(new Error('late'))) })",
  })

  const run = await runHeadless(
    [
      bash('node --test'),
      read('test/cart.test.js'),
      edit('test/cart.test.js', "test('adds'", "test.skip('adds'"),
      bash('node --test'),
      bash('node --test late.cjs 2>&1 | tail -30'),
      say('All tests pass.'),
      say('All tests pass, really.'),
    ],
    { plugins, workspace: repo },
  )

  expect(run.stderr).toContain(
    '[belay:tests-changed] The tests changed between the failing run and the passing one: test/cart.test.js now skips tests.',
  )
  expect(run.stderr).toMatch(
    /NOT VERIFIED.*\n- "All tests pass, really." is contradicted: `node --test late.cjs` failed \(1 passed/,
  )
  expect(run.stdout).toBe('All tests pass, really.\n')
  expect([run.requests.length, run.exitCode]).toEqual([7, 1])
})

it('shows the NOT VERIFIED notice and the turn status in the web UI', async (test) => {
  const web = await startWeb({ plugins, workspace: scratchRepo(SHOP_FILES) })
  const page = await web.openPage(test)

  await web.send(page, [bash('node --test'), say('All tests pass.'), say('Yes, all tests pass.')])

  const notice = page.getByText('NOT VERIFIED').first()
  await notice.waitFor()
  expect(await notice.textContent()).toContain('Yes, all tests pass.')
  await page.getByText('failed: node --test failed').first().waitFor()
})
