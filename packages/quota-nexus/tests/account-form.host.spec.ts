import { connectToPanel, startWeb } from '@dsh-belay/testkit'
import { beforeAll, describe, expect, it } from 'vitest'
import { getPoolRoute, indexByLabel, PLUGINS, pollUntil, sendRequest } from './support/host.ts'
import { startProvider } from './support/provider.ts'

const PROTOCOLS = {
  openai: { model: 'gpt-4o', path: '/chat/completions' },
  'openai-responses': { model: 'gpt-4o', path: '/responses' },
  deepseek: { model: 'deepseek-v4-flash', path: '/chat/completions' },
  anthropic: { model: 'claude-sonnet-4-5', path: '/v1/messages' },
  gemini: { model: 'gemini-2.5-pro', path: '/models/gemini-2.5-pro:streamGenerateContent' },
}

let web
let panel
let provider

const getPane = (pane) => panel.getPane('quota-nexus', pane)
const findItem = async (pane, itemId) => (await getPane(pane).loadPage()).items.find(({ id }) => id === itemId)
const getAccountStatus = async (itemId) => (await findItem('accounts', itemId)).badges[0].text.en

beforeAll(async () => {
  provider = await startProvider()
  web = await startWeb({ plugins: [...PLUGINS, 'panel'] })
  panel = await connectToPanel(web)
})

it('the forms offer exactly the protocols that this file tests', async () => {
  const { panes } = (await panel.callApi('sections', {})).find(({ id }) => id === 'quota-nexus')
  const listChoices = (paneId, fieldName) =>
    panes
      .find(({ id }) => id === paneId)
      .actions.find(({ id }) => id === 'add')
      .fields.find(({ name }) => name === fieldName)
      .choices.map(({ value }) => value)
  expect(listChoices('accounts', 'provider')).toEqual(Object.keys(PROTOCOLS))
  expect(listChoices('providers', 'protocol')).toEqual(Object.keys(PROTOCOLS))
})

describe.each(Object.entries(PROTOCOLS))('an account of the %s protocol', (protocol, { model, path }) => {
  const [name, key] = [`my-${protocol}`, `key-of-${protocol}-0123456789`]
  const itemId = `${name}/${model}`

  it('is added and passes its test', async () => {
    await getPane('providers').runAction('add', { values: { name, protocol, baseURL: provider.url } })
    const values = { name, provider: name, model, key, pool: protocol }
    expect((await getPane('accounts').runAction('add', { values })).text.en).toContain(`quota-nexus/${protocol}`)
    expect((await getPane('accounts').runAction('test', { itemId })).text.en).toContain('answered in')
    expect(provider.requests.splice(0)).toMatchObject([{ key, path }])
  })

  it("serves the host's request, and records its usage", async () => {
    expect(await sendRequest(web, getPoolRoute(protocol))).toEqual({ kind: 'stop' })
    expect(provider.requests.splice(0)).toMatchObject([{ key, path, body: expect.stringContaining('Hi') }])
    await pollUntil(async () => (await findItem('usage', itemId))?.subtitle.en).toContain('9,000 tokens')
  })

  it('names the cause of a 401 without JSON or the key, until a test passes', async () => {
    provider.queue(key, { status: 401, body: { error: { code: 401, message: `Invalid key ${key}` } } })
    expect((await getPane('accounts').runAction('test', { itemId })).error).toEqual({
      en: `${itemId}: key refused (401 Invalid key [redacted])`,
      zh: `${itemId}：密钥被拒（401 Invalid key [redacted]）`,
    })
    expect(await getAccountStatus(itemId)).toBe('key refused')
    await getPane('accounts').runAction('test', { itemId })
    expect(await getAccountStatus(itemId)).toBe('ready')
    provider.requests.length = 0
  })
})

describe('the spending controls', () => {
  const itemId = 'my-openai/gpt-4o'

  it('set and remove a price', async () => {
    const prices = getPane('prices')
    expect((await prices.runAction('price', { itemId, values: { input: '1,5' } })).error.en).toBe(
      'Input: must be an amount such as 5 or 2.50. Output is required.',
    )
    const values = { input: '1000', output: '0', cacheRead: '0' }
    expect((await prices.runAction('price', { itemId, values })).text.en).toBe('Saved.')
    expect((await findItem('prices', itemId)).values).toEqual({ ...values, cacheWrite: '', currency: 'USD' })
    await prices.runAction('add', { values: { name: 'Other', input: '1', output: '2', currency: 'CNY' } })
    expect(indexByLabel((await findItem('prices', 'other')).facts).Output.value).toBe('¥2.00')
    await prices.runAction('remove', { itemId: 'other' })
    expect((await prices.runAction('remove', { itemId: 'other' })).error.en).toContain('No price was set')
  })

  it('report a failed update of the list prices', async () => {
    const updatePrices = async (url) => (await getPane('prices').runAction('update', { values: { url } })).error.en
    expect(await updatePrices('prices.json')).toContain('must be an http or https URL')
    expect(await updatePrices(`${provider.url}/missing.json`)).toContain('HTTP 404. The prices are unchanged.')
  })

  it('show a spent budget on every account, and remove it without a restart', async () => {
    const budgets = getPane('budgets')
    expect(await budgets.runAction('set', { itemId: 'daily', values: { amount: '0.01' } })).toMatchObject({
      text: { en: expect.stringContaining('Daily budget: 100% used') },
      tone: 'warning',
    })
    expect(await getAccountStatus(itemId)).toBe('budget used up')
    expect(indexByLabel(await budgets.loadHeadline())['Usable accounts'].value).toBe('0 / 5')
    expect((await sendRequest(web, getPoolRoute('openai'))).failure.message).toContain('is used up')
    await budgets.runAction('remove', { itemId: 'daily' })
    expect(await sendRequest(web, getPoolRoute('openai'))).toEqual({ kind: 'stop' })
  })

  it("warn before and after a pool's last account moves away", async () => {
    const accounts = getPane('accounts')
    const { values } = await findItem('accounts', itemId)
    expect(await accounts.previewAction('edit', { itemId, values })).toEqual({})
    const moved = { itemId, values: { ...values, pool: 'gemini' } }
    expect((await accounts.previewAction('edit', moved)).text.en).toContain('leaves the pool openai with no account')
    expect((await accounts.runAction('edit', moved)).tone).toBe('warning')
    expect(await accounts.previewAction('remove', { itemId })).toEqual({})
  })
})
