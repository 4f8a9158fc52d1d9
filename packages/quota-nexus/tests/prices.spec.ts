import { readFileSync } from 'node:fs'
import { belay, scratchDir, scratchHome } from '@dsh-belay/testkit'
import { describe, expect, it } from 'vitest'
import { Config } from '../src/config.ts'
import { BUNDLED_PRICES, PriceCatalog } from '../src/usage/price-catalog.ts'
import { PriceCalculator } from '../src/usage/prices.ts'
import { NO_TOKENS } from '../src/usage/tokens.ts'
import { startProvider } from './support/provider.ts'
import { createUsageEntry, openUsageRecorder } from './support/usage.ts'

const MONDAY = '2026-11-02T02:00Z'
const OLLAMA = 'http://localhost:11434/v1/chat/completions'
const OPENROUTER = 'https://openrouter.ai/api/v1/chat/completions'
const GATEWAY = 'https://gateway.example/v1/chat/completions'

function computeCharge(model, { at = MONDAY, url, config, route = 'work', tokens = { input: 1e6 } } = {}) {
  const pricingContext = { route, model, url, at: Date.parse(at) }
  const { amount, basis } = new PriceCalculator(Config.parse(config)).computeCharge(pricingContext, {
    ...NO_TOKENS,
    ...tokens,
  })
  return { ...amount, basis }
}

describe('PriceCalculator', () => {
  it.each([
    ['2026-11-02T00:59:59Z', 4.5],
    ['2026-11-02T01:00:00Z', 9],
    ['2026-11-02T04:00:00Z', 4.5],
    ['2026-11-06T09:59:59Z', 9],
    ['2026-11-08T02:00:00Z', 4.5],
    ['2027-01-01T02:00:00Z', 4.5],
  ])('charges DeepSeek Pro at %s ¥%d', (at, yuan) => {
    expect(computeCharge('deepseek-v4-pro', { at }).CNY).toBe(yuan)
  })

  it('applies the date and the holidays', () => {
    expect(computeCharge('deepseek-v4-flash', { at: '2026-07-01T12:00Z' }).USD).toBeCloseTo(0.14)
    expect(computeCharge('DeepSeek-Flash', { config: { holidays: ['2026-11-02'] } }).USD).toBe(0.15)
    const mornings = ['02-04', '02-05', '02-10', '02-11', '05-04'].map((day) => `2027-${day}T02:00Z`)
    expect(mornings.map((at) => computeCharge('deepseek-flash', { at }).USD)).toEqual([0.3, 0.15, 0.15, 0.3, 0.15])
  })

  it('prefers configured prices, by route before model, in either currency', () => {
    const prices = { 'gpt-4o': { input: 1, output: 1 }, 'work/GPT-4o': { input: 16, output: 0, currency: 'cny' } }
    expect(computeCharge('gpt-4o', { config: { prices, cnyPerUsd: 8 }, tokens: { cacheWrite: 1e6 } })).toMatchObject({
      USD: 2,
      CNY: 16,
    })
  })

  it.each([undefined, { prices: { 'claude-sonnet-4-5': { input: 3, output: 15, cacheWrite: 3.75 } } }])(
    'charges a one-hour cache write twice the input price, with the config %j',
    (config) => {
      const computeWriteCost = (cacheWrite1h) =>
        computeCharge('claude-sonnet-4-5', { config, tokens: { cacheWrite: 1e5, cacheWrite1h } }).USD
      expect([0, 5e4, 1e5].map(computeWriteCost)).toEqual(
        [0.375, 0.4875, 0.6].map((amount) => expect.closeTo(amount, 9)),
      )
    },
  )

  it.each([
    ['gpt-oss-120b', { url: OLLAMA }, 'local', 0],
    ['deepseek-r1:14b', { url: OLLAMA }, 'local', 0],
    ['deepseek-ai/DeepSeek-V4-Flash', { url: 'http://[::1]:8000/v1/chat/completions' }, 'local', 0],
    ['claude-haiku-4-5', { url: OLLAMA }, 'price', 1],
    ['deepseek-v4-flash', { url: OLLAMA, config: { billing: { work: 'local' } } }, 'local', 0],
    ['alias', { url: OLLAMA, config: { billing: { work: 'list-price' } } }, 'fallback', 10],
    ['alias', { url: OLLAMA, config: { prices: { alias: { input: 2, output: 2 } } } }, 'price', 2],
    ['glm-4.7', { url: 'https://api.z.ai/api/coding/paas/v4/chat/completions' }, 'flat-rate', 0],
    ['kimi-for-coding', { url: 'https://api.kimi.com/coding/v1/messages' }, 'flat-rate', 0],
    ['gpt-4o', { route: 'openai-codex' }, 'flat-rate', 0],
    ['gpt-4o', { url: GATEWAY, config: { billing: { work: 'flat-rate' } } }, 'flat-rate', 0],
    ['anthropic/claude-haiku-4.5', { url: OPENROUTER }, 'price', 1],
    ['claude-haiku-4-5', { url: GATEWAY }, 'vendor', 1],
    ['anthropic/claude-haiku-4-5', { url: GATEWAY }, 'vendor', 1],
    ['claude-haiku-4-5', { url: GATEWAY, config: { billing: { work: 'list-price' } } }, 'price', 1],
    ['claude-opus-9', { url: 'https://api.anthropic.com/v1/messages' }, 'fallback', 10],
    ['constructor', { route: 'constructor' }, 'fallback', 10],
  ])('charges %s with %j on the basis %s', (model, options, basis, USD) => {
    expect(computeCharge(model, options)).toMatchObject({ basis, USD: expect.closeTo(USD, 9) })
  })
})

it.each([
  ['claude-sonnet-5', undefined, 1_000_000],
  ['anthropic/claude-haiku-4-5', GATEWAY, 200_000],
  ['acme-large', GATEWAY, undefined],
])('PriceCatalog finds the context window of %s', (model, url, expectedWindow) => {
  expect(new PriceCatalog().findContextWindow(model, url)).toBe(expectedWindow)
})

it('BUNDLED_PRICES describes the pinned release of the price library', () => {
  const { dependencies } = JSON.parse(readFileSync(new URL('../package.json', import.meta.url), 'utf8'))
  expect(dependencies['@pydantic/genai-prices']).toBe(BUNDLED_PRICES.version)
})

describe('belay quota prices', () => {
  const createPriceData = (prices) => [
    {
      id: 'acme',
      name: 'Acme',
      api_pattern: 'https://api\\.acme\\.example',
      models: [{ id: 'm', match: { equals: 'm' }, prices }],
    },
  ]
  const runJson = async (home, ...args) => JSON.parse((await belay(['quota', ...args, '--json'], { home })).stdout)

  function createHomeWithUnpricedRequest() {
    const home = scratchHome()
    const { recorder, store } = openUsageRecorder(`${home.dshHome}/belay`)
    const pricingContext = {
      at: Date.now(),
      route: 'r',
      model: 'm',
      url: 'https://api.acme.example/v1/chat/completions',
    }
    recorder.add(createUsageEntry({ pricingContext, tokens: { ...NO_TOKENS, input: 1e6 } }))
    store.flush()
    return home
  }

  it('set replaces the fallback charge of earlier requests', async () => {
    const home = createHomeWithUnpricedRequest()
    expect(await runJson(home, 'prices')).toMatchObject({ source: 'bundled', unpriced: ['r/m'] })
    expect((await runJson(home, 'budget', '--daily', '50')).budgets[1].spent).toBe(10)
    expect(await runJson(home, 'prices', 'set', 'R/m', '--input', '0.25', '--output', '1')).toMatchObject({
      repriced: 1,
    })
    expect((await runJson(home, 'status')).budgets[0].spent).toBe(0.25)
    expect((await runJson(home, 'report')).total).toMatchObject({ requests: 1, unpriced: 0, USD: 0.25 })
  })

  it('update imports a file with a byte order mark, and prices earlier requests', async () => {
    const home = createHomeWithUnpricedRequest()
    const path = scratchDir({ '价格.json': `\ufeff${JSON.stringify(createPriceData({ input_mtok: 2 }))}` }).path(
      '价格.json',
    )
    expect(await runJson(home, 'prices', 'update', path)).toEqual({ source: path, models: 1, repriced: 1 })
    expect((await runJson(home, 'report')).total).toMatchObject({ unpriced: 0, USD: 2 })
  })

  it("update imports the library's whole data from a URL, without storing its query", async () => {
    const [home, provider] = [scratchHome(), await startProvider()]
    provider.files.set('/data.json', JSON.stringify(await (await import('@pydantic/genai-prices')).waitForUpdate()))
    expect((await runJson(home, 'prices', 'update', `${provider.url}/data.json?token=secret`)).models).toBeGreaterThan(
      1000,
    )
    expect((await runJson(home, 'prices')).source).toBe(`${provider.url}/data.json`)
  })

  it.each([
    ['<html>', 'JSON'],
    ['{"gpt-4o":{}}', 'expected a list of providers'],
    [JSON.stringify(createPriceData({ input_mtok: -1 })), 'Invalid price value for input_mtok'],
  ])('update rejects %s', async (content, message) => {
    const { exitCode, stderr } = await belay([
      'quota',
      'prices',
      'update',
      scratchDir({ 'p.json': content }).path('p.json'),
    ])
    expect(exitCode).toBe(1)
    expect(stderr).toMatch(new RegExp(`${message}.*The prices are unchanged`, 's'))
  })
})

// Last, because the price library keeps imported data for the whole process.
it("an imported DeepSeek price replaces the bundled tariff, and keeps other providers' prices", async () => {
  const calculator = new PriceCalculator(Config.parse({}))
  const models = [{ id: 'deepseek-flash', match: { equals: 'deepseek-flash' }, prices: { input_mtok: 0.5 } }]
  const { json } = await calculator.catalog.mergeProviders(
    JSON.stringify([{ id: 'deepseek', api_pattern: 'https://api\\.deepseek\\.com', models }]),
  )
  calculator.catalog.setImportedPrices({ importedAt: Date.now(), source: 'file', json })
  const computeInputCost = (model, url) =>
    calculator.computeCharge({ route: 'r', model, url, at: Date.parse(MONDAY) }, { ...NO_TOKENS, input: 1e6 }).amount
      .USD
  expect([
    computeInputCost('deepseek-flash', 'https://api.deepseek.com/v1'),
    computeInputCost('claude-haiku-4-5'),
  ]).toEqual([0.5, 1])
})
