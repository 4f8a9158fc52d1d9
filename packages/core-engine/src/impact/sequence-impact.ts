import { type AffectedItem, isUnsaved } from '../model/impact.ts'
import { listPathAndAncestors } from '../paths/paths.ts'
import { Repository } from '../workspace/git/repository.ts'
import { type Destruction, isDiscarding } from './destructions.ts'
import { assessFileDestructions } from './file-impact.ts'
import { createStagedItem } from './git-discard-impact.ts'
import { createStashItem } from './git-history-impact.ts'
import type { ImpactContext } from './impact-context.ts'
import type { SimulationResult } from './simulation/simulate-call.ts'
import { inspectStashes } from './stash-contents.ts'

/**
 * Corrects `directItems`, which assess each effect against the state before the call, with the result of applying the
 * effects in order: earlier commands can both save content and expose it.
 */
export async function applySimulation(
  directItems: readonly AffectedItem[],
  result: SimulationResult,
  context: ImpactContext,
): Promise<AffectedItem[]> {
  const { repository, lostOrigins } = result
  const items = directItems.flatMap((item) => correctItem(item, result) ?? [])
  const lostPaths = new Set(
    items.filter((item) => isUnsaved(item.standing) && item.how !== 'replace').map(({ name }) => name),
  )
  const destructions: Destruction[] = []
  const additions: AffectedItem[] = []
  const stashItems = new Map<string, AffectedItem>()
  for (const [origin, effect] of lostOrigins) {
    if (effect.kind !== 'opaque' && !isDiscarding(effect)) continue
    if (origin.kind === 'stash') stashItems.set(origin.stash.id, createStashItem(effect, origin.stash))
    else if (origin.kind === 'index')
      additions.push(createStagedItem(effect, origin.path, { id: origin.id, bytes: 0 }, context.session))
    else {
      const how = effect.kind === 'git-discard' && effect.what === 'edits' ? 'discard' : 'delete'
      destructions.push({
        effect,
        target: { kind: 'path', path: origin.path },
        how,
        recursive: true,
        createdByCall: false,
      })
    }
  }
  const knownPaths = new Set(items.filter((item) => item.how !== 'replace').map(({ name }) => name))
  const fileItems = await assessFileDestructions(destructions, context)
  return [
    ...items,
    ...fileItems.filter(({ name }) => !knownPaths.has(name)),
    ...additions.filter(({ name }) => !lostPaths.has(name)),
    ...(await inspectStashes([...stashItems.values()], repository, context)),
  ]
}

function correctItem(item: AffectedItem, { repository, survivingPaths }: SimulationResult): AffectedItem | undefined {
  const { effect, name, standing: recoveryStatus } = item
  const isDiscard = effect.kind === 'git-discard'
  // The simulation knows which stash each index refers to at that point of the call.
  if (isDiscard && effect.what === 'stash' && Repository.findEnclosing(effect.cwd)?.root === repository.root)
    return undefined
  if (!['edited', 'staged', 'untracked'].includes(recoveryStatus)) return item
  if (isDiscard && survivingPaths.get(name) === 'unchanged') return undefined
  const isStored = listPathAndAncestors(name).some((path) => survivingPaths.get(path) === 'stored')
  return isStored && Repository.findEnclosing(name)?.root === repository.root ? { ...item, standing: 'in-git' } : item
}
