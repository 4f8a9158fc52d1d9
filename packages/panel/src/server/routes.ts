import type { IncomingMessage, ServerResponse } from 'node:http'
import { json } from 'node:stream/consumers'
import { z } from '@dsh-belay/core-engine/config'
import { escapeControlCharacters, localizeError, toRedactedJson, type WebAccess } from '@dsh-belay/core-engine/internal'
import {
  ALL_SECTIONS,
  EVENTS_ROUTE,
  type Handlers,
  KEY_HEADER,
  NOT_PAIRED_STATUS,
  type PanelApi,
  ROUTE,
} from '../protocol.ts'
import type { ChangeFeed } from './change-feed.ts'
import { HttpError } from './http-error.ts'
import type { Pairing } from './pairing.ts'

const MAX_BODY_BYTES = 2 ** 20
const HEADERS = { 'cache-control': 'no-store', 'x-content-type-options': 'nosniff' }
/** The client sends these fields back, so they must not be escaped. */
const VERBATIM_KEYS = new Set(['id', 'itemId', 'next', 'values'])

export interface HandlerDependencies {
  apiHandlers: Handlers<Exclude<keyof PanelApi, 'pair'>>
  feed: ChangeFeed
  pairing: Pairing
  access(request: IncomingMessage): WebAccess
}

/** Handles and authorizes every panel route. DSH 0.1.0-rc.8 checks nothing before this, and 0.4 also admits guests. */
export function createHandler({ apiHandlers, feed, pairing, access }: HandlerDependencies) {
  const handlers = new Map<string, (input: unknown) => unknown>([
    ...Object.entries(apiHandlers),
    ['pair', (input) => pairing.redeemCode(z.object({ code: z.string() }).parse(input).code)],
  ])
  return async (request: IncomingMessage, response: ServerResponse): Promise<void> => {
    try {
      const accessLevel = access(request)
      if (accessLevel === 'foreign') throw new HttpError(403, "This request does not come from DSH's own page.")
      if (accessLevel === 'signed-out')
        throw new HttpError(401, { en: 'Sign in to DSH again.', zh: '请重新登录 DSH。' })
      const name = request.url?.slice(ROUTE.length + 1) ?? ''
      if (name === EVENTS_ROUTE && request.method === 'GET') return streamChanges(feed, response)
      const handler = request.method === 'POST' && handlers.get(name)
      if (!handler) throw new HttpError(404, 'The panel has no such route.')
      if (name === 'act' && accessLevel !== 'signed-in' && !pairing.isPaired(String(request.headers[KEY_HEADER]))) {
        pairing.issueCode()
        throw new HttpError(NOT_PAIRED_STATUS, 'Only a browser that the user has paired can change Belay.')
      }
      sendJson(response, 200, await handler(await readJsonBody(request)))
    } catch (error) {
      if (error instanceof z.ZodError) sendJson(response, 400, { error: z.prettifyError(error) })
      else
        sendJson(response, error instanceof HttpError ? error.status : 500, {
          error: JSON.parse(toRedactedJson(localizeError(error))),
        })
    }
  }
}

async function readJsonBody(request: IncomingMessage): Promise<unknown> {
  if (!request.headers['content-type']?.startsWith('application/json')) throw new HttpError(415, 'Send JSON.')
  if (!(Number(request.headers['content-length']) <= MAX_BODY_BYTES)) {
    throw new HttpError(413, 'A request must state its length, which may be 1 MiB at most.')
  }
  return json(request).catch(() => {
    throw new HttpError(400, 'The request is not valid JSON.')
  })
}

function sendJson(response: ServerResponse, status: number, value: unknown): void {
  const body = JSON.stringify(escapeStrings(value) ?? null)
  response.writeHead(status, { ...HEADERS, 'content-type': 'application/json; charset=utf-8' }).end(body)
}

/** Escapes bidirectional and control characters, which could disguise a command even in plain text. */
function escapeStrings(value: unknown): unknown {
  if (typeof value === 'string') return escapeControlCharacters(value)
  if (Array.isArray(value)) return value.map(escapeStrings)
  if (typeof value !== 'object' || value === null) return value
  return Object.fromEntries(
    Object.entries(value).map(([key, field]) => [key, VERBATIM_KEYS.has(key) ? field : escapeStrings(field)]),
  )
}

function streamChanges(feed: ChangeFeed, response: ServerResponse): void {
  const sendChange = (sectionIds: readonly string[]) => response.write(`data: ${JSON.stringify(sectionIds)}\n\n`)
  response.on('close', feed.listen({ changed: sendChange, closed: () => response.end() }))
  response.writeHead(200, { ...HEADERS, 'content-type': 'text/event-stream', 'x-accel-buffering': 'no' })
  // The client may have missed changes while it was disconnected.
  sendChange([ALL_SECTIONS])
}
