const RESPONSE_TIMEOUT_MS = 1000
const MIN_RECONNECT_DELAY_MS = 250
const MAX_RECONNECT_DELAY_MS = 2000
const RECONNECT_DELAY_FACTOR = 1.05

/** Sends a command that has exactly one key, so that Redis Cluster can route it. */
export type SendCommand = <Reply>(key: string, command: string[]) => Promise<Reply>

interface Client {
  send: SendCommand
  destroy(): void
}

export interface RedisConnectionOptions {
  url: string
  /** Runs on each new connection, before any other command. */
  onConnect(send: SendCommand): Promise<unknown>
  /** Called with the error message when Redis becomes unavailable, and with `undefined` when it recovers. */
  onError(message: string | undefined): void
}

class TimeoutError extends Error {}

/** A connection to a Redis server or cluster that reconnects by itself. No method rejects. */
export class RedisConnection {
  lastError: string | undefined
  readonly #options: RedisConnectionOptions
  readonly #running = new Set<Promise<unknown>>()
  #client: Promise<Client> | undefined
  #reconnectTimer: NodeJS.Timeout | undefined
  /** Set after a timeout, until a background reconnection succeeds, so that not every request waits for one. */
  #isUnresponsive = false
  #reconnectDelayMs = MIN_RECONNECT_DELAY_MS
  #isClosed = false

  constructor(options: RedisConnectionOptions) {
    this.#options = options
  }

  /** `operation` must be idempotent: it runs again if an established connection fails. Returns `undefined` on failure. */
  async run<Result>(operation: (send: SendCommand) => Promise<Result>): Promise<Result | undefined> {
    if (this.#isUnresponsive) return undefined
    const running = this.#runWithRetry(operation, this.#client !== undefined)
    this.#running.add(running)
    return running.finally(() => this.#running.delete(running))
  }

  async close(): Promise<void> {
    await Promise.all(this.#running)
    this.#isClosed = true
    clearTimeout(this.#reconnectTimer)
    this.#discardClient(this.#client)
  }

  async #runWithRetry<Result>(
    operation: (send: SendCommand) => Promise<Result>,
    canRetry: boolean,
  ): Promise<Result | undefined> {
    if (this.#isClosed) return undefined
    const client = this.#client ?? this.#connect()
    try {
      const result = await withTimeout(operation((await client).send))
      this.#isUnresponsive = false
      this.#reconnectDelayMs = MIN_RECONNECT_DELAY_MS
      this.#reportStatus(undefined)
      return result
    } catch (error) {
      this.#discardClient(client)
      if (canRetry) return this.#runWithRetry(operation, false)
      const { message, code, name } = error as NodeJS.ErrnoException
      this.#isUnresponsive = error instanceof TimeoutError
      this.#reportStatus(message || code || name)
      return undefined
    }
  }

  #connect(): Promise<Client> {
    const connecting: Promise<Client> = createRedisClient(this.#options.url, () =>
      this.#discardClient(connecting),
    ).then(async (client) => {
      await destroyOnFailure(client, this.#options.onConnect(client.send))
      return client
    })
    this.#client = connecting
    return connecting
  }

  /** Reconnects without waiting for a request, so that a restarted server gets this process's state back. */
  #discardClient(client: Promise<Client> | undefined): void {
    if (!client || client !== this.#client) return
    this.#client = undefined
    client.then(({ destroy }) => destroy()).catch(() => {})
    clearTimeout(this.#reconnectTimer)
    if (this.#isClosed) return
    this.#reconnectTimer = setTimeout(
      () => void this.#runWithRetry(async () => {}, false),
      this.#reconnectDelayMs,
    ).unref()
    this.#reconnectDelayMs = Math.min(this.#reconnectDelayMs * RECONNECT_DELAY_FACTOR, MAX_RECONNECT_DELAY_MS)
  }

  #reportStatus(message: string | undefined): void {
    if (this.#isClosed || Boolean(message) === Boolean(this.lastError)) return
    this.lastError = message
    this.#options.onError(message)
  }
}

/** Connects to `redisUrl`, and to the whole cluster if the server is a cluster node. */
async function createRedisClient(redisUrl: string, onDisconnect: () => void): Promise<Client> {
  const { createClient, createCluster } = await import('@redis/client')
  const url = redisUrl.replace(/^valkey/, 'redis')
  const socket = { reconnectStrategy: false } as const
  const server = createClient({ url, RESP: 3, maintNotifications: 'disabled', socket }).on('error', onDisconnect)
  const client: Client = {
    send: (_key, command) => server.sendCommand(command),
    destroy: () => void (server.isOpen && server.destroy()),
  }
  server.unref()
  const { mode } = await destroyOnFailure(
    client,
    server.connect().then(() => server.sendCommand<{ mode: string }>(['HELLO'])),
  )
  if (mode !== 'cluster') return client
  client.destroy()
  const { username, password, protocol } = new URL(url)
  const cluster = createCluster({
    rootNodes: [{ url }],
    RESP: 3,
    defaults: {
      maintNotifications: 'disabled',
      socket: protocol === 'rediss:' ? { ...socket, tls: true } : socket,
      ...(username && { username: decodeURIComponent(username) }),
      ...(password && { password: decodeURIComponent(password) }),
    },
  })
  cluster.on('error', onDisconnect).on('node-error', onDisconnect)
  const clusterClient: Client = {
    send: (key, command) => cluster.sendCommand(key, false, command),
    destroy: () => void (cluster.isOpen && cluster.destroy()),
  }
  await destroyOnFailure(clusterClient, cluster.connect())
  for (const node of cluster.masters) node.client?.unref()
  return clusterClient
}

async function destroyOnFailure<Result>(client: Client, operation: Promise<Result>): Promise<Result> {
  try {
    return await withTimeout(operation)
  } catch (error) {
    client.destroy()
    throw error
  }
}

function withTimeout<Result>(operation: Promise<Result>): Promise<Result> {
  const { promise: timeout, reject } = Promise.withResolvers<never>()
  const timer = setTimeout(
    () => reject(new TimeoutError(`no response within ${RESPONSE_TIMEOUT_MS} ms`)),
    RESPONSE_TIMEOUT_MS,
  )
  return Promise.race([operation, timeout]).finally(() => clearTimeout(timer))
}
