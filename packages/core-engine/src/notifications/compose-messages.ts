import { formatCount } from '../util/text.ts'
import type { ChatFormat, OutgoingEvent } from './chat-formats.ts'

/** A burst's further events of one type are replaced by their count. */
const MAX_EVENTS_PER_TYPE = 5
const SEPARATOR = '\n\n'

const TITLES: Record<OutgoingEvent['event'], string> = {
  question: 'a question is waiting',
  refused: 'a call was refused',
  'work-lost': 'work was lost',
  stopped: 'the run was stopped',
  budget: 'budget',
  'turn-end': 'the turn ended',
  test: 'test',
}

export interface ChatMessage {
  text: string
  events: OutgoingEvent[]
}

/** Groups a burst of `events` into as few messages as `format` allows. */
export function composeMessages(events: readonly OutgoingEvent[], format: ChatFormat): ChatMessage[] {
  const messages: ChatMessage[] = []
  for (const event of limitEventsPerType(events)) {
    const text = formatEvent(event, format)
    const last = messages.at(-1)
    if (last && Buffer.byteLength(last.text + SEPARATOR + text) <= format.maxTextBytes) {
      last.text += SEPARATOR + text
      last.events.push(event)
    } else messages.push({ text, events: [event] })
  }
  return messages
}

function limitEventsPerType(events: readonly OutgoingEvent[]): OutgoingEvent[] {
  const groups = Map.groupBy(events, ({ event, workspace }) => `${event} ${workspace}`)
  return [...groups.values()].flatMap((group) => {
    if (group.length <= MAX_EVENTS_PER_TYPE + 1) return group
    // The newest event is kept too, since it may be a turn's final status.
    const [firstOmitted, ...rest] = group.splice(MAX_EVENTS_PER_TYPE - 1, group.length - MAX_EVENTS_PER_TYPE)
    const text = `And ${formatCount(rest.length + 1, 'more event')} of this type.`
    return firstOmitted ? group.toSpliced(-1, 0, { ...firstOmitted, text, command: 'belay report' }) : group
  })
}

/** Truncates the event's text, never its command. */
function formatEvent({ event, text, command, workspace }: OutgoingEvent, format: ChatFormat): string {
  const { escapeText = (unescaped) => unescaped, maxTextBytes } = format
  const heading = escapeText(`Belay: ${TITLES[event]}${workspace ? ` in ${workspace}` : ''}`)
  const footer = command ? truncateToBytes(escapeText(`\nNext: ${command}`), maxTextBytes / 4) : ''
  const start = `${truncateToBytes(heading, maxTextBytes / 4)}\n${escapeText(text)}`
  return truncateToBytes(start, maxTextBytes - Buffer.byteLength(footer)) + footer
}

function truncateToBytes(text: string, maxBytes: number): string {
  if (Buffer.byteLength(text) <= maxBytes) return text
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(Math.floor(maxBytes) - Buffer.byteLength('…')))
  return `${text.slice(0, read)}…`
}
