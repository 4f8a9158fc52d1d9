import { say, startWeb, tool } from '@dsh-belay/testkit'
import { expect, it } from 'vitest'
import { getPanel, getRow, getShieldTone, getSidebarEntry, openPanel, waitForComposer } from './page.ts'

const plugins = ['core-engine', 'causal-gate', 'strict-gate', 'panel']
const POLL = { timeout: 20_000 }

async function expectUnguarded(page, reason) {
  await getPanel(page).getByText(reason).waitFor()
  await getSidebarEntry(page).getByText('Not guarded').waitFor()
  expect(await getShieldTone(page)).toBe('danger')
}

it('the shield is green only while every gate runs and the host responds', async (test) => {
  const web = await startWeb({ plugins })
  const page = await web.openPage(test)
  await expect.poll(() => getShieldTone(page), POLL).toBe('good')
  await waitForComposer(page)
  await openPanel(page)
  for (const gate of ['causal-gate', 'strict-gate']) {
    await web.unload(`belay-${gate}`)
    await expectUnguarded(page, `Calls are not guarded. Not running: ${gate}.`)
    await web.load(`belay-${gate}`)
    await expect.poll(() => getShieldTone(page), POLL).toBe('good')
  }
  await web.unload('belay-core-engine')
  await expectUnguarded(page, 'assume that calls are not guarded')
  await web.load('belay-core-engine')
  await expect.poll(() => getShieldTone(page), POLL).toBe('good')
  await web.kill()
  await expectUnguarded(page, 'assume that calls are not guarded')
})

it('observe mode is reported as unguarded, and the page knows the workspace', async (test) => {
  const web = await startWeb({ plugins: [...plugins, 'memory'], config: { 'core-engine': { mode: 'observe' } } })
  const page = await web.openPage(test)
  await web.send(page, [tool('memory_remember', { text: 'Prices are in cents.' }), say('Finished.')])
  await page.getByText('Finished.').waitFor()
  await openPanel(page, 'Memory', 'Pages')
  await expectUnguarded(page, 'Calls are not guarded. Observe mode only records them.')
  await getRow(page, 'Prices are in cents.').waitFor()
})
