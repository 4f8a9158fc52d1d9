import { scratchDir } from '@dsh-belay/testkit'
import { expect, it } from 'vitest'
import { createStandaloneSession, resolveSessionDirectories } from '../../src/internal.ts'
import { createGateFailureAmendments } from '../../src/pipeline/gate-failure.ts'

it('createGateFailureAmendments reports a store failure once, and any other failure each time', () => {
  const session = createStandaloneSession(resolveSessionDirectories(scratchDir().dir))
  const diskFullError = Object.assign(new Error('database or disk is full'), { code: 'ERR_SQLITE_ERROR' })
  const collectAmendments = (error) =>
    ['a', 'b', 'a'].flatMap((gate) => createGateFailureAmendments(session, gate, error))

  expect(collectAmendments(diskFullError)).toEqual([
    { append: expect.stringMatching(/^\[belay:check-failed] a .*disk is full\. Later/) },
  ])
  expect(collectAmendments(new Error('no parser'))).toHaveLength(3)
})
