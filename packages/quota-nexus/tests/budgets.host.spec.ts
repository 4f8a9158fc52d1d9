import { belay, runHeadless, say, scratchDir, startHost, startModel, tool } from '@dsh-belay/testkit'
import { beforeAll, describe, expect, it } from 'vitest'
import {
  getAccountCard,
  getCompactFields,
  getPoolRoute,
  loadPane,
  PLUGINS,
  pollUntil,
  runPaneAction,
} from './support/host.ts'
import { startProvider } from './support/provider.ts'

const patch = [{ id: 'session-title-llm', disabled: true }]

describe('in a running host', () => {
  let host
  let provider
  let first
  let second

  const runQuotaCommand = (...args) => belay(['quota', ...args], { home: host.home })
  const listNotices = (session) =>
    host.evaluate(
      (_ctx, id) =>
        globalThis.userMessages
          .filter((message) => message.id === id)
          .flatMap(({ text }) => text.match(/\[belay:quota][^"]*/) ?? []),
      session.id,
    )

  beforeAll(async () => {
    provider = await startProvider()
    const createPool = (model) => ({ accounts: [{ route: 'work', model }] })
    const config = {
      'core-engine': { notify: [{ url: `${provider.url}/hook`, events: ['budget'] }] },
      'quota-nexus': {
        routes: { work: { protocol: 'openai', baseURL: provider.url, apiKeyEnv: 'WORK_KEY' } },
        pools: {
          main: createPool('m'),
          newer: createPool('claude-opus-9'),
          known: createPool('claude-sonnet-5'),
          local: createPool('gpt-oss-120b'),
        },
        // Each default response costs one dollar.
        prices: { m: { input: 1000, cacheRead: 0, output: 0 } },
      },
    }
    host = await startHost({ plugins: PLUGINS, config, env: { WORK_KEY: 'work' }, patch })
    await host.evaluate((ctx) => {
      globalThis.userMessages = []
      ctx.on('session/event', ({ id }, { type, data }) => {
        if (type === 'user/message') globalThis.userMessages.push({ id, text: JSON.stringify(data.content) })
      })
    })
    first = await host.open({ route: getPoolRoute('main') })
    second = await host.open({ route: getPoolRoute('main') })
  })

  it('warns every open session when a reply without tool calls brings spending to 96%', async () => {
    await runQuotaCommand('budget', '--daily', '100')
    await second.run([])
    provider.queue('work', { usage: { input: 95_000 } })
    await first.run([])
    for (const session of [first, second]) {
      await pollUntil(() => listNotices(session)).toEqual(['[belay:quota] Daily budget: 96% used ($96.00 / $100.00).'])
      expect((await getCompactFields(host, session.id))['Daily budget'].tone).toBe('danger')
    }
    expect(provider.requests).toHaveLength(2)
  })

  it("sends the level to the core's `notify` destinations once", async () => {
    await pollUntil(() => provider.otherRequests.map(({ body }) => body)).toEqual([expect.stringContaining('96% used')])
  })

  it('refuses the next request after the CLI lowers the budget, and shows no account as ready', async () => {
    await runQuotaCommand('budget', '--daily', '95.5')
    expect((await second.run([])).end.error.message).toContain('The daily budget of $95.50 is used up')
    expect((await getAccountCard(host, 'work/m')).status).toBe('budget used up')
  })

  it('continues after the page raises the budget', async () => {
    expect(await runPaneAction(host, 'budgets', 'set', { itemId: 'daily', values: { amount: '5,5' } })).toContain(
      'Limit in USD: must be an amount',
    )
    expect(await runPaneAction(host, 'budgets', 'set', { itemId: 'daily', values: { amount: '1000' } })).toMatch(
      /^Saved/,
    )
    expect((await second.run([])).end).toEqual({ kind: 'completed' })
    expect((await runQuotaCommand('budget')).stdout).toMatch(/daily +\$1000.00 +\$97.00 +user/)
  })

  it('keeps an unpriced model usable, and asks for its price', async () => {
    const session = await host.open({ route: getPoolRoute('newer') })
    for (const _turn of [1, 2]) expect((await session.run([])).end).toEqual({ kind: 'completed' })
    expect(await listNotices(session)).toEqual([expect.stringContaining('price unknown; budgets count $10 / $50')])
    const itemId = 'work/claude-opus-9'
    expect((await getAccountCard(host, itemId)).actions).toContain('price')
    expect((await loadPane(host, 'prices')).items[0]).toMatchObject({ id: itemId, badges: [{ tone: 'warning' }] })
    const values = { input: '1000', cacheRead: '0', output: '0' }
    expect(await runPaneAction(host, 'accounts', 'price', { itemId, values })).toBe(
      'Saved. Repriced 2 earlier requests.',
    )
    expect((await loadPane(host, 'usage')).items.find(({ id }) => id === itemId).subtitle.en).toMatch(/^\$2.00, /)
  })

  it('counts no money for a local model', async () => {
    const session = await host.open({ route: getPoolRoute('local') })
    await session.run([])
    expect((await getCompactFields(host, session.id)).Cost.value).toBe('$0.00')
  })

  it("measures context against the model's own window, and not at all if it is unknown", async () => {
    const session = await host.open({ route: getPoolRoute('known') })
    provider.queue('work', { usage: { input: 100_000, cacheRead: 0 } })
    await session.run([])
    expect((await getCompactFields(host, session.id)).Context.value).toBe('10%')
    expect((await getCompactFields(host, first.id)).Context).toBeUndefined()
  })
})

it('a headless run that a budget stops exits with 1, and its report has the stop and the cost', async () => {
  const model = await startModel({ usage: { input: 1000, output: 0 } })
  const workspace = scratchDir().dir
  const price = { input: 1000, output: 0 }
  const config = {
    'quota-nexus': { budgets: { session: '0.5' }, prices: { 'deepseek-v4-flash': price, 'deepseek-flash': price } },
  }
  const run = await runHeadless([tool('quota_nexus_status'), say('Finished.')], {
    plugins: PLUGINS,
    model,
    workspace,
    config,
    patch,
  })
  expect(run.exitCode).toBe(1)
  expect(run.stderr).toContain('The session budget of $0.50 is used up')
  const { stdout } = await belay(['report'], { home: run.home, cwd: workspace })
  expect(stdout).toContain('Stopped by a budget')
  expect(stdout).toMatch(/Cost:? +\$1.00, 1,000 tokens.*Model time:? +\d+ s in 1 request/s)
})
