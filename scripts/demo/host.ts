// Selects the DSH that `npm start` runs. The testkit reads BELAY_TEST_DSH on import, so this file must not import it.
import { realpathSync } from 'node:fs'
import which from 'which'
import { getUserPath } from '../user-path.ts'

/** The real path of the `dsh` on the user's PATH, if there is one. */
export function findUserDsh(): string | undefined {
  const path = which.sync('dsh', { path: getUserPath(), nothrow: true })
  return path ? realpathSync(path) : undefined
}
