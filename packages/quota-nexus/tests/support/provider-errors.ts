/** Error responses in each provider's format. */
import type { MockResponse } from './provider.ts'

const createError = (status: number, error: object, headers = {}): MockResponse => ({
  status,
  headers,
  body: { error },
})
const formatEvent = (event: object) => `: keep-alive\n\ndata: ${JSON.stringify(event)}\n\n`

export const deepseek = (status: number, message: string) => createError(status, { type: 'unknown_error', message })
export const openai = (status: number, code: string, message: string, headers = {}) =>
  createError(status, { message, code }, headers)
export const anthropic = (status: number, type: string, message: string, details?: object): MockResponse => ({
  status,
  body: { type: 'error', error: { type, message, details } },
})
export const gemini = (code: number, status: string, message: string, details: object[] = []) =>
  createError(code, { code, status, message, details })
export const openrouter = (code: number, message: string, metadata = {}, headers = {}) =>
  createError(code, { code, message, metadata }, headers)

/** A Chat Completions stream that ends without content. */
export const createFailedStream = (finishReason: string, error?: object): MockResponse => ({
  body: `${formatEvent({ id: 'c', error, choices: [{ index: 0, delta: { content: '' }, finish_reason: finishReason }] })}data: [DONE]\n\n`,
})

export const createErrorEvent = (type: string, message: string): MockResponse => ({
  body: `event: error\ndata: ${JSON.stringify({ type: 'error', error: { type, message } })}\n\n`,
})

export const REQUEST_TOO_LARGE = openai(
  429,
  'rate_limit_exceeded',
  'Request too large for gpt-4o in organization org-1 on tokens per min (TPM): Limit 30000, Requested 45000.',
)
export const MONTHLY_CAP = gemini(429, 'RESOURCE_EXHAUSTED', 'Your project has exceeded its monthly spending cap.')
export const DAILY_LIMIT = openrouter(429, 'Rate limit exceeded: free-models-per-day. Add 10 credits to unlock more.')
export const createInFlightError = (headers: object) =>
  openrouter(
    402,
    'Insufficient credits for this request now.',
    { limit_source: 'openrouter_in_flight_budget', reason: 'in_flight_budget_exhausted' },
    headers,
  )
