import { hasHostFeature, requireProgram } from '@dsh-belay/testkit'
import { beforeAll, beforeEach, expect } from 'vitest'

/**
 * Runs `setUp` once for a file whose tests continue on one page. After a failure the page's state is unknown, so the
 * remaining tests are skipped instead of each waiting for its timeout.
 */
export function setUpSharedPage(setUp) {
  let skipReason
  const skippable = {
    skip(reason) {
      skipReason = reason
      throw new Error(reason)
    },
  }
  beforeAll(async () => {
    try {
      requireProgram(skippable, 'chromium', 'chromium-browser', 'google-chrome')
    } catch (error) {
      if (skipReason) return
      throw error
    }
    await setUp(skippable)
  })
  beforeEach(({ skip, task, onTestFailed }) => {
    if (skipReason) skip(skipReason)
    onTestFailed(() => {
      skipReason = `"${task.name}" failed on the shared page`
    })
  })
}

export const getPanel = (page) => page.locator('.belay-page')
/** On 0.4 this is in the host's session panel. On 0.1.0-rc.8 it is in the open page. */
export const getSessionStatus = (page) => page.locator('.belay-status')
export const getButton = (container, name) => container.getByRole('button', { name, exact: true })
export const getRow = (page, text) => getPanel(page).getByRole('listitem').filter({ hasText: text })
export const getSidebarEntry = (page) =>
  page.getByRole('button', { name: 'Belay', exact: true }).filter({ has: page.locator('.belay-shield') })
export const getShieldTone = (page) => getSidebarEntry(page).locator('.belay-shield').getAttribute('data-tone')

/** Waits until the host has opened a session. Until then, its navigation would replace the panel. */
export async function waitForComposer(page) {
  await page.locator('textarea:not([readonly]), [data-composer-input][contenteditable=true]').waitFor()
}

/** Opens the panel if it is closed, and clicks `tabs` in order. */
export async function openPanel(page, ...tabs) {
  if (!(await getPanel(page).isVisible())) await getSidebarEntry(page).click()
  for (const name of tabs) await getPanel(page).getByRole('tab', { name, exact: true }).click()
  return getPanel(page)
}

/** Returns to the conversation. */
export async function closePanel(page) {
  if (hasHostFeature('page-slots')) await page.getByRole('treeitem').last().click()
  else await page.locator('.belay-page-dialog > button').click()
  await getPanel(page).waitFor({ state: 'detached' })
}

/** Asserts that all of the element is inside the viewport, and that a pointer at its center would hit it. */
export async function expectInViewport(locator) {
  const getPlacement = () =>
    locator.evaluate((element) => {
      const { left, top, right, bottom } = element.getBoundingClientRect()
      return {
        isInside: left >= 0 && top >= 0 && right <= innerWidth && bottom <= innerHeight,
        isHit: element.contains(document.elementFromPoint((left + right) / 2, (top + bottom) / 2)),
      }
    })
  await expect
    .poll(getPlacement, { message: String(locator), timeout: 20_000 })
    .toEqual({ isInside: true, isHit: true })
}

/** Runs the action that `submit` starts. A host without sign-in asks for the pairing code the first time. */
export async function submitAndPair(web, page, submit) {
  const needsPairing = !hasHostFeature('sign-in') && !(await page.evaluate(() => localStorage.getItem('belay.key')))
  await submit()
  if (needsPairing) await enterCode(page, await waitForPairingCode(web))
}

/** The newest pairing code in the host's terminal. */
export async function waitForPairingCode(web) {
  const findLatestCode = () => [...web.process.output.stderr.matchAll(/in the panel: (\S+)/g)].at(-1)?.[1]
  await expect.poll(findLatestCode, { timeout: 20_000 }).toBeDefined()
  return findLatestCode()
}

export async function enterCode(page, code) {
  await page.getByLabel('Pairing code').fill(code)
  await page.keyboard.press('Enter')
}

/** Clicks the `action` button in `container`, fills in `fields` and submits the form. */
export async function submitActionForm(page, container, action, fields, submit = action) {
  await getButton(container, action).click()
  const form = page.getByRole('dialog', { name: action, exact: true })
  await form.waitFor()
  for (const [label, value] of Object.entries(fields)) {
    const choice = form.getByRole('combobox', { name: label })
    await ((await choice.count()) ? choice.selectOption(value) : form.getByLabel(label, { exact: true }).fill(value))
  }
  await getButton(form, submit).click()
  return form
}
