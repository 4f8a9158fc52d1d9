import type { MemoryStore } from '../store/store.ts'
import { createEmptyProgress, type SessionProgress } from './progress.ts'

/** Persisted so that a resumed session keeps its prompt and its progress, and does not repeat a recall. */
export interface SavedState {
  /** `undefined` until the snapshot is created. */
  snapshotIds?: string[] | undefined
  /** The instructions in the snapshot, and those that the conversation has been told are in force. */
  instructionIds?: { snapshot: string[]; known: string[] } | undefined
  recalledIds: string[]
  progress: SessionProgress
}

/** The format of `sessions.state`. Its property names must not change. */
interface StoredState {
  hot?: string[] | undefined
  instructions?: { snapshot: string[]; known: string[] } | undefined
  recalled: string[]
  work: {
    files: string[]
    failures: { key: string; clue: string; steps: string[] }[]
    tests?: { clue: string; stale: boolean } | undefined
    todos: string[]
  }
}

export function loadState(store: MemoryStore, sessionId: string): SavedState {
  const row = store.use((database) =>
    database.get<{ state: string }>('SELECT state FROM sessions WHERE id = ?', sessionId),
  )
  return row ? fromStoredState(JSON.parse(row.state)) : { recalledIds: [], progress: createEmptyProgress() }
}

export function saveState(store: MemoryStore, sessionId: string, state: SavedState): void {
  const json = JSON.stringify(toStoredState(state))
  store.use((database) => database.run('REPLACE INTO sessions VALUES (?, ?, ?)', sessionId, Date.now(), json))
}

function toStoredState({ snapshotIds, instructionIds, recalledIds, progress }: SavedState): StoredState {
  const { files, failures, lastTestRun, todos } = progress
  return {
    hot: snapshotIds,
    instructions: instructionIds && { snapshot: instructionIds.snapshot, known: instructionIds.known },
    recalled: recalledIds,
    work: {
      files,
      failures: failures.map(({ key, clueId, steps }) => ({ key, clue: clueId, steps })),
      tests: lastTestRun && { clue: lastTestRun.clueId, stale: lastTestRun.isStale },
      todos,
    },
  }
}

function fromStoredState({
  hot,
  instructions,
  recalled,
  work: { files, failures, tests, todos },
}: StoredState): SavedState {
  return {
    snapshotIds: hot,
    instructionIds: instructions,
    recalledIds: recalled,
    progress: {
      files,
      failures: failures.map(({ key, clue, steps }) => ({ key, clueId: clue, steps })),
      lastTestRun: tests && { clueId: tests.clue, isStale: tests.stale },
      todos,
    },
  }
}
