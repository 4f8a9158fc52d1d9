import { expect, it } from 'vitest'
import { bash, say, scratchRepo, startWeb } from '../src/index.ts'

it('drives DSH web from a browser', async (test) => {
  const repo = scratchRepo()
  const web = await startWeb({
    plugins: ['core-engine'],
    workspace: repo,
    pluginFiles: [new URL('fixtures/asker.ts', import.meta.url)],
    config: { asker: { reason: 'May it touch the file?' } },
  })
  expect((await fetch(web.url, { headers: await web.signIn(), redirect: 'manual' })).status).toBe(200)
  const page = await web.openPage(test)

  const turn = await web.send(page, [bash('touch a.txt && echo touched'), say('The file is there.')])
  await page.getByText('May it touch the file?').waitFor()
  await page.getByRole('button', { name: 'Allow once' }).click()
  await page.getByText('The file is there.').waitFor()
  expect(turn.result(0)).toContain('touched')
  expect(repo.exists('a.txt')).toBe(true)

  await web.send(page, [], '/pick')
  await page.getByText('Which?').waitFor()

  const second = await web.openPage(test)
  await second.getByRole('button', { name: 'Collapse sidebar' }).click()
  expect(web.model.refusedConnections).toEqual([])
})
