/** The error responses of DeepSeek, OpenAI, Anthropic, Gemini and OpenRouter. docs/quota.md lists their sources. */
import type { BreakerKind } from '../store/breaker-state.ts'

/** `request` fails on any account, `unfit` only on this one; neither opens a breaker. */
export type ErrorKind = BreakerKind | 'request' | 'unfit'

/** Matches a response that meets all of its conditions. */
export interface ErrorRule {
  /** 200 stands for an error inside a stream that states no status of its own. */
  statuses: readonly number[]
  /** Tested against the response body and the adapter's message. */
  pattern?: RegExp
  hasRetryAfter?: true
  kind: ErrorKind
  /** For a daily limit, the time zone in which it resets at midnight. */
  resetTimeZone?: string
}

const CLIENT_ERRORS = [200, 400, 402, 403, 429]

/** The first matching rule applies. */
export const ERROR_RULES: readonly ErrorRule[] = [
  // First, because a moderation error quotes the prompt, which may match any later pattern.
  {
    statuses: [200, 400, 403],
    pattern: /moderation|flagged|content[ _](?:policy|filter|risk)|request blocked/i,
    kind: 'request',
  },
  { statuses: [200], pattern: /\b(?:refusal|SAFETY|RECITATION|BLOCKLIST|PROHIBITED_CONTENT|SPII)\b/, kind: 'request' },

  // The request alone exceeds a limit of the account, so no delay helps: OpenAI, Gemini, OpenRouter.
  { statuses: [200, 413, 429], pattern: /Request too large for /, kind: 'unfit' },
  { statuses: [429], pattern: /Quota exceeded for metric: \S+, limit: 0\b/, kind: 'unfit' },
  { statuses: [402], pattern: /weight_exceeds_budget|can only afford/, kind: 'unfit' },

  // OpenRouter's in-flight budget is full, while the balance is positive.
  { statuses: [402], pattern: /in_flight_budget/, kind: 'rate' },
  { statuses: [402], hasRetryAfter: true, kind: 'rate' },

  // OpenAI and Anthropic (codes), Anthropic (self-set cap), Gemini, OpenRouter.
  {
    statuses: CLIENT_ERRORS,
    pattern: /(?:spend|usage)_limit_(?:exceeded|reached)|billing_hard_limit/,
    kind: 'spending',
  },
  { statuses: CLIENT_ERRORS, pattern: /reached your specified|spend(?:ing)? cap\b/i, kind: 'spending' },
  {
    statuses: CLIENT_ERRORS,
    pattern: /(?:key|budget) limit exceeded|openrouter_(?:key_limit|\w+_budget)/i,
    kind: 'spending',
  },

  { statuses: [402], kind: 'balance' },
  { statuses: [429], pattern: /prepayment credits are depleted/i, kind: 'balance' },

  {
    statuses: [200, 429],
    pattern: /free-models-per-day|openrouter_free_tier_daily/,
    kind: 'rate',
    resetTimeZone: 'UTC',
  },
  // Gemini's `retryDelay` is misleadingly short for a daily quota.
  { statuses: [429], pattern: /quotaId\W{1,12}\w*PerDay/, kind: 'rate', resetTimeZone: 'America/Los_Angeles' },
  // Gemini's rate limit has the same message as OpenAI's exhausted balance, which has no `Retry-After`.
  { statuses: [429], pattern: /RESOURCE_EXHAUSTED/, kind: 'rate' },
  { statuses: [429], hasRetryAfter: true, kind: 'rate' },
  {
    statuses: CLIENT_ERRORS,
    pattern:
      /insufficient[ _](?:quota|balance|credit|funds)|credit[ _]balance|billing_(?:error|not_active)|exceeded your current quota|余额不足|欠费/i,
    kind: 'balance',
  },
  { statuses: [429], kind: 'rate' },
  { statuses: [200], pattern: /rate[ _]limit|slow_down/i, kind: 'rate' },

  { statuses: [400, 403], pattern: /model_not_found|not a valid model|Model Not Exist/i, kind: 'unfit' },
  { statuses: [404], kind: 'unfit' },

  { statuses: [401, 403], kind: 'credential' },
  {
    statuses: [200, 400],
    pattern: /API_KEY_INVALID|API key (?:not valid|expired)|(?:authentication|permission)_error|FAILED_PRECONDITION/i,
    kind: 'credential',
  },

  { statuses: [200], pattern: /invalid_(?:request|prompt)|context_length_exceeded/, kind: 'request' },
  { statuses: [408, 499], kind: 'server' },
]

/** The host's error codes, for a failure that has no error status. */
export const KIND_BY_CODE: Readonly<Record<string, ErrorKind>> = {
  AUTH: 'credential',
  MISSING_CREDENTIAL: 'credential',
  INVALID_CREDENTIAL: 'credential',
  QUOTA: 'balance',
  RATE_LIMIT: 'rate',
  SERVER: 'server',
  TIMEOUT: 'server',
  TRANSPORT: 'server',
  STREAM_CLOSED: 'server',
  EMPTY_RESPONSE: 'server',
  MALFORMED_RESPONSE: 'server',
  NO_ADAPTER: 'unfit',
  UNKNOWN_MODEL: 'unfit',
  UNSUPPORTED_CONTENT: 'unfit',
  UNSUPPORTED_OPTION: 'unfit',
  UNSUPPORTED_REASONING_EFFORT: 'unfit',
  CONTEXT_WINDOW_EXCEEDED: 'request',
  CONTENT_REFUSED: 'request',
  INVALID_REQUEST: 'request',
}
