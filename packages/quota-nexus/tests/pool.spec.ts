import * as fc from 'fast-check'
import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest'
import { AccountRegistry } from '../src/accounts/account-registry.ts'
import { createBackoffs } from '../src/accounts/breaker.ts'
import { Lease } from '../src/accounts/lease.ts'
import { Pool } from '../src/pool/pool.ts'
import { mergeBreakerStates, parseBreakerState, serializeBreakerState } from '../src/store/breaker-state.ts'

const SEEDED = { seed: 9, numRuns: 100 }

beforeEach(() => void vi.useFakeTimers())
afterEach(() => void vi.useRealTimers())

function createFixture(strategy = 'priority', names = 'abc') {
  const shared = []
  const registry = new AccountRegistry({
    backoffs: createBackoffs(60_000),
    publishState: (breakerState) => shared.push(breakerState),
  })
  const accounts = [...names].map((name) => registry.getAccount(name, 'm'))
  return { registry, shared, accounts, pool: new Pool('main', { strategy, maxQueue: 100 }, accounts) }
}

const createLeaseRequest = (overrides = {}) => ({
  deadline: performance.now() + 600_000,
  canUseAccount: () => true,
  canProbe: () => false,
  onWait() {},
  ...overrides,
})
const getRemainingCooldownMs = (account) => account.blockingBreaker.deadline - performance.now()

function recordFailure(account, kind, retryAfterMs?) {
  const lease = new Lease(account)
  lease.recordFailure(kind, 'why', retryAfterMs)
  lease.release()
}

async function selectRoutes(pool, requestCount, overrides?) {
  let routeNames = ''
  for (let index = 0; index < requestCount; index++) {
    const lease = await pool.acquire(createLeaseRequest(overrides))
    lease.release()
    routeNames += lease.account.route.name
  }
  return routeNames
}

describe('strategies', () => {
  it.each([
    ['sticky', 'cccc', 'cccc'],
    ['priority', 'aaaa', 'bbbb'],
    ['round-robin', 'abca', 'bcbc'],
    ['least-recently-used', 'abca', 'bcbc'],
  ])('%s', async (strategy, healthy, withoutFirst) => {
    const { pool, accounts } = createFixture(strategy)
    expect(await selectRoutes(pool, 4, { preferredAccount: accounts[2] })).toBe(healthy)
    recordFailure(accounts[0], 'rate')
    expect(await selectRoutes(pool, 4, { preferredAccount: accounts[2] })).toBe(withoutFirst)
  })

  it('select a nearly exhausted account last, until its limit resets', async () => {
    const { pool, accounts } = createFixture('sticky', 'ab')
    accounts[0].setLimits([{ name: 'requests', limit: 100, remaining: 5, resetsAt: Date.now() + 5000 }], Date.now())
    expect(await selectRoutes(pool, 1, { preferredAccount: accounts[0] })).toBe('b')
    expect(await selectRoutes(pool, 1, { canUseAccount: (account) => account !== accounts[1] })).toBe('a')
    vi.advanceTimersByTime(5000)
    expect(await selectRoutes(pool, 1)).toBe('a')
  })
})

describe('breakers', () => {
  it('double the cooldown with each failed probe, up to the maximum', () => {
    const [account] = createFixture().accounts
    for (const expected of [500, 1000, 2000, 4000, 8000, 16_000, 30_000, 30_000]) {
      recordFailure(account, 'server')
      expect(getRemainingCooldownMs(account)).toBeGreaterThanOrEqual(expected * 0.8)
      expect(getRemainingCooldownMs(account)).toBeLessThanOrEqual(expected)
      vi.advanceTimersByTime(expected)
    }
    expect(account.breakers.rate.state.failures).toBe(0)
  })

  it('allow one probe when half-open, and all requests after it succeeds', async () => {
    const { pool, accounts } = createFixture()
    recordFailure(accounts[0], 'rate')
    vi.advanceTimersByTime(1000)
    const probe = await pool.acquire(createLeaseRequest())
    expect([probe.account, await selectRoutes(pool, 1)]).toEqual([accounts[0], 'b'])
    probe.recordSuccess()
    expect(await selectRoutes(pool, 1)).toBe('a')
  })

  it.each([
    [1000, 60_000],
    [60_000, 1000],
  ])('keep the longer cooldown of %i and %i ms, regardless of concurrent results', (first, second) => {
    const [account] = createFixture().accounts
    const leases = Array.from({ length: 4 }, () => new Lease(account))
    leases[0].recordFailure('rate', 'why', first)
    leases[1].recordFailure('rate', 'why', second)
    leases[2].recordFailure('rate', 'why')
    leases[3].recordSuccess()
    vi.advanceTimersByTime(59_999)
    expect([account.status, account.breakers.rate.state.failures]).toEqual(['resting', 1])
    vi.advanceTimersByTime(252)
    expect(account.status).toBe('ready')
  })

  it('ignore system clock changes', () => {
    const { accounts, registry, shared } = createFixture()
    recordFailure(accounts[0], 'rate', 60_000)
    vi.setSystemTime(Date.now() + 86_400_000)
    registry.mergeState({ ...shared[0] })
    accounts[0].updateStatus()
    expect(getRemainingCooldownMs(accounts[0])).toBeGreaterThanOrEqual(60_000)
  })

  it('open for one model on a rate limit, and for the route after three consecutive credential failures', () => {
    const { registry, accounts } = createFixture()
    const sibling = registry.getAccount('a', 'other')
    recordFailure(accounts[0], 'rate')
    recordFailure(sibling, 'credential')
    new Lease(sibling).recordSuccess()
    for (let refusals = 0; refusals < 3; refusals++) {
      expect(sibling.status).toBe('ready')
      recordFailure(sibling, 'credential')
    }
    expect([sibling, accounts[0]].map(({ blockingBreaker }) => blockingBreaker.state.kind)).toEqual([
      'credential',
      'credential',
    ])
    vi.advanceTimersByTime(60_000)
    expect(sibling.status).toBe('ready')
  })

  it('keep the Redis format of 0.1.0', () => {
    const json =
      '{"route":"a","model":"m","kind":"rate","failures":1,"failedAt":2,"until":3,"clearedAt":0,"reason":"429"}'
    expect(serializeBreakerState({ ...parseBreakerState(json), extra: true })).toBe(json)
  })

  it('merge states commutatively and idempotently', async () => {
    const breakerState = fc
      .record({
        failures: fc.integer({ min: 1, max: 3 }),
        failedAt: fc.nat(9),
        until: fc.integer({ min: 1, max: 9 }),
        clearedAt: fc.nat(9),
      })
      .filter(({ failedAt, clearedAt }) => failedAt > clearedAt)
    const cleared = fc.record({
      failures: fc.constant(0),
      failedAt: fc.constant(0),
      until: fc.constant(0),
      clearedAt: fc.nat(9),
    })
    const any = fc.oneof(breakerState, cleared).map((state) => ({ ...state, reason: '' }))
    const property = fc.property(any, any, (a, b) => {
      const merged = mergeBreakerStates(a, b)
      expect(merged).toEqual(mergeBreakerStates(b, a))
      expect(mergeBreakerStates(merged, b)).toBe(merged)
    })
    await fc.assert(property, SEEDED)
  })
})

describe('the queue', () => {
  it('grants leases in FIFO order', async () => {
    const { pool, accounts } = createFixture('priority', 'a')
    accounts[0].route.maxConcurrent = 1
    const served = []
    const acquireAndRelease = async (name) => {
      const lease = await pool.acquire(createLeaseRequest())
      served.push(name)
      lease.release()
    }
    const holder = await pool.acquire(createLeaseRequest())
    const waiting = [acquireAndRelease(1), acquireAndRelease(2)]
    holder.release()
    await Promise.all([...waiting, acquireAndRelease(3)])
    expect(served).toEqual([1, 2, 3])
  })

  it('denies a request as soon as no account can recover before its deadline', async () => {
    const { pool, accounts } = createFixture('priority', 'a')
    const inFlightLease = new Lease(accounts[0])
    recordFailure(accounts[0], 'rate', 5000)
    const waiting = pool.acquire(createLeaseRequest())
    inFlightLease.recordFailure('rate', 'why', 700_000)
    expect(await waiting).toBe('unavailable')
  })

  it('never leases a cooling or saturated account, and settles every request', async () => {
    const step = fc.tuple(
      fc.constantFrom('ask', 'ask', 'rate', 'server', 'balance', 'done', 'cancel', 'wait'),
      fc.nat(3000),
    )
    const strategy = fc.constantFrom('sticky', 'round-robin', 'least-recently-used')
    const property = fc.asyncProperty(
      strategy,
      fc.array(step, { maxLength: 60, size: 'max' }),
      async (strategy, steps) => {
        const { pool, accounts } = createFixture(strategy)
        for (const { route } of accounts) route.maxConcurrent = 2
        const [activeLeases, acquisitions, abortControllers] = [[], [], []]
        const trackLease = (lease) => {
          if (!(lease instanceof Lease)) return
          expect(lease.account.blockingBreaker).toBeUndefined()
          expect(lease.account.route.inFlight).toBeLessThanOrEqual(2)
          activeLeases.push(lease)
        }
        for (const [action, number] of steps) {
          if (action === 'ask') {
            abortControllers.push(new AbortController())
            acquisitions.push(
              pool.acquire(createLeaseRequest({ signal: abortControllers.at(-1).signal })).then(trackLease),
            )
          } else if (action === 'cancel') abortControllers[number % abortControllers.length]?.abort()
          else if (action !== 'wait') {
            const [lease] = activeLeases.splice(number % (activeLeases.length || 1), 1)
            if (action === 'done') lease?.recordSuccess()
            else lease?.recordFailure(action, 'why', number)
            lease?.release()
          }
          await vi.advanceTimersByTimeAsync(action === 'wait' ? number : 0)
        }
        await vi.advanceTimersByTimeAsync(600_000)
        await Promise.all(acquisitions)
        for (const lease of activeLeases) lease.release()
        expect([pool.queueLength, ...accounts.map(({ route }) => route.inFlight)]).toEqual([0, 0, 0, 0])
      },
    )
    await fc.assert(property, { ...SEEDED, numRuns: 50 })
  })
})
