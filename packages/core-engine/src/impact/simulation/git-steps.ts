import type { Effect, GitStep } from '../../model/effect.ts'
import { listStashBlobs } from '../stash-contents.ts'
import { findIgnoredPaths, listUntrackedPaths } from './ignore-rules.ts'
import { compilePathspecs } from './pathspecs.ts'
import { listStashVersions, type ModelRef, type ModelStash, type RepositoryModel } from './repository-model.ts'
import {
  createBlobVersion,
  inheritOrigins,
  isSameVersion,
  type Tree,
  UNKNOWN_VERSION,
  type Version,
} from './versions.ts'

type StepOf<Kind> = Extract<GitStep, { kind: Kind }>
type PathPredicate = (path: string) => boolean

/** Applies a git command that rearranges content. A pathspec that cannot be evaluated saves nothing. */
export async function applyGitStep(model: RepositoryModel, step: GitStep, effect: Effect): Promise<void> {
  const pathspecs = 'pathspecs' in step ? step.pathspecs : []
  const matchesPath = compilePathspecs(pathspecs, effect.by.cwd, model.root) ?? (() => step.kind === 'untrack')
  switch (step.kind) {
    case 'add':
      return addFiles(model, step, matchesPath)
    case 'untrack':
      for (const path of [...model.index.keys()].filter(matchesPath)) model.index.delete(path)
      return
    case 'commit':
      return commitFiles(model, step, matchesPath)
    case 'stash':
      return stashFiles(model, step, matchesPath)
    case 'unstash':
      return applyStash(model, step)
    case 'set-ref':
      return setRef(model, step.name, model.resolveRef(step.to), effect)
    case 'switch':
      return switchBranch(model, step)
  }
}

/** Moves the ref `name` to `target`, or deletes it. */
export function setRef(model: RepositoryModel, name: string, target: ModelRef | undefined, effect: Effect): void {
  const refName = name === 'HEAD' ? model.branch : name
  for (const tree of model.refs.get(refName)?.commits ?? []) model.removals.recordRemoval(tree.values(), effect)
  if (target) model.refs.set(refName, target)
  else model.refs.delete(refName)
}

export function listPaths(...trees: ReadonlyMap<string, unknown>[]): string[] {
  return [...new Set(trees.flatMap((tree) => [...tree.keys()]))]
}

function setVersion(tree: Tree, path: string, version: Version | undefined): void {
  if (version) tree.set(path, version)
  else tree.delete(path)
}

/** Staging supersedes the previous index entry, whose origins therefore follow the new version. */
function stageFile({ workTree, index }: RepositoryModel, path: string): void {
  const version = workTree.get(path)
  const staged = version && inheritOrigins(version, index.get(path))
  for (const tree of [workTree, index]) setVersion(tree, path, staged)
}

async function selectUntrackedFiles(
  model: RepositoryModel,
  selection: StepOf<'stash'>['untracked'],
  matchesPath: PathPredicate,
): Promise<string[]> {
  if (selection === 'none') return []
  const paths = listUntrackedPaths(model).filter(
    (path) => matchesPath(path) && model.workTree.get(path)?.directory !== 'repository',
  )
  const ignored = await findIgnoredPaths(model, selection === 'all' ? [] : paths, { unknownIgnoresAll: true })
  return paths.filter((path) => !ignored.has(path))
}

async function addFiles(model: RepositoryModel, step: StepOf<'add'>, matchesPath: PathPredicate): Promise<void> {
  const untracked = await selectUntrackedFiles(model, step.untracked, matchesPath)
  if (step.intentOnly) for (const path of untracked) model.index.set(path, UNKNOWN_VERSION)
  else for (const path of [...[...model.index.keys()].filter(matchesPath), ...untracked]) stageFile(model, path)
}

async function commitFiles(model: RepositoryModel, step: StepOf<'commit'>, matchesPath: PathPredicate): Promise<void> {
  const isPartial = step.pathspecs.length > 0
  const paths = step.all || isPartial ? [...model.index.keys()].filter(matchesPath) : []
  for (const path of paths) stageFile(model, path)
  const tree = new Map(isPartial ? await model.readTree('HEAD') : model.index)
  for (const path of paths) setVersion(tree, path, model.index.get(path))
  const { base, commits } = model.resolveRef(step.amend ? 'HEAD~' : 'HEAD')
  model.refs.set(model.branch, { base, commits: [...commits, tree] })
}

async function stashFiles(model: RepositoryModel, step: StepOf<'stash'>, matchesPath: PathPredicate): Promise<void> {
  const { workTree, index } = model
  const head = await model.readTree('HEAD')
  const untracked = await selectUntrackedFiles(model, step.untracked, matchesPath)
  const isChanged = (path: string) => [workTree, index].some((tree) => !isSameVersion(tree.get(path), head.get(path)))
  const changed = listPaths(head, index).filter((path) => matchesPath(path) && isChanged(path))
  const files: ModelStash['files'] = new Map()
  for (const path of new Set([...changed, ...untracked])) {
    const version = workTree.get(path) ?? index.get(path)
    files.set(path, version && inheritOrigins(version, index.get(path)))
    const restored = (step.keepIndex ? index : head).get(path)
    for (const tree of [workTree, index]) setVersion(tree, path, restored)
  }
  if (files.size > 0) model.stashes.unshift({ files })
}

async function applyStash(model: RepositoryModel, { index, drop }: StepOf<'unstash'>): Promise<void> {
  const stash = model.stashes[index]
  if (!stash) return
  const files = new Map(stash.files)
  if (stash.origin && model.source) {
    const { origin } = stash
    for (const { path, id } of await listStashBlobs(origin.stash.id, model.source.repository, model.source.signal))
      if (!files.has(path)) files.set(path, createBlobVersion(id, [{ ...origin }]))
  }
  for (const [path, version] of files)
    setVersion(model.workTree, path, version && inheritOrigins(version, model.workTree.get(path)))
  model.stashes.splice(index, 1, ...(drop ? [] : [{ files }]))
}

export function dropStashes(model: RepositoryModel, index: number | undefined, effect: Effect): void {
  for (const stash of index === undefined ? model.stashes.splice(0) : model.stashes.splice(index, 1))
    model.removals.recordRemoval(listStashVersions(stash), effect)
}

/** Git keeps modified and untracked files across a switch, or refuses to switch. */
async function switchBranch(model: RepositoryModel, { to, create }: StepOf<'switch'>): Promise<void> {
  const { workTree, index } = model
  const revision = to === '-' ? (model.previousBranch ?? '@{-1}') : to
  const [head, target] = [await model.readTree('HEAD'), await model.readTree(revision)]
  for (const path of listPaths(head, target)) {
    if ([workTree, index].every((tree) => isSameVersion(tree.get(path), head.get(path))))
      for (const tree of [workTree, index]) setVersion(tree, path, target.get(path))
  }
  const isDetached = /^(?:HEAD|@)$|[~^]/.test(revision)
  const branch = create ?? (isDetached ? 'HEAD' : revision)
  if (branch !== revision) model.refs.set(branch, model.resolveRef(revision))
  model.previousBranch = model.branch
  model.branch = branch
}
