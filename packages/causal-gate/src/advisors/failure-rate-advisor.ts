import { posix } from 'node:path'
import type { Effect, Outcome, ToolCallContext } from '@dsh-belay/core-engine/api'
import { getChangedTargets, isReadOnly, sha256 } from '@dsh-belay/core-engine/internal'
import type { CausalGateStore } from '../store.ts'
import type { Advisor, Opinion } from './advisor.ts'

/**
 * Each new outcome multiplies the earlier counts by this factor, so the failure rate of a fixed command drops quickly.
 */
const DECAY_FACTOR = 0.8
/** With `DECAY_FACTOR`, three calls have a total weight of 2.44. */
const MIN_WEIGHTED_CALLS = 2.4
const FAILURE_RATE_THRESHOLD = 0.7

/**
 * Predicts failure or rejection from the outcomes of similar calls in the workspace. It uses decayed counts, not a
 * trained model.
 */
export class FailureRateAdvisor implements Advisor {
  readonly name = 'jepa'
  readonly #store: CausalGateStore

  constructor(store: CausalGateStore) {
    this.#store = store
  }

  advise(call: ToolCallContext): Opinion {
    const history = this.#store.existingDatabase?.get<{ calls: number; failures: number; rejections: number }>(
      'SELECT calls, failures, rejections FROM history WHERE workspace = ? AND signature = ?',
      call.session.places.workspace,
      computeCallSignature(call),
    )
    if (!history || history.calls < MIN_WEIGHTED_CALLS)
      return { stance: 'abstain', reason: 'fewer than three similar calls in this workspace' }
    const toPercent = (count: number) => Math.round((100 * count) / history.calls)
    return {
      stance: (history.failures + history.rejections) / history.calls >= FAILURE_RATE_THRESHOLD ? 'object' : 'support',
      reason: `of recent similar calls, ${toPercent(history.failures)}% failed and ${toPercent(history.rejections)}% were refused`,
    }
  }

  recordOutcome(call: ToolCallContext, { status }: Outcome): void {
    if (status === 'started') return
    this.#store.database.run(
      `INSERT INTO history VALUES (?, ?, 1, ?, ?, ?) ON CONFLICT DO UPDATE SET at = excluded.at, calls = calls * ${DECAY_FACTOR} + 1,
         failures = failures * ${DECAY_FACTOR} + excluded.failures, rejections = rejections * ${DECAY_FACTOR} + excluded.rejections`,
      call.session.places.workspace,
      computeCallSignature(call),
      Number(status === 'failed' || status === 'crashed'),
      Number(status === 'refused'),
      Date.now(),
    )
  }
}

/**
 * Calls share a signature if they have the same effect kinds on the same directories, or run the same program and
 * subcommand.
 */
function computeCallSignature(call: ToolCallContext): string {
  const getEffectSignature = (effect: Effect) => {
    const directories = getChangedTargets(effect).map((target) =>
      target.kind === 'unknown' ? '?' : posix.dirname(target.path),
    )
    const subcommand = effect.by.args.filter((arg) => /^[\w:./-]+$/.test(arg) && !arg.startsWith('-')).slice(0, 2)
    return [effect.kind, ...(directories.length > 0 ? directories : [effect.by.program, ...subcommand])].join(' ')
  }
  const effectSignatures = new Set(call.effects.filter((effect) => !isReadOnly(effect)).map(getEffectSignature))
  return sha256([...effectSignatures].sort().join('\n')).slice(0, 24)
}
