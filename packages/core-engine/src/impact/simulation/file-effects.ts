import type { Effect, EffectOf, Target } from '../../model/effect.ts'
import { compileGlob } from '../../paths/globs.ts'
import { isWithin, listPathAndAncestors, toRelativePath } from '../../paths/paths.ts'
import { tryLstat } from '../../workspace/scan/file-version.ts'
import type { RepositoryModel } from './repository-model.ts'
import { UNKNOWN_VERSION, type Version } from './versions.ts'

/** Applies a write, a deletion or a move to the working tree of `model`. Other effects are ignored. */
export function applyFileEffect(model: RepositoryModel, effect: Effect): void {
  if (effect.kind === 'write') applyWrite(model, effect)
  else if (effect.kind === 'move') applyMove(model, effect)
  else if (effect.kind === 'delete') {
    for (const path of listMatchingPaths(model, effect.target, effect.recursive))
      model.removals.overwrite(model.workTree, path, undefined, effect)
    if (effect.target.kind === 'path') clearExcludeFile(model, effect.target.path)
  }
}

function applyWrite(model: RepositoryModel, effect: EffectOf<'write'>): void {
  const { target, mode, text, from } = effect
  const { workTree } = model
  if (effect.folder) return
  if (target.kind === 'path') loadUnlistedPath(model, target.path)
  for (const path of target.kind === 'path' ? [target.path] : listMatchingPaths(model, target, false)) {
    const current = workTree.get(path)
    const sourceParts = from?.kind === 'path' ? workTree.get(from.path)?.parts : undefined
    const parts = mode === 'empty' ? [] : text === undefined ? sourceParts : [{ text }]
    if (current?.directory || (current && mode === 'create')) continue
    if (current && mode === 'append') {
      workTree.set(path, { origins: current.origins, parts: current.parts && parts && [...current.parts, ...parts] })
    } else if (mode === 'edit') {
      if (current) workTree.set(path, { origins: current.origins })
    } else {
      model.removals.overwrite(workTree, path, { origins: [], parts: mode === 'create' && !from ? [] : parts }, effect)
    }
  }
}

function applyMove(model: RepositoryModel, effect: EffectOf<'move'>): void {
  const { target, to, overwrites, by } = effect
  const { workTree, index } = model
  if (target.kind !== 'path' || to.kind !== 'path' || isWithin(to.path, target.path)) return
  if (!overwrites && workTree.has(to.path)) return
  loadUnlistedPath(model, target.path)
  for (const path of listMatchingPaths(model, target, true)) {
    const destination = to.path + path.slice(target.path.length)
    for (const tree of by.program === 'git' && index.has(path) ? [workTree, index] : [workTree]) {
      model.removals.overwrite(tree, destination, tree.get(path), effect)
      tree.delete(path)
    }
  }
  clearExcludeFile(model, target.path)
}

function clearExcludeFile({ gitDir, workTree }: RepositoryModel, removedPath: string): void {
  const path = `${gitDir}/info/exclude`
  if (isWithin(path, removedPath)) workTree.set(path, UNKNOWN_VERSION)
}

/** Adds an existing `path` that git did not list: it is in an ignored directory, in `.git` or outside the repository. */
function loadUnlistedPath({ root, gitDir, workTree, removals }: RepositoryModel, path: string): void {
  if (workTree.has(path)) return
  const ancestor = listPathAndAncestors(path).find((candidate) => workTree.get(candidate)?.directory)
  const isOutside = !isWithin(path, root) || isWithin(path, gitDir)
  const [ancestorOrigin] = workTree.get(ancestor ?? '')?.origins ?? []
  const originalPath =
    ancestor && ancestorOrigin?.kind === 'file' ? ancestorOrigin.path + path.slice(ancestor.length) : path
  const stats = ancestor || isOutside ? tryLstat(originalPath) : undefined
  const wasRemoved = () =>
    removals.effectsByOrigin.keys().some((origin) => origin.kind === 'file' && origin.path === originalPath)
  if (!stats || wasRemoved()) return
  const version: Version = { origins: [{ kind: 'file', path: originalPath }], parts: [{ path: originalPath }] }
  workTree.set(path, stats.isDirectory() ? { ...version, directory: 'ignored' } : version)
}

function listMatchingPaths({ workTree }: RepositoryModel, target: Target, recursive: boolean): string[] {
  if (target.kind === 'unknown') return []
  const exactMatch = target.kind === 'path' && workTree.get(target.path)
  if (exactMatch) return recursive || !exactMatch.directory ? [target.path] : []
  const descendants = [...workTree.keys()].filter((path) => isWithin(path, target.path))
  if (target.kind === 'path') return recursive ? descendants : []
  const glob = compileGlob(target.glob)
  return descendants.filter((path) =>
    (recursive ? listPathAndAncestors(path) : [path]).some(
      (candidate) => candidate.length > target.path.length && glob.match(toRelativePath(target.path, candidate)),
    ),
  )
}
