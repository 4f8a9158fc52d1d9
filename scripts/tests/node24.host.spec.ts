import { bash, listBundleNames, requireNode24, scratchRepo, startHost, startWeb, tool, write } from '@dsh-belay/testkit'
import { expect, it } from 'vitest'

// DSH Desktop runs plugins on its embedded Node 24. Starting a host fails if any enabled row does not load.

it('guards a session with every plugin on Node 24', async (test) => {
  const nodeExecutable = requireNode24(test)
  const workspace = scratchRepo({ 'tidy.js': "require('fs').rmSync('draft.md')" }).write({
    'notes.md': 'untracked',
    'draft.md': 'also untracked',
  })
  const host = await startHost({ plugins: listBundleNames(), workspace, nodeExecutable })
  expect(await host.evaluate(() => process.versions.node)).toMatch(/^24\./)

  const turn = await host.run([
    tool('memory_remember', { text: 'The staging port is 5433.' }),
    tool('memory_search', { query: 'staging port' }),
    write('broken.json', '{ "a": '),
    bash('rm notes.md'),
    bash('node tidy.js'),
  ])
  expect(turn.result(1)).toContain('5433')
  expect(turn.requests.at(-1).text).toContain('[belay:syntax]')
  expect(turn.result(3)).toContain('[belay:unsaved-work]')
  expect(turn.requests.at(-1).text).not.toContain('check-failed')
  expect([workspace.exists('notes.md'), workspace.exists('draft.md')]).toEqual([true, false])

  expect(await host.command('/belay undo')).toMatchObject({ kind: 'success' })
  expect(workspace.read('draft.md')).toBe('also untracked')
  expect((await host.stop()).stderr).not.toMatch(/^belay: /m)
})

it('boots DSH web with every plugin on Node 24', async (test) => {
  const web = await startWeb({ plugins: listBundleNames(), nodeExecutable: requireNode24(test) })
  expect(await web.evaluate(() => process.versions.node)).toMatch(/^24\./)
  expect(await (await fetch(web.url, { headers: await web.signIn() })).text()).toContain('@dsh-belay/panel')
  expect((await web.stop()).stderr).not.toMatch(/^belay: /m)
})
