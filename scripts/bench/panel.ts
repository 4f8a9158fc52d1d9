/// <reference lib="dom" />
import { setTimeout as sleep } from 'node:timers/promises'
import {
  createCleanupScope,
  hasHostFeature,
  listBundleNames,
  say,
  scratchRepo,
  startWeb,
  together,
  type WebHost,
  write,
} from '@dsh-belay/testkit'
import type { Belay } from '../../packages/core-engine/src/api.ts'
import { CORE_SCHEMA } from '../../packages/core-engine/src/storage/core-schema.ts'
import { computeMedian, computeQuantile, importBuilt, type Metric, printTable } from './lib/index.ts'

type Api = typeof import('../../packages/core-engine/src/internal.ts')
type Page = Awaited<ReturnType<WebHost['openPage']>>
type BenchHost = Awaited<ReturnType<typeof startHostWithRecords>>
type Timings = Awaited<ReturnType<typeof measureNavigation>>
const { Storage } = await importBuilt<Api>('core-engine/internal')

const ROUNDS = 15
const PUSHES = 40
const FIRST_CHECK_MS = 6000
const IDLE_MS = 10_000
const ROW = '.belay-item'
const LOADED_TURN = '.belay-turn[aria-busy=false]'
const ENTRY = 'button:has(.belay-shield):not(.belay-status *)'
const ACTIVITY_TAB = '.belay-page [role=tab]:text-is("Activity")'
const SESSION_COUNT = 20
const CHANGED_FILE_COUNT = 20
const cleanUp = createCleanupScope()

class SkipError extends Error {}

/** Runs one turn that changes files, then appends `recordCount` audit records. One call in 20 is the open session's. */
async function startHostWithRecords(recordCount: number) {
  const web = await startWeb({ plugins: listBundleNames(), workspace: scratchRepo({ 'README.md': '# Bench\n' }) })
  const page = await web.openPage({
    skip(reason): never {
      throw new SkipError(reason)
    },
  })
  const writes = Array.from({ length: CHANGED_FILE_COUNT }, (_, index) =>
    write(`notes/${index}.txt`, 'line\n'.repeat(200)),
  )
  await web.send(page, [together(...writes), say('Written.')])
  await page.getByText('Written.', { exact: true }).waitFor()
  const openSessionId = await web.evaluate((ctx) => (ctx.get('belay') as Belay).listSessions()[0]?.id)
  const storage = new Storage(`${web.home.dshHome}/belay`)
  storage.open(CORE_SCHEMA).transaction(() => {
    for (let index = 0; index < recordCount / 2; index++) {
      const session = index % SESSION_COUNT === 0 ? openSessionId : `s${index % SESSION_COUNT}`
      const entry = { session, call: `c${index}`, rule: 'unsaved-work' }
      const data = {
        summary: `git restore src/file${index}.ts`,
        reason: 'It would destroy uncommitted edits. '.repeat(4),
      }
      storage.ledger.append({ ...entry, type: 'ask', verdict: 'review', data }, { durable: false })
      const answer = { ...data, answer: 'rejected' }
      storage.ledger.append({ ...entry, type: 'answer', verdict: 'deny', data: answer }, { durable: false })
    }
  })
  storage.close()
  return { web, page }
}

/** Milliseconds from a click on `clickSelector` to the frame after `resultSelector` first matches. */
function timeClick(page: Page, clickSelector: string, resultSelector: string): Promise<number> {
  return page.locator(clickSelector).evaluate(async (target: HTMLElement, selector) => {
    const startedAt = performance.now()
    target.click()
    do await new Promise(requestAnimationFrame)
    while (!document.querySelector(selector) && performance.now() - startedAt < 30_000)
    if (!document.querySelector(selector)) throw new Error(`${selector} never appeared`)
    await new Promise((resolve) => setTimeout(resolve))
    return performance.now() - startedAt
  }, resultSelector)
}

/** Milliseconds that the request for the session's report takes. The shield has usually made it before the page opens. */
function timeReportRequest({ web, page }: BenchHost): Promise<number> {
  return page.evaluate(async (workspace) => {
    const startedAt = performance.now()
    const headers = { 'content-type': 'application/json' }
    const response = await fetch('/belay/report', { method: 'POST', headers, body: JSON.stringify({ workspace }) })
    if (!(await response.json()).sessionId) throw new Error(`the workspace ${workspace} has no report`)
    return performance.now() - startedAt
  }, web.workspace)
}

async function measureNavigation(host: BenchHost) {
  const { page } = host
  const report = await timeReportRequest(host)
  const open = await timeClick(page, ENTRY, LOADED_TURN)
  const activity = await timeClick(page, ACTIVITY_TAB, ROW)
  const scroll = await timeClick(page, '.belay-more button', `${ROW}:nth-child(50)`)
  if (hasHostFeature('page-slots')) await page.getByRole('treeitem').last().click()
  else await page.keyboard.press('Escape')
  await sleep(100)
  return { report, open, activity, scroll }
}

/** The first open of Activity starts verification of the hash chain, so this also measures the host's event-loop delay. */
async function measureFirstOpen(host: BenchHost) {
  const stall = host.web.evaluate(async (_ctx, ms) => {
    const delays = process.getBuiltinModule('node:perf_hooks').monitorEventLoopDelay({ resolution: 1 })
    delays.enable()
    await new Promise((resolve) => setTimeout(resolve, ms))
    delays.disable()
    return delays.max / 1e6
  }, FIRST_CHECK_MS)
  const { open } = await measureNavigation(host)
  return { open, stall: await stall }
}

/** Milliseconds from an audit append in the host to the frame that renders its row. */
async function measurePushLatency({ web, page }: BenchHost, summary: string): Promise<number> {
  const shown = page.waitForFunction(
    ({ selector, text }) => document.querySelector(selector)?.textContent?.includes(text) && Date.now(),
    { selector: ROW, text: summary },
  )
  await sleep(30)
  const appendedAt = await web.evaluate((ctx, summary) => {
    const timestamp = Date.now()
    ;(ctx.get('belay') as Belay).storage.ledger.append({ type: 'deny', data: { summary } })
    return timestamp
  }, summary)
  return Number(await (await shown).jsonValue()) - appendedAt
}

function measureIdleCpu(web: WebHost): Promise<number> {
  return web.evaluate(async (_ctx, ms) => {
    const before = process.cpuUsage()
    await new Promise((resolve) => setTimeout(resolve, ms))
    const { user, system } = process.cpuUsage(before)
    return (user + system) / ms
  }, IDLE_MS)
}

try {
  const [small, large] = [await startHostWithRecords(100), await startHostWithRecords(100_000)]
  const firstSmall = await measureFirstOpen(small)
  const firstLarge = await measureFirstOpen(large)
  const rounds: Record<'small' | 'large', Timings>[] = []
  for (let round = 0; round < ROUNDS; round++)
    rounds.push({ small: await measureNavigation(small), large: await measureNavigation(large) })

  const pushes = { small: [] as number[], large: [] as number[] }
  for (const { page } of [small, large]) {
    await timeClick(page, ENTRY, LOADED_TURN)
    await timeClick(page, ACTIVITY_TAB, ROW)
  }
  for (let push = 0; push < PUSHES; push++) {
    pushes.small.push(await measurePushLatency(small, `push ${push}.`))
    pushes.large.push(await measurePushLatency(large, `push ${push}.`))
  }
  const ms = (figure: string, ours: number, peer: number): Metric => ({ figure, ours, peer, unit: 'ms' })
  const compareMedians = (figure: string, timing: keyof Timings) =>
    ms(
      `${figure}, median`,
      computeMedian(rounds.map(({ large }) => large[timing])),
      computeMedian(rounds.map(({ small }) => small[timing])),
    )
  printTable('The panel with 100,000 ledger records', 'with 100', [
    ms('first opening', firstLarge.open, firstSmall.open),
    ms("host's longest stall meanwhile", firstLarge.stall, firstSmall.stall),
    compareMedians('first screen', 'open'),
    compareMedians("the session's report, one request", 'report'),
    compareMedians('Activity', 'activity'),
    compareMedians('25 more rows', 'scroll'),
    ms('record to screen, median', computeMedian(pushes.large), computeMedian(pushes.small)),
    ms('record to screen, slowest', computeQuantile(pushes.large, 1), computeQuantile(pushes.small, 1)),
  ])

  // Wait for pending verification and garbage collection in both hosts.
  await large.web.unload('belay-panel')
  await large.page.reload()
  await sleep(3 * IDLE_MS)
  const [ours, peer] = await Promise.all([measureIdleCpu(small.web), measureIdleCpu(large.web)])
  printTable('An idle page', 'panel unloaded', [{ figure: "host's CPU time each second", ours, peer, unit: 'ms' }])
} catch (error) {
  if (!(error instanceof SkipError)) throw error
  console.log(`\nSkipped: ${error.message}.`)
} finally {
  await cleanUp()
}
