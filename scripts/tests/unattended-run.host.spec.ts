import { pathToFileURL } from 'node:url'
import { bash, belay, edit, launchChromium, read, runHeadless, scratchDir, scratchRepo } from '@dsh-belay/testkit'
import { beforeAll, expect, it } from 'vitest'
import { startReceiver } from '../../packages/core-engine/tests/support/webhook-receiver.ts'

const plugins = ['core-engine', 'causal-gate', 'strict-gate', 'memory', 'evidence-proof', 'quota-nexus']
const COMMITTED = {
  'cart.mjs': 'export const total = (a, b) => a - b\n',
  'cart.test.mjs':
    "import assert from 'node:assert'\nimport { total } from './cart.mjs'\nassert.equal(total(2, 3), 5)\n",
  'tidy.mjs': "import { globSync, rmSync } from 'node:fs'\nfor (const path of globSync('*.md')) rmSync(path)\n",
}
const UNSAVED = {
  'notes.md': 'Discounts apply before tax.\n',
  'plan.md': '<b>Ship</b> on Monday.\n',
  '笔记.md': '先打折，再计税。\n',
}

let run
let receiver
let runBelay

// The tests stay red, two calls are refused, a script destroys three files, and the agent then repeats one search.
beforeAll(async () => {
  receiver = await startReceiver()
  const workspace = scratchRepo(COMMITTED).write(UNSAVED)
  const steps = [
    read('cart.mjs'),
    edit('cart.mjs', 'a - b', 'a * b'),
    bash('git commit -m "Fix the total" cart.mjs'),
    bash('git clean -fd'),
    bash('git push --force origin topic'),
    bash('node tidy.mjs'),
    bash('node --test'),
    ...Array.from({ length: 120 }, () => bash('grep -n total cart.mjs')),
  ]
  const config = { 'core-engine': { notify: [{ url: receiver.url }] } }
  run = await runHeadless(steps, { plugins, config, workspace, prompt: 'Fix the failing test, then tidy up.' })
  runBelay = (...args) => belay(args, { home: run.home, cwd: workspace })
})

it('the loop ends the run, which exits with 1 and prints the short report', () => {
  expect(run.requests.length).toBeLessThan(40)
  expect(run.exitCode).toBe(1)
  expect(run.stderr).toMatch(/^Belay report: stopped; status failed; 4 files changed.*refused \(2\)/m)
})

it('each event is in a notification, with its next command', () => {
  const events = Object.groupBy(receiver.listEvents(), ({ event }) => event)
  const allowCommand = expect.stringMatching(/^belay allow \w+$/)
  expect(events.refused).toMatchObject([{ command: allowCommand }, { command: allowCommand }])
  expect(events['work-lost']).toMatchObject([
    {
      text: expect.stringMatching(/notes\.md.*plan\.md.*笔记\.md/),
      command: expect.stringMatching(/^belay undo \w+$/),
    },
  ])
  expect(events.stopped).toMatchObject([{ text: expect.stringContaining('grep') }])
  expect(events['turn-end']).toMatchObject([{ text: expect.stringContaining('status failed') }])
})

it('the report starts with the loss, the approvals, the status and the stop', async () => {
  const { attention } = JSON.parse((await runBelay('report', '--json')).stdout)
  const kinds = attention.map(({ kind }) => kind).filter((kind) => kind !== 'other' && kind !== 'budget')
  expect(kinds).toEqual(['loss', 'approval', 'approval', 'status', 'stop'])
  expect(attention.filter(({ command }) => !command)).toEqual([])
})

it('the text report has the files, the commit, the checks and the cost on one screen', async () => {
  const { stdout } = await runBelay('report')
  for (const text of ['modified cart.mjs +1 -1', ': Fix the total', 'node --test', 'Cost'])
    expect(stdout).toContain(text)
  expect(stdout.split('\n').length).toBeLessThan(45)
})

it('the HTML report shows the diffs as text, and loads nothing', async (test) => {
  const page = await (await launchChromium(test)).newPage({ viewport: { width: 390, height: 800 } })
  const directory = scratchDir({ 'report.html': (await runBelay('report', '--format', 'html')).stdout })
  const requests = []
  page.on('request', (request) => requests.push(request.url()))
  await page.goto(pathToFileURL(directory.path('report.html')).href)
  expect(await page.locator('.removed').allTextContents()).toContain('-<b>Ship</b> on Monday.')
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390)
  expect(requests).toHaveLength(1)
})
