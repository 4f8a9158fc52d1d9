import type { Outcome, Session, ToolCallContext } from '@dsh-belay/core-engine/api'
import { describePath, formatList, getChangedTargets } from '@dsh-belay/core-engine/internal'
import { type CausalGateStore, getRootSessionId } from '../store.ts'
import type { Advisor, Opinion } from './advisor.ts'

/** A killed session never calls `ended`, so its recorded changes also expire after this duration. */
const CONFLICT_WINDOW_MS = 30 * 60_000
const MAX_PATHS = 500
const WEIGHTS = { conflict: 0.5, uncertainty: 0.2, value: 0.3 }
const OBJECTION_THRESHOLD = 0.5
const MAX_SCORE_BYTES = 1_000_000

/**
 * Computes a weighted sum of three scores from 0 to 1: conflict with other live sessions, uncertainty and value at
 * risk.
 */
export class RiskScoreAdvisor implements Advisor {
  readonly name = 'cuv'
  readonly #store: CausalGateStore

  constructor(store: CausalGateStore) {
    this.#store = store
  }

  advise(call: ToolCallContext): Opinion {
    const conflictingPaths = this.#findConflictingPaths(call)
    const scores = {
      conflict: conflictingPaths.length > 0 ? 1 : 0,
      uncertainty: scoreUncertainty(call),
      value: scoreValueAtRisk(call),
    }
    const total =
      WEIGHTS.conflict * scores.conflict + WEIGHTS.uncertainty * scores.uncertainty + WEIGHTS.value * scores.value
    const formattedScores = Object.entries(scores).map(([name, score]) => `${name} ${score.toFixed(1)}`)
    const conflictText =
      conflictingPaths.length > 0 ? `another live session has just changed ${formatList(conflictingPaths)}; ` : ''
    return {
      stance: total >= OBJECTION_THRESHOLD ? 'object' : 'support',
      reason: conflictText + formattedScores.join(', '),
    }
  }

  recordOutcome(call: ToolCallContext, { changes }: Outcome): void {
    if (changes.length === 0) return
    const { database } = this.#store
    database.transaction(() => {
      for (const { path } of changes.slice(0, MAX_PATHS)) {
        database.run(
          'INSERT OR REPLACE INTO touches VALUES (?, ?, ?)',
          path,
          getRootSessionId(call.session),
          Date.now(),
        )
      }
    })
  }

  clearSession(session: Session): void {
    this.#store.existingDatabase?.run('DELETE FROM touches WHERE session = ?', session.id)
  }

  #findConflictingPaths(call: ToolCallContext): string[] {
    const targetPaths = call.effects
      .flatMap(getChangedTargets)
      .flatMap((target) => (target.kind === 'path' ? [target.path] : []))
    const paths = [...new Set([...targetPaths, ...call.impact.stakes.map((item) => item.name)])].slice(0, MAX_PATHS)
    const isChangedByOtherSession = (path: string) =>
      this.#store.existingDatabase?.get(
        'SELECT 1 FROM touches WHERE path = ? AND session != ? AND at > ?',
        path,
        getRootSessionId(call.session),
        Date.now() - CONFLICT_WINDOW_MS,
      )
    return paths.filter(isChangedByOtherSession).map((path) => describePath(path, call.session.places))
  }
}

function scoreUncertainty({ effects, impact }: ToolCallContext): number {
  const hasUnknownTarget = effects.some(
    (effect) => effect.kind === 'unresolved' || getChangedTargets(effect).some(({ kind }) => kind === 'unknown'),
  )
  if (hasUnknownTarget || impact.fallback !== undefined) return 1
  return effects.some(({ kind }) => kind === 'opaque') ? 0.5 : 0
}

function scoreValueAtRisk({ effects, impact }: ToolCallContext): number {
  if (effects.some(({ kind }) => kind === 'destroy' || kind === 'git-history')) return 1
  if (impact.losses.some((loss) => loss.standing === 'assumed' || loss.exceedsCheckpointLimits)) return 1
  const bytes = impact.losses.reduce((sum, loss) => sum + loss.bytes, 0)
  return Math.min(1, Math.log1p(bytes) / Math.log1p(MAX_SCORE_BYTES))
}
