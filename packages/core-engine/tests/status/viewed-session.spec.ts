import { DatabaseSync } from 'node:sqlite'
import { registerCleanup, scratchDir } from '@dsh-belay/testkit'
import { expect, it } from 'vitest'
import { createStandaloneSession } from '../../src/model/session.ts'
import { resolveSessionDirectories } from '../../src/paths/session-directories.ts'
import { RunLog } from '../../src/session/run-log.ts'
import { defineSessionState } from '../../src/session/session-state.ts'
import { openSessionForUpdate, openViewedSession } from '../../src/status/viewed-session.ts'
import { Storage } from '../../src/storage/storage.ts'

const counterState = defineSessionState('test.counter', () => ({ count: 0 }))

/** Records a turn of the session `root`, and one of its sub-agent `child`. */
function recordSessions() {
  const storage = new Storage(scratchDir().dir)
  registerCleanup(() => storage.close())
  const root = { ...createStandaloneSession(resolveSessionDirectories(scratchDir().dir)), id: 'root' }
  const runLog = new RunLog(storage)
  const turnId = runLog.recordTurnStart(root, undefined)
  runLog.recordTurnStart({ ...root, id: 'child', parent: root, subagent: true }, undefined)
  const endTurn = () => runLog.recordTurnEnd(turnId, { outcome: 'completed', stepCount: 1 })
  return { storage, root, endTurn, source: { storage, listSessions: () => [] } }
}

it('openViewedSession opens the stored state of the top-level session, in its recorded workspace', () => {
  const { source, root } = recordSessions()
  counterState.update(openViewedSession(source, { sessionId: 'child' }), (state) => state.count++)
  const session = openViewedSession(source, { sessionId: 'root' })
  expect(counterState.get(session)).toEqual({ count: 1 })
  expect(session.places.workspace).toBe(root.places.workspace)
  expect(openViewedSession(source, { sessionId: 'unknown' })).toBeUndefined()
})

it('openViewedSession prefers the live session', () => {
  const { storage, root } = recordSessions()
  expect(openViewedSession({ storage, listSessions: () => [root] }, { sessionId: 'child' })).toBe(root)
})

it('openSessionForUpdate throws only while another live process runs a turn', () => {
  const { source, storage, endTurn } = recordSessions()
  const openSession = () => openSessionForUpdate(source, { sessionId: 'root' })
  expect(openSession().id).toBe('root')
  using database = new DatabaseSync(`${storage.root}/runs.db`)
  database.prepare('UPDATE turns SET pid = ?').run(process.ppid)
  expect(openSession).toThrow(`Another process (${process.ppid}) is running this session`)
  endTurn()
  expect(openSession().id).toBe('root')
})
