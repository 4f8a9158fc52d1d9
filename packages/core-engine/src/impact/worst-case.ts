import type { Effect, EffectOf } from '../model/effect.ts'
import { type AffectedItem, createImpact, type Impact, NO_IMPACT, type RecoveryStatus } from '../model/impact.ts'
import type { SessionDirectories } from '../model/session.ts'
import { isBuildOutputName } from '../paths/build-output.ts'
import { isWithin, resolvePath, toRelativePath } from '../paths/paths.ts'
import { getPathZone } from '../paths/session-directories.ts'
import { shortenRefName } from '../workspace/git/refs.ts'
import { type Destruction, findDestructions, isDestructive } from './destructions.ts'
import { createAssumedRepository } from './simulation/assumed-repository.ts'
import { listRefDiscards } from './simulation/ref-discards.ts'
import { isGitEffect, simulateRepository } from './simulation/simulate-call.ts'

/** Assesses `effects` as if every target contained unsaved work. Does not read the file system. */
export async function assessWorstCaseImpact(
  effects: readonly Effect[],
  directories: SessionDirectories,
): Promise<Impact> {
  if (!effects.some(isDestructive)) return NO_IMPACT
  const items = findDestructions(effects).map((destruction) => assumeDestructionImpact(destruction, directories))
  const gitEffects = effects.filter((effect) => effect.on === undefined && isGitEffect(effect))
  if (gitEffects.length === 0) return createImpact(items)
  // A move can bring unsaved work from anywhere into a repository.
  const hasMove = effects.some(({ kind }) => kind === 'move')
  for (const [root, steps] of Map.groupBy(gitEffects, ({ by }) => by.cwd)) {
    const stepItems = steps.flatMap((effect) =>
      effect.kind === 'git-discard' && effect.what !== 'ref' ? assumeDiscardImpact(effect, directories) : [],
    )
    const hasSavingStep = steps.some((effect) => 'gitStep' in effect)
    items.push(...(hasSavingStep && !hasMove ? await markSavedItems(stepItems, root, steps) : stepItems))
  }
  for (const { effect, isRetained } of listRefDiscards(gitEffects))
    items.push(...assumeDiscardImpact(effect, directories).map((item) => (isRetained ? markAsStored(item) : item)))
  return createImpact(items)
}

export function markAsStored(item: AffectedItem): AffectedItem {
  return { ...item, standing: 'in-git' }
}

/** Marks the `items` whose effect loses nothing when `steps` are simulated on a repository full of unsaved work. */
async function markSavedItems(items: AffectedItem[], root: string, steps: readonly Effect[]): Promise<AffectedItem[]> {
  const isSimulated = ({ effect, name }: AffectedItem) =>
    effect.kind === 'git-discard' &&
    (effect.what === 'edits' || effect.what === 'untracked') &&
    isWithin(name, root) &&
    !effect.by.args.some((arg) => arg.startsWith('--recurse'))
  const paths = items.filter(isSimulated).map(({ name }) => name)
  if (paths.length === 0) return items
  const { lostOrigins } = await simulateRepository(createAssumedRepository(root, paths, steps), steps)
  // One command can have several effects, as `git reset --hard HEAD~` does.
  const losingCommands = new Set(lostOrigins.values().map(({ by }) => by))
  const hasUnlistedLoss = [...losingCommands].some((by) => !items.some(({ effect }) => effect.by === by))
  if (hasUnlistedLoss) return items
  return items.map((item) => (isSimulated(item) && !losingCommands.has(item.effect.by) ? markAsStored(item) : item))
}

export function assumeDestructionImpact(
  { effect, target, how: operation, createdByCall }: Destruction,
  directories: SessionDirectories,
): AffectedItem {
  if (target.kind === 'unknown') return createUninspectedItem(effect, target.text, operation, 'assumed')
  const name = target.kind === 'glob' ? resolvePath(target.path, `./${target.glob}`) : target.path
  return createUninspectedItem(
    effect,
    name,
    operation,
    createdByCall ? 'session-made' : getRecoveryStatusByName(name, directories),
  )
}

function getRecoveryStatusByName(path: string, directories: SessionDirectories): RecoveryStatus {
  if (getPathZone(path, directories) === 'temp') return 'scratch'
  const isOutput =
    isWithin(path, directories.workspace) && isBuildOutputName(toRelativePath(directories.workspace, path))
  return isOutput ? 'build-output' : 'assumed'
}

export function assumeDiscardImpact(effect: EffectOf<'git-discard'>, directories: SessionDirectories): AffectedItem[] {
  switch (effect.what) {
    case 'ref':
      return [createUninspectedItem(effect, shortenRefName(effect.ref), 'delete', 'assumed')]
    case 'stash':
      return [createUninspectedItem(effect, effect.ref ?? 'every stash', 'delete', 'assumed')]
    case 'worktree':
      // Ignored files are not among the assumed unsaved work, unless a command asks for them.
      if (effect.onlyIgnored) return []
      return [createUninspectedItem(effect, resolvePath(effect.cwd, effect.path), 'delete', 'assumed')]
    case 'index':
      // Unstaging does not change the working files, which are the assumed unsaved work.
      return []
    default:
      return (effect.pathspecs.length > 0 ? effect.pathspecs : ['.']).map((pathspec) => {
        const path = resolvePath(effect.cwd, pathspec)
        if (effect.what === 'edits') return createUninspectedItem(effect, path, 'discard', 'assumed')
        return createUninspectedItem(
          effect,
          path,
          'delete',
          getRecoveryStatusByName(path, directories) === 'build-output' ? 'build-output' : 'assumed',
        )
      })
  }
}

/** The item's size is unknown, so a checkpoint is not guaranteed to cover it. */
function createUninspectedItem(
  effect: Effect,
  name: string,
  operation: AffectedItem['how'],
  recoveryStatus: RecoveryStatus,
): AffectedItem {
  return {
    effect,
    name,
    how: operation,
    standing: recoveryStatus,
    bytes: 0,
    fingerprint: 'unseen',
    exceedsCheckpointLimits: true,
  }
}
