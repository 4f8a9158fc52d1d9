import type { Effect, Invocation, SessionDirectories, Target, ToolCallContext } from '@dsh-belay/core-engine/api'
import {
  getChangedTargets,
  getOrCreate,
  matchesInvocation,
  matchesWildcard,
  PathGlob,
} from '@dsh-belay/core-engine/internal'
import type { CallSelector, Settings, Tier, TierOverride } from '../config.ts'
import { GovernanceMatcher } from '../governance/governance-matcher.ts'
import { type EffectTier, findDestructiveEffects, getEffectTier, type TierCCause } from './effect-tier.ts'

/** One reason for Tier C. `effect` is absent if an override raised an invocation that has no effects. */
export interface TierReason {
  cause: TierCCause
  effect?: Effect
}

export interface Classification {
  tier: Tier
  reasons: readonly TierReason[]
}

/** Assigns a call the highest tier among its effects. The model's description of the call is ignored. */
export class TierClassifier {
  readonly #settings: Settings
  readonly #governance = new WeakMap<SessionDirectories, GovernanceMatcher>()
  readonly #globs = new WeakMap<SessionDirectories, Map<TierOverride, PathGlob>>()

  constructor(settings: Settings) {
    this.#settings = settings
  }

  /** `governanceEffects` are additional effects that a file system scan found to change a governance file. */
  classifyCall(call: ToolCallContext, governanceEffects?: ReadonlySet<Effect>): Classification {
    const destructiveEffects = findDestructiveEffects(call.impact)
    let tier: 'A' | 'B' = 'A'
    const reasons: TierReason[] = []
    for (const effect of call.effects) {
      let effectTier = getEffectTier(effect, destructiveEffects)
      if (effectTier === 'outbound' && this.#isNotification(effect, call)) effectTier = 'B'
      else if (effectTier !== 'A' && (governanceEffects?.has(effect) || this.#changesGovernanceFile(effect, call)))
        effectTier = 'governance'
      effectTier = this.#applyOverrides(effectTier, effect, call)
      if (effectTier === 'B') tier = 'B'
      else if (effectTier !== 'A') reasons.push({ cause: effectTier, effect })
    }
    const minimumTier = this.#getTierOfEffectlessInvocations(call)
    if (minimumTier === 'C' && reasons.length === 0) reasons.push({ cause: 'override' })
    if (reasons.length > 0) return { tier: 'C', reasons }
    return { tier: minimumTier === 'B' ? minimumTier : tier, reasons }
  }

  getGovernanceMatcher(directories: SessionDirectories): GovernanceMatcher {
    return getOrCreate(
      this.#governance,
      directories,
      () => new GovernanceMatcher(this.#settings.governance, directories),
    )
  }

  /** Evicts the cached matcher for `directories`, because symlink targets may have changed. */
  evictGovernanceMatcher(directories: SessionDirectories): void {
    this.#governance.delete(directories)
  }

  #changesGovernanceFile(effect: Effect, { session }: ToolCallContext): boolean {
    if (effect.kind === 'opaque' || (effect.kind === 'write' && effect.folder && !effect.from)) return false
    return getChangedTargets(effect).some((target) => {
      if (target.kind === 'unknown') return false
      const governance = this.getGovernanceMatcher(session.places)
      if (target.kind === 'glob') return governance.matchesPath(`${target.path}/${target.glob}`)
      return governance.matchesPath(target.path) || (effect.kind === 'move' && governance.hasGlobWithin(target.path))
    })
  }

  #isNotification(effect: Effect, call: ToolCallContext): boolean {
    if (effect.kind !== 'send') return false
    return this.#settings.notifications.some(
      (candidate) =>
        matchesSelector(candidate, call, effect.by) &&
        matchesWildcard(candidate.destination ?? '*', effect.destination),
    )
  }

  /** Applies the first matching override. Only an override with a `path` can lower the tier of a governance file. */
  #applyOverrides(effectTier: EffectTier, effect: Effect, call: ToolCallContext): EffectTier {
    const override = this.#settings.overrides.find((candidate) => {
      if (!matchesSelector(candidate, call, effect.by)) return false
      if (candidate.path === undefined) return effectTier !== 'governance'
      const glob = this.#getOverrideGlob(candidate, candidate.path, call.session.places)
      const targets = effect.on === undefined ? getAffectedTargets(effect, call) : []
      const raisesTier = candidate.tier === 'C' || (candidate.tier === 'B' && effectTier === 'A')
      if (raisesTier) return targets.some((target) => glob.mayOverlapTarget(target, effect.kind !== 'write'))
      return targets.length > 0 && targets.every((target) => glob.coversTarget(target))
    })
    if (!override) return effectTier
    if (override.tier !== 'C') return override.tier
    return effectTier === 'A' || effectTier === 'B' ? 'override' : effectTier
  }

  /** Invocations such as `git status` and `subagent` have no effects, but an override can still match them. */
  #getTierOfEffectlessInvocations(call: ToolCallContext): Tier {
    const invocationsWithEffects = new Set(call.effects.map((effect) => effect.by))
    const tiers = call.invocations
      .filter((invocation) => !invocationsWithEffects.has(invocation))
      .map(
        (invocation) =>
          this.#settings.overrides.find(
            (candidate) => candidate.path === undefined && matchesSelector(candidate, call, invocation),
          )?.tier,
      )
    return tiers.includes('C') ? 'C' : tiers.includes('B') ? 'B' : 'A'
  }

  #getOverrideGlob(override: TierOverride, path: string, directories: SessionDirectories): PathGlob {
    const globCache = getOrCreate(this.#globs, directories, () => new Map())
    return getOrCreate(globCache, override, () => new PathGlob(path, directories, { exactCase: override.tier !== 'C' }))
  }
}

function matchesSelector(selector: CallSelector, call: ToolCallContext, invocation: Invocation): boolean {
  const tool = selector.tool?.toLowerCase() ?? '*'
  return matchesWildcard(tool, call.tool.toLowerCase()) && matchesInvocation(selector, invocation)
}

function getAffectedTargets(effect: Effect, { impact }: ToolCallContext): readonly Target[] {
  if (effect.kind !== 'git-discard') return getChangedTargets(effect)
  return impact.stakes.filter((item) => item.effect === effect).map(({ name }) => ({ kind: 'path', path: name }))
}
