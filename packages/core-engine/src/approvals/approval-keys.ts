import { omitCosmeticArguments } from '../model/call-arguments.ts'
import { type Effect, getReferencedTargets } from '../model/effect.ts'
import type { Finding, ToolCallContext } from '../model/gate.ts'
import { sha256 } from '../util/text.ts'
import type { EffectIdentities } from './effect-identity.ts'

const UNHASHED_PROPERTIES = new Set(['statusHidden', 'ignoresLineEndings', 'gitStep', 'branchId'])

/** Returns the digests that an approval of `finding` is bound to. They include the program's arguments. */
export function computeApprovalKeys(finding: Finding, call: ToolCallContext): string[] {
  const subjects = finding.covers?.length ? finding.covers : [serializeApprovalSubject(finding, call)]
  return subjects.map((subject) => sha256(`${finding.rule}\0${subject}`).slice(0, 32))
}

/**
 * Like `computeApprovalKeys`, but the same for every spelling of the command, if `identities` has the finding's effect.
 * A finding without an effect concerns all the effects of the call.
 */
export function computeEffectKeys(finding: Finding, call: ToolCallContext, identities: EffectIdentities): string[] {
  const effects = finding.effect ? [finding.effect] : call.effects
  const isIdentified = effects.length > 0 && effects.every((effect) => identities.has(effect))
  if (!isIdentified || finding.covers?.length) return computeApprovalKeys(finding, call)
  const itemsByEffect = Map.groupBy(call.impact.stakes, ({ effect }) => effect)
  const subjects = effects.map((effect) => [
    identities.get(effect),
    itemsByEffect.get(effect)?.map((item) => [item.name, item.fingerprint]),
    hasExternalTarget(effect) ? getTargetContext(effect, call) : [],
  ])
  return computeApprovalKeys({ ...finding, covers: [JSON.stringify(subjects)] }, call)
}

function hasExternalTarget({ kind, on }: Effect): boolean {
  return on !== undefined || ['destroy', 'service', 'send', 'git-history'].includes(kind)
}

/** Variable assignments and earlier programs can select the cluster, account or resources that an effect targets. */
function getTargetContext({ by }: Effect, { invocations, kind, source, interactive }: ToolCallContext): unknown[] {
  const command = kind === 'code' || kind === 'patch' || interactive ? undefined : source
  const index = invocations.indexOf(by)
  return [invocations.slice(0, index < 0 ? undefined : index), command?.match(/\b\w{1,100} ?= ?\S*/g) ?? null]
}

function serializeApprovalSubject(finding: Finding, call: ToolCallContext): string {
  const effects = finding.effect ? [finding.effect] : call.effects
  const effectSet = new Set(effects)
  const items = call.impact.stakes.filter((item) => effectSet.has(item.effect))
  const hasUnknownEffects =
    effects.length === 0 ||
    effects.some(
      (effect) =>
        effect.kind === 'opaque' ||
        effect.kind === 'unresolved' ||
        getReferencedTargets(effect).some((target) => target.kind === 'unknown'),
    )
  // If the effects do not identify the affected items, bind the approval to the tool and its arguments.
  const callIdentity = hasUnknownEffects ? [call.tool, omitCosmeticArguments(call.args)] : []
  const targetContext =
    finding.effect && hasExternalTarget(finding.effect) ? getTargetContext(finding.effect, call) : []
  const parts = [effects, items.map((item) => [item.name, item.fingerprint]), callIdentity, targetContext]
  return JSON.stringify(parts, (key, value: unknown) => (UNHASHED_PROPERTIES.has(key) ? undefined : value))
}
