import { DatabaseSync } from 'node:sqlite'
import { belay, startHost } from '@dsh-belay/testkit'
import { beforeAll, beforeEach, describe, expect, it } from 'vitest'
import {
  getAccountCard,
  getCompactFields,
  getPoolRoute,
  loadPane,
  PLUGINS,
  pollUntil,
  sendRequest,
} from './support/host.ts'
import { createRateLimitResponse, startProvider } from './support/provider.ts'
import {
  anthropic,
  createErrorEvent,
  createFailedStream,
  createInFlightError,
  gemini,
  MONTHLY_CAP,
} from './support/provider-errors.ts'

const error = (status, error, headers?) => ({ status, headers, body: { error } })

const OPENAI = {
  empty: error(429, {
    type: 'insufficient_quota',
    code: 'credit_balance_exhausted',
    message: 'You have no credits left.',
  }),
  badKey: (key) => error(401, { code: 'invalid_api_key', message: `Incorrect API key provided: ${key}` }),
  wait: createRateLimitResponse,
  headers: {
    'x-ratelimit-limit-tokens': '1000',
    'x-ratelimit-remaining-tokens': '40',
    'x-ratelimit-reset-tokens': '6m0s',
  },
}

/** `api` is set if the host declares the route; otherwise the plugin serves it. */
const PROTOCOLS = {
  openai: { ...OPENAI, api: 'openai-completions', model: 'gpt-4o', usd: 0.01125 },
  'openai-responses': { ...OPENAI, api: 'openai-responses', model: 'gpt-4o', usd: 0.01125 },
  deepseek: {
    ...OPENAI,
    model: 'deepseek-v4-flash',
    empty: error(402, { type: 'unknown_error', message: 'Insufficient Balance' }),
  },
  anthropic: {
    api: 'anthropic-messages',
    model: 'claude-sonnet-4-5',
    usage: { cacheWrite: 2000 },
    usd: 0.0189,
    empty: anthropic(402, 'billing_error', 'Payment failed.'),
    badKey: (key) => anthropic(401, 'authentication_error', `invalid x-api-key ${key}`),
    wait: createRateLimitResponse,
    headers: {
      'anthropic-ratelimit-tokens-limit': '1000',
      'anthropic-ratelimit-tokens-remaining': '40',
      'anthropic-ratelimit-tokens-reset': new Date(Date.now() + 3_600_000).toISOString(),
    },
  },
  gemini: {
    model: 'gemini-2.5-pro',
    usd: 0.006625,
    empty: gemini(402, 'RESOURCE_EXHAUSTED', 'Your prepayment credits are depleted.'),
    badKey: (key) => gemini(400, 'INVALID_ARGUMENT', `Bad key ${key}`, [{ reason: 'API_KEY_INVALID' }]),
    wait: (seconds) =>
      gemini(
        429,
        'RESOURCE_EXHAUSTED',
        'You exceeded your current quota, please check your plan and billing details.',
        [{ '@type': 'type.googleapis.com/google.rpc.RetryInfo', retryDelay: `${seconds}s` }],
      ),
  },
}

let host
let provider

const getKeyVariable = (route) => `${route.toUpperCase().replaceAll('-', '_')}_KEY`
const getRouteKey = (route) => `${route}-0123456789`
const takeUsedRoutes = () =>
  provider
    .takeKeys()
    .map((key) => key.replace('-0123456789', '').at(-1))
    .join('')

/** Replacing a key resets the route's breakers, limits and balance. */
async function replaceKeys(...routes) {
  await host.evaluate(
    (ctx, names) => names.map((name) => ctx.emit('credentials/updated', name)),
    routes.map(getKeyVariable),
  )
  provider.takeKeys()
}

beforeAll(async () => {
  provider = await startProvider()
  const [providers, routes, pools, env] = [{}, {}, {}, {}]
  for (const [protocol, { api, model }] of Object.entries(PROTOCOLS)) {
    const pair = [`${protocol}-a`, `${protocol}-b`]
    for (const route of pair) {
      const address = { baseURL: provider.url, apiKeyEnv: getKeyVariable(route) }
      if (api) providers[route] = { ...address, api, models: [{ id: model }] }
      else routes[route] = { ...address, protocol }
      env[getKeyVariable(route)] = getRouteKey(route)
    }
    pools[protocol] = { strategy: 'priority', accounts: pair.map((route) => ({ route, model, balance: false })) }
  }
  const everyProtocol = Object.values(pools).map(({ accounts }) => ({ ...accounts[1], maxConcurrent: 1 }))
  pools.mixed = { strategy: 'round-robin', accounts: everyProtocol }
  const config = { 'llm-pi-ai': { providers }, 'quota-nexus': { routes, pools, restSeconds: 1 } }
  host = await startHost({ plugins: PLUGINS, config, env, patch: [{ id: 'session-title-llm', disabled: true }] })
})

describe.each(Object.entries(PROTOCOLS))('%s', (protocol, { model, usage, usd, empty, badKey, wait, headers }) => {
  const [a, b] = [`${protocol}-a`, `${protocol}-b`]
  const getFirstAccountCard = () => getAccountCard(host, `${a}/${model}`)
  const stop = { kind: 'stop' }

  beforeEach(() => replaceKeys(a, b))

  it("serves an agent's turn, and counts and prices its tokens by the provider's rules", async () => {
    const session = await host.open({ route: getPoolRoute(protocol) })
    provider.queue(getRouteKey(a), { usage })
    expect((await session.run([])).end).toEqual({ kind: 'completed' })

    const { Model, Tokens, Cost } = await getCompactFields(host, session.id)
    expect(Model.value).toBe(`${a}/${model}`)
    expect(Tokens.value).toBe(usage ? '6,500' : '4,500')
    if (usd) expect(Number(Cost.value.slice(1))).toBeCloseTo(usd, 3.9)
  })

  it('retries after a rate limit on a route outside any pool', async () => {
    provider.queue(getRouteKey(a), wait(0.3))
    expect(await sendRequest(host, { provider: a, model })).toEqual(stop)
    const [first, second] = provider.requests
    expect(second.at - first.at).toBeGreaterThanOrEqual(300)
  })

  it('fails over immediately after a long Retry-After, and keeps the account in cooldown', async () => {
    provider.queue(getRouteKey(a), wait(500_000))
    expect([await sendRequest(host, getPoolRoute(protocol)), await sendRequest(host, getPoolRoute(protocol))]).toEqual([
      stop,
      stop,
    ])
    expect(takeUsedRoutes()).toBe('abb')
    expect(((await getFirstAccountCard()).facts.Cooldown.until - Date.now()) / 1000).toBeCloseTo(500_000, -2)
  })

  it('extends a cooldown of 1 s to 60 s after a concurrent response', async () => {
    const { promise: after, resolve: releaseResponse } = Promise.withResolvers()
    provider.queue(getRouteKey(a), { ...wait(60), after }, wait(1))
    const slow = sendRequest(host, getPoolRoute(protocol))
    await pollUntil(() => provider.requests.length).toBe(1)
    await sendRequest(host, getPoolRoute(protocol))
    releaseResponse()
    expect(await slow).toEqual(stop)
    expect(takeUsedRoutes()).toBe('aabb')
    expect((await getFirstAccountCard()).facts.Cooldown.until - Date.now()).toBeGreaterThan(30_000)
  })

  it('opens the breaker on an exhausted balance, and probes the account later', async () => {
    provider.queue(getRouteKey(a), empty)
    expect(await sendRequest(host, getPoolRoute(protocol))).toEqual(stop)
    expect(takeUsedRoutes()).toBe('ab')
    await pollUntil(async () => (await loadPane(host, 'alerts')).items[0]?.title.en).toContain(`${a}: out of credit`)

    await pollUntil(async () => (await getFirstAccountCard()).facts.Cooldown).toBeUndefined()
    expect((await getFirstAccountCard()).status).toBe('out of credit')
    await sendRequest(host, getPoolRoute(protocol))
    expect(takeUsedRoutes()).toBe('a')
    expect((await getFirstAccountCard()).status).toBe('ready')
  })

  it('opens the breaker after three credential failures, and redacts the key', async () => {
    provider.queue(getRouteKey(a), ...Array(3).fill(badKey(getRouteKey(a))))
    for (let request = 0; request < 3; request++) expect(await sendRequest(host, getPoolRoute(protocol))).toEqual(stop)
    expect(takeUsedRoutes()).toBe('ababab')
    const getLatestAlert = async () => (await loadPane(host, 'alerts')).items[0]?.title.en
    await pollUntil(getLatestAlert).toContain(`${a}: key refused`)
    expect(await getLatestAlert()).toContain('[redacted]')
    expect((await getFirstAccountCard()).facts.Key.value).toBe('••••6789')
  })

  it.each([
    ['a 503', { status: 503 }],
    ['a reset connection', { fate: 'reset' }],
  ])('fails over after %s', async (_name, answer) => {
    provider.queue(getRouteKey(a), answer)
    expect(await sendRequest(host, getPoolRoute(protocol))).toEqual(stop)
    expect(takeUsedRoutes()).toBe('ab')
  })

  it('returns a bad request error without opening a breaker', async () => {
    provider.queue(
      getRouteKey(a),
      error(400, { type: 'invalid_request_error', message: 'messages.401: 429 is no role' }),
    )
    expect((await sendRequest(host, getPoolRoute(protocol))).failure.message).toContain('is no role')
    await sendRequest(host, getPoolRoute(protocol))
    expect(takeUsedRoutes()).toBe('aa')
  })

  it('marks the usage of a cancelled stream as unknown, after showing an estimate', async () => {
    const session = await host.open({ route: getPoolRoute(protocol) })
    provider.queue(getRouteKey(a), { fate: 'hang', usage: { input: 0, cacheRead: 0 } })
    const turn = session.run([])
    await expect.poll(async () => (await getCompactFields(host, session.id)).Tokens.value).toMatch(/^≈ [\d,]{4,}/)
    await pollUntil(() => provider.requests.length).toBe(1)
    await host.evaluate((ctx, id) => ctx.agents.get(id).cancel({ kind: 'user' }), session.id)
    await turn
    expect((await getCompactFields(host, session.id)).Tokens.value).toBe('0+')
  })

  // Gemini sends no rate limit headers.
  if (!headers) return
  it('parses the limit headers, and switches accounts before the limit is exhausted', async () => {
    provider.queue(getRouteKey(a), { headers })
    await sendRequest(host, getPoolRoute(protocol))
    await sendRequest(host, getPoolRoute(protocol))
    expect(takeUsedRoutes()).toBe('ab')
    expect((await getFirstAccountCard()).facts.Tokens).toMatchObject({
      value: '40 of 1,000 left',
      share: 0.04,
      tone: 'danger',
    })
  })
})

it("replays Anthropic's signed reasoning through the pool", async () => {
  const session = await host.open({ route: getPoolRoute('anthropic') })
  await session.run([])
  await session.run([])
  expect(provider.requests.at(-1).body).toContain('"signature":"signed-thought"')
})

it("enables DeepSeek reasoning as on the host's route, except for a title", async () => {
  await replaceKeys('deepseek-a')
  await sendRequest(host, getPoolRoute('deepseek'))
  await sendRequest(host, { ...getPoolRoute('deepseek'), purpose: 'session-title' })
  expect(provider.requests.map(({ body }) => JSON.parse(body).thinking.type)).toEqual(['enabled', 'disabled'])
})

it.each([
  ['anthropic', 'an overload in a stream', createErrorEvent('overloaded_error', 'Overloaded'), 'server'],
  [
    'anthropic',
    'a monthly cap',
    anthropic(429, 'rate_limit_error', 'Cap.', { error_code: 'enforced_spend_limit_reached' }),
    'spending',
  ],
  ['openai', 'finish_reason "error"', createFailedStream('error'), 'server'],
  ['openai', 'a rate limit in a stream', createFailedStream('error', { code: 429, message: 'Upstream' }), 'rate'],
  ['openai', 'a full in-flight budget', createInFlightError({ 'retry-after': '30' }), 'rate'],
  ['openai-responses', 'an error event', createErrorEvent('server_error', 'Failed'), 'server'],
  ['deepseek', 'a resource shortage', createFailedStream('insufficient_system_resource'), 'server'],
  ['gemini', 'a monthly cap', MONTHLY_CAP, 'spending'],
])('%s fails over after %s', async (protocol, _name, response, kind) => {
  await replaceKeys(`${protocol}-a`, `${protocol}-b`)
  provider.queue(getRouteKey(`${protocol}-a`), response)
  expect(await sendRequest(host, getPoolRoute(protocol))).toEqual({ kind: 'stop' })
  expect(takeUsedRoutes()).toBe('ab')
  using database = new DatabaseSync(`${host.home.dshHome}/belay/quota-nexus.db`, { readOnly: true })
  const openBreakers = database.prepare('SELECT kind FROM holds WHERE route = ? AND failures > 0')
  await pollUntil(() => openBreakers.all(`${protocol}-a`)).toEqual([{ kind }])
})

it("charges 100,000 tokens written to Anthropic's one-hour cache $0.60", async () => {
  const session = await host.open({ route: getPoolRoute('anthropic') })
  await replaceKeys('anthropic-a')
  provider.queue(getRouteKey('anthropic-a'), {
    usage: { input: 0, cacheRead: 0, output: 0, cacheWrite: 100_000, cacheWrite1h: 100_000 },
  })
  await session.run([])
  expect((await getCompactFields(host, session.id)).Cost.value).toBe('$0.60')
})

it('spreads a burst over one pool of every protocol, within the concurrency limits', async () => {
  await replaceKeys(...Object.keys(PROTOCOLS).map((protocol) => `${protocol}-b`))
  const { promise: after, resolve: releaseResponse } = Promise.withResolvers()
  provider.otherwise = () => ({ after })
  const burst = Array.from({ length: 12 }, () => sendRequest(host, getPoolRoute('mixed')))
  await pollUntil(() => provider.requests.length).toBe(5)
  expect(new Set(provider.takeKeys()).size).toBe(5)
  releaseResponse()
  expect(await Promise.all(burst)).toEqual(Array(12).fill({ kind: 'stop' }))
})

it("records usage totals that equal the provider's billed totals", async () => {
  const { stderr } = await host.stop()
  const { total } = JSON.parse((await belay(['quota', 'report', '--json'], { home: host.home })).stdout)
  expect(total).toMatchObject({ ...provider.billed, requests: provider.billed.requests + 5, unknown: 5, unpriced: 0 })
  expect(stderr).not.toContain('0123456789')
})
