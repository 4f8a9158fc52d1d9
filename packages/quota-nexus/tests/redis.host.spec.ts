import { belay, startHost } from '@dsh-belay/testkit'
import { expect, it } from 'vitest'
import { getCompactFields, getPoolRoute, PLUGINS, pollUntil, sendRequest } from './support/host.ts'
import { createRateLimitResponse, startProvider } from './support/provider.ts'
import { startRedis } from './support/redis.ts'

it('two hosts with separate homes share leases, cooldowns and budgets, and continue when Redis stops', async (test) => {
  const [redis, provider] = [await startRedis(test), await startProvider()]
  const createRoute = (apiKeyEnv) => ({ protocol: 'openai', baseURL: provider.url, apiKeyEnv })
  const config = {
    redis: redis.url,
    routes: { a: createRoute('A_KEY'), b: createRoute('B_KEY') },
    pools: {
      main: {
        accounts: [
          { route: 'a', model: 'm', maxConcurrent: 1 },
          { route: 'b', model: 'm' },
        ],
      },
    },
    prices: { m: { input: 1000, cacheRead: 0, output: 0 } },
    budgets: { monthly: 3 },
  }
  const options = { plugins: PLUGINS, config: { 'quota-nexus': config }, env: { A_KEY: 'a', B_KEY: 'b' } }
  const [first, second] = [await startHost(options), await startHost(options)]

  const { promise: after, resolve: releaseResponse } = Promise.withResolvers()
  provider.queue('a', { ...createRateLimitResponse(5000), after })
  const pendingRequest = sendRequest(first, getPoolRoute('main'))
  await pollUntil(() => provider.requests.length).toBe(1)
  await sendRequest(second, getPoolRoute('main'))
  releaseResponse()
  await pendingRequest
  await sendRequest(second, getPoolRoute('main'))
  expect(provider.takeKeys().join('')).toBe('abbb')
  expect((await getCompactFields(second)).Cooldown.value).toBe('a/m')

  await second.stop()
  expect((await sendRequest(first, getPoolRoute('main'))).failure.message).toContain(
    'monthly budget of $3.00 is used up',
  )
  expect(JSON.parse((await belay(['quota', 'report', '--json'], { home: first.home })).stdout).total.USD).toBe(1)

  await redis.stop()
  await sendRequest(first, getPoolRoute('main'))
  expect((await getCompactFields(first)).Redis.value).toBe('unreachable; going on with local state')
})
