import { posix } from 'node:path'
import type { Effect } from '../model/effect.ts'
import { type AffectedItem, createImpact, type Impact, NO_IMPACT } from '../model/impact.ts'
import type { Session } from '../model/session.ts'
import { getErrorMessage } from '../util/text.ts'
import { Repository } from '../workspace/git/repository.ts'
import { findDestructions, isDestructive } from './destructions.ts'
import { assessFileDestructions } from './file-impact.ts'
import { assessGitDiscard } from './git-discard-impact.ts'
import type { ImpactContext } from './impact-context.ts'
import { applySimulation } from './sequence-impact.ts'
import { listRefDiscards } from './simulation/ref-discards.ts'
import { simulateCall } from './simulation/simulate-call.ts'
import { assessWorstCaseImpact, markAsStored } from './worst-case.ts'

const TIMEOUT_MS = 5000

/** Assesses `effects` against the file system and git, which are read only for destructive effects. Never rejects. */
export async function assessImpact(
  effects: readonly Effect[],
  session: Session,
  signal?: AbortSignal,
): Promise<Impact> {
  if (!effects.some(isDestructive)) return NO_IMPACT
  const timeoutSignal = AbortSignal.timeout(TIMEOUT_MS)
  const context = { effects, session, signal: signal ? AbortSignal.any([signal, timeoutSignal]) : timeoutSignal }
  return findAffectedItems(context).then(createImpact, async (error) => ({
    ...(await assessWorstCaseImpact(effects, session.places)),
    fallback: timeoutSignal.aborted
      ? `the disk could not be read within ${TIMEOUT_MS / 1000} s`
      : getErrorMessage(error),
  }))
}

async function findAffectedItems(context: ImpactContext): Promise<AffectedItem[]> {
  const { effects, signal } = context
  let items = await assessFileDestructions(findDestructions(effects), context)
  for (const effect of effects) {
    if (effect.kind === 'git-discard' && effect.what !== 'ref' && effect.on === undefined)
      items = items.concat(await assessGitDiscard(effect, context))
  }
  const refDiscards = listRefDiscards(effects)
  const refContext = {
    ...context,
    effects: [...effects.filter(({ kind }) => kind !== 'git-discard'), ...refDiscards.map(({ effect }) => effect)],
  }
  for (const { effect, isRetained } of refDiscards) {
    const refItems = await assessGitDiscard(effect, refContext)
    items = items.concat(isRetained ? refItems.map(markAsStored) : refItems)
  }
  for (const result of await simulateCall(effects, signal)) items = await applySimulation(items, result, context)
  await markIgnoredItems(items, signal)
  return collapseCommittedFiles(items)
}

async function markIgnoredItems(items: readonly AffectedItem[], signal: AbortSignal): Promise<void> {
  const untracked = items.filter((item) => item.standing === 'untracked' && !isFromPlainClean(item))
  const byRepository = new Map<Repository | undefined, AffectedItem[]>()
  for (const [directory, group] of Map.groupBy(untracked, (item) => posix.dirname(item.name))) {
    const repository = Repository.findEnclosing(directory)
    byRepository.set(repository, (byRepository.get(repository) ?? []).concat(group))
  }
  for (const [repository, group] of byRepository) {
    const ignored = await repository?.findIgnoredPaths(
      group.map((item) => item.name),
      signal,
    )
    for (const item of group) if (ignored?.has(item.name)) item.standing = 'ignored'
  }
}

function isFromPlainClean({ effect }: AffectedItem): boolean {
  return effect.kind === 'git-discard' && effect.what === 'untracked' && effect.ignored === 'keep'
}

/** Replaces the committed files of each deleted directory with one item for the directory. */
function collapseCommittedFiles(items: readonly AffectedItem[]): AffectedItem[] {
  const directoryItems = new Map<Effect, AffectedItem>()
  const otherItems = items.filter((item) => {
    const { effect, standing: recoveryStatus, name, bytes } = item
    const directory = effect.kind === 'delete' && effect.target.kind === 'path' ? effect.target.path : name
    if (recoveryStatus !== 'in-git' || !name.startsWith(`${directory}/`)) return true
    const totalBytes = bytes + (directoryItems.get(effect)?.bytes ?? 0)
    directoryItems.set(effect, { ...item, name: directory, bytes: totalBytes, fingerprint: 'committed' })
    return false
  })
  return [...otherItems, ...directoryItems.values()]
}
