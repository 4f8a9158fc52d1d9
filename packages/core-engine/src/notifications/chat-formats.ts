import { createHmac } from 'node:crypto'
import type { NotificationTarget } from '../config/notify-schema.ts'
import type { NotificationEvent } from '../model/notification.ts'

/** A redacted notification. It is also an item of `events` in the `json` format. */
export interface OutgoingEvent {
  /** The same in every attempt, so that a receiver can discard a duplicate. */
  id: string
  event: NotificationEvent | 'test'
  at: string
  text: string
  command?: string | undefined
  session?: string | undefined
  workspace?: string | undefined
}

export interface WebhookRequest {
  body: string
  headers?: Record<string, string>
  query?: Record<string, string>
}

/** An error that a service reports in the body of a successful HTTP response. */
export interface ReplyError {
  message: string
  isRetryable: boolean
}

export interface ChatFormat {
  /** The limit on the message text, in UTF-8 bytes after `escapeText`. */
  maxTextBytes: number
  /** Keeps the service from interpreting `text` as markup or as a mention. */
  escapeText?(text: string): string
  /** Called for each attempt, because signatures expire. */
  createRequest(message: { text: string; events: readonly OutgoingEvent[]; secret: string | undefined }): WebhookRequest
  getReplyError?(body: string): ReplyError | undefined
}

const ZERO_WIDTH_SPACE = '\u200b'

const createSignature = (key: string, content: string) => createHmac('sha256', key).update(content)

/** Feishu and WeCom interpret `<at …>`, `<@user>`, `<a …>` and `[text](url)` in a text message, and have no escape. */
function breakMarkup(text: string): string {
  return text.replace(/<(?=[@/a-z])|](?=\()/gi, `$&${ZERO_WIDTH_SPACE}`)
}

/** Success is a JSON body whose `codeField` is 0. `retryableCodes` are the service's rate limit and overload codes. */
function createCodeChecker(codeField: string, messageField: string, retryableCodes: readonly number[]) {
  return (body: string): ReplyError | undefined => {
    let reply: Record<string, unknown> | null = null
    try {
      reply = JSON.parse(body)
    } catch {
      // Reported below, like any other body without a code.
    }
    const code = reply?.[codeField]
    if (code === 0) return undefined
    if (typeof code !== 'number') return { message: `the reply has no "${codeField}": ${body}`, isRetryable: false }
    return { message: `${codeField} ${code}: ${reply?.[messageField]}`, isRetryable: retryableCodes.includes(code) }
  }
}

export const CHAT_FORMATS: Readonly<Record<NotificationTarget['format'], ChatFormat>> = {
  json: {
    maxTextBytes: 32_000,
    createRequest({ text, events, secret }) {
      const body = JSON.stringify({ source: 'belay', text, events })
      const signature = secret && createSignature(secret, body).digest('hex')
      return { body, headers: signature ? { 'x-belay-signature': `sha256=${signature}` } : {} }
    },
  },
  slack: {
    // Slack splits a longer text into several messages.
    maxTextBytes: 3900,
    escapeText: (text) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;'),
    createRequest: ({ text }) => ({
      body: JSON.stringify({ text, mrkdwn: false, parse: 'none', unfurl_links: false, unfurl_media: false }),
    }),
    // An incoming webhook reports errors by status. A Web API URL, given by mistake, reports them in a 200 reply.
    getReplyError: (body) => (/"ok":\s*false/.test(body) ? { message: body, isRetryable: false } : undefined),
  },
  discord: {
    // The limit is 2,000 characters, including the code fence.
    maxTextBytes: 1990,
    escapeText: (text) => text.replace(/`(?=`)/g, `\`${ZERO_WIDTH_SPACE}`),
    createRequest: ({ text }) => ({
      // Without `wait`, Discord does not report a message that it failed to save.
      query: { wait: 'true' },
      body: JSON.stringify({ content: `\`\`\`\n${text}\n\`\`\``, allowed_mentions: { parse: [] } }),
    }),
  },
  feishu: {
    maxTextBytes: 8000,
    escapeText: breakMarkup,
    createRequest({ text, secret }) {
      const timestamp = String(Math.floor(Date.now() / 1000))
      const signature = secret && { timestamp, sign: createSignature(`${timestamp}\n${secret}`, '').digest('base64') }
      return { body: JSON.stringify({ ...signature, msg_type: 'text', content: { text } }) }
    },
    getReplyError: createCodeChecker('code', 'msg', [11232]),
  },
  dingtalk: {
    maxTextBytes: 4000,
    createRequest({ text, secret }) {
      const timestamp = String(Date.now())
      return {
        query: secret ? { timestamp, sign: createSignature(secret, `${timestamp}\n${secret}`).digest('base64') } : {},
        body: JSON.stringify({ msgtype: 'text', text: { content: text }, at: { isAtAll: false } }),
      }
    },
    getReplyError: createCodeChecker('errcode', 'errmsg', [-1, 130101, 410100]),
  },
  wecom: {
    maxTextBytes: 2048,
    escapeText: breakMarkup,
    createRequest: ({ text }) => ({ body: JSON.stringify({ msgtype: 'text', text: { content: text } }) }),
    getReplyError: createCodeChecker('errcode', 'errmsg', [-1, 45009, 45033]),
  },
  ntfy: {
    // ntfy turns a longer body into an attachment.
    maxTextBytes: 4000,
    createRequest: ({ text, events, secret }) => ({
      body: text,
      headers: {
        'content-type': 'text/plain; charset=utf-8',
        title: 'Belay',
        priority: events.every(({ event }) => event === 'turn-end' || event === 'test') ? 'default' : 'high',
        ...(secret && { authorization: `Bearer ${secret}` }),
      },
    }),
  },
}
