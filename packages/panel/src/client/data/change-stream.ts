import { ALL_SECTIONS, EVENTS_ROUTE, ROUTE } from '../../protocol.ts'
import { ObservableValue } from '../observable-value.ts'

const RECONNECT_MS = 1000
const CHANNEL_NAME = 'belay.changes'

/** The ids of the changed sections, or `offline` if the stream is disconnected. */
type StreamMessage = readonly string[] | 'offline'
type Listener = (sectionIds: readonly string[]) => void

export const online = new ObservableValue(true)
const listeners = new Set<Listener>()
let disconnect: (() => void) | undefined

/** Calls `listener` with the ids of changed sections. The stream is open only while there is a listener. */
export function subscribeToChanges(listener: Listener): () => void {
  disconnect ??= connectWhileVisible()
  listeners.add(listener)
  return () => {
    listeners.delete(listener)
    // Deferred, so that the stream stays open when one view replaces another within a render.
    queueMicrotask(() => {
      if (listeners.size > 0) return
      disconnect?.()
      disconnect = undefined
    })
  }
}

export function reloadAllSections(): void {
  for (const listener of listeners) listener([ALL_SECTIONS])
}

function dispatchMessage(message: StreamMessage): void {
  online.set(message !== 'offline')
  if (message !== 'offline') for (const listener of listeners) listener(message)
}

function connectWhileVisible(): () => void {
  let stop = document.hidden ? undefined : connectSharedStream()
  const handleVisibilityChange = () => {
    stop?.()
    stop = document.hidden ? undefined : connectSharedStream()
    // The stream may have reconnected while this tab was hidden.
    if (stop) dispatchMessage([ALL_SECTIONS])
  }
  document.addEventListener('visibilitychange', handleVisibilityChange)
  return () => {
    document.removeEventListener('visibilitychange', handleVisibilityChange)
    stop?.()
  }
}

/** A browser allows six connections to a host and DSH holds one in each tab, so all tabs share one stream. */
function connectSharedStream(): () => void {
  const controller = new AbortController()
  const { signal } = controller
  const channel = new BroadcastChannel(CHANNEL_NAME)
  channel.onmessage = ({ data }) => dispatchMessage(data)
  const runAsLeader = () =>
    readStream(signal, (message) => {
      dispatchMessage(message)
      channel.postMessage(message)
    })
  // Web Locks require loopback or HTTPS. The request rejects only when `signal` aborts.
  if (isSecureContext) navigator.locks.request(CHANNEL_NAME, { signal }, runAsLeader).catch(() => {})
  else void runAsLeader()
  return () => {
    controller.abort()
    channel.close()
  }
}

async function readStream(signal: AbortSignal, onMessage: (message: StreamMessage) => void): Promise<void> {
  // EventSource does not reconnect after an error status, which the host returns during startup.
  while (!signal.aborted) {
    const source = new EventSource(`${ROUTE}/${EVENTS_ROUTE}`)
    source.onmessage = ({ data }) => onMessage(JSON.parse(data))
    await new Promise((resolve) => {
      source.onerror = signal.onabort = resolve
    })
    source.close()
    if (signal.aborted) return
    onMessage('offline')
    await new Promise((resolve) => setTimeout(resolve, RECONNECT_MS))
  }
}
