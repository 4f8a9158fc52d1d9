import { startHost } from '@dsh-belay/testkit'
import { beforeAll, expect, it } from 'vitest'
import { getAccountCard, getPoolRoute, PLUGINS, pollUntil, sendRequest } from './support/host.ts'
import { startProvider } from './support/provider.ts'
import { createErrorEvent, createFailedStream, openrouter } from './support/provider-errors.ts'

const MODEL = 'deepseek-v4-pro'
/** No secret pattern matches these values, so only the configuration can identify them as keys. */
const KEYS = {
  DEEPSEEK_API_KEY: 'deepseekvalue',
  IDLE_KEY: 'idlevalue',
  ROTATED_KEY: 'rotatedvalue',
  OWN_KEY: 'ownvalue',
  BROKEN_KEY: 'two\nlines',
}

let host
let provider

/** Returns the failure that the host receives when the provider's error quotes `text`. */
async function echoInError(text) {
  provider.queue(KEYS.OWN_KEY, { status: 400, body: { error: { message: `Saw ${text}.` } } })
  return (await sendRequest(host, getPoolRoute('own'))).failure.message
}

beforeAll(async () => {
  provider = await startProvider()
  const baseURL = provider.url
  const createRoute = (apiKeyEnv) => ({ protocol: 'openai', baseURL, apiKeyEnv })
  const createPoolConfig = (route) => ({ accounts: [{ route, model: MODEL }] })
  const config = {
    'llm-pi-ai': {
      providers: { idle: { baseURL, api: 'openai-completions', apiKeyEnv: 'IDLE_KEY', models: [{ id: MODEL }] } },
    },
    'quota-nexus': {
      routes: { own: createRoute('OWN_KEY'), broken: createRoute('BROKEN_KEY'), unset: createRoute('UNSET_KEY') },
      pools: {
        official: createPoolConfig('deepseek-official'),
        own: createPoolConfig('own'),
        failover: {
          strategy: 'priority',
          accounts: ['deepseek-official', 'own'].map((route) => ({ route, model: MODEL })),
        },
        typo: createPoolConfig('typo'),
        broken: createPoolConfig('broken'),
        unset: createPoolConfig('unset'),
      },
    },
  }
  host = await startHost({
    plugins: PLUGINS,
    config,
    env: { ...KEYS, DEEPSEEK_BASE_URL: baseURL },
    patch: [{ id: 'session-title-llm', disabled: true }],
  })
})

it("redacts the keys of the host's routes before their first request", async () => {
  expect(await echoInError(`${KEYS.DEEPSEEK_API_KEY} and ${KEYS.IDLE_KEY}`)).toContain('Saw [redacted] and [redacted].')
})

it('names a credential that is unset or invalid in a header, and sends nothing', async () => {
  provider.takeKeys()
  expect((await sendRequest(host, { provider: 'unset', model: MODEL })).failure).toMatchObject({
    code: 'MISSING_CREDENTIAL',
    message: 'the credential UNSET_KEY is not set',
  })
  expect((await sendRequest(host, { provider: 'broken', model: MODEL })).failure).toMatchObject({
    code: 'INVALID_CREDENTIAL',
    message: 'the credential BROKEN_KEY must be the key alone, in printable ASCII without spaces',
  })
  expect(provider.requests).toEqual([])
})

it('shows an account without a key or a route as unavailable', async () => {
  expect((await getAccountCard(host, `unset/${MODEL}`)).status).toBe('no key')
  expect((await getAccountCard(host, `typo/${MODEL}`)).status).toBe('model unavailable')
})

it("replays DeepSeek's reasoning through a pool as on the route itself, and reads the route's balance", async () => {
  provider.balances.set(KEYS.DEEPSEEK_API_KEY, 42)
  const getReplayedMessage = async (route) => {
    const session = await host.open({ route })
    await session.run([])
    expect((await session.run([])).end).toEqual({ kind: 'completed' })
    return JSON.parse(provider.requests.at(-1).body).messages.find(({ role }) => role === 'assistant')
  }
  const pooled = await getReplayedMessage(getPoolRoute('official'))
  expect(JSON.stringify(pooled)).toContain('Here is the answer.')
  expect(pooled).toEqual(await getReplayedMessage({ provider: 'deepseek-official', model: MODEL }))
  await pollUntil(
    async () => (await getAccountCard(host, `deepseek-official/${MODEL}`)).facts.Balance?.value,
  ).toContain('¥42.00')
})

const STOPPED_MESSAGES_STREAM = {
  body: [
    { type: 'message_start', message: { id: 'm', usage: { input_tokens: 1, output_tokens: 0 } } },
    { type: 'message_delta', delta: { stop_reason: 'insufficient_system_resource' }, usage: { output_tokens: 0 } },
    { type: 'message_stop' },
  ]
    .map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`)
    .join(''),
}

// The route uses Chat Completions on DSH 0.1, and Messages on 0.4.
it.each([
  ['a resource shortage', createFailedStream('insufficient_system_resource'), STOPPED_MESSAGES_STREAM],
  ['an error event', createFailedStream('error', { message: 'Failed' }), createErrorEvent('api_error', 'Failed')],
  ['a key limit', ...Array(2).fill(openrouter(403, 'Refused', { limit_source: 'openrouter_key_limit' }))],
])("fails over from the host's DeepSeek route after %s", async (_name, chatResponse, messagesResponse) => {
  await host.evaluate((ctx) => ctx.emit('credentials/updated', 'DEEPSEEK_API_KEY'))
  provider.takeKeys()
  provider.otherwise = ({ key, path }) =>
    key === KEYS.OWN_KEY ? {} : path.endsWith('/messages') ? messagesResponse : chatResponse
  expect(await sendRequest(host, getPoolRoute('failover'))).toEqual({ kind: 'stop' })
  expect(provider.takeKeys()).toEqual([KEYS.DEEPSEEK_API_KEY, KEYS.OWN_KEY])
})

it("redacts the key that a change of the host's settings selects", async () => {
  expect(await echoInError(KEYS.ROTATED_KEY)).toContain(KEYS.ROTATED_KEY)
  await host.evaluate((ctx) => ctx.get('settings').update('llm-deepseek', { apiKeyEnv: 'ROTATED_KEY' }))
  await pollUntil(() => echoInError(KEYS.ROTATED_KEY)).toContain('Saw [redacted].')
})
