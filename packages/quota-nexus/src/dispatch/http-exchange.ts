import { AsyncLocalStorage } from 'node:async_hooks'
import { subscribe, unsubscribe } from 'node:diagnostics_channel'
import { constants, unzipSync } from 'node:zlib'
import type { Headers } from '../accounts/limits.ts'

/** Alternating header names and values. */
type RawHeaders = readonly (string | Buffer)[]

interface HttpRequest {
  method: string
  origin: string
  path: string
  headers: RawHeaders
}

const KEY_HEADER = /^(?:authorization|x-api-key|x-goog-api-key|api-key)$/i
const LIMIT_HEADER = /ratelimit|^retry-after/i

const MAX_BODY_BYTES = 256 * 1024

const exchangeStorage = new AsyncLocalStorage<HttpExchange>()
const exchangesByRequest = new WeakMap<HttpRequest, HttpExchange>()

/** Returns the listening exchange of the current async context, if any. */
export function getCurrentExchange(): HttpExchange | undefined {
  const exchange = exchangeStorage.getStore()
  return exchange?.isListening ? exchange : undefined
}

/**
 * The HTTP exchange of one adapter call. The host exposes neither status, headers nor body, so they come from Node's
 * diagnostics channels.
 */
export class HttpExchange {
  /** Undefined until a request is sent. */
  request: Pick<HttpRequest, 'origin' | 'path' | 'headers'> | undefined
  status: number | undefined
  responseHeaders: RawHeaders = []
  /** Whether the adapter made a nested call through the host, which is metered separately. */
  hasDelegated = false
  isListening = true
  #bodyChunks: Uint8Array[] = []
  #bodyByteCount = 0

  constructor() {
    const outer = getCurrentExchange()
    if (outer) outer.hasDelegated = true
  }

  get url(): string | undefined {
    return this.request && `${this.request.origin}${this.request.path}`
  }

  /** The API key that was sent. It is never persisted. */
  get key(): string | undefined {
    const [value] = pickHeaders(this.request?.headers ?? [], KEY_HEADER).values()
    return value?.replace(/^Bearer /i, '')
  }

  get limitHeaders(): Headers {
    return pickHeaders(this.responseHeaders, LIMIT_HEADER)
  }

  /** The response body up to the first content, which includes any error and Anthropic's prompt usage. */
  get body(): string {
    const bytes = Buffer.concat(this.#bodyChunks)
    if (pickHeaders(this.responseHeaders, /^content-encoding$/i).size === 0) return bytes.toString()
    const options = { finishFlush: constants.Z_SYNC_FLUSH, maxOutputLength: 16 * MAX_BODY_BYTES }
    try {
      return unzipSync(bytes, options).toString()
    } catch {
      // In another encoding than gzip or deflate, only the adapter's message is available.
      return ''
    }
  }

  setResponse(status: number, headers: RawHeaders): void {
    this.status = status
    this.responseHeaders = headers
    this.#bodyChunks = []
    this.#bodyByteCount = 0
  }

  recordBodyChunk(chunk: Uint8Array): void {
    if (!this.isListening || this.#bodyByteCount > MAX_BODY_BYTES) return
    this.#bodyChunks.push(Buffer.from(chunk))
    this.#bodyByteCount += chunk.length
  }

  /**
   * Wraps the stream from `openStream`, and attributes the HTTP request made before its first item to this exchange.
   */
  observeStream<Item>(openStream: () => AsyncIterable<Item>): AsyncIterableIterator<Item> {
    let source: AsyncIterator<Item> | undefined
    const startStream = () => {
      source = openStream()[Symbol.asyncIterator]()
      return source.next()
    }
    return {
      next: () => source?.next() ?? exchangeStorage.run(this, startStream),
      return: async () => (await source?.return?.()) ?? { done: true, value: undefined },
      [Symbol.asyncIterator]() {
        return this
      },
    }
  }
}

function pickHeaders(raw: RawHeaders, namePattern: RegExp): Map<string, string> {
  const headers = new Map<string, string>()
  for (let index = 0; index < raw.length; index += 2) {
    const name = raw[index]?.toString('latin1') ?? ''
    if (namePattern.test(name)) headers.set(name.toLowerCase(), raw[index + 1]?.toString('latin1') ?? '')
  }
  return headers
}

/** Subscribes to the diagnostics channels of Node's `fetch`. Returns the unsubscribe function. */
export function subscribeToHttpEvents(): () => void {
  const onRequest = (message: unknown) => {
    const { request } = message as { request: HttpRequest }
    const exchange = getCurrentExchange()
    if (!exchange || request.method !== 'POST') return
    exchangesByRequest.set(request, exchange)
    // Copies the fields, because a reference to `request` would retain its body.
    exchange.request = { origin: request.origin, path: request.path, headers: request.headers }
  }
  const onResponse = (message: unknown) => {
    const { request, response } = message as {
      request: HttpRequest
      response: { statusCode: number; headers: RawHeaders }
    }
    exchangesByRequest.get(request)?.setResponse(response.statusCode, response.headers)
  }
  const onBodyChunk = (message: unknown) => {
    const { request, chunk } = message as { request: HttpRequest; chunk: Uint8Array }
    exchangesByRequest.get(request)?.recordBodyChunk(chunk)
  }
  subscribe('undici:request:create', onRequest)
  subscribe('undici:request:headers', onResponse)
  subscribe('undici:request:bodyChunkReceived', onBodyChunk)
  return () => {
    unsubscribe('undici:request:bodyChunkReceived', onBodyChunk)
    unsubscribe('undici:request:create', onRequest)
    unsubscribe('undici:request:headers', onResponse)
  }
}
