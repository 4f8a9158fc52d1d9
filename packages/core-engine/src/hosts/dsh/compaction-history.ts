import { type FlatMessage, flattenMessages, isCheckpointMessage, type RequestMessage } from './request-messages.ts'

interface LogEvent {
  /** On a checkpoint, includes the sequence numbers of the messages that it replaced. */
  sourceEventSeqs?: readonly number[]
}

/** The part of a host session that reads its log. 0.1.0-rc.8 has `events`, and 0.4 has `eventAt`. */
interface SessionLog {
  header: { origin?: string; parentSession?: string }
  surface: { nodes: readonly number[] }
  events?: readonly LogEvent[]
  eventAt?(seq: number): LogEvent | undefined
  deriveEventMessage(event: LogEvent): RequestMessage | null
}

/**
 * The conversation up to the last message of a compaction `request`, with each earlier checkpoint preceded by the
 * messages that it replaced. It is read from the host's log, which records the source of every message: a summary's
 * text cannot prove who wrote what, and 0.4 omits the oldest messages from a `request` that exceeds the context window.
 */
export function readCompactionHistory(hostSession: object, request: readonly RequestMessage[]): FlatMessage[] {
  const log = hostSession as SessionLog
  const readEntry = (seq: number) => {
    const event = log.eventAt ? log.eventAt(seq) : log.events?.[seq]
    const message = event && log.deriveEventMessage(event)
    return message ? [{ message, sourceSeqs: event.sourceEventSeqs ?? [] }] : []
  }
  const surface = log.surface.nodes.flatMap(readEntry)
  const requestedIds = new Set(request.map(({ id }) => id))
  const lastIndex = surface.findLastIndex(({ message }) => requestedIds.has(message.id))
  if (lastIndex < 0) throw new Error("The session's log has none of the messages in the compaction request.")

  const history: RequestMessage[] = []
  const appendEntries = (entries: typeof surface): void => {
    for (const { message, sourceSeqs } of entries) {
      if (isCheckpointMessage(message)) appendEntries(sourceSeqs.flatMap(readEntry))
      history.push(message)
    }
  }
  appendEntries(surface.slice(0, lastIndex + 1))
  return flattenMessages(history, log.header.origin === 'subagent' ? log.header.parentSession : undefined)
}
