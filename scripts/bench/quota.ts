import assert from 'node:assert/strict'
import { once } from 'node:events'
import { createRequire } from 'node:module'
import { createCleanupScope, scratchDir, spawnProcess } from '@dsh-belay/testkit'
import { startProvider } from '../../packages/quota-nexus/tests/support/provider.ts'
import {
  createMessageHistory,
  createPoolConfig,
  MODEL,
  startServices,
} from '../../packages/quota-nexus/tests/support/services.ts'
import { runStressTest } from '../../packages/quota-nexus/tests/support/stress.ts'
import { computeMedian, importBuilt, type Metric, printTable, timeInterleaved } from './lib/index.ts'

const LOAD_TEST_REQUESTS = 10_000
const LIMIT_HEADERS = Object.fromEntries(
  ['requests', 'tokens'].flatMap((name) => [
    [`x-ratelimit-limit-${name}`, '30000'],
    [`x-ratelimit-remaining-${name}`, '29000'],
    [`x-ratelimit-reset-${name}`, '6m0s'],
  ]),
)
const COMPLETION = { id: 'c', choices: [{ index: 0, message: { role: 'assistant', content: 'Here is the answer.' } }] }

const plugins = {
  core: await importBuilt<typeof import('../../packages/core-engine/src/index.ts')>('core-engine'),
  quota: await importBuilt<typeof import('../../packages/quota-nexus/src/index.ts')>('quota-nexus'),
}

async function startGateway(): Promise<string> {
  const server = createRequire(import.meta.url).resolve('@portkey-ai/gateway/build/start-server.js')
  const args = ['--import', new URL('quota/loopback-only.ts', import.meta.url).href, server, '--headless']
  const { child, exited } = spawnProcess(process.execPath, args, {
    cwd: scratchDir().dir,
    env: { NODE_ENV: 'production' },
    ipc: true,
  })
  const [port] = await Promise.race([once(child, 'message'), exited.then(({ stderr }) => assert.fail(stderr))])
  return `http://127.0.0.1:${port}`
}

/**
 * Each candidate sends a real request to the same loopback provider. Overhead is its time minus its baseline's time.
 */
async function measureOverhead(): Promise<Metric[]> {
  const [provider, gateway] = [await startProvider(), await startGateway()]
  provider.otherwise = ({ key }) => ({ headers: LIMIT_HEADERS, ...(key === 'unstreamed' && { body: COMPLETION }) })
  const routes = ['a', 'b']
  const stock = await startServices({ url: provider.url, routes })
  const plain = await startServices({ url: provider.url, routes, plugins })
  const full = await startServices({
    url: provider.url,
    routes,
    plugins,
    config: { pools: createPoolConfig(routes), budgets: { daily: 1e6 } },
  })
  const metrics: Metric[] = []
  for (const [size, turns, rounds] of [
    ['1 message', 1, 3000],
    ['200 messages, 100 kB', 200, 1500],
  ] as const) {
    const messages = createMessageHistory(turns)
    const createRequestSender = (services: typeof stock, route: object) => {
      const request = { ...route, messages, sessionId: services.session(size) }
      return async () =>
        assert.equal((await services.ask({ ...request, signal: new AbortController().signal }))?.kind, 'stop')
    }
    const body = JSON.stringify({ model: MODEL, messages: messages.map(({ content }) => ({ role: 'user', content })) })
    const headers = {
      'content-type': 'application/json',
      authorization: 'Bearer unstreamed',
      'x-portkey-provider': 'openai',
      'x-portkey-custom-host': `${provider.url}/v1`,
    }
    const createHttpSender = (url: string) => async () => {
      const response = await fetch(`${url}/v1/chat/completions`, { method: 'POST', headers, body })
      assert.match(await response.text(), /Here is the answer/)
      provider.takeKeys()
    }
    const inputs = Array.from({ length: rounds })
    const direct = { provider: 'a', model: MODEL }
    const ours = await timeInterleaved(
      {
        stock: createRequestSender(stock, direct),
        plain: createRequestSender(plain, direct),
        full: createRequestSender(full, {}),
      },
      { inputs },
    )
    const theirs = await timeInterleaved(
      { bare: createHttpSender(provider.url), gateway: createHttpSender(gateway) },
      { inputs },
    )
    const computeOverhead = (times: number[], baseline: number[]) =>
      computeMedian(times.map((time, index) => time - (baseline[index] ?? 0)))
    const peer = computeOverhead(theirs.gateway, theirs.bare)
    metrics.push(
      { figure: `No configuration, ${size}`, ours: computeOverhead(ours.plain, ours.stock), peer, unit: 'µs' },
      { figure: `Pool and budget, ${size}`, ours: computeOverhead(ours.full, ours.stock), peer, unit: 'µs' },
    )
  }
  return metrics
}

async function measureUnderFaults(): Promise<Metric[]> {
  const result = await runStressTest({ requests: LOAD_TEST_REQUESTS, seed: 2027, strategy: 'sticky', plugins })
  const { ledger, billed } = result
  const differences = Object.entries(billed).map(([name, total]) =>
    Math.abs(total - (ledger?.[name as keyof typeof billed] ?? 0)),
  )
  return [
    { figure: 'Requests answered', ours: billed.requests },
    { figure: 'Faults met', ours: result.faults },
    { figure: 'Requests failed', ours: result.failed },
    { figure: 'Sent to an account known to be cooling', ours: result.sentWhileCooling },
    { figure: 'Leases leaked', ours: result.leakedLeases },
    { figure: "Ledger less the provider's totals", ours: Math.max(...differences), unit: 'tokens' },
  ]
}

const cleanUp = createCleanupScope()
try {
  printTable('Time added to a request, median', 'Portkey gateway', await measureOverhead())
  printTable('10,000 requests, 64 at a time, over 8 failing accounts', 'Peer', await measureUnderFaults())
} finally {
  await cleanUp()
}
