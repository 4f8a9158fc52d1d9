import { gzipSync } from 'node:zlib'
import * as core from '@dsh-belay/core-engine'
import * as fc from 'fast-check'
import { beforeEach, describe, expect, it } from 'vitest'
import { classifyProviderError } from '../src/accounts/classify-error.ts'
import * as quota from '../src/index.ts'
import { indexByLabel, pollUntil } from './support/host.ts'
import { createRateLimitResponse, startProvider } from './support/provider.ts'
import {
  anthropic,
  createErrorEvent,
  createFailedStream,
  createInFlightError,
  DAILY_LIMIT,
  deepseek,
  gemini,
  MONTHLY_CAP,
  openai,
  openrouter,
  REQUEST_TOO_LARGE,
} from './support/provider-errors.ts'
import { createPoolConfig, MODEL, startServices } from './support/services.ts'
import { captureStderr } from './support/stderr.ts'

const NOW = Date.parse('2027-01-04T20:00:00Z')
const HOUR_MS = 3_600_000
const GEMINI_QUOTA = 'You exceeded your current quota, please check your plan and billing details.'
const RETRY_INFO = { '@type': 'type.googleapis.com/google.rpc.RetryInfo', retryDelay: '45.8s' }

const RESPONSES = {
  DeepSeek: [
    ['invalid format', deepseek(400, 'Failed to parse the request body'), 'request'],
    ['wrong key', deepseek(401, 'Authentication Fails'), 'credential'],
    ['no balance', deepseek(402, 'Insufficient Balance'), 'balance'],
    ['invalid parameters', deepseek(422, 'Invalid temperature'), 'request'],
    ['concurrency limit', deepseek(429, 'Too many requests'), 'rate'],
    ['server error', deepseek(500, 'Internal error'), 'server'],
    ['overload', deepseek(503, 'Server overloaded'), 'server'],
    ['resource shortage in a stream', createFailedStream('insufficient_system_resource'), 'server'],
    ['content filter in a stream', createFailedStream('content_filter'), 'request'],
  ],
  OpenAI: [
    ['wrong key', openai(401, 'invalid_api_key', 'Incorrect API key provided'), 'credential'],
    ['unsupported country', openai(403, 'unsupported_country_region_territory', 'Country not supported'), 'credential'],
    ['no access to the model', openai(403, 'model_not_found', 'Project does not have access to model'), 'unfit'],
    ['unknown model', openai(404, 'model_not_found', 'The model does not exist'), 'unfit'],
    ['rate limit', openai(429, 'slow_down', 'Slow down', { 'retry-after': '7' }), 'rate', 7000],
    [
      'daily limit',
      openai(429, 'rate_limit_exceeded', 'Requests per day (RPD): Limit 200. Please try again in 7m12s.'),
      'rate',
      432_000,
    ],
    ['request above the token limit', REQUEST_TOO_LARGE, 'unfit'],
    ['the same with Retry-After', { ...REQUEST_TOO_LARGE, headers: { 'retry-after': '30' } }, 'unfit'],
    ['no quota', openai(429, 'insufficient_quota', GEMINI_QUOTA), 'balance'],
    ['no credit', openai(429, 'credit_balance_exhausted', 'None left'), 'balance'],
    ['usage limit', openai(429, 'organization_usage_limit_exceeded', 'Limit'), 'spending'],
    ...['organization', 'project', 'api_key'].map((scope) => [
      `${scope} spend limit`,
      openai(429, `${scope}_spend_limit_exceeded`, 'Limit'),
      'spending',
    ]),
    ['server error', openai(500, 'server_error', 'The server had an error'), 'server'],
    ['overload', openai(503, 'server_is_overloaded', 'Overloaded', { 'retry-after': '2' }), 'server', 2000],
  ],
  Anthropic: [
    ['invalid request', anthropic(400, 'invalid_request_error', 'max_tokens: required'), 'request'],
    [
      'self-set cap',
      anthropic(400, 'invalid_request_error', 'You have reached your specified API usage limits.'),
      'spending',
    ],
    ['low credit', anthropic(400, 'invalid_request_error', 'Your credit balance is too low'), 'balance'],
    ['wrong key', anthropic(401, 'authentication_error', 'invalid x-api-key'), 'credential'],
    ['billing', anthropic(402, 'billing_error', 'Payment failed'), 'balance'],
    ['permission', anthropic(403, 'permission_error', 'Not permitted'), 'credential'],
    ['unknown model', anthropic(404, 'not_found_error', 'model: x'), 'unfit'],
    ['oversized request', anthropic(413, 'request_too_large', 'Request exceeds the maximum size'), 'request'],
    [
      'rate limit',
      { ...anthropic(429, 'rate_limit_error', 'Slow down'), headers: { 'retry-after': '9' } },
      'rate',
      9000,
    ],
    [
      'monthly cap',
      anthropic(429, 'rate_limit_error', 'Cap', { error_code: 'enforced_spend_limit_reached' }),
      'spending',
    ],
    ['server error', anthropic(500, 'api_error', 'Internal'), 'server'],
    ['overload', anthropic(529, 'overloaded_error', 'Overloaded'), 'server'],
    ['overload in a stream', createErrorEvent('overloaded_error', 'Overloaded'), 'server'],
    ['rate limit in a stream', createErrorEvent('rate_limit_error', 'Wait'), 'rate'],
    [
      'refusal in a stream',
      { body: 'data: {"type":"message_delta","delta":{"stop_reason":"refusal"}}\n\n' },
      'request',
    ],
  ],
  Gemini: [
    ['invalid request', gemini(400, 'INVALID_ARGUMENT', 'Unknown name'), 'request'],
    ['wrong key', gemini(400, 'INVALID_ARGUMENT', 'Bad key', [{ reason: 'API_KEY_INVALID' }]), 'credential'],
    ['billing disabled', gemini(400, 'FAILED_PRECONDITION', 'User location is not supported'), 'credential'],
    ['no prepaid credit', gemini(402, 'RESOURCE_EXHAUSTED', 'Your prepayment credits are depleted.'), 'balance'],
    ['the same as a 429', gemini(429, 'RESOURCE_EXHAUSTED', 'Your prepayment credits are depleted.'), 'balance'],
    ['permission', gemini(403, 'PERMISSION_DENIED', 'Not permitted'), 'credential'],
    ['unknown model', gemini(404, 'NOT_FOUND', 'No such model'), 'unfit'],
    ['rate limit', gemini(429, 'RESOURCE_EXHAUSTED', GEMINI_QUOTA, [RETRY_INFO]), 'rate', 45_800],
    [
      'daily quota',
      gemini(429, 'RESOURCE_EXHAUSTED', GEMINI_QUOTA, [
        { violations: [{ quotaId: 'RequestsPerDayPerProject' }] },
        RETRY_INFO,
      ]),
      'rate',
      12 * HOUR_MS,
    ],
    [
      'quota of zero',
      gemini(429, 'RESOURCE_EXHAUSTED', 'Quota exceeded for metric: a.b/free_tier_requests, limit: 0', [RETRY_INFO]),
      'unfit',
    ],
    ['monthly cap', MONTHLY_CAP, 'spending'],
    ['overload', gemini(503, 'UNAVAILABLE', 'High demand'), 'server'],
    ['deadline', gemini(504, 'DEADLINE_EXCEEDED', 'Deadline expired'), 'server'],
    ['safety stop', { body: 'data: {"candidates":[{"finishReason":"SAFETY"}]}\n\n' }, 'request'],
  ],
  OpenRouter: [
    ['wrong key', openrouter(401, 'No auth credentials found'), 'credential'],
    ['no credit', openrouter(402, 'Insufficient credits'), 'balance'],
    ['in-flight budget', createInFlightError({ 'retry-after': '3' }), 'rate', 3000],
    ['request above the in-flight budget', openrouter(402, 'Too costly', { reason: 'weight_exceeds_budget' }), 'unfit'],
    ['key limit', openrouter(403, 'Key limit exceeded'), 'spending'],
    [
      'workspace budget',
      openrouter(403, 'Limit', { limit_source: 'openrouter_workspace_budget', resets_at: '2027-01-05T02:00:00Z' }),
      'spending',
      6 * HOUR_MS,
    ],
    ['moderation', openrouter(403, 'Your input was flagged', { flagged_input: 'insufficient balance' }), 'request'],
    ['timeout', openrouter(408, 'Timed out'), 'server'],
    ['daily limit', DAILY_LIMIT, 'rate', 4 * HOUR_MS],
    [
      'daily limit with a reset',
      openrouter(429, 'free-models-per-day', { headers: { 'X-RateLimit-Reset': String(NOW + HOUR_MS) } }),
      'rate',
      HOUR_MS,
    ],
    ['model down', openrouter(502, 'Provider returned error'), 'server'],
    ['no provider', openrouter(503, 'No available provider'), 'server'],
    ['failure in a stream', createFailedStream('error', { code: 'server_error', message: 'Disconnected' }), 'server'],
    ['bare failure in a stream', createFailedStream('error'), 'server'],
    ['rate limit in a stream', createFailedStream('error', { code: 429, message: 'Upstream' }), 'rate'],
    ['bad request in a stream', createFailedStream('error', { code: 400, message: 'Bad tool' }), 'request'],
    ['JSON error with status 200', { body: { error: { code: 402, message: 'Insufficient credits' } } }, 'balance'],
  ],
}

function classifyResponse({ status = 200, headers = {}, body }) {
  const text = typeof body === 'string' ? body : JSON.stringify(body)
  return classifyProviderError(
    { status, headers: new Map(Object.entries(headers)), body: text, code: 'PI_AI_ERROR', message: 'Failed' },
    NOW,
  )
}

describe.each(Object.entries(RESPONSES))('classifyProviderError for %s', (_provider, responses) => {
  it.each(responses.map(([name, response, kind, retryAfterMs]) => ({ name, response, kind, retryAfterMs })))(
    '$name is $kind',
    ({ response, kind, retryAfterMs }) => {
      expect(classifyResponse(response)).toMatchObject({ kind, retryAfterMs })
    },
  )
})

it('classifyProviderError ignores a prompt that a stream echoes', () => {
  const events = [
    { response: { instructions: 'insufficient balance', error: null } },
    { response: { error: { code: 'server_error' } } },
  ]
  expect(
    classifyResponse({ body: events.map((event) => `data: ${JSON.stringify(event)}\r\n\r\n`).join('') }).kind,
  ).toBe('server')
})

it('classifyProviderError accepts any truncation of a body', async () => {
  const responses = fc.constantFrom(
    ...Object.values(RESPONSES)
      .flat()
      .map(([, response]) => response),
  )
  await fc.assert(
    fc.property(responses, fc.nat(250), ({ status, body }, length) => {
      const text = typeof body === 'string' ? body : JSON.stringify(body)
      const { retryAfterMs = 1 } = classifyResponse({ status, body: text.slice(0, length) })
      expect(retryAfterMs).toBeGreaterThan(0)
    }),
    { seed: 9, numRuns: 1000 },
  )
})

describe("through the host's DeepSeek adapter, which reports only the message of an error", () => {
  const direct = { provider: 'a', model: MODEL }
  const stop = { kind: 'stop' }
  let provider
  let services

  const startQuotaServices = (dshHome?) =>
    startServices({
      url: provider.url,
      routes: ['a', 'b'],
      plugins: { core, quota },
      config: { pools: createPoolConfig(['a', 'b']) },
      dshHome,
    })
  const getAccountText = (route) =>
    indexByLabel(services.ctx.belay.status.sections.find(({ id }) => id === 'quota-nexus').summary({}))[
      `${route}/${MODEL}`
    ].value

  beforeEach(async () => {
    captureStderr()
    provider = await startProvider()
    services = await startQuotaServices()
  })

  it.each([
    [
      'an error in a stream',
      createFailedStream('error', { code: 502, message: 'Gone' }),
      /^provider failing.*502 Gone/,
    ],
    ['a resource shortage', createFailedStream('insufficient_system_resource'), /^provider failing/],
    ['a full in-flight budget', createInFlightError({ 'retry-after': '30' }), /^rate limited, back in 30 s/],
    ['a key limit', openrouter(403, 'Refused', { limit_source: 'openrouter_key_limit' }), /^spending limit reached/],
    ['a monthly cap', MONTHLY_CAP, /^spending limit reached/],
    ['a request above the token limit', REQUEST_TOO_LARGE, /^ready/],
    [
      'a compressed error',
      {
        status: 429,
        headers: { 'content-encoding': 'gzip' },
        body: gzipSync('{"error":{"code":"project_spend_limit_exceeded"}}'),
      },
      /^spending limit reached/,
    ],
  ])('a pool fails over after %s', async (_name, response, expectedState) => {
    provider.queue('a', response)
    expect(await services.ask()).toEqual(stop)
    expect(provider.takeKeys()).toEqual(['a', 'b'])
    expect(getAccountText('a')).toMatch(expectedState)
  })

  it.each([
    [REQUEST_TOO_LARGE, 'INVALID_REQUEST'],
    [MONTHLY_CAP, 'QUOTA'],
  ])('a 429 that cannot succeed is sent once per account (%#)', async (response, code) => {
    provider.otherwise = () => response
    expect((await services.ask()).failure.code).toBe('BELAY_UNAVAILABLE')
    expect((await services.ask(direct)).failure.code).toBe(code)
    expect(provider.takeKeys()).toEqual(['a', 'b', 'a'])
  })

  it('a route outside any pool retries an error in a stream', async () => {
    provider.queue('a', createFailedStream('insufficient_system_resource'))
    expect(await services.ask(direct)).toEqual(stop)
  })

  it.each([
    [401, /^key refused \(401 /],
    [402, /^out of credit/],
    [404, /^model unavailable \(404 /],
  ])('an account is not ready after a %i outside any pool, until it succeeds', async (status, expectedState) => {
    provider.queue('a', { status })
    await services.ask(direct)
    expect(getAccountText('a')).toMatch(expectedState)
    await services.ask(direct)
    expect(getAccountText('a')).toBe('ready')
  })

  describe('after every account was told to wait six days, a new process', () => {
    beforeEach(async () => {
      provider.otherwise = () => createRateLimitResponse(6 * 86_400)
      await services.ask()
      await services.stop()
      provider.takeKeys()
      services = await startQuotaServices(services.dshHome)
    })

    it('sends one probe per request, to each account in turn', async () => {
      for (const _request of [1, 2]) expect((await services.ask()).failure.message).toContain('back in 6 days')
      expect(provider.takeKeys()).toEqual(['a', 'b'])
    })

    it('sends one probe for concurrent requests', async () => {
      await Promise.all(Array.from({ length: 20 }, () => services.ask()))
      expect(provider.takeKeys()).toEqual(['a'])
    })

    it('serves all concurrent requests if the provider has recovered', async () => {
      provider.otherwise = () => ({})
      expect(await Promise.all([services.ask(), services.ask(), services.ask()])).toEqual([stop, stop, stop])
    })

    it("shortens the cooldown to the probe's Retry-After", async () => {
      provider.otherwise = () => ({})
      provider.queue('a', createRateLimitResponse(0.05))
      expect(await services.ask()).toEqual(stop)
      await pollUntil(() => getAccountText('a')).toBe('ready')
    })
  })
})
