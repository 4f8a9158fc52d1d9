import { mkdirSync } from 'node:fs'
import { DatabaseSync } from 'node:sqlite'
import { LlmAdapter } from '@deepseek-ai/dsh-llm'
import * as core from '@dsh-belay/core-engine'
import { registerCleanup, scratchDir } from '@dsh-belay/testkit'
import { beforeEach, describe, expect, it, vi } from 'vitest'
import * as quota from '../src/index.ts'
import { indexByLabel, pollUntil } from './support/host.ts'
import { createRateLimitResponse, startProvider } from './support/provider.ts'
import { createPoolConfig, MODEL, startServices } from './support/services.ts'
import { captureStderr } from './support/stderr.ts'
import { runStressTest } from './support/stress.ts'

const plugins = { core, quota }
const direct = { provider: 'a', model: MODEL }
const stop = { kind: 'stop' }
let provider
let stderrWrites

beforeEach(async () => {
  provider = await startProvider()
  stderrWrites = captureStderr()
})

const startQuotaServices = (config, overrides = {}) =>
  startServices({ url: provider.url, routes: ['a', 'b'], plugins, config, ...overrides })
const getQuotaSection = ({ ctx }) => ctx.belay.status.sections.find(({ id }) => id === 'quota-nexus')
const getSummary = (services, sessionId?) => indexByLabel(getQuotaSection(services).summary({ sessionId }))
const loadPaneItems = async (services, id) =>
  (
    await getQuotaSection(services)
      .panes.find((pane) => pane.id === id)
      .load({ values: {} })
  ).items

const SELECTED_REASON = expect.objectContaining({ en: 'You picked another model' })

describe('a pool', () => {
  it('keeps a session on the account that holds its cache after the first account recovers', async () => {
    const services = await startQuotaServices({ pools: createPoolConfig(['a', 'b']) })
    const sessionId = services.session('one')
    await services.ask({ sessionId })
    provider.queue('a', createRateLimitResponse(0.05))
    await services.ask({ sessionId })
    await pollUntil(() => getSummary(services)[`a/${MODEL}`].value).toBe('ready')
    await services.ask({ sessionId })
    await services.ask({ sessionId: services.session('two') })
    expect(provider.takeKeys().join('')).toBe('aabba')
    expect(await loadPaneItems(services, 'switches')).toMatchObject([
      { title: `a/${MODEL} → b/${MODEL}`, subtitle: '429 Refused with 429' },
    ])
  })

  it("records a failover in a session's first turn, and a change of model", async () => {
    const services = await startQuotaServices({ pools: createPoolConfig(['a', 'b']) })
    const sessionId = services.session('one')
    provider.queue('a', { status: 402 })
    await services.ask({ sessionId })
    await services.ask({ sessionId, provider: 'b', model: 'deepseek-v4-pro' })
    const reasons = (await loadPaneItems(services, 'switches')).map(({ subtitle }) => subtitle)
    expect(reasons).toEqual([SELECTED_REASON, '402 Refused with 402'])
  })

  it('records a failover in the first turn after the user selects the pool', async () => {
    const services = await startQuotaServices({ pools: createPoolConfig(['a', 'b']) })
    const sessionId = services.session('one')
    await services.ask({ sessionId, provider: 'b', model: 'deepseek-v4-pro' })
    provider.queue('a', createRateLimitResponse(500))
    await services.ask({ sessionId })
    expect(await loadPaneItems(services, 'switches')).toMatchObject([
      { title: `a/${MODEL} → b/${MODEL}`, subtitle: '429 Refused with 429' },
      { title: `b/deepseek-v4-pro → a/${MODEL}`, subtitle: SELECTED_REASON },
    ])
  })

  it('does not fail over once content has streamed', async () => {
    const { ask } = await startQuotaServices({ pools: createPoolConfig(['a', 'b']) })
    provider.queue('a', { fate: 'cut' })
    expect((await ask()).failure.code).toBe('STREAM_CLOSED')
    expect(provider.takeKeys()).toEqual(['a'])
  })

  it('tries at most 8 accounts', async () => {
    const routes = [...'abcdefghijkl']
    const { ask } = await startQuotaServices({ pools: createPoolConfig(routes) }, { routes })
    provider.otherwise = () => ({ status: 402 })
    expect((await ask()).failure.message).toContain(`- i/${MODEL}: not tried, after 8 others`)
    expect(provider.takeKeys().join('')).toBe('abcdefgh')
  })

  it('recovers from a connection reset on every account', async () => {
    const routes = [...'abcdefgh']
    const { ask } = await startQuotaServices({ pools: createPoolConfig(routes) }, { routes })
    for (const route of routes) provider.queue(route, { fate: 'reset' })
    expect(await ask()).toEqual(stop)
  })

  it("reports each account's failure reason and recovery time", async () => {
    const { ask } = await startQuotaServices({ pools: createPoolConfig(['a', 'b', 'typo']), restSeconds: 3600 })
    provider.queue('a', createRateLimitResponse(7200 * 2))
    provider.queue('b', { status: 402 })
    const { code, message } = (await ask()).failure
    expect(code).toBe('BELAY_UNAVAILABLE')
    expect(message.split('\n')).toEqual([
      '[belay:quota-unavailable] No account of main can take this request within 10 min.',
      `- a/${MODEL}: rate limited, back in 4 h (429 Refused with 429)`,
      expect.stringMatching(/^- b\/.*: out of credit, tried again in \d\d min \(402 Refused with 402\)$/),
      `- typo/${MODEL}: no adapter registered for provider "typo"`,
      expect.stringContaining('belay quota reset'),
    ])
  })

  it('queues beyond the concurrency limit, bounds the queue, and frees a cancelled lease', async () => {
    const services = await startQuotaServices({ pools: createPoolConfig(['a'], { maxQueue: 1 }, { maxConcurrent: 1 }) })
    const first = new AbortController()
    provider.queue('a', { fate: 'hang' })
    const [hanging, queued, surplus] = [services.ask({ signal: first.signal }), services.ask(), services.ask()]
    expect((await surplus).failure.message).toContain('queue takes no more')
    await pollUntil(() => provider.requests.length).toBe(1)
    first.abort()
    expect([(await hanging).kind, (await queued).kind]).toEqual(['aborted', 'stop'])
  })

  it('fails over only to a model that supports the request', async () => {
    const accounts = [
      { route: 'a', model: MODEL },
      ...['small', 'blind', 'able'].map((model) => ({ route: 'mixed', model })),
    ]
    const services = await startQuotaServices({ pools: { main: { accounts } } })
    const receivedRequests = []
    class Mixed extends LlmAdapter {
      async resolveModel(provider, id) {
        const inputModalities = id === 'blind' ? ['text'] : ['text', 'image']
        return { provider, id, name: id, inputModalities, context: { contextWindow: id === 'small' ? 1000 : 50_000 } }
      }
      async *stream({ model, reasoningEffort }) {
        receivedRequests.push([model, reasoningEffort])
        yield { type: 'finish', reason: stop }
      }
    }
    services.ctx.llm.registerAdapter(['mixed'], new Mixed())
    provider.queue('a', createRateLimitResponse(5000))
    const createRequest = (...content) => ({ messages: [{ role: 'user', content, source: { kind: 'user' } }] })
    const long = { type: 'text', text: '字'.repeat(2000) }
    await services.ask({ reasoningEffort: 'max' })
    await services.ask(createRequest(long))
    await services.ask(createRequest(long, { type: 'tool-result', content: [{ type: 'image', attachment: {} }] }))
    expect(receivedRequests).toEqual(['small', 'blind', 'able'].map((model) => [model, undefined]))
  })

  it.each(['sticky', 'least-recently-used'])('completes all requests under random faults (%s)', async (strategy) => {
    const result = await runStressTest({ requests: 500, seed: 7, strategy, plugins })
    expect(result).toMatchObject({ failed: 0, sentWhileCooling: 0, leakedLeases: 0, ledger: result.billed })
    expect(result.billed.requests).toBe(500)
    expect(result.faults).toBeGreaterThan(20)
    expect(result.maxInFlight).toBeLessThanOrEqual(12)
  })
})

describe('a route outside any pool', () => {
  it('fails if the cooldown exceeds maxWaitSeconds, but sends the next request', async () => {
    const { ask } = await startQuotaServices({})
    provider.queue('a', createRateLimitResponse(500_000))
    expect((await ask(direct)).failure.message).toContain('rate limited, back in 6 days')
    expect(await ask(direct)).toEqual(stop)
  })

  it.each([401, 402, 500])('returns a %i error to the host', async (status) => {
    const { ask } = await startQuotaServices({})
    provider.queue('a', { status })
    expect((await ask(direct)).failure.status).toBe(status)
    expect(await ask(direct)).toEqual(stop)
  })

  it('counts down on a terminal', async ({ onTestFinished }) => {
    const { isTTY } = process.stderr
    process.stderr.isTTY = true
    onTestFinished(() => void Object.assign(process.stderr, { isTTY }))
    const { ask } = await startQuotaServices({})
    provider.queue('a', createRateLimitResponse(100))
    ask(direct)
    await pollUntil(() => stderrWrites.at(-1)).toMatch(/^\r.*Going on in \d\d s$/)
  })

  it('stops waiting when cancelled or unloaded', async () => {
    const services = await startQuotaServices({})
    provider.queue('a', createRateLimitResponse(300))
    const cancel = new AbortController()
    const cancelled = services.ask({ ...direct, signal: cancel.signal })
    await pollUntil(() => stderrWrites.join()).toContain('Going on in 5 min')
    const unloaded = services.ask(direct)
    cancel.abort()
    expect((await cancelled).kind).toBe('aborted')
    await services.stop()
    expect((await unloaded).failure.code).toBe('TRANSPORT')
    expect(provider.requests).toHaveLength(1)
  })

  it('records no usage for a plugin-generated response, and records a delegated request once', async () => {
    const services = await startQuotaServices({})
    services.ctx.on('llm/stream', async function* (options, next) {
      if (options.purpose === 'compaction') yield { type: 'finish', reason: stop }
      else yield* options.provider === 'a' ? services.ctx.llm.stream({ ...options, provider: 'b' }) : next()
    })
    await services.ask({ ...direct, purpose: 'compaction' })
    await services.ask(direct)
    expect(getSummary(services).Today.value).toMatch(/, 4,500 tokens, 75% cached$/)
  })
})

describe('budgets', () => {
  /** Each request costs one dollar. */
  const prices = { [MODEL]: { input: 1000, cacheRead: 0, output: 0 } }

  it('block one session without affecting another', async () => {
    const services = await startQuotaServices({ prices, budgets: { session: 2 } })
    const request = { ...direct, sessionId: services.session('one') }
    const finishReasons = [await services.ask(request), await services.ask(request), await services.ask(request)]
    expect(finishReasons.map(({ kind }) => kind)).toEqual(['stop', 'stop', 'error'])
    expect(finishReasons[2].failure.message).toMatch(/^\[belay:quota-budget] The session budget of \$2.00 is used up/)
    expect(await services.ask({ ...direct, sessionId: services.session('two') })).toEqual(stop)
    expect(services.ctx.belay.storage.ledger.list()).toMatchObject([
      { type: 'deny', rule: 'quota-budget', session: 'one' },
    ])
  })

  describe('with concurrent requests', () => {
    /** Each reply costs $1, which is also its maximum cost. */
    const prices = { [MODEL]: { input: 0, cacheRead: 0, output: 2000 } }
    const request = { ...direct, maxTokens: 500 }
    const sendConcurrently = (ask, request) => Promise.all(Array.from({ length: 40 }, () => ask(request)))

    it.each([
      ['a route', {}, request],
      ['a queueing pool', { pools: createPoolConfig(['a', 'b'], {}, { maxConcurrent: 4 }) }, { maxTokens: 500 }],
    ])('are exceeded by at most one request on %s', async (_name, config, request) => {
      const services = await startQuotaServices({ ...config, prices, budgets: { daily: 9.5 } })
      const finishReasons = await sendConcurrently(services.ask, request)
      expect(getSummary(services)['Daily budget'].value).toBe('$10.00 / $9.50')
      expect(finishReasons.filter(({ failure }) => failure?.message.includes('is used up'))).toHaveLength(30)
    })

    it('refuse no request if the actual costs fit', async () => {
      const { ask } = await startQuotaServices({ prices, budgets: { daily: 1.5 } })
      provider.otherwise = () => ({ usage: { output: 1, reasoning: 0 } })
      expect(await sendConcurrently(ask, request)).toEqual(Array(40).fill(stop))
      expect(stderrWrites).toEqual([expect.stringContaining('could use up the daily budget, so others wait')])
    })

    it('are exceeded by at most one request across four processes', async () => {
      const dshHome = scratchDir().dir
      const processes = []
      for (const _index of [1, 2, 3, 4])
        processes.push(await startQuotaServices({ prices, budgets: { daily: 9.5 } }, { dshHome }))
      await Promise.all(processes.map(({ ask }) => sendConcurrently(ask, request)))
      expect(provider.billed.requests).toBe(10)
    })

    it('ignore the reservation of a killed process after it expires', async () => {
      const services = await startQuotaServices({ prices, budgets: { daily: 5 } })
      await services.ask(request)
      using database = new DatabaseSync(`${services.dshHome}/belay/quota-nexus.db`)
      const expiresAt = Date.now() + 300
      database.prepare("INSERT INTO reservations VALUES ('killed', 0, '', 9, 63, ?)").run(expiresAt)
      expect(await services.ask(request)).toEqual(stop)
      expect(Date.now()).toBeGreaterThanOrEqual(expiresAt)
    })

    it('delay only the session at risk, until it is aborted or times out', async () => {
      const { ask, session } = await startQuotaServices({ prices, budgets: { session: 1 }, maxWaitSeconds: 0.2 })
      const [one, cancel] = [{ ...request, sessionId: session('one') }, new AbortController()]
      provider.queue('a', { fate: 'hang' })
      ask(one)
      await pollUntil(() => provider.requests.length).toBe(1)
      expect(await ask({ ...request, sessionId: session('two') })).toEqual(stop)
      expect((await ask(one)).failure.message).toContain('could use up the session budget, so nothing was sent')
      const cancelled = ask({ ...one, signal: cancel.signal })
      setImmediate(() => cancel.abort())
      expect((await cancelled).kind).toBe('aborted')
    })

    it('do not block a nested request on its parent', async () => {
      const { ask, ctx } = await startQuotaServices({ prices, budgets: { daily: 1 }, maxWaitSeconds: 1 })
      ctx.on('llm/stream', (options, next) =>
        options.provider === 'a' ? ctx.llm.stream({ ...options, provider: 'b' }) : next(),
      )
      expect(await ask(request)).toEqual(stop)
    })
  })

  it.each([
    ['daily', 'Asia/Shanghai', '2027-03-09T16:00Z'],
    ['daily', 'America/Santiago', '2027-09-05T04:00Z'],
    ['daily', 'America/New_York', '2027-11-08T05:00Z'],
    ['monthly', 'Pacific/Kiritimati', '2027-12-31T10:00Z'],
    ['monthly', 'America/Los_Angeles', '2028-03-01T08:00Z'],
  ])('reset (%s) at midnight in %s', async (period, zone, midnight) => {
    vi.stubEnv('TZ', zone)
    registerCleanup(() => void vi.useRealTimers().unstubAllEnvs())
    const { ask } = await startQuotaServices({ prices, budgets: { [period]: 1 } })
    const kinds = []
    for (const offsetMs of [-23 * 3_600_000, -1, 0, 22 * 3_600_000]) {
      vi.setSystemTime(Date.parse(midnight) + offsetMs)
      kinds.push((await ask(direct)).kind)
    }
    expect(kinds).toEqual(['stop', 'error', 'stop', 'error'])
  })

  it('alert once at each level, also to the webhook', async () => {
    const services = await startQuotaServices({ prices, budgets: { monthly: 100 }, webhook: `${provider.url}/hook` })
    for (const dollars of [79, 1, 5, 5, 1, 4, 1]) {
      provider.queue('a', { usage: { input: dollars * 1000 } })
      await services.ask(direct)
      getSummary(services)
    }
    await services.stop()
    const posted = provider.otherRequests.map(({ body }) => JSON.parse(body)).sort((a, b) => a.level - b.level)
    expect(posted.map(({ level }) => level)).toEqual([80, 90, 95])
    expect(posted[0]).toEqual({
      source: 'belay-quota-nexus',
      at: expect.stringMatching(/^\d{4}-.*Z$/),
      subject: expect.stringMatching(/^budget month:\d{4}-\d\d 100$/),
      level: 80,
      text: 'Monthly budget: 80% used ($80.00 / $100.00).',
    })
  })

  it('report a webhook failure without its URL', async () => {
    const webhook = provider.url.replace('//', '//hook0secret@')
    const services = await startQuotaServices({ prices, budgets: { daily: 1 }, webhook })
    await services.ask(direct)
    await services.stop()
    expect(stderrWrites.join()).toContain('was not delivered')
    expect(stderrWrites.join()).not.toContain('hook0secret')
  })

  it('charge an estimate when the provider reports no usage', async () => {
    const services = await startQuotaServices({ prices, budgets: { daily: 0.001 } })
    provider.queue('a', { fate: 'no-usage' })
    await services.ask(direct)
    expect(getSummary(services).Today.value).toBe('$0.00, 0 tokens, 0% cached, 1 unknown')
    expect((await services.ask(direct)).failure.code).toBe('BELAY_BUDGET')
  })

  it('charge an unpriced model the fallback rates, and ask for its price once', async () => {
    const services = await startQuotaServices({ budgets: { daily: 0.1 } })
    const kinds = []
    for (const _index of [1, 2, 3, 4]) kinds.push((await services.ask({ provider: 'a', model: 'claude-opus-9' })).kind)
    expect(kinds).toEqual(['stop', 'stop', 'stop', 'error'])
    expect(getSummary(services)['Daily budget'].value).toBe('$0.1140 / $0.10')
    expect(stderrWrites.filter((text) => text.includes('price unknown'))).toHaveLength(1)
  })

  it('replace a fallback charge with a price that the config gains', async () => {
    const first = await startQuotaServices({})
    await first.ask({ provider: 'a', model: 'claude-opus-9' })
    await first.stop()
    const config = { prices: { 'claude-opus-9': prices[MODEL] }, budgets: { daily: 5 } }
    expect(getSummary(await startQuotaServices(config, { dshHome: first.dshHome }))['Daily budget'].value).toBe(
      '$1.00 / $5.00',
    )
  })

  it('leave a free account usable when they are used up', async () => {
    const services = await startQuotaServices({
      pools: createPoolConfig(['a', 'b']),
      prices,
      billing: { b: 'local' },
      budgets: { daily: 1 },
    })
    expect([await services.ask(), await services.ask()]).toEqual([stop, stop])
    expect(provider.takeKeys()).toEqual(['a', 'b'])
    const summary = getSummary(services)
    expect(['a', 'b'].map((route) => summary[`${route}/${MODEL}`].value)).toEqual([
      'budget used up (Daily budget)',
      'ready',
    ])
  })

  it('neither refuse nor delay requests in observe mode', async () => {
    const { ask } = await startQuotaServices({ prices, budgets: { daily: 0 } }, { coreConfig: { mode: 'observe' } })
    provider.queue('a', createRateLimitResponse(300))
    expect((await ask(direct)).failure.code).toBe('RATE_LIMIT')
    expect(await ask(direct)).toEqual(stop)
  })
})

describe('balances', () => {
  const config = { pools: createPoolConfig(['a', 'b'], {}, { balance: true }) }

  it("are polled once per interval, at the route's URL", async () => {
    provider.balances.set('a', 100)
    const services = await startQuotaServices(config)
    for (let request = 0; request < 5; request++) await services.ask()
    await pollUntil(() => getSummary(services)[`a/${MODEL}`].value).toBe('ready, ¥100.00')
    expect(provider.otherRequests).toMatchObject([{ key: 'a', path: '/user/balance' }])
  })

  it('are not polled on a route that sends no API key', async () => {
    const services = await startQuotaServices({ pools: createPoolConfig(['signed-in'], {}, { balance: true }) })
    class SignedInAdapter extends LlmAdapter {
      async *stream() {
        await (
          await fetch(`${provider.url}/v1/messages`, { method: 'POST', headers: { 'x-session-token': 't' } })
        ).text()
        yield { type: 'finish', reason: stop }
      }
    }
    services.ctx.llm.registerAdapter(['signed-in'], new SignedInAdapter())
    for (const _request of [1, 2]) expect(await services.ask()).toEqual(stop)
    expect([provider.requests.length, provider.otherRequests.length]).toEqual([2, 0])
  })

  it('end the cooldown after a 402 only when they increase', async () => {
    provider.balances.set('a', 1)
    provider.queue('a', { status: 402 })
    const services = await startQuotaServices({ ...config, balancePollSeconds: 0.01 })
    await services.ask()
    await pollUntil(() => getSummary(services)[`a/${MODEL}`].value).toMatch(/^out of credit.*¥1.00$/)
    provider.balances.set('a', 9)
    await pollUntil(() => getSummary(services)[`a/${MODEL}`].value).toBe('ready, ¥9.00')
  })

  it('raise each alert once, divert traffic when nearly exhausted, and restore it after a top-up', async () => {
    const services = await startQuotaServices({ ...config, balancePollSeconds: 0.01 })
    for (const balance of [100, 20, 15, 10, 5, 4]) {
      provider.balances.set('a', balance)
      await services.ask()
      await pollUntil(() => getSummary(services)[`a/${MODEL}`].value).toContain(`¥${balance}.00`)
    }
    expect((await loadPaneItems(services, 'alerts')).map(({ badges }) => badges[0].text)).toEqual(['95%', '90%', '80%'])
    expect(provider.takeKeys().join('')).toBe('aaaaab')
    provider.balances.set('a', 50)
    await pollUntil(() => getSummary(services)[`a/${MODEL}`].value).toBe('ready, ¥50.00')
  })
})

describe('the store', () => {
  it('blocks no request and loses no write while another process holds the lock', async () => {
    const services = await startQuotaServices({})
    await services.ask(direct)
    const other = new DatabaseSync(`${services.dshHome}/belay/quota-nexus.db`)
    other.exec('BEGIN IMMEDIATE')
    provider.queue('a', createRateLimitResponse(0.3))
    expect(await services.ask(direct)).toEqual(stop)
    other.exec('COMMIT')
    await pollUntil(() => other.prepare('SELECT sum(requests) AS requests FROM usage').get().requests).toBe(2)
    other.close()
    expect(stderrWrites).toEqual([])
  })

  it('is not modified if its schema is newer; requests continue unless a budget is set', async () => {
    const dshHome = scratchDir().dir
    mkdirSync(`${dshHome}/belay`)
    const newer = new DatabaseSync(`${dshHome}/belay/quota-nexus.db`)
    newer.exec('PRAGMA user_version = 99')
    newer.close()
    const unlimited = await startQuotaServices({}, { dshHome })
    expect(await unlimited.ask(direct)).toEqual(stop)
    expect(stderrWrites.join()).toContain('Upgrade @dsh-belay/quota-nexus')
    expect(getSummary(unlimited)['Usage store'].value).toContain('schema 99')
    const budgeted = await startQuotaServices({ budgets: { daily: 5 } }, { dshHome })
    expect((await budgeted.ask(direct)).failure.message).toContain('cannot be checked against the budget')
  })
})
