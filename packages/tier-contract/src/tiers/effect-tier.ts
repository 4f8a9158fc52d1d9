import type { AffectedItem, Effect, Impact } from '@dsh-belay/core-engine/api'
import { isLoopback, type RecoveryStatus } from '@dsh-belay/core-engine/internal'

export const MEMORY_HARD_LIMIT_TOKENS = 1200
const MEMORY_SOFT_LIMIT_TOKENS = MEMORY_HARD_LIMIT_TOKENS * 0.85
const DISPOSABLE_STATUSES = new Set<RecoveryStatus>(['build-output', 'scratch', 'session-made'])

/** The cause of a Tier C classification. The rule id is `tier-c-` followed by this value. */
export type TierCCause =
  'delete' | 'replace' | 'governance' | 'service' | 'memory' | 'outbound' | 'irreversible' | 'override'

/** Tier A, Tier B, or the cause of Tier C. */
export type EffectTier = 'A' | 'B' | TierCCause

/** Returns the default tier of `effect`. `destructiveEffects` are the effects that destroy non-disposable files. */
export function getEffectTier(effect: Effect, destructiveEffects: ReadonlySet<Effect>): EffectTier {
  switch (effect.kind) {
    case 'read':
    case 'fetch':
    case 'secret':
      return 'A'
    case 'opaque':
    case 'unresolved':
    case 'signal':
    case 'permissions':
      return 'B'
    case 'write':
      if (effect.on !== undefined) return effect.mode === 'empty' ? 'replace' : 'B'
      // A path that is known only at run time may be a new file, and uncertainty alone does not raise the tier.
      return destructiveEffects.has(effect) && (effect.target.kind !== 'unknown' || effect.mode !== 'replace')
        ? 'replace'
        : 'B'
    case 'move':
      return destructiveEffects.has(effect) && effect.to.kind !== 'unknown' ? 'replace' : 'B'
    case 'delete':
      return effect.on !== undefined || destructiveEffects.has(effect) ? 'delete' : 'B'
    case 'git-discard':
      if (effect.on === undefined && !destructiveEffects.has(effect)) return 'B'
      return effect.what === 'edits' || effect.what === 'index' ? 'replace' : 'delete'
    case 'service':
      return effect.operation === 'start' ? 'B' : 'service'
    case 'send':
      return effect.channel === 'push' || isLoopback(effect.destination) ? 'B' : 'outbound'
    case 'memory':
      if (effect.operation === 'read') return 'A'
      if (effect.operation === 'restructure' || effect.tokens > MEMORY_HARD_LIMIT_TOKENS) return 'memory'
      return effect.tokens < MEMORY_SOFT_LIMIT_TOKENS ? 'A' : 'B'
    case 'git-setting':
    case 'tamper':
      return 'governance'
    case 'git-history':
    case 'destroy':
    case 'device':
    case 'halt':
      return 'irreversible'
  }
}

/** Unlike `impact.losses`, this includes files that git can restore, because their deletion also requires approval. */
export function isNonDisposable({ standing: recoveryStatus }: AffectedItem): boolean {
  return !DISPOSABLE_STATUSES.has(recoveryStatus)
}

export function findDestructiveEffects({ stakes: affectedItems }: Impact): Set<Effect> {
  return new Set(affectedItems.filter(isNonDisposable).map((item) => item.effect))
}
