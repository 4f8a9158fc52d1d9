import { normalizeFailureCode } from '@dsh-belay/core-engine/internal'
import { ERROR_RULES, type ErrorKind, type ErrorRule, KIND_BY_CODE } from './error-rules.ts'
import { type Headers, parseDelayMs, parseRateLimits, parseRetryAfterMs } from './limits.ts'
import { findStreamError } from './stream-error.ts'

export interface ClassifiedError {
  kind: ErrorKind
  reason: string
  /** The retry delay that the provider requested, or the time until its limit resets. */
  retryAfterMs?: number | undefined
}

export interface ProviderError {
  /** The host's error code. The host infers it from the message, so `status` takes precedence. */
  code: string
  message: string
  /** Undefined if no response arrived. */
  status: number | undefined
  headers: Headers
  /** The start of the response body. Most adapters omit its codes and metadata from `message`. */
  body?: string
}

/** The status and text of an error, whether it is the HTTP response or an event inside it. */
interface ErrorDetails {
  status: number | undefined
  text: string
  headers: Headers
}

const DAY_MS = 86_400_000
const JSON_MESSAGE = /"message": ?("(?:[^"\\\p{Cc}]|\\["\\/bfnrt]|\\u[\da-fA-F]{4}){1,8000}")/u
/** Gemini's `RetryInfo`, and OpenAI's message. */
const DELAY_IN_BODY = /(?:retryDelay\W{1,12}|try again in )((?:[\d.]+(?:ms|[hms]))+)/
/** OpenRouter's `error.metadata`. */
const RESET_IN_BODY = /(?:resets_at|X-RateLimit-Reset)\W{1,12}(\d[\w:.+-]+)/i
/** A reset header gives the time of a full refill. Capacity for one request is available much earlier. */
const MAX_REFILL_WAIT_MS = 60_000

export function classifyProviderError(failure: ProviderError, now: number): ClassifiedError {
  const { body = '', headers } = failure
  const streamError = failure.status === 200 ? findStreamError(body) : undefined
  const status = streamError?.status ?? failure.status
  const errorBody = failure.status === 200 ? (streamError?.text ?? '') : body
  const details = { status, headers, text: `${errorBody}\n${failure.message}` }
  const rule = ERROR_RULES.find((candidate) => matchesRule(candidate, details))
  const kind = rule?.kind ?? getDefaultKind(status, normalizeFailureCode(failure.code))
  const message = extractErrorMessage(JSON_MESSAGE.test(errorBody) ? errorBody : failure.message)
  const hasStatusPrefix = status === undefined || status < 400 || message.startsWith(String(status))
  return {
    kind,
    reason: hasStatusPrefix ? message : `${status} ${message}`,
    retryAfterMs: getRetryDelayMs({ ...rule, kind }, details, now),
  }
}

function matchesRule(
  { statuses, pattern, hasRetryAfter }: ErrorRule,
  { status, text, headers }: ErrorDetails,
): boolean {
  return (
    statuses.includes(status ?? 200) && (pattern?.test(text) ?? true) && (!hasRetryAfter || headers.has('retry-after'))
  )
}

/** An unrecognized failure after the provider accepted the request is the provider's. */
function getDefaultKind(status: number | undefined, code: string): ErrorKind {
  if (status === undefined) return KIND_BY_CODE[code] ?? 'request'
  if (status < 400) return KIND_BY_CODE[code] ?? 'server'
  return status >= 500 ? 'server' : 'request'
}

/** Gemini's adapter nests one JSON body in another. */
function extractErrorMessage(text: string): string {
  const quoted = JSON_MESSAGE.exec(text)?.[1]
  return quoted ? extractErrorMessage(JSON.parse(quoted)) : text
}

function getRetryDelayMs(
  { kind, resetTimeZone }: Pick<ErrorRule, 'kind' | 'resetTimeZone'>,
  { status, text, headers }: ErrorDetails,
  now: number,
): number | undefined {
  const resetDelayMs = parseDelayMs(RESET_IN_BODY.exec(text)?.[1], now) || undefined
  if (resetTimeZone)
    return resetDelayMs || parseDelayMs(headers.get('x-ratelimit-reset'), now) || getMsUntilMidnight(now, resetTimeZone)
  if (kind === 'spending') return resetDelayMs
  if (kind !== 'rate' && kind !== 'server') return undefined
  const statedDelayMs =
    parseRetryAfterMs(headers, now) ?? parseDelayMs(DELAY_IN_BODY.exec(text)?.[1], now) ?? resetDelayMs
  if (statedDelayMs || status !== 429) return statedDelayMs
  const refillDelays = parseRateLimits(headers, now).map(({ remaining, resetsAt = now }) =>
    remaining === 0 ? resetsAt - now : 0,
  )
  return Math.min(Math.max(0, ...refillDelays), MAX_REFILL_WAIT_MS) || undefined
}

function getMsUntilMidnight(now: number, timeZone: string): number {
  const time = new Date(now).toLocaleTimeString('en-GB', { timeZone, hourCycle: 'h23' })
  return DAY_MS - Date.parse(`1970-01-01T${time}Z`)
}
