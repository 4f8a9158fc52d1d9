import { writeFileSync } from 'node:fs'
import {
  bash,
  belay,
  fault,
  runHeadless,
  say,
  scratchDir,
  startHost,
  startModel,
  subagent,
  tool,
} from '@dsh-belay/testkit'
import { beforeAll, describe, expect, it } from 'vitest'
import {
  getAccountCard,
  getCompactFields,
  getPoolRoute,
  indexByLabel,
  loadPane,
  PLUGINS,
  pollUntil,
  sendRequest,
  setTime,
} from './support/host.ts'
import { createRateLimitResponse, startProvider } from './support/provider.ts'

const MODEL = 'deepseek-v4-flash'
const OFFICIAL = { provider: 'deepseek-official', model: MODEL }

async function getReport(home, ...args) {
  return JSON.parse((await belay(['quota', 'report', '--json', ...args], { home })).stdout)
}

it('with no configuration, retries after a Retry-After that fails without the plugin, and records usage on exit', async () => {
  const model = await startModel({ usage: { input: 1000, cached: 600, output: 50 } })
  const run = await runHeadless([fault(429, { headers: { 'retry-after': '11' } }), say('Finished.')], {
    plugins: PLUGINS,
    model,
  })

  expect(run).toMatchObject({ exitCode: 0, stdout: 'Finished.\n' })
  expect(run.stderr).toContain(
    `deepseek-official/${run.requests[0].body.model}: rate limited (429 Too Many Requests). Going on in 11 s.`,
  )
  expect(run.requests.map(({ body }) => body)).toEqual([run.requests[0].body, run.requests[0].body])
  const { rows } = await getReport(run.home, '--by', 'purpose')
  expect(rows.at(-1)).toMatchObject({ purpose: 'turn', requests: 1, input: 400, cacheRead: 600, output: 50 })
})

describe("on the host's own route", () => {
  const usage = { input: 1000, cached: 600, output: 50 }
  const createWorkspace = () => scratchDir({ '=项目 one/a.txt': '' }).path('=项目 one')
  let host

  beforeAll(async () => {
    host = await startHost({ plugins: PLUGINS, model: await startModel({ usage }), workspace: createWorkspace() })
  })

  it('records usage once each for a title, a compaction, a sub-agent and a truncated stream', async () => {
    const turn = await host.run([
      subagent('Count the files.', [bash('ls'), say('One.')]),
      { ...say('Half'), cut: true },
      say('x '.repeat(4000)),
    ])
    await host.run([say('Again.')])
    expect(await host.command('/compact')).toMatchObject({ kind: 'success' })

    const answered = host.model.requests.length - 1
    const waitCount = turn.requests.at(-1).messages.filter(({ role }) => role === 'tool').length - 1
    const billed = {
      requests: answered + 1,
      unknown: 1,
      input: answered * 400,
      cacheRead: answered * 600,
      output: answered * 50,
    }
    await pollUntil(async () => (await getReport(host.home)).total).toMatchObject(billed)
    const { rows } = await getReport(host.home, '--by', 'session,project,purpose')
    expect(rows.map(({ purpose, requests }) => `${purpose} ${requests}`)).toEqual([
      'compaction 1',
      'session-title 1',
      'subagent 2',
      // A host whose sub-agents run in the background needs further steps to wait for them.
      `turn ${4 + waitCount}`,
    ])
    expect(rows[2]).toMatchObject({ session: (await host.main()).id, project: host.workspace })
  })

  it('charges the peak price only on a weekday morning, and reports an unknown model as unpriced', async () => {
    for (const time of ['2026-11-02T02:00Z', '2026-11-09T12:00Z', '2026-11-14T02:00Z']) {
      await setTime(host, time)
      await sendRequest(host, OFFICIAL)
    }
    await sendRequest(host, { ...OFFICIAL, model: 'acme-large' })
    await setTime(host, undefined)
    await loadPane(host, 'usage')

    const period = ['--by', 'day,model', '--until', '2026-11-30', '--since', '2026-11-01']
    const { rows } = await getReport(host.home, ...period)
    expect(rows.map(({ USD, CNY, unpriced }) => [USD, CNY, unpriced])).toEqual([
      [0.0001836, 0.001224, 0],
      [0.0000918, 0.000612, 0],
      [0, 0, 1],
      [0.0000918, 0.000612, 0],
    ])
    const table = await belay(['quota', 'report', ...period, '--currency', 'cny'], { home: host.home })
    expect(table.stdout).toMatch(/acme-large .* unpriced\n.*¥0.0006\nTotal .*¥0.0024 \+ 1 unpriced/)
  })

  it('reports context levels, and notifies the model only at the highest, without an extra request', async () => {
    const session = await host.open({ route: OFFICIAL })
    const { context } = await host.evaluate(
      (ctx, { provider, model }) => ctx.llm.resolveModelInfo(provider, model),
      OFFICIAL,
    )
    const createReplyWithUsage = (percent) => ({
      ...say('Noted.'),
      usage: { input: Math.ceil((percent * context.contextWindow) / 100), output: 0 },
    })
    const tones = []
    for (const percent of [44, 45, 50, 60, 80]) {
      expect((await session.run([createReplyWithUsage(percent)])).requests).toHaveLength(1)
      tones.push((await getCompactFields(host, session.id)).Context.tone)
    }
    expect(tones).toEqual(['good', 'muted', 'muted', 'warning', 'danger'])
    await pollUntil(() => host.process.output.stderr.match(/context is \d+%/g)).toEqual(
      [45, 60, 80].map((level) => `context is ${level}%`),
    )
    const { requests } = await session.run([say('Fine.')])
    expect(requests[0].text.match(/context is \d+%/g)).toEqual(['context is 80%'])
  })

  it('returns status from quota_nexus_status, and charts cost and cache hits', async () => {
    const turn = await (await host.open({ route: OFFICIAL })).run([tool('quota_nexus_status')])
    expect(turn.result(0)).toMatch(
      /^Model: deepseek-official\/deepseek-v4-flash\nTokens: .*\nCost: .*\nContext: 0%\nToday: /,
    )
    const described = turn.requests[0].tools.find(({ name }) => name === 'quota_nexus_status')
    expect(JSON.stringify({ type: 'function', function: described }).length * 0.3).toBeLessThan(60)

    const [cost, hits] = (await loadPane(host, 'usage')).charts[0].series
    expect(cost.values).toHaveLength(30)
    expect(Math.min(cost.values.at(-1), hits.values.at(-1))).toBeGreaterThan(0)
  })

  it('removes its tool, status section and interceptor when unloaded', async () => {
    const before = (await getReport(host.home)).total
    await host.unload('belay-quota-nexus')
    const turn = await (await host.open()).run([fault(429, { headers: { 'retry-after': '20' } })])
    expect(turn.end).toMatchObject({ kind: 'error', error: { code: 'RATE_LIMIT' } })
    expect(turn.requests[0].toolNames).not.toContain('quota_nexus_status')
    expect(await host.evaluate((ctx) => ctx.belay.status.sections.map(({ id }) => id))).not.toContain('quota-nexus')
    expect((await getReport(host.home)).total.requests - before.requests).toBeLessThanOrEqual(1)
  })
})

describe('with a pool, in two processes', () => {
  let provider
  let options
  let first
  let second

  beforeAll(async () => {
    provider = await startProvider()
    const route = (apiKeyEnv) => ({ protocol: 'deepseek', baseURL: provider.url, apiKeyEnv })
    const config = {
      routes: { work: route('WORK_KEY'), spare: route('SPARE_KEY') },
      pools: {
        main: { strategy: 'priority', accounts: ['work', 'spare'].map((route) => ({ route, model: MODEL })) },
        solo: { accounts: [{ route: 'work', model: MODEL }] },
      },
      prices: { [MODEL]: { input: 1, cacheRead: 0, output: 0 } },
      budgets: { daily: 10 },
      webhook: `${provider.url}/hook`,
    }
    const patch = [{ id: 'session-title-llm', disabled: true }]
    options = {
      plugins: PLUGINS,
      config: { 'quota-nexus': config },
      env: { WORK_KEY: 'work', SPARE_KEY: 'spare' },
      patch,
    }
    provider.balances.set('work', 88)
    first = await startHost(options)
    second = await startHost({ ...options, home: first.home })
    writeFileSync(`${first.home.dshHome}/cordis.patch.yml`, JSON.stringify([{ id: 'belay-quota-nexus', config }]))
  })

  it('extends a cooldown of 1 s to 60 s, shows a countdown, and ends it on a reset', async () => {
    const { promise: after, resolve: releaseResponse } = Promise.withResolvers()
    provider.queue('work', { ...createRateLimitResponse(60), after }, createRateLimitResponse(1))
    const slow = sendRequest(first, getPoolRoute('main'))
    await pollUntil(() => provider.requests.length).toBe(1)
    await sendRequest(first, getPoolRoute('main'))
    releaseResponse()
    await slow
    await new Promise((resolve) => setTimeout(resolve, 1200))
    await sendRequest(second, getPoolRoute('main'))
    expect(provider.takeKeys()).toEqual(['work', 'work', 'spare', 'spare', 'spare'])

    const session = await second.open({ route: getPoolRoute('solo') })
    const turn = session.run([])
    await pollUntil(async () => (await getCompactFields(second, session.id))['Waiting for']?.until).toBeGreaterThan(
      Date.now() + 30_000,
    )
    const status = await belay(['quota', 'status'], { home: first.home })
    expect(status.stdout).toMatch(/work\/deepseek-v4-flash +main, solo +Balance ¥88.00 +rate limited, back in \d\d s/)
    expect(provider.requests).toEqual([])

    expect((await belay(['quota', 'reset', 'solo'], { home: first.home })).stdout).toBe('Reset 1 breaker.\n')
    expect((await turn).end).toEqual({ kind: 'completed' })
    expect((await getCompactFields(second, session.id)).Balance.value).toBe('¥88.00')
  })

  it('records the reason for an account switch', async () => {
    const session = await first.open({ route: getPoolRoute('main') })
    await session.run([])
    provider.queue('work', { status: 503 })
    await session.run([])
    expect((await loadPane(first, 'switches')).items).toMatchObject([{ title: `work/${MODEL} → spare/${MODEL}` }])
  })

  it("does not multiply the host's retries", async () => {
    await pollUntil(async () => (await getAccountCard(first, `work/${MODEL}`)).status).toBe('ready')
    provider.takeKeys()
    provider.queue('work', createRateLimitResponse(5000))
    provider.queue('spare', createRateLimitResponse(5000))
    const { end } = await (await first.open({ route: getPoolRoute('main') })).run([])
    expect(end.error.code).toBe('BELAY_UNAVAILABLE')
    expect(provider.takeKeys()).toEqual(['work', 'spare'])
    await belay(['quota', 'reset'], { home: first.home })
  })

  it('enforces the budget in both processes, also after one is killed', async () => {
    provider.queue('work', { usage: { input: 10_000_000 } })
    await sendRequest(first, getPoolRoute('main'))
    await pollUntil(() => provider.otherRequests.filter(({ path }) => path === '/hook')).toHaveLength(1)
    await first.kill()
    provider.takeKeys()

    expect((await sendRequest(second, getPoolRoute('main'))).failure.code).toBe('BELAY_BUDGET')
    await second.unload('belay-quota-nexus')
    await second.load('belay-quota-nexus')
    const { end } = await (await second.open({ route: getPoolRoute('main') })).run([])
    expect(end.error.message).toContain('The daily budget of $10.00 is used up')
    expect(provider.requests).toEqual([])
    expect(indexByLabel((await loadPane(second, 'usage')).facts)['Daily budget']).toMatchObject({
      share: 1,
      tone: 'danger',
    })
  })
})
