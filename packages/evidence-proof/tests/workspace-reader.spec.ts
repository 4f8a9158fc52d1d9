import { utimesSync } from 'node:fs'
import { scratchDir, scratchRepo } from '@dsh-belay/testkit'
import { expect, it, vi } from 'vitest'
import { createScriptedSession } from './scripted-session.ts'

it.each([
  ['a repository', scratchRepo],
  ['a directory outside git', scratchDir],
])("the user's edit makes a run stale in %s, and changed output does not", async (_, createWorkspace) => {
  const workspace = createWorkspace({ 'src/cart.js': '1', 'dist/cart.js': '1', 'server.log': '' })
  const { replayStep, stopWithAnswer, assess } = createScriptedSession(workspace)
  await replayStep({ run: 'node --test', exit: 0, prints: 'ℹ tests 1\nℹ pass 1\nℹ fail 0' })
  const runEndedAt = Date.now()
  await vi.waitUntil(() => Date.now() > runEndedAt + 1)
  const touchFile = (path) => utimesSync(workspace.path(path), new Date(), new Date())

  touchFile('dist/cart.js')
  touchFile('server.log')
  expect(await assess('All tests pass.')).toMatchObject([{ status: 'exact' }])

  touchFile('src/cart.js')
  expect((await stopWithAnswer('All tests pass.')).sendBack).toContain('is stale: src/cart.js changed')
})
