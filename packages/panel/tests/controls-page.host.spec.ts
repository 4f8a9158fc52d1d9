import { hasHostFeature, say, startModel, startWeb } from '@dsh-belay/testkit'
import { describe, expect, it } from 'vitest'
import { startBalanceProxy } from './balance.ts'
import {
  expectInViewport,
  getButton,
  getPanel,
  getRow,
  openPanel,
  setUpSharedPage,
  submitActionForm,
  submitAndPair,
} from './page.ts'
import { MARKUP, recordUnattendedRun, SKILL_TEXT, startWebhook } from './unattended-run.ts'

const KEY = 'scripted0key0of0the0account'

let web
let page
let panel

const getForm = (name) => page.getByRole('dialog', { name, exact: true })
const waitForText = (text) => page.getByText(text).first().waitFor()
const waitForRemoval = (text) => getRow(page, text).waitFor({ state: 'detached' })

async function openForm(container, action) {
  await getButton(container, action).click()
  return getForm(action)
}

async function submitForm(form, label) {
  await expectInViewport(getButton(form, label))
  await getButton(form, label).click()
}

// On DSH 0.1 the API test covers the same actions, at a fraction of the cost.
describe.runIf(hasHostFeature('page-slots'))('the controls in Chromium', () => {
  // Everything that the page controls here was recorded by a headless process that has exited.
  setUpSharedPage(async (test) => {
    web = await startWeb((await recordUnattendedRun()).launchOptions)
    page = await web.openPage(test)
    panel = getPanel(page)
  })

  it('a pending call shows its loss, and is allowed, withdrawn or rejected', async () => {
    await openPanel(page, 'Approvals and notifications')
    const form = await openForm(getRow(page, 'git restore notes.md'), 'Allow once')
    await form.getByText('-unsaved').waitFor()
    await submitAndPair(web, page, () => submitForm(form, 'Allow once'))
    await getButton(getRow(page, 'Allowed, not yet run'), 'Withdraw').click()
    await waitForRemoval('git restore notes.md')
    await getButton(getRow(page, 'rm draft.md'), 'Reject').click()
    await waitForRemoval('rm draft.md')
  })

  it('a notification target is added, tested and removed, and its URL is not shown', async () => {
    const webhook = await startWebhook()
    await openPanel(page, 'Notifications')
    const form = await openForm(panel, 'Add target')
    await form.getByLabel('Service').selectOption('ntfy')
    await form.getByLabel('Webhook URL').fill(`${webhook.origin}/private0topic`)
    await form.getByLabel('Turn ended').uncheck()
    await submitForm(form, 'Add target')
    await getButton(getRow(page, 'Work lost'), 'Test').click()
    await waitForText('A test message reached')
    expect(webhook.requests).toMatchObject([{ path: '/private0topic' }])
    expect(await page.content()).not.toMatch(/private0topic|>Turn ended</)
    await submitActionForm(page, getRow(page, 'ntfy'), 'Remove', {})
    await waitForRemoval('ntfy')
  })

  it('Set scope stays open after Heal and a reload of the pane, and shows the matches of the typed glob', async () => {
    await openPanel(page, 'Scope and stop-loss')
    await submitActionForm(page, getRow(page, 'Stop-loss open'), 'Heal', { Note: 'looked into it' })
    const card = getRow(page, 'Every session in the workspace')
    const form = await openForm(card, 'Set scope')
    await form.getByRole('textbox').pressSequentially('experiments/** missing/*')
    const reload = page.waitForResponse('**/belay/page')
    await web.evaluate(({ belay }) => belay.status.changed('causal-gate'))
    await reload
    await form.getByText('experiments/数据.csv').waitFor()
    await form.getByText('Nothing matches "missing/*"').waitFor()
    await submitForm(form, 'Set scope')
    await card.getByText('experiments/** missing/*', { exact: true }).waitFor()
    expect(await getRow(page, 'Stop-loss open').count()).toBe(0)
    await getButton(card, 'Withdraw').click()
    await card.getByText('none', { exact: true }).waitFor()
  })

  it('a quarantined call is released', async () => {
    await openPanel(page, 'Quarantine')
    await getButton(panel, 'Release').click()
    await waitForText('Nothing is quarantined')
  })

  it('an instruction is added and edited, with the calls that it sends to review', async () => {
    await openPanel(page, 'Memory')
    await submitActionForm(page, panel, 'Add instruction', { Text: 'Never push to main.' })
    await getRow(page, 'run git push main').waitFor()
    const form = await openForm(getRow(page, 'CHANGELOG.md'), 'Edit')
    expect(await form.getByLabel('Text').inputValue()).toBe('Never edit CHANGELOG.md.')
    await form.getByLabel('Text').fill('Never edit cart.js.')
    await form.getByText('Needs your approval: change cart.js.').waitFor()
    await submitForm(form, 'Save')
    await waitForRemoval('CHANGELOG.md')
  })

  it('a memory page is found, shown as text, edited and forgotten', async () => {
    await openPanel(page, 'Pages')
    await panel.getByLabel('Search memory').fill('cents')
    await submitActionForm(page, getRow(page, MARKUP), 'Edit', { Text: 'Totals are in cents.' }, 'Save')
    await submitActionForm(page, getRow(page, 'Totals are in cents.'), 'Forget', {})
    await waitForRemoval('Totals are in cents.')
    expect(await page.evaluate(() => window.pwned)).toBeUndefined()
  })

  it('a skill is promoted after its text is shown, and another is rejected', async () => {
    await openPanel(page, 'Skills')
    const form = await openForm(getRow(page, 'cut-a-release'), 'Promote')
    await form.getByText(SKILL_TEXT).waitFor()
    await submitForm(form, 'Promote')
    await getRow(page, 'In use').waitFor()
    await submitActionForm(page, getRow(page, 'tag-a-release'), 'Reject', {})
    await getRow(page, 'Rejected').waitFor()
  })

  it('a provider and an account are added and tested, and the key is shown masked', async () => {
    const provider = await startModel({ fallback: say('Hello from the gateway.') })
    const url = await startBalanceProxy(provider.url, '42.10')
    await openPanel(page, 'Quota', 'Providers')
    const fields = { Name: 'gateway', Protocol: 'deepseek', 'Base URL': 'nope' }
    const form = await submitActionForm(page, panel, 'Add provider', fields)
    await form.getByText('must be an http or https URL').waitFor()
    await form.getByLabel('Base URL').fill(url)
    await page.keyboard.press('Enter')
    await getRow(page, url).waitFor()
    await openPanel(page, 'Accounts')
    const account = { Name: 'spare', Provider: 'gateway', Model: 'deepseek-v4-flash', 'API key': KEY }
    await submitActionForm(page, panel, 'Add account', account)
    await getButton(getRow(page, '••••ount'), 'Test').click()
    await getRow(page, '¥42.10').waitFor()
    expect(provider.requests.at(-1).headers.authorization).toBe(`Bearer ${KEY}`)
    expect(await page.content()).not.toContain(KEY)
  })

  it('a price and a budget are set, and the account shows that the budget is used up', async () => {
    await openPanel(page, 'Prices')
    await submitActionForm(page, panel, 'Add price', { Model: 'deepseek-v4-flash', Input: '2', Output: '8' })
    await getRow(page, '$8.00').waitFor()
    await openPanel(page, 'Budgets')
    await submitActionForm(page, getRow(page, 'Daily budget'), 'Set budget', { 'Limit in USD': '0' })
    await getRow(page, 'Used up').waitFor()
    await openPanel(page, 'Accounts')
    await getRow(page, 'spare').getByText('budget used up').waitFor()
  })

  it("an edit keeps the account's key, and its removal warns of the empty pool and deletes the key", async () => {
    await submitActionForm(page, getRow(page, 'spare'), 'Edit', { 'Requests at once': '3' }, 'Save')
    expect(await getRow(page, '0 / 3').innerText()).toMatch(/¥42.10.*••••ount/s)
    const form = await openForm(getRow(page, 'spare'), 'Remove')
    await form.getByText('leaves the pool main with no account').waitFor()
    await submitForm(form, 'Remove')
    await waitForRemoval('spare')
    expect(web.home.read('.dsh/.credentials.yaml')).not.toContain(KEY)
  })
})
