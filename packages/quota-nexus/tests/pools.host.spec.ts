import { belay, startHost } from '@dsh-belay/testkit'
import { beforeAll, describe, expect, it } from 'vitest'
import { PROTOCOLS } from '../src/config.ts'
import { getCompactFields, getPoolRoute, loadPane, PLUGINS, pollUntil, sendRequest, setTime } from './support/host.ts'
import { startProvider, USAGE } from './support/provider.ts'

const MODEL = 'deepseek-v4-flash'
const NINE_ROUTES = Array.from({ length: 9 }, (_, n) => `k${n}`)

let host
let provider

const createAccounts = (routes, overrides = {}) =>
  routes.map((route) => ({ route, model: MODEL, balance: false, ...overrides }))

async function getReportRows(...args) {
  await loadPane(host, 'usage')
  return JSON.parse((await belay(['quota', 'report', '--json', ...args], { home: host.home })).stdout).rows
}

beforeAll(async () => {
  provider = await startProvider()
  const [routes, env] = [{}, {}]
  for (const route of [...PROTOCOLS, ...NINE_ROUTES, 'one', 'two', 'small', 'narrow']) {
    const apiKeyEnv = `${route.toUpperCase().replace('-', '_')}_KEY`
    routes[route] = { protocol: PROTOCOLS.includes(route) ? route : 'openai', baseURL: provider.url, apiKeyEnv }
    env[apiKeyEnv] = route
  }
  routes.small.contextWindow = 1000
  const pools = {
    ...Object.fromEntries(PROTOCOLS.map((route) => [route, { accounts: createAccounts([route]) }])),
    unknown: { strategy: 'round-robin', accounts: createAccounts(PROTOCOLS, { model: 'claude-opus-9' }) },
    sticky: { accounts: createAccounts(['one', 'two']) },
    idle: { strategy: 'least-recently-used', accounts: createAccounts(['one', 'two']) },
    nine: { accounts: createAccounts(NINE_ROUTES) },
    sizes: { accounts: createAccounts(['small', 'two']) },
    narrow: { maxQueue: 1, accounts: createAccounts(['narrow'], { maxConcurrent: 1 }) },
  }
  host = await startHost({ plugins: PLUGINS, config: { 'quota-nexus': { routes, pools } }, env })
})

describe('on every protocol', () => {
  it('records usage once each for a title, a compaction, a sub-agent and an aborted stream', async () => {
    const delegate = ['subagent', { description: 'Count', prompt: 'Count the files.', run_in_background: false }]
    // A sub-agent that runs in the background reports in a further step, so the parent's requests are counted.
    const turnCounts = {}
    for (const protocol of PROTOCOLS) {
      const session = await host.open({ route: getPoolRoute(protocol) })
      let [parentCount, childCount, isHanging] = [0, 0, false]
      provider.otherwise = ({ body }) => {
        // Only the agents' own requests offer tools.
        if (isHanging || !body.includes('"subagent"')) return {}
        isHanging = body.includes('Start a stream.')
        if (isHanging) return { fate: 'hang', usage: { input: 0, cacheRead: 0 } }
        if (body.includes('Delegate the count.')) return ++parentCount === 1 ? { call: delegate } : {}
        childCount++
        return {}
      }
      await session.run([], 'Delegate the count.')
      await pollUntil(() => childCount).toBe(1)
      await pollUntil(() => host.evaluate((ctx) => ctx.agents.list().every(({ status }) => status === 'idle'))).toBe(
        true,
      )
      await session.run([], 'x '.repeat(4000))
      const aborted = session.run([], 'Start a stream.')
      await pollUntil(() => isHanging).toBe(true)
      turnCounts[protocol] = parentCount
      await pollUntil(async () => (await getCompactFields(host, session.id)).Tokens.value).toContain('≈')
      await host.evaluate((ctx, id) => ctx.agents.get(id).cancel({ kind: 'user' }), session.id)
      await aborted
      expect(await session.command('/compact')).toMatchObject({ kind: 'success' })
    }

    // DSH 0.4 sends titles to its own DeepSeek route, whichever route the session uses.
    const hostTitleCount = host.model.requests.length
    const { true: rows, false: hostRows = [] } = Object.groupBy(
      await getReportRows('--by', 'account,purpose'),
      ({ account }) => PROTOCOLS.includes(account),
    )
    expect(hostRows).toMatchObject(hostTitleCount ? [{ purpose: 'session-title', requests: PROTOCOLS.length }] : [])
    const getExpected = (account) => ({
      compaction: 1,
      ...(!hostTitleCount && { 'session-title': 1 }),
      subagent: 1,
      turn: turnCounts[account],
    })
    expect(rows).toMatchObject(
      PROTOCOLS.toSorted().flatMap((account) =>
        Object.entries(getExpected(account)).map(([purpose, answered]) => {
          const unknown = purpose === 'turn' ? 1 : 0
          return { account, purpose, requests: answered + unknown, unknown, output: answered * USAGE.output }
        }),
      ),
    )
    for (const kind of ['input', 'cacheRead', 'output'])
      expect(rows.reduce((sum, row) => sum + row[kind], 0)).toBe(provider.billed[kind])
  })

  it('charges the peak price only on a weekday morning, and reports an unknown model as unpriced', async () => {
    for (const time of ['2026-11-02T02:00Z', '2026-11-09T12:00Z', '2026-11-14T02:00Z']) {
      await setTime(host, time)
      await Promise.all(PROTOCOLS.map((protocol) => sendRequest(host, getPoolRoute(protocol))))
    }
    await Promise.all(PROTOCOLS.map(() => sendRequest(host, getPoolRoute('unknown'))))
    await setTime(host, undefined)

    const rows = await getReportRows('--by', 'account,model,day', '--since', '2026-11-01', '--until', '2026-11-30')
    expect(rows.map(({ USD, unpriced }) => (unpriced ? 'unpriced' : USD))).toEqual(
      PROTOCOLS.flatMap(() => ['unpriced', 0.000918, 0.000459, 0.000459]),
    )
  })
})

describe('a pool', () => {
  async function collectUsedKeys(action) {
    provider.takeKeys()
    await action()
    return provider.takeKeys()
  }

  it('selects the least recently used account', async () => {
    const sendThreeRequests = async () => {
      for (let n = 0; n < 3; n++) await sendRequest(host, getPoolRoute('idle'))
    }
    expect(await collectUsedKeys(sendThreeRequests)).toEqual(['one', 'two', 'one'])
  })

  it('keeps a session on the account that holds its cache, by default', async () => {
    const { id: sessionId } = await host.open()
    provider.queue('one', { status: 404 })
    const sendThreeRequests = async () => {
      for (const from of [{ sessionId }, { sessionId }, {}])
        await sendRequest(host, { ...getPoolRoute('sticky'), ...from })
    }
    expect(await collectUsedKeys(sendThreeRequests)).toEqual(['one', 'two', 'two', 'one'])
  })

  it('skips a model that is too small for the request', async () => {
    expect(await collectUsedKeys(() => sendRequest(host, getPoolRoute('sizes')))).toEqual(['small'])
    expect(
      await collectUsedKeys(() => sendRequest(host, { ...getPoolRoute('sizes'), system: 'word '.repeat(2000) })),
    ).toEqual(['two'])
  })

  it('tries at most eight accounts, and reports the reason for each', async () => {
    for (const key of NINE_ROUTES) provider.queue(key, { status: 402 })
    provider.takeKeys()
    const { failure } = await sendRequest(host, getPoolRoute('nine'))
    expect(provider.takeKeys()).toEqual(NINE_ROUTES.slice(0, 8))
    expect(failure.message).toMatch(/k7\/\S+: out of credit, tried again in .*\n- k8\/\S+: not tried, after 8 others/)
  })

  it('rejects immediately when its queue is full, and serves the queued requests', async () => {
    const { promise: after, resolve: releaseResponse } = Promise.withResolvers()
    provider.queue('narrow', { after })
    const responses = [0, 1, 2].map(() => sendRequest(host, getPoolRoute('narrow')))
    expect((await Promise.race(responses)).failure.message).toContain('its queue takes no more')
    releaseResponse()
    expect((await Promise.all(responses)).map(({ kind }) => kind).sort()).toEqual(['error', 'stop', 'stop'])
  })
})
