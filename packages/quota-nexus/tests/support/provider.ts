import { once } from 'node:events'
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { text } from 'node:stream/consumers'
import { registerCleanup } from '@dsh-belay/testkit'
import { PROTOCOL_ENCODERS, type Usage } from './protocols.ts'

export const USAGE: Usage = { input: 1000, cacheRead: 3000, cacheWrite: 0, output: 500, reasoning: 200 }

export interface MockResponse {
  status?: number
  headers?: Record<string, string>
  /** Replaces the generated reply. A string is sent as an event stream. */
  body?: object | string | Buffer
  usage?: Partial<Usage>
  call?: [name: string, args: object]
  /** `reset` drops the connection immediately, `cut` after the text. `hang` keeps it open after the text. */
  fate?: 'reset' | 'cut' | 'hang' | 'no-usage'
  /** The response is delayed until this promise resolves. */
  after?: Promise<unknown>
}

export interface ReceivedRequest {
  key: string
  path: string
  body: string
  at: number
}

export const createRateLimitResponse = (seconds: number): MockResponse => ({
  status: 429,
  headers: { 'retry-after': String(seconds) },
})

/** A loopback provider that supports every protocol, identifies accounts by key, and records billed usage. */
export class MockProvider {
  readonly requests: ReceivedRequest[] = []
  /** Requests that are not for a model, such as for a balance or to a webhook. */
  readonly otherRequests: ReceivedRequest[] = []
  readonly billed = { requests: 0, input: 0, cacheRead: 0, cacheWrite: 0, output: 0 }
  readonly balances = new Map<string, number>()
  /** Static files, by path. */
  readonly files = new Map<string, string>()
  /** Creates the response when none is queued for the key. */
  otherwise: (request: ReceivedRequest) => MockResponse = () => ({})
  readonly #queued = new Map<string, MockResponse[]>()
  readonly #server = createServer(
    (request, response) => void this.#serve(request, response).catch(() => response.destroy()),
  )

  get url(): string {
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`
  }

  /** The keys of the requests since the last call. */
  takeKeys(): string[] {
    return this.requests.splice(0).map(({ key }) => key)
  }

  queue(key: string, ...answers: MockResponse[]): void {
    this.#queued.set(key, answers)
  }

  async listen(): Promise<this> {
    await once(this.#server.listen(0, '127.0.0.1'), 'listening')
    registerCleanup(() => this.#server.close().closeAllConnections())
    return this
  }

  async #serve(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const { authorization, 'x-api-key': anthropicKey, 'x-goog-api-key': googleKey } = incoming.headers
    const key = String(anthropicKey ?? googleKey ?? authorization?.replace('Bearer ', ''))
    const request = { key, path: incoming.url?.split('?')[0] ?? '', body: await text(incoming), at: performance.now() }
    const encoder = PROTOCOL_ENCODERS.find(({ path }) => path.test(request.path))
    if (!encoder) return this.#serveOther(request, response)
    this.requests.push(request)
    const answer = this.#queued.get(key)?.shift() ?? this.otherwise(request)
    const {
      status = 200,
      headers,
      fate,
      body = status === 200 ? undefined : { error: { message: `Refused with ${status}` } },
    } = answer
    if (answer.after) await answer.after
    if (fate === 'reset') return void response.destroy()
    response.writeHead(status, {
      'content-type': typeof body === 'object' ? 'application/json' : 'text/event-stream',
      ...headers,
    })
    if (body) return void response.end(typeof body === 'string' || Buffer.isBuffer(body) ? body : JSON.stringify(body))
    const usage = { ...USAGE, ...answer.usage }
    const reply = 'Here is the answer.'
    const start = encoder.start(reply, usage) + (answer.call ? encoder.call(...answer.call) : '')
    if (fate === 'cut' || fate === 'hang') return void response.write(start, () => fate === 'cut' && response.end())
    if (fate !== 'no-usage') this.#recordUsage(usage)
    response.end(start + encoder.end(reply, fate === 'no-usage' ? undefined : usage))
  }

  #recordUsage(usage: Usage): void {
    this.billed.requests++
    for (const kind of ['input', 'cacheRead', 'cacheWrite', 'output'] as const) this.billed[kind] += usage[kind]
  }

  #serveOther(request: ReceivedRequest, response: ServerResponse): void {
    this.otherRequests.push(request)
    if (this.files.has(request.path)) {
      response.end(this.files.get(request.path))
      return
    }
    const balance = this.balances.get(request.key)
    response.statusCode = request.path === '/hook' || balance !== undefined ? 200 : 404
    const balance_infos = [
      { currency: 'USD', total_balance: '0.00' },
      { currency: 'CNY', total_balance: balance?.toFixed(2) },
    ]
    response.end(JSON.stringify({ is_available: Boolean(balance), balance_infos }))
  }
}

export const startProvider = () => new MockProvider().listen()
