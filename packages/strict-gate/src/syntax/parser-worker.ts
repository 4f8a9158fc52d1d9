import type { EventEmitter } from 'node:events'

const TIMEOUT_MS = 10_000
const IDLE_TIMEOUT_MS = 300_000

/** A thread or process that responds to each request with one message, or exits. */
interface Connection {
  events: EventEmitter
  send(request: object): void
  kill(): void
}

const runningWorkers = new Set<ParserWorker<unknown>>()

export function stopParserWorkers(): void {
  for (const worker of runningWorkers) worker.stop()
}

/** Isolates a parser that could block or crash the host. Starts on demand and stops after `IDLE_TIMEOUT_MS`. */
export class ParserWorker<Result> {
  readonly #createConnection: () => Connection
  #connection: Connection | undefined
  #idleTimer: NodeJS.Timeout | undefined
  #queue: Promise<unknown> = Promise.resolve()

  constructor(createConnection: () => Connection) {
    this.#createConnection = createConnection
  }

  sendRequest(request: object): Promise<Result> {
    const response = this.#queue.then(() => this.#sendAndWait(request))
    this.#queue = response.catch(() => {})
    return response
  }

  stop(): void {
    clearTimeout(this.#idleTimer)
    this.#connection?.kill()
    this.#connection = undefined
    runningWorkers.delete(this)
  }

  #connect(): Connection {
    const connection = this.#createConnection()
    const handleDisconnect = () => this.#connection === connection && this.stop()
    connection.events.on('exit', handleDisconnect).on('error', handleDisconnect)
    runningWorkers.add(this)
    return connection
  }

  async #sendAndWait(request: object): Promise<Result> {
    clearTimeout(this.#idleTimer)
    this.#connection ??= this.#connect()
    const { events, send } = this.#connection
    const { promise, resolve, reject } = Promise.withResolvers<Result>()
    const handleExit = () => reject(new Error('it nests too deeply for the parser'))
    const timeoutTimer = setTimeout(() => {
      reject(new Error(`parsing took more than ${TIMEOUT_MS / 1000} s`))
      this.stop()
    }, TIMEOUT_MS)
    events.on('message', resolve).on('exit', handleExit).on('error', reject)
    try {
      send(request)
      return await promise
    } finally {
      events.off('message', resolve).off('exit', handleExit).off('error', reject)
      clearTimeout(timeoutTimer)
      this.#idleTimer = setTimeout(() => this.stop(), IDLE_TIMEOUT_MS).unref()
    }
  }
}
