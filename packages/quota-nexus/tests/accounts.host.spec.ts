import { readdirSync, readFileSync } from 'node:fs'
import { startHost } from '@dsh-belay/testkit'
import { beforeAll, describe, expect, it } from 'vitest'
import {
  getAccountCard,
  getCompactFields,
  getPoolRoute,
  loadPane,
  PLUGINS,
  pollUntil,
  runPaneAction,
  sendRequest,
} from './support/host.ts'
import { createRateLimitResponse, startProvider } from './support/provider.ts'

const [KEY, NEW_KEY] = ['first0key0of0the0account', 'second0key0of0the0person']

/** The web UI stores keys in the credential store, which DSH 0.4 disables in the headless profile. */
const patch = [{ id: 'credentials', disabled: false }]

function findFilesContaining({ dshHome }, text) {
  const entries = ['', '/belay'].flatMap((directory) => readdirSync(dshHome + directory, { withFileTypes: true }))
  const containsText = (entry) => entry.isFile() && readFileSync(`${entry.parentPath}/${entry.name}`).includes(text)
  return entries.filter(containsText).map(({ name }) => name)
}

const ID = '工作 key/claude-sonnet-4-5'
const ACCOUNT = {
  name: '工作 key',
  provider: 'gateway',
  model: 'claude-sonnet-4-5',
  key: `${KEY}\r\n`,
  maxConcurrent: '',
}

let host
let provider
let secondProvider
let hostProviderIds

const runProviderAction = (action, values, itemId?) => runPaneAction(host, 'providers', action, { values, itemId })
const runAccountAction = (action, values, itemId?) => runPaneAction(host, 'accounts', action, { values, itemId })
const editAccount = async (changes) =>
  runAccountAction('edit', { ...(await getAccountCard(host, ID)).values, ...changes }, ID)
const listProviderIds = () => host.evaluate((ctx) => ctx.llm.listProviders().map(({ id }) => id))

// The tests run in order, and follow one provider and one account from their creation to their removal.
beforeAll(async () => {
  provider = await startProvider()
  secondProvider = await startProvider()
  host = await startHost({ plugins: PLUGINS, patch })
  hostProviderIds = await listProviderIds()
})

it('adds a provider once, and only with a valid URL', async () => {
  const gateway = { name: 'gateway', protocol: 'anthropic', baseURL: ` ${provider.url}/v1/ ` }
  expect(await runProviderAction('add', { ...gateway, baseURL: 'example.com' })).toBe(
    'Error: Base URL: must be an http or https URL with no password, query or fragment.',
  )
  expect(await runProviderAction('add', gateway)).toMatch(/^Added/)
  expect(await runProviderAction('add', gateway)).toContain('already')
})

it('rejects an account with invalid fields or a reserved name', async () => {
  expect(await runAccountAction('add', { ...ACCOUNT, key: 'two words', model: ' ' })).toMatch(
    /^Error: Model is required. API key: must be the key alone/,
  )
  expect(await runAccountAction('add', { ...ACCOUNT, name: 'deepseek-official' })).toContain('is taken')
})

it('serves a turn from an added account without a restart', async () => {
  expect(await runAccountAction('add', ACCOUNT)).toContain('pick the model quota-nexus/main')
  expect(await host.evaluate((ctx) => ctx.llm.listModels('quota-nexus'))).toMatchObject([{ id: 'main' }])
  expect((await (await host.open({ route: getPoolRoute('main') })).run([])).end).toEqual({ kind: 'completed' })
  expect(provider.requests.at(-1).path).toBe('/v1/messages')
})

it('reports the result of a test, with the key redacted', async () => {
  provider.queue(KEY, { status: 401, body: { error: { message: `No such key: ${KEY}` } } })
  expect(await runAccountAction('test', {}, ID)).toBe(`Error: ${ID}: key refused (401 No such key: [redacted])`)
  expect((await getAccountCard(host, ID)).status).toBe('key refused')
  expect(await runProviderAction('test', {}, 'gateway')).toContain('answered in')
})

it('shows only the end of a key', async () => {
  expect((await getAccountCard(host, ID)).facts.Key.value).toBe('••••ount')
  expect(JSON.stringify(await loadPane(host, 'accounts'))).not.toContain(KEY)
})

it('requires a new key when the provider of an account changes', async () => {
  expect(await editAccount({ provider: 'openai' })).toContain('needs its own API key')
})

it('stores a replaced key only in the credential store', async () => {
  expect(await editAccount({ key: NEW_KEY, maxConcurrent: '2' })).toBe('Saved.')
  expect(findFilesContaining(host.home, KEY)).toEqual([])
  expect(findFilesContaining(host.home, NEW_KEY)).toEqual(['.credentials.yaml'])
})

describe('after an edit of the provider and a restart', () => {
  beforeAll(async () => {
    await runProviderAction(
      'edit',
      { protocol: 'openai', baseURL: `${secondProvider.url}/chat/completions` },
      'gateway',
    )
    await host.stop()
    host = await startHost({ plugins: PLUGINS, patch, home: host.home })
  })

  it('uses the edited settings', async () => {
    expect(await sendRequest(host, getPoolRoute('main'))).toEqual({ kind: 'stop' })
    expect(secondProvider.requests).toMatchObject([{ key: NEW_KEY, path: '/chat/completions' }])
    expect((await getAccountCard(host, ID)).facts['In flight'].value).toBe('0 / 2')
  })

  it('finds the key of an added account in the default headless profile', async () => {
    const headless = await startHost({ plugins: PLUGINS, home: host.home })
    expect(await sendRequest(headless, getPoolRoute('main'))).toEqual({ kind: 'stop' })
    expect(secondProvider.requests.at(-1).key).toBe(NEW_KEY)
  })

  it('serves a waiting request from an account that is added meanwhile', async () => {
    secondProvider.queue(NEW_KEY, createRateLimitResponse(500))
    const waiting = sendRequest(host, getPoolRoute('main'))
    await pollUntil(async () => (await getCompactFields(host))['Waiting for']?.value).toBe(ID)
    await runAccountAction('add', { ...ACCOUNT, name: 'spare' })
    expect(await waiting).toEqual({ kind: 'stop' })
    expect(await sendRequest(host, { provider: 'spare', model: ACCOUNT.model })).toEqual({ kind: 'stop' })
    await runAccountAction('remove', {}, 'spare/claude-sonnet-4-5')
  })

  it('keeps a cooldown when an edit changes neither key nor model', async () => {
    await editAccount({ maxConcurrent: '3' })
    expect((await getAccountCard(host, ID)).status).toBe('rate limited')
  })

  it("warns when a pool's last account moves away", async () => {
    expect(await editAccount({ pool: 'other' })).toMatch(/^Saved. The pool main now has no account/)
  })

  it('removes a provider only after its accounts, with their routes and keys', async () => {
    expect(await runProviderAction('remove', {}, 'gateway')).toContain('Remove its accounts first')
    expect(await runAccountAction('remove', {}, ID)).toMatch(/^Removed. The pool other now has no account/)
    expect(await runProviderAction('remove', {}, 'gateway')).toBe('Removed.')
    expect(await listProviderIds()).toEqual(hostProviderIds)
    expect((await loadPane(host, 'accounts')).items).toEqual([])
    expect(findFilesContaining(host.home, NEW_KEY)).toEqual([])
  })
})
