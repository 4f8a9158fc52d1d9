import { DatabaseSync } from 'node:sqlite'
import { Storage } from '@dsh-belay/core-engine/internal'
import { bash, hasHostFeature, registerCleanup, say, startWeb } from '@dsh-belay/testkit'
import { expect, it } from 'vitest'
import {
  closePanel,
  getButton,
  getPanel,
  getRow,
  getSidebarEntry,
  openPanel,
  setUpSharedPage,
  submitAndPair,
  waitForComposer,
} from './page.ts'

let web
let page
let panel
let storage

/** The test process simulates the CLI or a headless run. */
const appendRecord = (summary, session) =>
  storage.ledger.append({ type: 'deny', session, data: { summary } }, { durable: false })

setUpSharedPage(async (test) => {
  web = await startWeb({ plugins: ['core-engine', 'panel'] })
  page = await web.openPage(test)
  await waitForComposer(page)
  panel = getPanel(page)
  storage = new Storage(`${web.home.dshHome}/belay`)
  registerCleanup(() => storage.close())
})

it('the keyboard opens the page, moves between its tabs, and fills in and submits a form', async () => {
  await web.evaluate(({ belay }) => {
    const fields = [
      { name: 'text', label: 'Text', type: 'multiline' },
      {
        name: 'days',
        label: 'Days',
        type: 'choices',
        choices: ['mon', 'tue'].map((day) => ({ value: day, label: day })),
      },
      { name: 'key', label: 'Key', type: 'secret' },
    ]
    const preview = ({ values }) => ({
      text: `Preview: ${JSON.stringify(values)}`,
      isBlocked: !values.text,
      values: { digest: 'd' },
    })
    const run = ({ values }) => ({ text: `Ran: ${JSON.stringify(values)}`, tone: 'warning' })
    const actions = [{ id: 'add', label: 'Add', on: 'pane', fields, preview, run }]
    const panes = [{ id: 'notes', title: 'Notes', layout: 'list', empty: 'No notes', load: () => ({}), actions }]
    belay.status.add({ id: 'zz-form', title: 'Form', summary: () => [], panes })
  })
  const pressKeys = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key)
  }
  await getSidebarEntry(page).press('Enter')
  await panel.getByRole('tab', { name: 'Form' }).waitFor()
  await panel.getByRole('tab', { name: 'Report' }).press('ArrowUp')
  await panel.getByText('No notes').waitFor()
  await pressKeys('Tab', 'Tab', 'Enter')
  const dialog = page.getByRole('dialog', { name: 'Add' })
  await dialog.getByText('Preview: {}').waitFor()
  expect(await getButton(dialog, 'Add').isDisabled()).toBe(true)
  await pressKeys('Escape')
  await dialog.waitFor({ state: 'detached' })
  await pressKeys('Enter', 'a', 'Enter', 'b', 'Tab', 'Tab', 'Space', 'Tab', 'k')
  await dialog.getByText('Preview: {"text":"a\\nb","days":"tue"}').waitFor()
  await submitAndPair(web, page, () => pressKeys('Enter'))
  const result = panel.locator('.belay-result [data-tone=warning]')
  expect(await result.innerText()).toBe('Ran: {"text":"a\\nb","days":"tue","key":"k","digest":"d"}')
  expect(await page.evaluate(() => document.activeElement.textContent)).toBe('Add')
})

it('the timeline pages and filters the records of another process', async () => {
  await openPanel(page, 'Activity')
  for (let index = 1; index <= 160; index++) appendRecord(`call ${index}.`, index % 80 ? 'one' : 'other')
  await getRow(page, 'call 160.').waitFor()
  while (!(await getRow(page, 'call 1.').count())) await panel.getByRole('listitem').last().scrollIntoViewIfNeeded()
  appendRecord('the newest', 'one')
  await getRow(page, 'the newest').waitFor()
  expect(await getRow(page, /call \d+\./).count()).toBe(160)
  await getButton(getRow(page, 'call 80.'), 'other').click()
  await getRow(page, 'the newest').waitFor({ state: 'detached' })
  expect(await panel.getByRole('listitem').count()).toBe(2)
})

it('a modified audit record is reported', async () => {
  await panel.getByText(/^intact \(16\d checked/).waitFor()
  using database = new DatabaseSync(`${web.home.dshHome}/belay/core-engine.db`, { timeout: 10_000 })
  database.exec("UPDATE ledger SET verdict = 'allow' WHERE seq = 7")
  await panel.getByText('broken at record 7').waitFor()
})

it('a second tab shares the stream of the first, and opens its own when that tab closes', async () => {
  const context = await page.context().browser().newContext({ locale: 'zh-CN' })
  const [first, second] = [await context.newPage(), await context.newPage()]
  const streams = []
  context.on('request', (request) => request.url().endsWith('/belay/events') && streams.push(request.frame().page()))
  for (const tab of [first, second]) {
    await tab.goto(web.entryUrl)
    await waitForComposer(tab)
    await openPanel(tab, '活动')
    await getRow(tab, 'the newest').waitFor()
  }
  appendRecord('for both tabs')
  await getRow(second, 'for both tabs').waitFor()
  // The first tab reconnects if the host remounts the sidebar.
  expect(new Set(streams.map((tab) => tab === first))).toEqual(new Set([true]))
  await first.close()
  appendRecord('for the last tab')
  await getRow(second, 'for the last tab').waitFor()
  await context.close()
})

it('a section that fails to render leaves the others usable', async () => {
  await web.evaluate(
    ({ belay }) => void belay.status.add({ id: 'odd', title: 'Odd', summary: () => [null], panes: [] }),
  )
  await openPanel(page, 'Odd')
  await panel.getByText('This section cannot be shown').waitFor()
  await openPanel(page, 'Activity')
})

it('the page shows the missed records after the plugin is reloaded', async () => {
  await web.unload('belay-panel')
  // DSH 0.4 also unloads the client bundle.
  await (hasHostFeature('sign-in') ? panel.waitFor({ state: 'detached' }) : panel.getByText('Reconnecting…').waitFor())
  appendRecord('while unloaded', 'other')
  await web.load('belay-panel')
  await openPanel(page, 'Activity')
  await getRow(page, 'while unloaded').waitFor()
  expect(await panel.getByText('Reconnecting…').count()).toBe(0)
})

it('the access check rejects a request from the agent, with no gate installed', async () => {
  await closePanel(page)
  const post = `fetch('${web.url}/belay/act', { method: 'POST', headers: { origin: '${web.url}' } })`
  const turn = await web.send(page, [
    bash(`node -e "${post}.then(async (r) => console.log(r.status, await r.text()))"`),
    say('Tried.'),
  ])
  await page.getByText('Tried.').waitFor()
  expect(turn.result(0)).toMatch(hasHostFeature('sign-in') ? /^401 / : /^428 .*Only a browser that the user has paired/)
})
