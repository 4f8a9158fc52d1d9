import { expect, it } from 'vitest'
import { checkNodeVersion } from '../../src/hosts/dsh/load-guard/node-version.ts'

it('assertNodeVersion names the required and actual versions on an older Node', () => {
  expect(checkNodeVersion('22.19.0')).toMatchObject([
    { cause: 'Belay needs Node 24 or later, but DSH is running on Node 22.19.0.' },
  ])
  for (const version of ['24.22.3', '100.1.0']) expect(checkNodeVersion(version)).toEqual([])
})
