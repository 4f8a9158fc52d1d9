import assert from 'node:assert/strict'
import { startReceiver } from '../../packages/core-engine/tests/support/webhook-receiver.ts'

type EventType = 'turn-end' | 'work-lost' | 'refused'

interface ReceivedEvent {
  id: string
  event: string
  text: string
}

/** A loopback notification target whose first reply is an error, so that a delivery is retried. */
export async function startSoakReceiver() {
  const receiver = await startReceiver([{ status: 503 }])
  const listEvents = (): ReceivedEvent[] => receiver.listEvents()
  /** Delivery is at least once, and one event stands for the rest of a burst. */
  const countEvents = (type: EventType): number =>
    [...new Map(listEvents().map((event) => [event.id, event])).values()]
      .filter(({ event }) => event === type)
      .reduce((sum, { text }) => sum + Number(/And (\d+) more events? of this type/.exec(text)?.[1] ?? 1), 0)

  return {
    url: receiver.url,
    /** Asserts that each count is as `expected`, or with `atLeast` no lower. Returns the number of events. */
    assertEventCounts(expected: Partial<Record<EventType, number>>, { atLeast = false } = {}): number {
      const counts = Object.entries(expected).map(([type, expectedCount]) => {
        const count = countEvents(type as EventType)
        const isCorrect = atLeast ? count >= expectedCount : count === expectedCount
        assert.ok(isCorrect, `The receiver got ${count} ${type} events; expected ${expectedCount}.`)
        return count
      })
      return counts.reduce((sum, count) => sum + count)
    },
  }
}
