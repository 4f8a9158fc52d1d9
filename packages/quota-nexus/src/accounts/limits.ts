import type { RateLimit } from '../store/health.ts'

/** Response headers that report rate limits, keyed by lowercase name. */
export type Headers = ReadonlyMap<string, string>

const REMAINING = /^(?:x-ratelimit-remaining(?:-(.+))?|anthropic-ratelimit-(.+)-remaining)$/
const NUMBER = /^\d+(?:\.\d+)?$/
const DURATION = /^(?:([\d.]+)d)?(?:([\d.]+)h)?(?:([\d.]+)m)?(?:([\d.]+)s)?(?:([\d.]+)ms)?$/
const EPOCH_SECONDS = 1e9
const EPOCH_MS = 1e12

/** Milliseconds from `now` to a time given as seconds, an epoch time, a duration such as `6m0s`, or a date. */
export function parseDelayMs(text: string | undefined, now: number): number | undefined {
  const value = text?.trim()
  if (!value) return undefined
  if (NUMBER.test(value)) {
    const number = Number(value)
    if (number < EPOCH_SECONDS) return number * 1000
    return Math.max(0, (number < EPOCH_MS ? number * 1000 : number) - now)
  }
  const parts = DURATION.exec(value)
  if (parts) {
    const [, days = 0, hours = 0, minutes = 0, seconds = 0, ms = 0] = parts
    return (((+days * 24 + +hours) * 60 + +minutes) * 60 + +seconds) * 1000 + +ms || 0
  }
  // `Date.parse` accepts almost any string, such as "-5".
  const date = value.includes(':') ? Date.parse(value) : Number.NaN
  return Number.isNaN(date) ? undefined : Math.max(0, date - now)
}

export function parseRetryAfterMs(headers: Headers, now: number): number | undefined {
  const exact = headers.get('retry-after-ms')
  return exact && NUMBER.test(exact) ? Number(exact) : parseDelayMs(headers.get('retry-after'), now)
}

/** Returns only the limits that have both a `limit` and a `remaining` header. */
export function parseRateLimits(headers: Headers, now: number): RateLimit[] {
  const limits: RateLimit[] = []
  for (const [header, remaining] of headers) {
    const match = REMAINING.exec(header)
    if (!match || !NUMBER.test(remaining)) continue
    const limit = Number(headers.get(header.replace('remaining', 'limit')))
    if (!(limit > 0 && Number.isFinite(limit))) continue
    const delayMs = parseDelayMs(headers.get(header.replace('remaining', 'reset')), now)
    const resetsAt = delayMs === undefined ? undefined : now + delayMs
    limits.push({
      name: match[1] ?? match[2] ?? 'requests',
      limit,
      remaining: Math.min(Number(remaining), limit),
      resetsAt,
    })
  }
  return limits
}

export function getUsedRatio({ limit, remaining }: Pick<RateLimit, 'limit' | 'remaining'>): number {
  return limit > 0 ? (limit - remaining) / limit : 1
}
