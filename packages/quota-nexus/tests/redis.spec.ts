import * as core from '@dsh-belay/core-engine'
import { beforeEach, expect, it } from 'vitest'
import * as quota from '../src/index.ts'
import { RedisCoordinator } from '../src/store/redis-coordinator.ts'
import { pollUntil } from './support/host.ts'
import { createRateLimitResponse, startProvider } from './support/provider.ts'
import { startRedis, startRedisCluster } from './support/redis.ts'
import { createPoolConfig, MODEL, startServices } from './support/services.ts'
import { captureStderr } from './support/stderr.ts'

let provider
let redis
let stderrWrites

beforeEach(async (test) => {
  redis = await startRedis(test)
  provider = await startProvider()
  stderrWrites = captureStderr()
})

/** Each instance has its own `DSH_HOME`, so they share state only through Redis. */
const startMachine = (config) =>
  startServices({
    url: provider.url,
    routes: ['a', 'b'],
    plugins: { core, quota },
    config: { redis: redis.url, ...config },
  })
const createCoordinator = (options = {}) =>
  new RedisCoordinator({ url: redis.url, onBreakerState() {}, onError() {}, ...options })

it('shares cooldowns', async () => {
  const config = { pools: createPoolConfig(['a', 'b']) }
  const [first, second] = [await startMachine(config), await startMachine(config)]
  provider.queue('a', createRateLimitResponse(5000))
  await first.ask()
  await second.ask()
  expect(provider.takeKeys().join('')).toBe('abb')
})

it('shares the concurrency limit', async () => {
  const config = { pools: createPoolConfig(['a', 'b'], {}, { maxConcurrent: 2 }) }
  const machines = [await startMachine(config), await startMachine(config), await startMachine(config)]
  const { promise: after, resolve: releaseResponse } = Promise.withResolvers()
  provider.otherwise = () => ({ after })
  const finishReasons = machines.flatMap(({ ask }) => [ask(), ask(), ask()])
  await pollUntil(() => provider.requests.length).toBe(4)
  await new Promise((resolve) => setTimeout(resolve, 450))
  expect(provider.takeKeys().sort().join('')).toBe('aabb')
  releaseResponse()
  expect((await Promise.all(finishReasons)).map(({ kind }) => kind)).toEqual(Array(9).fill('stop'))
})

it("renews an active holder's lease, and expires a closed holder's", async () => {
  const [holder, contender] = [createCoordinator({ leaseMs: 1800 }), createCoordinator()]
  await holder.acquireLease('a', 1)
  await new Promise((resolve) => setTimeout(resolve, 2000))
  expect(await contender.acquireLease('a', 1)).toBeUndefined()
  await holder.close()
  await pollUntil(() => contender.acquireLease('a', 1)).toBeTypeOf('function')
  await contender.close()
})

it('uses local state during a Redis outage, notifies the user, and reports its spending on recovery', async () => {
  const config = {
    pools: createPoolConfig(['a'], {}, { maxConcurrent: 1 }),
    prices: { [MODEL]: { input: 1000, cacheRead: 0, output: 0 } },
    budgets: { daily: 3 },
  }
  const first = await startMachine(config)
  await first.ask()
  await redis.stop()
  expect([await first.ask(), await first.ask()]).toEqual([{ kind: 'stop' }, { kind: 'stop' }])
  expect(stderrWrites.join()).toContain('Continuing with local state')
  expect(stderrWrites.join()).not.toContain(redis.password)

  await redis.start()
  await pollUntil(async () => (await first.ask()) && stderrWrites.join()).toContain('Redis is back')
  const second = await startMachine(config)
  expect((await second.ask()).failure.message).toContain('daily budget of $3.00 is used up: $3.00 spent')
})

it('times out when Redis stops responding', async () => {
  const { ask } = await startMachine({ pools: createPoolConfig(['a']) })
  await ask()
  redis.freeze()
  expect(await ask()).toEqual({ kind: 'stop' })
  expect(stderrWrites.join()).toContain('no response within')
})

/** Each request costs one dollar. */
const TEAM_CONFIG = {
  pools: createPoolConfig(['a', 'b']),
  prices: { [MODEL]: { input: 1000, cacheRead: 0, output: 0 } },
  budgets: { daily: 2 },
}

it('enforces the team budget in the first request after Redis closed an idle connection', async () => {
  const [first, second] = [await startMachine(TEAM_CONFIG), await startMachine(TEAM_CONFIG)]
  await first.ask()
  await second.ask()
  await second.stop()
  await redis.sendCommand('CLIENT', 'KILL', 'TYPE', 'normal')
  expect((await first.ask()).failure?.code).toBe('BELAY_BUDGET')
  expect(stderrWrites.join()).not.toContain('Redis')
})

it("restores leases, cooldowns and an offline machine's spending after Redis restarts empty", async () => {
  const receivedStates = []
  const [offline, holder] = [createCoordinator(), createCoordinator()]
  await offline.syncState('offline', new Map([['day', 3]]))
  offline.publishState({
    route: 'a',
    model: 'm',
    kind: 'rate',
    failures: 1,
    failedAt: 1,
    until: Date.now() + 1e6,
    clearedAt: 0,
    reason: '429',
  })
  await offline.close()
  await holder.syncState('holder', new Map([['day', 1]]))
  await holder.acquireLease('a', 1)
  await redis.stop()
  await redis.start()
  await pollUntil(() => redis.sendCommand('DBSIZE')).toBe(3)

  const newcomer = createCoordinator({ onBreakerState: (state) => receivedStates.push(state) })
  await newcomer.syncState('newcomer', new Map([['day', 0]]))
  expect(newcomer.getRemoteSpending('day')).toBe(4)
  expect(receivedStates).toMatchObject([{ route: 'a', kind: 'rate' }])
  expect(await newcomer.acquireLease('a', 1)).toBeUndefined()
  await Promise.all([holder.close(), newcomer.close()])
})

it('shares cooldowns, budgets and leases through Redis Cluster, also after a disconnect', async (test) => {
  const nodes = await startRedisCluster(test)
  const [first, second] = [
    await startMachine({ ...TEAM_CONFIG, redis: nodes[0].url }),
    await startMachine({ ...TEAM_CONFIG, redis: nodes[1].url }),
  ]
  provider.queue('a', createRateLimitResponse(5000))
  await first.ask()
  await second.ask()
  await second.stop()
  expect(provider.takeKeys().join('')).toBe('abb')
  for (const node of nodes) await node.sendCommand('CLIENT', 'KILL', 'TYPE', 'normal')
  expect((await first.ask()).failure?.code).toBe('BELAY_BUDGET')
  expect(stderrWrites.join()).not.toContain('Redis')

  const [holder, contender] = [createCoordinator({ url: nodes[0].url }), createCoordinator({ url: nodes[2].url })]
  for (const route of 'abcdef') {
    await holder.acquireLease(route, 1)
    expect(await contender.acquireLease(route, 1)).toBeUndefined()
  }
  await Promise.all([holder.close(), contender.close()])
})
