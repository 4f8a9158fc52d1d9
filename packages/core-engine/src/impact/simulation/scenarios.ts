import type { Effect } from '../../model/effect.ts'
import { isDestructive, isDiscarding } from '../destructions.ts'

/**
 * Returns the orders in which `effects` may apply: all of them; and, if that differs, without those that can fail
 * unnoticed or be skipped, as after `;` or in a `||` branch. Work is safe only if it survives in each.
 */
export function listScenarios(effects: readonly Effect[]): (readonly Effect[])[] {
  const lastBranchId = effects.findLast(isDiscarding)?.by.branchId
  const isCertain = ({ by }: Effect) => !by.statusHidden && (by.branchId === undefined || by.branchId === lastBranchId)
  const certainEffects = effects.filter(
    (effect) => isCertain(effect) || (isDestructive(effect) && effect.kind !== 'move'),
  )
  return certainEffects.length < effects.length ? [effects, certainEffects] : [effects]
}
