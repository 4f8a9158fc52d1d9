import type { EffectOf, Finding } from '@dsh-belay/core-engine/api'
import { matchesWildcard } from '@dsh-belay/core-engine/internal'
import { createPolicyMessage } from './messages.ts'
import { createFinding } from './rules.ts'

export function evaluateGitHistory(effect: EffectOf<'git-history'>, protectedBranches: readonly string[]): Finding {
  const { operation, branch } = effect
  if (operation === 'rewrite' || operation === 'expire')
    return createFinding('rewrite-history', effect, createPolicyMessage(`rewrite-history.${operation}`))
  if (operation === 'mirror')
    return createFinding('protected-branch', effect, createPolicyMessage('protected-branch.mirror'))
  const verb = createPolicyMessage(operation === 'force-push' ? 'rewrite-history.force-push' : 'rewrite-history.delete')
  if (branch === undefined)
    return createFinding(
      'rewrite-history',
      effect,
      createPolicyMessage('rewrite-history.unknown-remote', { operation: verb }),
    )
  const params = { operation: verb, branch }
  if (!protectedBranches.some((pattern) => matchesWildcard(pattern, branch)))
    return createFinding('rewrite-history', effect, createPolicyMessage('rewrite-history.remote', params))
  return {
    ...createFinding('protected-branch', effect, createPolicyMessage('protected-branch.branch', params)),
    overrideHint: "The user can run it themselves, or change `protectedBranches` in belay-causal-gate's config.",
  }
}
