import type { Effect, ToolCallContext } from '@dsh-belay/core-engine/api'
import { expandTarget, getChangedTargets } from '@dsh-belay/core-engine/internal'
import type { Classification, TierClassifier } from './classifier.ts'

/**
 * Classifies `call`, including the governance files that it changes indirectly: through a directory, a glob or `find`.
 */
export async function classifyOnDisk(call: ToolCallContext, classifier: TierClassifier): Promise<Classification> {
  if (call.assumeUnsaved) return classifier.classifyCall(call)
  const governance = classifier.getGovernanceMatcher(call.session.places)
  const governanceEffects = new Set(
    call.impact.stakes.filter(({ name }) => governance.matchesPath(name)).map(({ effect }) => effect),
  )
  for (const effect of call.effects.filter(isGlobChange)) {
    const paths = await Promise.all(getChangedTargets(effect).map((target) => expandTarget(target, false, call.signal)))
    if (paths.flat().some((path) => governance.matchesPath(path))) governanceEffects.add(effect)
  }
  return classifier.classifyCall(call, governanceEffects)
}

/** Excludes deletions, whose files are already in `impact.stakes`. */
function isGlobChange(effect: Effect): boolean {
  const isChange = effect.kind === 'write' || effect.kind === 'move' || effect.kind === 'permissions'
  return isChange && effect.target.kind === 'glob' && effect.on === undefined
}
