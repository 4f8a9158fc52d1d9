// `npm start`: a guarded session on the real DSH. `npm start -- web [dsh web options]`: DSH web with Belay.
import { findUserDsh } from './demo/host.ts'

// With neither, the testkit runs the workspace's DSH.
process.env.BELAY_TEST_DSH ||= findUserDsh() ?? ''

const [mode, ...webArgs] = process.argv.slice(2)

if (mode === undefined) {
  const { showGuardedSession } = await import('./demo/session.ts')
  process.exitCode = await showGuardedSession()
} else if (mode === 'web') {
  const { openWeb } = await import('./demo/web.ts')
  process.exitCode = await openWeb(webArgs)
} else {
  console.error('Usage: npm start, or npm start -- web [--port N] [--no-open]')
  process.exitCode = 2
}
