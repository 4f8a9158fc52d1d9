import { unescape as decodeUrlComponent } from 'node:querystring'
import { getErrorMessage } from '../util/text.ts'
import type { ChatFormat, ReplyError, WebhookRequest } from './chat-formats.ts'

const REQUEST_TIMEOUT_MS = 10_000
const MAX_REPLY_LENGTH = 4096

export interface PostFailure extends ReplyError {
  retryAfterMs?: number
}

interface PostOptions {
  getReplyError?: ChatFormat['getReplyError'] | undefined
  signal?: AbortSignal | undefined
}

/** Makes one attempt. Returns `undefined` if the receiver accepted `request`. Never throws. */
export async function postRequest(
  address: string,
  request: WebhookRequest,
  { getReplyError, signal }: PostOptions = {},
): Promise<PostFailure | undefined> {
  try {
    const url = new URL(address)
    const headers = new Headers({ 'content-type': 'application/json; charset=utf-8', ...request.headers })
    for (const [name, value] of Object.entries(request.query ?? {})) url.searchParams.set(name, value)
    // `fetch` rejects a URL with credentials, and quotes it in the error.
    if (url.username || url.password) {
      const credentials = Buffer.from(decodeUrlComponent(`${url.username}:${url.password}`))
      headers.set('authorization', `Basic ${credentials.toString('base64')}`)
      url.username = url.password = ''
    }
    const response = await fetch(url, {
      method: 'POST',
      headers,
      body: request.body,
      // Following a redirect would drop the body, and could report success for a message that was not delivered.
      redirect: 'manual',
      signal: AbortSignal.any([AbortSignal.timeout(REQUEST_TIMEOUT_MS), ...(signal ? [signal] : [])]),
    })
    const body = await readReply(response)
    if (response.ok) return getReplyError?.(body)
    const { status } = response
    return {
      message: `HTTP ${status} ${body}`.trim(),
      isRetryable: status === 408 || status === 429 || status >= 500,
      retryAfterMs: parseRetryAfter(response.headers.get('retry-after') ?? ''),
    }
  } catch (error) {
    const { cause } = error as { cause?: NodeJS.ErrnoException }
    return { message: cause?.message || cause?.code || getErrorMessage(error), isRetryable: true }
  }
}

/** `header` is a number of seconds or an HTTP date. */
function parseRetryAfter(header: string): number {
  const seconds = Number(header)
  return (Number.isNaN(seconds) ? Date.parse(header) - Date.now() : seconds * 1000) || 0
}

async function readReply({ body }: Response): Promise<string> {
  let text = ''
  for await (const chunk of body?.pipeThrough(new TextDecoderStream()) ?? []) {
    text += chunk
    if (text.length > MAX_REPLY_LENGTH) break
  }
  return text
}
