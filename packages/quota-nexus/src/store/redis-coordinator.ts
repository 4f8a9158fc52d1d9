import { randomUUID } from 'node:crypto'
import { getOrCreate } from '@dsh-belay/core-engine/internal'
import {
  type BreakerState,
  getBreakerKey,
  mergeBreakerStates,
  parseBreakerState,
  serializeBreakerState,
} from './breaker-state.ts'
import { RedisConnection, type SendCommand } from './redis-connection.ts'

const PREFIX = 'belay:quota:v1:'
const BREAKER_STREAM_KEY = `${PREFIX}holds`
const MAX_STREAM_LENGTH = '5000'
const SPENDING_TTL_SECONDS = String(62 * 86_400)

/** Expiry uses the Redis clock, so machine clocks need not agree. The holder renews with the same script. */
const ACQUIRE_LEASE_SCRIPT = `
  local time = redis.call('TIME')
  local now = time[1] * 1000 + math.floor(time[2] / 1000)
  redis.call('ZREMRANGEBYSCORE', KEYS[1], '-inf', now)
  if not redis.call('ZSCORE', KEYS[1], ARGV[1]) and redis.call('ZCARD', KEYS[1]) >= tonumber(ARGV[2]) then return 0 end
  redis.call('ZADD', KEYS[1], now + ARGV[3], ARGV[1])
  redis.call('PEXPIRE', KEYS[1], ARGV[3])
  return 1`

interface RemoteLease {
  key: string
  id: string
}

export interface RedisCoordinatorOptions {
  url: string
  /** Lease TTL, after which the lease of a crashed holder expires. */
  leaseMs?: number
  onBreakerState(breakerState: BreakerState): void
  /** Called with the error message when Redis becomes unavailable, and with `undefined` when it recovers. */
  onError(message: string | undefined): void
}

/**
 * Shares state between machines through Redis or Valkey. No method rejects: without Redis, each machine uses local
 * state. Each new connection writes back all known state, which a restarted server may have lost.
 */
export class RedisCoordinator {
  readonly #options: RedisCoordinatorOptions
  readonly #connection: RedisConnection
  readonly #leaseMs: number
  readonly #knownStates = new Map<string, BreakerState>()
  readonly #unsentStates = new Map<string, BreakerState>()
  /** Each store's total, by spending scope and store id. */
  readonly #totals = new Map<string, Map<string, number>>()
  readonly #heldLeases = new Set<RemoteLease>()
  #storeId = ''
  #lastEntryId = '0'

  constructor(options: RedisCoordinatorOptions) {
    this.#options = options
    this.#leaseMs = options.leaseMs ?? 30_000
    this.#connection = new RedisConnection({ ...options, onConnect: (send) => this.#restoreState(send) })
  }

  get lastError(): string | undefined {
    return this.#connection.lastError
  }

  /** Returns the other machines' spending in `scope` as of the last `syncState`. */
  getRemoteSpending(scope: string): number {
    return [...(this.#totals.get(scope) ?? [])].reduce(
      (sum, [id, total]) => (id === this.#storeId ? sum : sum + total),
      0,
    )
  }

  publishState(breakerState: BreakerState): void {
    this.#recordState(breakerState)
    this.#unsentStates.set(getBreakerKey(breakerState), breakerState)
    void this.#connection.run((send) => this.#sendStates(send))
  }

  /**
   * Synchronizes breaker states and spending in one round trip. Each store reports its cumulative total under
   * `storeId`, so the call is idempotent and spending during an outage is reported afterwards.
   */
  async syncState(storeId: string, spending: ReadonlyMap<string, number>): Promise<void> {
    this.#storeId = storeId
    for (const scope of this.#totals.keys()) if (!spending.has(scope)) this.#totals.delete(scope)
    for (const [scope, amount] of spending) getOrCreate(this.#totals, scope, () => new Map()).set(storeId, amount)
    await this.#connection.run((send) =>
      Promise.all([this.#sendStates(send), this.#readStates(send), this.#exchangeTotals(send, (id) => id === storeId)]),
    )
  }

  /** Returns a release function, or `undefined` if all `maxConcurrent` leases of `route` are held. */
  async acquireLease(route: string, maxConcurrent: number): Promise<(() => void) | undefined> {
    const lease = { key: `${PREFIX}leases:${route}`, id: randomUUID() }
    if ((await this.#connection.run((send) => this.#writeLease(send, lease, maxConcurrent))) === 0) return undefined
    this.#heldLeases.add(lease)
    const renewalTimer = setInterval(
      () => this.#connection.run((send) => this.#writeLease(send, lease)),
      this.#leaseMs / 3,
    ).unref()
    return () => {
      clearInterval(renewalTimer)
      this.#heldLeases.delete(lease)
      void this.#connection.run((send) => send(lease.key, ['ZREM', lease.key, lease.id]))
    }
  }

  close(): Promise<void> {
    return this.#connection.close()
  }

  #restoreState(send: SendCommand): Promise<unknown> {
    for (const [key, state] of this.#knownStates) if (state.until > Date.now()) this.#unsentStates.set(key, state)
    const leases = [...this.#heldLeases].map((lease) => this.#writeLease(send, lease))
    return Promise.all([...leases, this.#sendStates(send), this.#exchangeTotals(send, () => true)])
  }

  /** Without `maxConcurrent`, the lease is written regardless of the limit, because its request is already running. */
  #writeLease(send: SendCommand, { key, id }: RemoteLease, maxConcurrent = Number.MAX_SAFE_INTEGER): Promise<number> {
    return send(key, ['EVAL', ACQUIRE_LEASE_SCRIPT, '1', key, id, `${maxConcurrent}`, `${this.#leaseMs}`])
  }

  /** Writes the totals of the stores that `shouldWrite` selects, and reads all. */
  async #exchangeTotals(send: SendCommand, shouldWrite: (storeId: string) => boolean): Promise<void> {
    const exchanges = [...this.#totals].map(async ([scope, totals]) => {
      const key = `${PREFIX}spent:${scope}`
      const members = [...totals].flatMap(([id, total]) => (shouldWrite(id) ? [String(total), id] : []))
      const [, , rows] = await Promise.all([
        send(key, ['ZADD', key, 'GT', ...members]),
        send(key, ['EXPIRE', key, SPENDING_TTL_SECONDS]),
        send<[string, number][]>(key, ['ZRANGE', key, '0', '-1', 'WITHSCORES']),
      ])
      for (const [id, total] of rows) totals.set(id, total)
    })
    await Promise.all(exchanges)
  }

  async #sendStates(send: SendCommand): Promise<void> {
    const writes = [...this.#unsentStates].map(async ([key, breakerState]) => {
      const entry = ['hold', serializeBreakerState(breakerState)]
      await send(BREAKER_STREAM_KEY, ['XADD', BREAKER_STREAM_KEY, 'MAXLEN', '~', MAX_STREAM_LENGTH, '*', ...entry])
      if (this.#unsentStates.get(key) === breakerState) this.#unsentStates.delete(key)
    })
    await Promise.all(writes)
  }

  async #readStates(send: SendCommand): Promise<void> {
    const command = ['XRANGE', BREAKER_STREAM_KEY, `(${this.#lastEntryId}`, '+']
    for (const [id, [, json]] of await send<[string, [string, string]][]>(BREAKER_STREAM_KEY, command)) {
      this.#lastEntryId = id
      const breakerState = parseBreakerState(json)
      if (!breakerState) continue
      this.#recordState(breakerState)
      this.#options.onBreakerState(breakerState)
    }
  }

  #recordState(breakerState: BreakerState): void {
    const key = getBreakerKey(breakerState)
    this.#knownStates.set(key, mergeBreakerStates(this.#knownStates.get(key) ?? breakerState, breakerState))
  }
}
