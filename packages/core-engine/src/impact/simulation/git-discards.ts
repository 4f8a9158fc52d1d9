import { posix } from 'node:path'
import type { Effect, EffectOf, GitRemoval } from '../../model/effect.ts'
import { listPathAndAncestors } from '../../paths/paths.ts'
import { shortenRefName } from '../../workspace/git/refs.ts'
import { countForceFlags } from '../git-clean-targets.ts'
import { parseStashIndex } from '../git-history-impact.ts'
import { dropStashes, listPaths, setRef } from './git-steps.ts'
import { findIgnoredPaths, listUntrackedPaths } from './ignore-rules.ts'
import { compilePathspecs } from './pathspecs.ts'
import type { RepositoryModel } from './repository-model.ts'
import { isSameVersion } from './versions.ts'

type Discard<What = string> = Extract<EffectOf<'git-discard'>, { what: What }>

export async function applyGitDiscard(model: RepositoryModel, effect: Discard): Promise<void> {
  switch (effect.what) {
    case 'edits':
    case 'index':
      return restoreFiles(model, effect)
    case 'untracked':
      return cleanFiles(model, effect)
    case 'stash':
      return dropStashes(model, parseStashIndex(effect.ref), effect)
    case 'ref':
      return setRef(model, shortenRefName(effect.ref), effect.to ? model.resolveRef(effect.to) : undefined, effect)
  }
}

/** `git rm` removes only files that match the index. With `--force`, the preceding discard has restored them. */
export function applyGitRemoval(model: RepositoryModel, { pathspecs }: GitRemoval, effect: Effect): void {
  const { workTree, index } = model
  for (const path of [...index.keys()].filter(createMatcher(model, pathspecs ?? [], effect.by.cwd))) {
    if (!isSameVersion(workTree.get(path), index.get(path))) continue
    for (const tree of [workTree, index]) model.removals.overwrite(tree, path, undefined, effect)
  }
}

/** A pathspec that cannot be evaluated is assumed to match the whole repository. */
function createMatcher({ root }: RepositoryModel, pathspecs: readonly string[], cwd: string) {
  return compilePathspecs(pathspecs, cwd, root) ?? ((path: string) => path.startsWith(root))
}

async function restoreFiles(model: RepositoryModel, effect: Discard<'edits' | 'index'>): Promise<void> {
  const { workTree, index } = model
  const { staged = true, source = staged ? 'HEAD' : undefined, onlyStaged } = effect.what === 'edits' ? effect : {}
  const sourceTree = source === undefined ? new Map(index) : await model.readTree(source)
  const trees = [...(effect.what === 'edits' ? [workTree] : []), ...(staged ? [index] : [])]
  for (const path of listPaths(sourceTree, index).filter(createMatcher(model, effect.pathspecs, effect.cwd))) {
    if (onlyStaged && isSameVersion(index.get(path), sourceTree.get(path))) continue
    for (const tree of trees) model.removals.overwrite(tree, path, sourceTree.get(path), effect)
  }
}

async function cleanFiles(model: RepositoryModel, effect: Discard<'untracked'>): Promise<void> {
  const { workTree, index } = model
  const { ignored, excludes, folders: removesDirectories, cwd } = effect
  const matchesPath = createMatcher(model, effect.pathspecs.length > 0 ? effect.pathspecs : ['.'], cwd)
  const trackedDirectories = new Set([
    cwd,
    ...[...new Set([...index.keys()].map(posix.dirname))].flatMap(listPathAndAncestors),
  ])
  const candidates = listUntrackedPaths(model).filter((path) => {
    const directory = workTree.get(path)?.directory
    if (!matchesPath(path) || (directory === 'repository' && countForceFlags(effect.by) < 2)) return false
    return removesDirectories || (!directory && (ignored === 'only' || trackedDirectories.has(posix.dirname(path))))
  })
  const options = { unknownIgnoresAll: ignored === 'only', excludes, excludesOnly: ignored === 'too' }
  const ignoredPaths = await findIgnoredPaths(model, candidates, options)
  for (const path of candidates)
    if (ignoredPaths.has(path) === (ignored === 'only')) model.removals.overwrite(workTree, path, undefined, effect)
}
