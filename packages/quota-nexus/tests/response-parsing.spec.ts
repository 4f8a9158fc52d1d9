import * as fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { classifyProviderError } from '../src/accounts/classify-error.ts'
import { parseDelayMs, parseRateLimits } from '../src/accounts/limits.ts'

const NOW = Date.parse('2027-01-04T20:00:00Z')
const toHeaderMap = (headers = {}) => new Map(Object.entries(headers))
const classifyResponse = (status, code, message, headers?) =>
  classifyProviderError({ status, code, message, headers: toHeaderMap(headers) }, NOW)

describe('classifyProviderError', () => {
  it.each([
    ['rate', 429, 'RATE_LIMIT', 'slow_down'],
    ['rate', 429, 'AUTH', 'Limit 401 tokens per minute'],
    ['rate', 429, 'CONTEXT_WINDOW_EXCEEDED', 'Too many tokens, please wait'],
    ['spending', 429, 'RATE_LIMIT', '{"code":"project_spend_limit_exceeded"}'],
    ['balance', 429, 'RATE_LIMIT', '余额不足或无可用资源包,请充值。'],
    ['spending', 400, 'INVALID_REQUEST', 'You have reached your specified API usage limits.'],
    ['balance', 400, 'INVALID_REQUEST', 'Your credit balance is too low'],
    ['credential', 403, 'AUTH', 'Forbidden'],
    ['credential', undefined, 'MISSING_CREDENTIAL', 'not set'],
    ['server', 529, 'SERVER', 'overloaded_error'],
    ['server', 408, 'HTTP_408', 'Request Timeout'],
    ['request', 403, 'AUTH', 'Your input was flagged by moderation'],
    ['request', 422, 'HTTP_422', 'Invalid parameters'],
    ['request', 400, 'CONTEXT_WINDOW_EXCEEDED', 'prompt is too long'],
    ['server', 200, 'PI_AI_ERROR', 'An unknown error occurred'],
    ['unfit', 404, 'HTTP_404', 'No such model'],
  ])('returns %s for %s %s "%s"', (kind, status, code, message) => {
    expect(classifyResponse(status, code, message).kind).toBe(kind)
  })

  it.each([
    [{ 'retry-after': '20' }, 20_000],
    [{ 'retry-after': '20', 'retry-after-ms': '19500' }, 19_500],
    [{ 'retry-after': 'Mon, 04 Jan 2027 20:01:00 GMT' }, 60_000],
    [{ 'retry-after': 'Mon, 04 Jan 2027 19:00:00 GMT' }, undefined],
    [{ 'retry-after': '-5' }, undefined],
    [
      { 'x-ratelimit-limit-tokens': '9', 'x-ratelimit-remaining-tokens': '0', 'x-ratelimit-reset-tokens': '1.5s' },
      1500,
    ],
  ])('with headers %o returns a retry delay of %s ms', (headers, expectedDelayMs) => {
    expect(classifyResponse(429, 'RATE_LIMIT', '', headers).retryAfterMs).toBe(expectedDelayMs)
  })

  it('extracts the message from a nested JSON body', () => {
    const nested = JSON.stringify({
      error: { message: JSON.stringify({ error: { message: 'Slow "down"' } }, null, 2) },
    })
    expect(classifyResponse(429, 'RATE_LIMIT', nested).reason).toBe('429 Slow "down"')
    expect(classifyResponse(500, 'SERVER', '{"message":"cut \\u12"').reason).toContain('cut')
  })

  it("delays until Pacific midnight for Gemini's daily quota, ignoring retryDelay", () => {
    const message = '{"status":"RESOURCE_EXHAUSTED","quotaId":"RequestsPerDayPerProject","retryDelay":"4s"}'
    expect(classifyResponse(429, 'QUOTA', message)).toMatchObject({ kind: 'rate', retryAfterMs: 12 * 3_600_000 })
  })
})

describe('limit headers', () => {
  it('are parsed only if both limit and remaining are present', () => {
    const headers = toHeaderMap({
      'x-ratelimit-remaining-tokens': '5',
      'x-ratelimit-limit-requests': '-1',
      'x-ratelimit-remaining-requests': '-1',
      'x-ratelimit-limit': '20',
      'x-ratelimit-remaining': '3',
      'x-ratelimit-reset': String(NOW + 9000),
    })
    expect(parseRateLimits(headers, NOW)).toEqual([{ name: 'requests', limit: 20, remaining: 3, resetsAt: NOW + 9000 }])
  })

  it('yield the delay for any duration, and never a negative delay', async () => {
    const durations = fc.property(fc.nat(99), fc.nat(59), fc.nat(59), fc.nat(999), (h, m, s, ms) => {
      expect(parseDelayMs(`${h}h${m}m${s}s${ms}ms`, NOW)).toBe(((h * 60 + m) * 60 + s) * 1000 + ms)
    })
    const texts = fc.property(fc.stringMatching(/^[\d.:hms -]{0,12}$/), (text) => (parseDelayMs(text, NOW) ?? 0) >= 0)
    await fc.assert(durations, { seed: 9 })
    await fc.assert(texts, { seed: 9, numRuns: 1000 })
  })
})
