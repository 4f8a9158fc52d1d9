export interface StreamError {
  /** The HTTP status that OpenRouter and Gemini state in `error.code`. */
  status?: number | undefined
  text: string
}

interface StreamEvent {
  type?: string
  error?: { code?: unknown } | null
  response?: { error?: { code?: unknown } | null }
}

const STOP_REASON = /"(?:finish_?reason|stop_reason|blockReason)": ?"(\w+)"/i

/**
 * Finds the error in the body of a 200 response: an error event, a JSON error instead of a stream, or else the stop
 * reason. Other events are ignored, because they may quote the prompt.
 */
export function findStreamError(body: string): StreamError | undefined {
  const payloads = body.trimStart().startsWith('{') ? [body] : (body.match(/(?<=^data:).*/gm) ?? [])
  for (const payload of payloads) {
    const event = parseEvent(payload)
    const error = event?.error ?? event?.response?.error
    if (!error && event?.type !== 'error') continue
    const code = Number(error?.code)
    return { status: code >= 400 && code < 600 ? code : undefined, text: JSON.stringify(error ?? event) }
  }
  const stopReason = STOP_REASON.exec(body)?.[1]
  return stopReason ? { text: stopReason } : undefined
}

/** Returns `undefined` for `[DONE]` and for a truncated event. */
function parseEvent(payload: string): StreamEvent | undefined {
  try {
    return JSON.parse(payload)
  } catch {
    return undefined
  }
}
