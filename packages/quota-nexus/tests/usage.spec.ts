import { mkdirSync, writeFileSync } from 'node:fs'
import { belay, scratchDir, scratchHome } from '@dsh-belay/testkit'
import * as fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { Config } from '../src/config.ts'
import { formatCsvLine, getSessionTotals } from '../src/usage/report.ts'
import { createUsageEntry, openUsageRecorder } from './support/usage.ts'

const NONE = { input: 0, cacheRead: 0, cacheWrite: 0, output: 0, reasoning: 0 }

it("UsageRecorder yields the same totals for any interleaving of two processes' writes", async () => {
  const root = scratchDir().dir
  const config = { prices: { m: { input: 1e6, output: 0 } } }
  const processes = [openUsageRecorder(root, config), openUsageRecorder(root, config)]
  let run = 0
  const property = fc.property(fc.array(fc.tuple(fc.nat(1), fc.nat(1e6), fc.boolean())), (requests) => {
    const session = `s${run++}`
    for (const [processIndex, input, flushes] of requests) {
      processes[processIndex].recorder.add(createUsageEntry({ session, tokens: { ...NONE, input } }))
      if (flushes) processes[processIndex].store.flush()
    }
    const input = requests.reduce((sum, [, tokens]) => sum + tokens, 0)
    const [{ recorder, store }, other] = processes
    other.store.flush()
    expect(recorder.getSpending(`session:${session}`, 'USD')).toBe(input)
    expect(getSessionTotals(store, session)).toMatchObject({ requests: requests.length, input, USD: input })
  })
  await fc.assert(property, { seed: 9, numRuns: 40 })
})

describe('belay quota', () => {
  it('escapes formulas in CSV output, and marks Chinese text as UTF-8', async () => {
    const home = scratchHome()
    const { recorder, store } = openUsageRecorder(`${home.dshHome}/belay`)
    recorder.add(createUsageEntry({ project: '=cmd|"x", 项目', tokens: { ...NONE, input: 7 } }))
    store.flush()
    expect((await belay(['quota', 'report', '--csv', '--by', 'Project, day'], { home })).stdout).toBe(
      '\ufeffproject,day,requests,unknown,unpriced,input,cacheRead,cacheWrite,output,reasoning,USD,CNY\n' +
        `"'=cmd|""x"", 项目",2026-11-02,1,0,1,7,0,0,0,0,0,0\n`,
    )
  })

  it('budget overrides the config, removes a limit, and returns to the config', async () => {
    const home = scratchHome()
    mkdirSync(home.dshHome, { recursive: true })
    const config = { budgets: { session: 1, daily: '5.5', monthly: 100 } }
    writeFileSync(`${home.dshHome}/cordis.patch.yml`, JSON.stringify([{ id: 'belay-quota-nexus', config }]))
    const setLimits = async (...args) =>
      JSON.parse((await belay(['quota', 'budget', '--json', ...args], { home })).stdout).budgets.map(
        ({ limit }) => limit,
      )
    expect(await setLimits('--session', '2.5', '--monthly', 'None')).toEqual([2.5, 5.5, null])
    expect(await setLimits('--monthly', 'config')).toEqual([2.5, 5.5, 100])
  })

  it('reads a setting that the host takes from the environment', async () => {
    const home = scratchHome()
    mkdirSync(home.dshHome, { recursive: true })
    const patch =
      '- id: belay-quota-nexus\n  config:\n    currency: !!js process.env.UNIT\n    redis: !!js process.env.UNSET\n'
    writeFileSync(`${home.dshHome}/cordis.patch.yml`, patch)
    expect((await belay(['quota', 'status'], { home, env: { UNIT: 'CNY' } })).stdout).toContain('¥0.00')
  })

  it.each([
    [['report', '--by', 'week'], '--by takes day, project'],
    [['report', '--since', '2027-02-30'], '--since takes a day'],
    [['budget', '--daily', '-5'], '--daily must be an amount such as 5 or 2.50'],
    [['prices', 'unset', 'm'], 'No price was set for "m"'],
    [['reset', 'nobody'], 'no pool or account "nobody"'],
  ])('%j is a usage error', async (args, message) => {
    expect(await belay(['quota', ...args])).toMatchObject({ exitCode: 2, stderr: expect.stringContaining(message) })
  })
})

it.each(['KEY', 'work_key_2', 'MYCOMPANYDEEPSEEKAPIKEY_2027'])('%s is the name of a credential', (apiKeyEnv) => {
  expect(Config.parse({ routes: { a: { protocol: 'openai', apiKeyEnv } } }).routes.a.apiKeyEnv).toBe(apiKeyEnv)
})

it.each([
  ['+1', "'+1"],
  [' @sum', "' @sum"],
  ['＝1＋1', "'＝1＋1"],
  ['/a;=1+1;', `"/a;'=1+1;"`],
  ['/a\t=1+1', "/a\t'=1+1"],
  ['/a\n-1', `"/a\n'-1"`],
  ['/my-app @ home', '/my-app @ home'],
])('%j stays text in a spreadsheet, wherever that splits cells', (text, cell) => {
  expect(formatCsvLine([text, -1])).toBe(`${cell},-1`)
})

it.each([
  [{ pools: { main: { strategy: 'random' } } }, 'pools.main.strategy is "random"'],
  [{ pools: { main: { accounts: [{ route: 'quota-nexus', model: 'main' }] } } }, 'the pools themselves'],
  [{ budgets: { daily: '1.000' } }, 'budgets.daily is "1.000"'],
  [{ budget: { daily: 5 } }, 'no such setting'],
  [
    { routes: { a: { protocol: 'gemini', apiKeyEnv: `sk-${'0a'.repeat(16)}` } } },
    'is "[redacted]": must be the name of a credential',
  ],
  [{ routes: { a: { protocol: 'openai', apiKeyEnv: `gsk_${'Ab3'.repeat(9)}` } } }, 'is "[redacted]": must be the name'],
  [{ routes: { a: { protocol: 'openai', apiKeyEnv: '0a1b2c3d.E4f5G6h7' } } }, 'is "[redacted]": must be the name'],
  [{ routes: { a: { baseURL: 'https://example.com/v1?key=0a1b2c' } } }, 'is "[redacted]": must hold no password'],
  [{ webhook: 'chat.example.com/hook/0a1b2c' }, 'is "[redacted]": must be an http or https URL'],
  [{ redis: 'localhost:6379' }, 'must be a URL such as redis://'],
])('the config %j is refused', (config, message) => {
  expect(() => Config.parse(config)).toThrow(message)
})
