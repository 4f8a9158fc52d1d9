import { runHeadless, say, startWeb } from '@dsh-belay/testkit'
import { expect, it } from 'vitest'
import { isKnownTool } from '../../src/hosts/dsh/tools/catalog.ts'

function expectAllKnown({ toolNames }) {
  expect(toolNames).toContain('bash')
  expect(toolNames.filter((name) => !isKnownTool(name))).toEqual([])
}

it('describes every tool that the headless profile offers', async () => {
  expectAllKnown((await runHeadless([say('Hello.')])).requests[0])
})

it('describes every tool that the web profile offers', async (test) => {
  const web = await startWeb({})
  const page = await web.openPage(test)
  const turn = await web.send(page, [say('Finished.')])
  await page.getByText('Finished.').waitFor()
  expectAllKnown(turn.requests[0])
})
