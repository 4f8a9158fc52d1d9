import { createStandaloneSession, resolveSessionDirectories, Storage } from '@dsh-belay/core-engine/internal'
import { registerCleanup, scratchDir } from '@dsh-belay/testkit'
import { expect, it } from 'vitest'
import { SqliteSessionStateStore } from '../../core-engine/src/session/sqlite-session-state-store.ts'
import { recordMessage } from '../src/conversation/conversation-state.ts'
import { createTierEvaluator } from './tier-evaluator.ts'

it('keeps a turn analysis-only after a restart', async () => {
  const workspace = scratchDir()
  const storage = new Storage(scratchDir().dir)
  registerCleanup(() => storage.close())
  const store = new SqliteSessionStateStore(storage)
  const session = { ...createStandaloneSession(resolveSessionDirectories(workspace.dir)), store }
  recordMessage(session, { from: 'person', text: 'Should we add a readme?' })

  const restarted = createTierEvaluator(workspace.dir)
  restarted.session.store = store
  expect(await restarted.rule('write', { file_path: 'README.md', content: 'Hi' })).toBe('analysis-only')
})
