import {
  bash,
  edit,
  hasHostFeature,
  launchChromium,
  listBundleNames,
  read,
  say,
  scratchRepo,
  startWeb,
  tool,
} from '@dsh-belay/testkit'
import { expect, it } from 'vitest'
import {
  expectInViewport,
  getButton,
  getPanel,
  getRow,
  getSidebarEntry,
  openPanel,
  setUpSharedPage,
  submitAndPair,
  waitForComposer,
} from './page.ts'
import { auditPage, visitEveryPane } from './page-audit.ts'

const MARKUP = '<img src=x onerror=window.pwned=1>'
const PHONE = { width: 390, height: 664 }

let repo
let web
/** A touch screen, in English. */
let page

async function openContext(browser, options) {
  const newPage = await (await browser.newContext(options)).newPage()
  newPage.setDefaultTimeout(90_000)
  await newPage.goto(web.entryUrl)
  return newPage
}

async function tapInViewport(locator) {
  await locator.waitFor()
  await expectInViewport(locator)
  await locator.tap()
}

async function auditEveryPane(auditedPage) {
  const violations = []
  await visitEveryPane(auditedPage, async (name) => {
    for (const button of (await getPanel(auditedPage).locator('[aria-expanded=false]').all()).slice(0, 2).reverse())
      await button.click()
    const alerts = await getPanel(auditedPage).getByRole('alert').allInnerTexts()
    violations.push(...[...alerts, ...(await auditPage(auditedPage))].map((text) => `${name}: ${text}`))
  })
  return violations
}

setUpSharedPage(async (test) => {
  const files = {
    'cart.js': 'const total = 1\n',
    'notes.md': 'committed\n',
    'unread.txt': 'one\n',
    'old.txt': 'line\n'.repeat(60),
  }
  repo = scratchRepo(files).write({ 'notes.md': 'unsaved\n' })
  // With this row, the host fails an edit of a file that the agent has not read.
  const patch = [{ id: 'fs-observation-policy', disabled: false }]
  web = await startWeb({ plugins: listBundleNames(), workspace: repo, patch })
  page = await openContext(await launchChromium(test), { locale: 'en-US', hasTouch: true })
  await getButton(page, 'Continue').tap()
  await page.getByRole('dialog').waitFor({ state: 'detached' })
})

it('at 390 px, a question is answered by touch', async () => {
  await web.send(page, [
    read('cart.js'),
    edit('cart.js', '1', `'${MARKUP}'`),
    edit('unread.txt', 'one', 'two'),
    tool('memory_remember', { text: `Prices are in cents ${MARKUP}` }),
    bash(`git restore notes.md # ${MARKUP} \u202e`),
    bash('rm old.txt'),
    say('I created tax.js.'),
    say('Finished.'),
  ])
  await page.setViewportSize(PHONE)
  await tapInViewport(page.getByRole('radio', { name: 'APPROVED' }))
  await tapInViewport(getButton(page, 'Submit'))
  await expect.poll(() => repo.read('notes.md'), { timeout: 30_000 }).toBe('committed\n')
})

it('at 390 px, a long diff leaves the options and Submit in the viewport', async () => {
  await page.getByText('deletes old.txt').waitFor()
  await tapInViewport(page.getByRole('radio', { name: 'Reject' }))
  await tapInViewport(getButton(page, 'Submit'))
  await page.getByText('Finished.').waitFor()
  expect(repo.exists('old.txt')).toBe(true)
})

it('at 390 px in the light theme, the conversation and every pane are legible and within the viewport', async () => {
  if (hasHostFeature('page-slots')) {
    await getButton(page.locator('.belay-tail'), 'Rewind').waitFor()
    expect(await auditPage(page)).toEqual([])
    await tapInViewport(getButton(page, 'Open sidebar'))
  }
  await getSidebarEntry(page).tap()
  await getPanel(page).waitFor()
  expect(await auditEveryPane(page)).toEqual([])
})

it('at 390 px, lost work is restored by touch', async () => {
  await getPanel(page).getByRole('tab', { name: 'Report' }).tap()
  const undoButton = getButton(getRow(page, 'Unsaved work was lost in notes.md'), 'Undo')
  await undoButton.tap()
  const dialog = page.getByRole('dialog', { name: 'Undo' })
  await dialog.getByText('Will be restored').waitFor()
  expect(await auditPage(page)).toEqual([])
  await submitAndPair(web, page, () => tapInViewport(getButton(dialog, 'Undo')))
  await expectInViewport(page.getByText('Reverted 1 change.'))
  expect(repo.read('notes.md')).toBe('unsaved\n')
})

it('commands and diffs are shown as text', async () => {
  await openPanel(page, 'Activity')
  expect(await getRow(page, 'git restore').textContent()).toContain(`git restore notes.md # ${MARKUP} \\u202e`)
  await getRow(page, 'edit cart.js').getByRole('button', { expanded: false }).click()
  expect(await getPanel(page).locator('[data-kind=added]').last().textContent()).toContain(`+const total = '${MARKUP}'`)
  expect(await getPanel(page).locator('img').count()).toBe(0)
  expect(await page.evaluate(() => window.pwned)).toBeUndefined()
})

it('an edit that failed is marked as failed', async () => {
  const badges = getRow(page, 'edit unread.txt').locator('.belay-badge[data-tone]')
  expect(await badges.allInnerTexts()).toEqual(['Failed'])
})

it('auditPage detects low contrast, a clipped control and raw markup', async () => {
  const html = '<button style="color: #888; margin-left: 400px">`code`</button>'
  await getPanel(page).evaluate((panel, sample) => panel.insertAdjacentHTML('beforeend', sample), html)
  expect(await auditPage(page)).toEqual([
    'contrast 3.54: `code`',
    'outside the viewport: `code`',
    'markup or jargon: `code`',
  ])
})

it('in Chinese and the dark theme, every pane is legible', async () => {
  await page.close()
  const darkPage = await openContext(page.context().browser(), { locale: 'zh-CN', colorScheme: 'dark' })
  await waitForComposer(darkPage)
  await openPanel(darkPage, '报告')
  await getPanel(darkPage).getByText('第 1 轮').waitFor()
  expect(await darkPage.evaluate(() => getComputedStyle(document.documentElement).colorScheme)).toBe('dark')
  expect(await auditEveryPane(darkPage)).toEqual([])
  await darkPage.close()
})

it('no read emits a change, which would make an idle page reload forever', async () => {
  const collectChangesFromReads = () =>
    web.evaluate(async ({ belay: { status, queryReport } }, workspace) => {
      const changedIds = []
      const stop = status.onChange((id) => changedIds.push(id))
      const request = { workspace, values: {} }
      await queryReport({ directory: workspace })
      for (const { summary, getHeadline, getCompactSummary, listOpenItems, panes } of status.sections) {
        for (const query of [summary, getHeadline, getCompactSummary, listOpenItems]) await query?.(request)
        for (const pane of panes) await pane.load(request)
      }
      stop()
      return changedIds
    }, repo.dir)
  await expect.poll(collectChangesFromReads, { timeout: 20_000 }).toEqual([])
})
