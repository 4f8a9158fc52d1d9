import type { Effect } from '../../model/effect.ts'
import { RepositoryModel } from './repository-model.ts'
import { createBlobVersion, type Tree, type Version } from './versions.ts'

/** No command can name a file whose name has a NUL character. */
const ASSUMED_NAME_PREFIX = '\0'
const MAX_STASH_COUNT = 100

/** Returns a model of a repository at `root` in which each of `paths` is a directory with every kind of unsaved work. */
export function createAssumedRepository(
  root: string,
  paths: readonly string[],
  effects: readonly Effect[],
): RepositoryModel {
  const head: Tree = new Map()
  const model = RepositoryModel.assume(root, head)
  for (const directory of new Set([root, ...paths])) {
    const getPath = (name: string) => `${directory}/${ASSUMED_NAME_PREFIX}${name}`
    const [edited, staged] = [getPath('edited'), getPath('staged')]
    for (const path of [edited, staged]) head.set(path, createBlobVersion(path))
    model.index.set(edited, createBlobVersion(edited)).set(staged, createUnsavedVersion(staged))
    model.workTree.set(staged, model.index.get(staged) as Version)
    for (const path of [edited, getPath('untracked')]) model.workTree.set(path, createUnsavedVersion(path))
    for (const kind of ['ignored', 'repository'] as const)
      model.workTree.set(getPath(kind), { ...createUnsavedVersion(getPath(kind)), directory: kind })
    model.workTree.set(getPath('ignored file'), createUnsavedVersion(getPath('ignored file')))
    model.assumedIgnoredPaths.add(getPath('ignored')).add(getPath('ignored file'))
  }
  const editedPaths = [...head.keys()]
  model.stashes = Array.from({ length: countUsedStashes(effects) }, () => ({
    files: new Map(editedPaths.map((path) => [path, createUnsavedVersion(path)])),
  }))
  return model
}

function createUnsavedVersion(path: string): Version {
  return { origins: [{ kind: 'file', path }] }
}

/** Returns a number of stashes with which each `git stash pop` and `apply` of `effects` finds one. */
function countUsedStashes(effects: readonly Effect[]): number {
  const steps = effects.flatMap((effect) => ('gitStep' in effect && effect.gitStep) || [])
  const count = steps.reduce((sum, step) => sum + (step.kind === 'unstash' ? step.index + 1 : 0), 0)
  return Math.min(count, MAX_STASH_COUNT)
}
