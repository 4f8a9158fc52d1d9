import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { createServer, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { BackgroundSubagents } from './background-subagents.ts'
import { Playback } from './playback.ts'
import { type ModelRequest, type RequestProtocol, readRequest, selectProtocol } from './request.ts'
import { sendFault, sendReply } from './response.ts'
import { type Step, say, tool, type Usage } from './steps.ts'
import { estimateJsonTokens } from './tokens.ts'

/** DSH reads the first variable for session telemetry, and the second for the web app's analytics. */
export const TELEMETRY_DISABLED_ENV = { DSH_TELEMETRY_DISABLED: '1', DSH_TELEMETRY_MODE: 'DISABLED' }

export interface ModelOptions {
  /** The response after a script's last step. */
  fallback?: Step
  title?: Step
  compaction?: Step
  /** Token usage for replies without `usage`. Default: one token per four characters. */
  usage?: Usage
}

interface Script {
  playback: Playback
  subagents: BackgroundSubagents
  sessionId?: string | undefined
  /** Set for a sub-agent, whose session id is not known beforehand. */
  prompt?: string
}

/** A streaming model server for chat completions and Anthropic Messages. It answers from scripts and records requests. */
export class ScriptedModel {
  readonly requests: ModelRequest[] = []
  /** The `host:port` of each HTTPS connection that a process with `env` attempted. All are refused. */
  readonly refusedConnections: string[] = []
  readonly #options: ModelOptions
  readonly #scripts: Script[] = []
  readonly #resultsByCallId = new Map<string, string>()
  readonly #errors: unknown[] = []
  readonly #server = createServer((incoming, response) => {
    // Such as a request for the account's balance.
    if (incoming.method !== 'POST') return sendFault(response, { status: 404 })
    const protocol = selectProtocol(incoming)
    readRequest(incoming, protocol)
      .then((request) => this.#handleRequest(request, protocol, response))
      .catch((error: unknown) => {
        if (!incoming.complete) return
        this.#errors.push(error)
        sendFault(response, { status: 400, body: { error: { message: `the script threw: ${error}` } } })
      })
  })

  constructor(options: ModelOptions = {}) {
    this.#options = options
    this.#server.on('connect', ({ url = '' }, socket) => {
      this.refusedConnections.push(url)
      socket.destroy()
    })
  }

  /** The base URL to give a provider route. */
  get url(): string {
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}/v1`
  }

  /** Variables that route DSH's default provider to this server, disable telemetry and refuse proxied HTTPS. */
  get env(): Record<string, string> {
    return {
      ...TELEMETRY_DISABLED_ENV,
      DEEPSEEK_API_KEY: 'scripted-model-needs-no-key',
      DEEPSEEK_BASE_URL: this.url,
      DEEPSEEK_SEARCH_BASE_URL: this.url,
      HTTPS_PROXY: new URL(this.url).origin,
      NO_PROXY: '127.0.0.1,localhost',
    }
  }

  /** Responds to the next requests with `steps`. If `sessionId` is set, only that session's requests match. */
  play(steps: Step[], sessionId?: string): Playback {
    return this.#addScript(steps, { sessionId })
  }

  /** Rethrows the first error from a step function, so that a failed assertion in a step fails the test. */
  rethrow(): void {
    if (this.#errors.length > 0) throw this.#errors.splice(0)[0]
  }

  async listen(): Promise<void> {
    await once(this.#server.listen(0, '127.0.0.1'), 'listening')
  }

  close(): void {
    this.#server.close().closeAllConnections()
    this.rethrow()
  }

  #addScript(steps: Step[], selector: Pick<Script, 'sessionId' | 'prompt'>): Playback {
    const playback = new Playback(steps, this.#resultsByCallId)
    this.#scripts.push({ playback, subagents: new BackgroundSubagents(), ...selector })
    return playback
  }

  #findScript({ sessionId, messages }: ModelRequest): Script | undefined {
    const sessionScript = this.#scripts.findLast((script) => sessionId && script.sessionId === sessionId)
    if (sessionScript) return sessionScript
    const wasPrompted = (prompt: string) =>
      messages.some(({ role, text }) => role === 'user' && text.startsWith(prompt))
    const child = this.#scripts.findLast((script) => script.prompt && !script.sessionId && wasPrompted(script.prompt))
    if (child) {
      child.sessionId = sessionId
      return child
    }
    return this.#scripts.findLast((script) => !script.prompt && !(script.sessionId && sessionId))
  }

  #recordRequest(request: ModelRequest): void {
    this.requests.push(request)
    for (const { callId, text } of request.messages) {
      // Keep the first occurrence, because the host may prune a result later.
      if (callId && !this.#resultsByCallId.has(callId)) this.#resultsByCallId.set(callId, text)
    }
  }

  async #handleRequest(request: ModelRequest, protocol: RequestProtocol, response: ServerResponse): Promise<void> {
    this.#recordRequest(request)
    const { fallback = say('Done.'), title = say('Scripted session'), compaction = say('Summary.') } = this.#options
    const script = request.purpose === 'turn' ? this.#findScript(request) : undefined
    const isDeferred = script?.subagents.deferRequest(request)
    const playback = isDeferred ? undefined : script?.playback
    const index = playback ? playback.requests.push(request) - 1 : 0

    let step =
      playback?.steps[index] ?? { turn: isDeferred ? tool('wait_agent') : fallback, title, compaction }[request.purpose]
    while (typeof step === 'function') step = await step(request)
    if ('status' in step) return sendFault(response, step)

    const { calls = [] } = step
    const callIds = calls.map(() => `call_${randomUUID().slice(-12)}`)
    if (playback) playback.callIdsByStep[index] = callIds
    for (const [callIndex, { child }] of calls.entries()) {
      if (!child) continue
      playback?.children.push(this.#addScript(child.steps, { prompt: child.prompt }))
      script?.subagents.trackCall(callIds[callIndex] ?? '')
    }
    const usage = step.usage ??
      this.#options.usage ?? { input: estimateJsonTokens(request.body), output: estimateJsonTokens(step) }
    sendReply(response, protocol, { ...step, usage }, callIds)
  }
}
