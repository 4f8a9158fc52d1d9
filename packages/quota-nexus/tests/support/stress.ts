/**
 * Sends concurrent requests to randomly failing accounts, and compares recorded usage with the provider's billed
 * totals.
 */
import { Storage } from '@dsh-belay/core-engine/internal'
import { QUOTA_SCHEMA } from '../../src/store/schema.ts'
import { type MockProvider, type MockResponse, startProvider } from './provider.ts'
import {
  createFailedStream,
  createInFlightError,
  DAILY_LIMIT,
  MONTHLY_CAP,
  REQUEST_TOO_LARGE,
} from './provider-errors.ts'
import { createPoolConfig, type Services, type ServicesOptions, startServices } from './services.ts'

const ROUTES = ['a', 'b', 'c', 'dead', 'capped', 'daily', 'g', 'h']
const CALLERS = 64
const MAX_CONCURRENT = 12
const RETRY_AFTER_MS = 80

export interface StressTestOptions {
  requests: number
  seed: number
  strategy: string
  plugins: NonNullable<ServicesOptions['plugins']>
}

function createSeededResponder(seed: number): (request: { key: string }) => MockResponse {
  let state = seed
  const random = () => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0
    return state / 2 ** 32
  }
  return ({ key }) => {
    const draw = random()
    if (key === 'dead') return { status: 401 }
    if (key === 'capped') return MONTHLY_CAP
    if (key === 'daily') return DAILY_LIMIT
    if (draw < 0.04) return { status: 429, headers: { 'retry-after-ms': String(RETRY_AFTER_MS) } }
    if (draw < 0.05) return { status: 503 }
    if (draw < 0.055) return { fate: 'reset' }
    if (draw < 0.06) return createFailedStream('error', { code: 502, message: 'Provider disconnected' })
    if (draw < 0.065) return createFailedStream('insufficient_system_resource')
    if (draw < 0.07) return createInFlightError({ 'retry-after-ms': String(RETRY_AFTER_MS) })
    if (draw < 0.075) return REQUEST_TOO_LARGE
    return { usage: { input: 1 + Math.floor(random() * 9000), output: 200 + Math.floor(random() * 900) } }
  }
}

/** Observes requests between the pool and the routes, where the pool's state at send time is known exactly. */
function monitorRoutes({ ctx }: Services) {
  const observations = { sentWhileCooling: 0, maxInFlight: 0 }
  const state = new Map(ROUTES.map((route) => [route, { coolUntil: 0, inFlight: 0 }]))
  ctx.on('llm/stream', async function* ({ provider }, next) {
    const route = state.get(provider)
    if (!route) return yield* next()
    if (performance.now() < route.coolUntil) observations.sentWhileCooling++
    observations.maxInFlight = Math.max(observations.maxInFlight, ++route.inFlight)
    for await (const chunk of next()) {
      if (chunk.type === 'finish') {
        route.inFlight--
        if (chunk.reason.kind === 'error' && /with 429|Insufficient credits/.test(chunk.reason.failure.message))
          route.coolUntil = performance.now() + RETRY_AFTER_MS
      }
      yield chunk
    }
  })
  return observations
}

async function countActiveLeases({ ctx }: Services): Promise<number> {
  const accounts = ctx.belay.status.sections.flatMap(({ panes }) => panes).find(({ id }) => id === 'accounts')
  const cards = (await accounts?.load({ values: {} }))?.items ?? []
  const gauges = cards.flatMap(({ facts = [] }) =>
    facts.filter(({ value }) => String(value).endsWith(`/ ${MAX_CONCURRENT}`)),
  )
  if (gauges.length !== ROUTES.length) throw new Error('the account cards do not show their leases')
  return gauges.reduce((sum, { value }) => sum + Number.parseInt(String(value), 10), 0)
}

function readUsageTotals({ dshHome }: Services): MockProvider['billed'] | undefined {
  const storage = new Storage(`${dshHome}/belay`)
  const sums = ['requests', 'input', 'cacheRead', 'cacheWrite', 'output'].map((name) => `sum(${name}) AS ${name}`)
  const ledger = storage.open(QUOTA_SCHEMA).get<MockProvider['billed']>(`SELECT ${sums} FROM usage`)
  storage.close()
  return ledger && { ...ledger }
}

export async function runStressTest({ requests, seed, strategy, plugins }: StressTestOptions) {
  const provider = await startProvider()
  provider.otherwise = createSeededResponder(seed)
  const config = { pools: createPoolConfig(ROUTES, { strategy }, { maxConcurrent: MAX_CONCURRENT }) }
  const services = await startServices({ url: provider.url, routes: ROUTES, plugins, config })
  const observations = monitorRoutes(services)
  let [started, failed] = [0, 0]
  const runCaller = async (index: number) => {
    const sessionId = services.session(`caller-${index}`)
    while (started++ < requests) if ((await services.ask({ sessionId }))?.kind !== 'stop') failed++
  }
  await Promise.all(Array.from({ length: CALLERS }, (_, index) => runCaller(index)))
  const leakedLeases = await countActiveLeases(services)
  await services.stop()
  const faults = provider.requests.length - provider.billed.requests
  return { ...observations, failed, faults, leakedLeases, ledger: readUsageTotals(services), billed: provider.billed }
}
