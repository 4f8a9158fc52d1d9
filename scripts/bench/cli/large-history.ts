import { CheckpointStore } from '../../../packages/core-engine/src/checkpoints/store/checkpoint-store.ts'
import {
  createEmptyChangeSet,
  type StoredFileVersion,
} from '../../../packages/core-engine/src/checkpoints/store/manifest.ts'
import type { Storage } from '../../../packages/core-engine/src/internal.ts'
import { getSessionId, getTurnAgeMs, TURN_COUNT } from './schedule.ts'

const EDITS_PER_TURN = 2
const FILE_COUNT = 500
const LINES_PER_FILE = 60
const FILE_MODE = 0o100644

/** Adds the turns before the real one. Each call changes one line of one file, as the edit tool does. */
export function addWorkspaceHistory(storage: Storage, workspace: string): void {
  const store = new CheckpointStore(storage)
  const { database } = store
  const now = Date.now()
  const files = Array.from({ length: FILE_COUNT }, (_, index) => ({
    path: `${workspace}/lib/module-${index}.js`,
    lines: Array.from({ length: LINES_PER_FILE }, (_, line) => `exports.value${line} = compute(${index}, ${line})\n`),
    version: undefined as StoredFileVersion | undefined,
  }))
  database.transaction(() => {
    for (let editIndex = TURN_COUNT * EDITS_PER_TURN; editIndex > 0; editIndex--) {
      const turnNumber = Math.ceil(editIndex / EDITS_PER_TURN)
      const [turn, session] = [`t${turnNumber}`, getSessionId(turnNumber)]
      const at = now - getTurnAgeMs(turnNumber)
      const file = files[editIndex % FILE_COUNT] as (typeof files)[number]
      file.lines[editIndex % (LINES_PER_FILE - 1)] = `exports.edit = ${editIndex}\n`
      const content = Buffer.from(file.lines.join(''))
      const before = file.version
      file.version = { id: store.blobs.putBlob(content), mode: FILE_MODE, bytes: content.length }
      const id = `c${editIndex}`
      store.saveCheckpoint(
        { id, workspace, session, rootSession: session, turn, summary: 'edit', state: 'settled', loss: null },
        { ...createEmptyChangeSet(), files: [{ path: file.path, before, after: file.version, at }] },
      )
      database.run('UPDATE checkpoints SET seq = ?, at = ? WHERE id = ?', -editIndex, at, id)
      const sql = 'INSERT OR IGNORE INTO turns (seq, id, at, workspace, session, prompt) VALUES (?, ?, ?, ?, ?, ?)'
      database.run(sql, -turnNumber, turn, at, workspace, session, `Fix ticket ${turnNumber}.`)
    }
  })
}
