import { summarizeTurnChanges } from '../checkpoints/history-queries.ts'
import { CheckpointStore } from '../checkpoints/store/checkpoint-store.ts'
import { RunLog } from '../session/run-log.ts'
import type { Storage } from '../storage/storage.ts'

/** A turn, and the period whose records belong to it. Times are in epoch milliseconds. */
export interface TurnPeriod {
  /** Starts at 1. */
  number: number
  startedAt: number
  endedAt: number | undefined
  /** The last millisecond before the next turn. Absent for the last turn. */
  until: number | undefined
  prompt: string | undefined
  /** The turn's id in the workspace history. Absent if it has no checkpoint. */
  historyId: string | undefined
}

/** Joins the turns of the run log with those of the workspace history, for the web UI. */
export class SessionTurns {
  readonly #runLog: RunLog
  readonly #store: CheckpointStore

  constructor(storage: Storage) {
    this.#runLog = new RunLog(storage)
    this.#store = new CheckpointStore(storage)
  }

  /** Lists the turns of `sessionId`, oldest first. */
  listTurns(sessionId: string): TurnPeriod[] {
    const turns = this.#runLog.listTurns({ sessionIds: [sessionId], since: 0, until: Date.now() })
    const sql = 'SELECT id, at FROM turns WHERE session = ? ORDER BY seq DESC'
    const historyTurns = this.#store.queryRows<{ id: string; at: number }>(sql, sessionId)
    return turns.map(({ startedAt, endedAt, prompt }, index) => {
      // The history records a turn's start just before the run log does.
      let historyId: string | undefined
      while ((historyTurns.at(-1)?.at ?? Number.POSITIVE_INFINITY) <= startedAt) historyId = historyTurns.pop()?.id
      const nextTurn = turns[index + 1]
      return {
        number: index + 1,
        startedAt,
        endedAt: endedAt ?? undefined,
        until: nextTurn && nextTurn.startedAt - 1,
        prompt: prompt ?? undefined,
        historyId,
      }
    })
  }

  /** `undefined` if the turn changed nothing. */
  getChangeState({ historyId }: TurnPeriod): 'in-effect' | 'rewound' | undefined {
    const summary = historyId === undefined ? undefined : summarizeTurnChanges(this.#store, historyId)
    if (!summary?.hasChanges) return undefined
    return summary.isRewound ? 'rewound' : 'in-effect'
  }

  /** Returns a number that changes with each undo and rewind, in any process. */
  getUndoVersion(): number {
    const sql = "SELECT max(at) AS at FROM checkpoints WHERE state = 'undo'"
    return this.#store.queryRows<{ at: number | null }>(sql)[0]?.at ?? 0
  }
}
