import type { ModelRequest } from './request.ts'

const STARTED_RESULT = /^started subagent (\S+)/
const TIMEOUT_RESULT = '{"timedOut":true}'

/**
 * Tracks one script's sub-agents on a host that runs them in the background (DSH 0.4).
 * The script is suspended until they report, so that its steps run in the same order on every host.
 */
export class BackgroundSubagents {
  readonly #callIds = new Set<string>()
  readonly #runningNames = new Set<string>()
  #deferredNotices: string[] = []

  /** Registers a call that may start a sub-agent. */
  trackCall(callId: string): void {
    this.#callIds.add(callId)
  }

  /** Whether to answer `request` with `wait_agent`. If not, its `notices` gain those of the requests that were. */
  deferRequest(request: ModelRequest): boolean {
    for (const { callId, text } of request.messages) {
      const name = callId && this.#callIds.delete(callId) && STARTED_RESULT.exec(text)?.[1]
      if (name) this.#runningNames.add(name)
    }
    if (request.lastResult.startsWith(TIMEOUT_RESULT)) this.#runningNames.clear()
    for (const word of request.notices.join(' ').split(/[^\w-]+/)) this.#runningNames.delete(word)

    const notices = [...this.#deferredNotices, ...request.notices]
    const isDeferred = this.#runningNames.size > 0
    this.#deferredNotices = isDeferred ? notices : []
    if (!isDeferred) request.notices = notices
    return isDeferred
  }
}
