import { type Effect, getChangedTargets } from '../../model/effect.ts'
import { resolveRealPath } from '../../paths/paths.ts'
import { Repository } from '../../workspace/git/repository.ts'
import { isDiscarding } from '../destructions.ts'
import { applyFileEffect } from './file-effects.ts'
import { applyGitDiscard, applyGitRemoval } from './git-discards.ts'
import { applyGitStep } from './git-steps.ts'
import { RepositoryModel } from './repository-model.ts'
import { listScenarios } from './scenarios.ts'
import type { Origin, Version } from './versions.ts'

/** What becomes of the unsaved content of one repository. */
export interface SimulationResult {
  repository: Repository
  /** The content that has no copy after the call, with the effect that removes the last one. */
  lostOrigins: Map<Origin, Effect>
  /** For each path with unsaved content that is certain to survive: whether git stores it, or it stays where it is. */
  survivingPaths: Map<string, 'stored' | 'unchanged'>
}

/**
 * Applies `effects` in order to a model of each repository in which one part of the call can change what a later part
 * destroys. Returns no result for other calls, whose effects are assessed against the disk alone.
 */
export async function simulateCall(allEffects: readonly Effect[], signal: AbortSignal): Promise<SimulationResult[]> {
  const effects = allEffects.filter(
    (effect) => effect.on === undefined && (isGitEffect(effect) || getChangedTargets(effect).length > 0),
  )
  const lastDestruction = effects.findLast(isDiscarding)
  const precedingEffects = effects.slice(0, lastDestruction ? effects.indexOf(lastDestruction) + 1 : 0)
  if (precedingEffects.every(({ by }) => by === lastDestruction?.by)) return []
  const repositories = new Map(
    effects.filter(isGitEffect).map((effect) => [effect, Repository.findEnclosing(resolveRealPath(effect.by.cwd))]),
  )
  const results: SimulationResult[] = []
  for (const repository of new Set(precedingEffects.flatMap((effect) => repositories.get(effect) ?? []))) {
    const steps = effects.filter((effect) => !repositories.has(effect) || repositories.get(effect) === repository)
    results.push({ repository, ...(await simulateRepository(await RepositoryModel.load(repository, signal), steps)) })
  }
  return results
}

export function isGitEffect(effect: Effect): boolean {
  return (
    effect.kind === 'git-discard' || (effect.kind === 'opaque' && (effect.gitStep ?? effect.gitRemoves) !== undefined)
  )
}

/** Applies each scenario of `effects` to a copy of `initial`, and combines the results. */
export async function simulateRepository(
  initial: RepositoryModel,
  effects: readonly Effect[],
): Promise<Omit<SimulationResult, 'repository'>> {
  const lostOrigins = new Map<Origin, Effect>()
  const fileOrigins = [...collectOrigins(initial.workTree.values(), initial.index.values())].filter(
    (origin) => origin.kind !== 'stash',
  )
  const survivingPaths: SimulationResult['survivingPaths'] = new Map(fileOrigins.map(({ path }) => [path, 'stored']))
  for (const scenario of listScenarios(effects)) {
    const model = initial.clone()
    for (const effect of scenario) await applyEffect(model, effect)
    const stored = collectOrigins(model.listStoredVersions())
    const present = collectOrigins(model.workTree.values(), model.index.values())
    for (const [origin, effect] of model.removals.effectsByOrigin)
      if (!stored.has(origin) && !present.has(origin)) lostOrigins.set(origin, effect)
    for (const origin of fileOrigins.filter((candidate) => !stored.has(candidate))) {
      const version = model.workTree.get(origin.path)
      if (!version?.origins.includes(origin) || version.directory) survivingPaths.delete(origin.path)
      else if (survivingPaths.has(origin.path)) survivingPaths.set(origin.path, 'unchanged')
    }
  }
  return { lostOrigins, survivingPaths }
}

async function applyEffect(model: RepositoryModel, effect: Effect): Promise<void> {
  model.source?.signal.throwIfAborted()
  if ('gitStep' in effect && effect.gitStep) await applyGitStep(model, effect.gitStep, effect)
  if (effect.kind === 'git-discard') await applyGitDiscard(model, effect)
  else if (effect.kind === 'opaque' && effect.gitRemoves) applyGitRemoval(model, effect.gitRemoves, effect)
  else applyFileEffect(model, effect)
}

function collectOrigins(...groups: Iterable<Version | undefined>[]): Set<Origin> {
  const origins = new Set<Origin>()
  for (const versions of groups)
    for (const version of versions) for (const origin of version?.origins ?? []) origins.add(origin)
  return origins
}
