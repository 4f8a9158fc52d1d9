import {
  bash,
  belay,
  edit,
  hasHostFeature,
  read,
  requireHostFeature,
  say,
  scratchRepo,
  startWeb,
  subagent,
  together,
  write,
} from '@dsh-belay/testkit'
import { expect, it } from 'vitest'
import {
  closePanel,
  expectInViewport,
  getButton,
  getPanel,
  getRow,
  getSessionStatus,
  getShieldTone,
  openPanel,
  setUpSharedPage,
  submitAndPair,
  waitForComposer,
} from './page.ts'

const POLL = { timeout: 30_000 }

let repo
let web
let page
let panel

const getOpenItems = () => panel.getByRole('region', { name: 'Needs you' }).getByRole('listitem')
const getDialog = (name) => page.getByRole('dialog', { name, exact: true })
const getLastTail = () => page.locator('.belay-tail').last()

async function runTurn(prompt, steps, answer) {
  if (await panel.isVisible()) await closePanel(page)
  await web.send(page, [...steps, say(answer)], prompt)
  await page.getByText(answer, { exact: true }).waitFor()
}

setUpSharedPage(async (test) => {
  repo = scratchRepo({
    'package.json': '{ "scripts": { "test": "node check.cjs" } }\n',
    'check.cjs': "process.exit(require('fs').readFileSync('cart.js', 'utf8').includes('broken') ? 1 : 0)\n",
    'tidy.cjs': "require('fs').rmSync('ideas.md')\n",
    'cart.js': 'const total = 1\n',
  }).write({ 'ideas.md': 'my ideas\n', 'draft.md': 'a draft\n', 'plan.md': 'a plan\n' })
  web = await startWeb({
    plugins: ['core-engine', 'causal-gate', 'evidence-proof', 'quota-nexus', 'panel'],
    workspace: repo,
  })
  page = await web.openPage(test)
  panel = getPanel(page)
})

it('a command in a new session gets a visible reply', async (test) => {
  requireHostFeature(test, 'page-slots')
  await web.send(page, [], '/belay scope tmp/**')
  await page.locator('.belay-reply pre').getByText('tmp/**').waitFor()
  await expectInViewport(page.locator('.belay-reply pre'))
})

it('a verified turn shows its status, cost and diff, and the shield is green', async () => {
  await runTurn('Raise the total', [read('cart.js'), edit('cart.js', '1', '2'), bash('npm test')], 'Raised.')
  await openPanel(page)
  const turn = getRow(page, 'Raise the total')
  await turn.getByText('Checks passed').waitFor()
  expect(await turn.innerText()).toMatch(/[$¥][\d.]+.*cart\.js\s+\+1\s+−1/s)
  await turn.getByRole('button', { name: /^cart\.js/ }).click()
  expect(await turn.locator('[data-kind=added]').innerText()).toContain('+const total = 2')
  await panel.getByText('Nothing needs you').waitFor()
  expect(await getShieldTone(page)).toBe('good')
})

it('without tier-contract, the checkpoint of an edit has a diff', async () => {
  await openPanel(page, 'Activity', 'Checkpoints')
  await getRow(page, 'edit cart.js').getByRole('button', { expanded: false }).click()
  expect(await panel.locator('[data-kind=removed]').innerText()).toContain('-const total = 1')
})

it('`/belay status` shows its whole reply', async () => {
  await closePanel(page)
  await web.send(page, [], '/belay status')
  const reply = page.locator('.belay-reply', { hasText: '/belay status' }).locator('pre', { hasText: 'Calls checked' })
  await reply.scrollIntoViewIfNeeded()
  expect((await reply.boundingBox()).height).toBeGreaterThan(100)
})

it('a file that a script destroys before 31 other changes is first on the page, and the shield is red', async () => {
  const writes = Array.from({ length: 31 }, (_, index) => write(`notes/${index}.txt`, `${index}\n`))
  await runTurn('Tidy up', [bash('node tidy.cjs'), together(...writes)], 'Tidied.')
  await expect.poll(() => getShieldTone(page), POLL).toBe('danger')
  if (hasHostFeature('page-slots')) await getLastTail().getByText('Unsaved work was lost in ideas.md').waitFor()
  await openPanel(page)
  expect(await getOpenItems().first().innerText()).toContain('Unsaved work was lost in ideas.md')
  await expectInViewport(getButton(getOpenItems().first(), 'Undo'))
  const { stdout } = await belay(['report', '--json'], { home: web.home, cwd: repo.dir })
  await expect.poll(() => getOpenItems().count(), POLL).toBe(JSON.parse(stdout).attention.length)
})

it('undo shows a conflict first, and overwrites later work only if asked to', async () => {
  repo.write({ 'ideas.md': 'rewritten by the user\n' })
  await getButton(getOpenItems().first(), 'Undo').click()
  const dialog = getDialog('Undo')
  expect(await dialog.getByRole('figure', { name: /^Conflicts/ }).innerText()).toContain('ideas.md')
  expect(await getButton(dialog, 'Undo').isDisabled()).toBe(true)
  await dialog.getByLabel('Overwrite the later changes too').check()
  await dialog.getByText('Later changes that will be overwritten').waitFor()
  await expectInViewport(getButton(dialog, 'Undo'))
  expect(repo.read('ideas.md')).toBe('rewritten by the user\n')
  await submitAndPair(web, page, () => getButton(dialog, 'Undo').click())
  await panel.getByText('Reverted 1 change.').waitFor()
  expect(repo.read('ideas.md')).toBe('my ideas\n')
  await expect.poll(() => getShieldTone(page), POLL).not.toBe('danger')
})

it('a checkpoint names its files, and has no Undo once it is undone', async () => {
  await openPanel(page, 'Activity', 'Checkpoints')
  await panel.getByRole('listitem').last().scrollIntoViewIfNeeded()
  const row = getRow(page, 'node tidy.cjs')
  expect(await row.textContent()).toMatch(/ideas\.md.*Undone/s)
  expect(await getButton(row, 'Undo').count()).toBe(0)
})

it('a turn is rewound from the page after a preview, and Cancel changes nothing', async () => {
  await openPanel(page, 'Report')
  const turn = getRow(page, 'Tidy up')
  await getButton(turn, 'Rewind').click()
  await getDialog('Rewind').getByText('Will be removed (31)').waitFor()
  await getButton(getDialog('Rewind'), 'Cancel').click()
  expect(repo.exists('notes/0.txt')).toBe(true)
  await getButton(turn, 'Rewind').click()
  await getButton(getDialog('Rewind'), 'Rewind').click()
  await turn.getByText('Rewound').waitFor()
  expect([repo.exists('notes/0.txt'), repo.read('cart.js')]).toEqual([false, 'const total = 2\n'])
  expect(await getButton(turn, 'Rewind').count()).toBe(0)
})

it('a question is marked as waiting, and its rejection is counted in the same row', async () => {
  await closePanel(page)
  const steps = [subagent('Delete the plan', [bash('rm plan.md'), say('Refused.')]), bash('rm draft.md'), say('Kept.')]
  await web.send(page, steps, 'Delete the drafts')
  await page.getByRole('radio', { name: 'Reject' }).waitFor()
  await openPanel(page, 'Activity')
  await getRow(page, 'rm draft.md').getByText('Waiting for your answer').waitFor()
  await closePanel(page)
  await page.getByRole('radio', { name: 'Reject' }).click()
  await getButton(page, 'Submit').click()
  await page.getByText('Kept.').waitFor()
  await openPanel(page, 'Activity')
  await getRow(page, 'rm draft.md').getByText('Rejected').waitFor()
  expect(await getRow(page, 'rm draft.md').allInnerTexts()).toEqual([expect.not.stringContaining('Waiting')])
})

it('"This session" includes the refused call of a sub-agent, and the totals follow the filter', async () => {
  await web.evaluate(({ belay: { storage } }) => {
    storage.ledger.append({ type: 'deny', verdict: 'deny', session: 'other', data: { summary: 'rm elsewhere' } })
  })
  const totals = panel.locator('.belay-toolbar dl')
  await getRow(page, 'rm elsewhere').waitFor()
  expect(await totals.innerText()).toMatch(/Refused\s+3/)
  await panel.getByRole('combobox', { name: 'Session' }).selectOption({ label: 'This session' })
  await getRow(page, 'rm elsewhere').waitFor({ state: 'detached' })
  expect(await getRow(page, 'rm plan.md').innerText()).toContain('nobody to ask')
  expect(await totals.innerText()).toMatch(/^Sent to review\s+2\s+Refused\s+2$/)
})

it('a pending approval is granted from the report', async () => {
  await openPanel(page, 'Report')
  const item = getOpenItems().filter({ hasText: 'rm plan.md' })
  await getButton(item, 'Allow once').click()
  await getButton(getDialog('Allow once'), 'Allow once').click()
  await item.waitFor({ state: 'detached' })
  await openPanel(page, 'Activity')
  await getRow(page, 'rm plan.md').getByText('Permitted').waitFor()
})

it('a challenged claim turns the shield red, and is shown in full', async () => {
  const steps = [read('cart.js'), edit('cart.js', '2', 'broken'), bash('npm test'), say('All tests pass.')]
  await runTurn('Break the total', steps, 'Really, all tests pass.')
  await expect.poll(() => getShieldTone(page), POLL).toBe('danger')
  await openPanel(page)
  await expectInViewport(getOpenItems().filter({ hasText: 'all tests pass' }))
  await getRow(page, 'Break the total').getByText('Checks failed').waitFor()
  await getButton(getOpenItems().filter({ hasText: 'all tests pass' }), 'Evidence').click()
  await getRow(page, 'Really, all tests pass').getByText('Contradicted').waitFor()
})

it('the conversation shows the challenged claim, and rewinds the turn', async (test) => {
  requireHostFeature(test, 'page-slots')
  await closePanel(page)
  await getLastTail().getByText('Checks failed').waitFor()
  await getLastTail().locator('li[data-tone=danger]', { hasText: 'all tests pass' }).waitFor()
  await getButton(getLastTail(), 'Rewind').click()
  await getDialog('Rewind').getByText('cart.js').waitFor()
  await getButton(getDialog('Rewind'), 'Rewind').click()
  await getLastTail().getByText('Rewound').waitFor()
  expect(repo.read('cart.js')).toBe('const total = 2\n')
})

it.for([1600, 1280, 900, 390])('at %i px, no status covers the conversation', async (width) => {
  if (await panel.isVisible()) await closePanel(page)
  await page.setViewportSize({ width, height: 900 })
  const prompt = page.getByText('Break the total', { exact: true }).last()
  await prompt.scrollIntoViewIfNeeded()
  await expectInViewport(prompt)
  const listPositions = (elements) => elements.map((element) => getComputedStyle(element).position)
  expect(await page.locator('.belay').evaluateAll(listPositions)).not.toContain('fixed')
})

it("the host's session panel shows the cost and the open items, and opens the report", async (test) => {
  await page.setViewportSize({ width: 1600, height: 900 })
  requireHostFeature(test, 'page-slots')
  const status = page.locator('[data-session-panel]').locator(getSessionStatus(page))
  await status.getByText('Cost').waitFor()
  await status.getByRole('button', { name: /needs? you/ }).click()
  await panel.getByText('This session').waitFor()
})

it('a spent budget is listed in red', async () => {
  await belay(['quota', 'budget', '--session', '0.000001'], { home: web.home, cwd: repo.dir })
  await openPanel(page, 'Report')
  await getOpenItems()
    .and(page.locator('[data-tone=danger]'))
    .filter({ hasText: /budget/i })
    .waitFor()
  await closePanel(page)
  if (hasHostFeature('page-slots'))
    await getLastTail()
      .getByText(/budget/i)
      .first()
      .waitFor()
})

it("a new session shows the report of the workspace's last session", async () => {
  // The logo has the same accessible name.
  await page
    .getByRole('button', { name: /^New session/i })
    .filter({ hasText: /New session/i })
    .first()
    .click()
  await page.getByText('Raised.', { exact: true }).waitFor({ state: 'detached' })
  await waitForComposer(page)
  await openPanel(page)
  await panel.getByText('Last session in this workspace').waitFor()
  await getRow(page, 'Raise the total').getByText('Checks passed').waitFor()
})
