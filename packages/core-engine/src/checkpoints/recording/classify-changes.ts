import { isWithin } from '../../paths/paths.ts'
import { type ChangeSet, getLossKind } from '../store/manifest.ts'
import { type GitOperation, isPathInSet, type Loss } from './actor.ts'
import { FileClassifier } from './file-classifier.ts'
import { GitClassifier, type GitClassifierInput } from './git-classifier.ts'

export interface ClassifiedChanges {
  changes: ChangeSet
  losses: Loss[]
  gitOperations: GitOperation[]
}

/** Converts an actor's part of a delta into checkpoint entries, and marks those that `belay undo` restores. */
export async function classifyChanges(input: GitClassifierInput): Promise<ClassifiedChanges> {
  const { actor, delta, at } = input
  const gitClassifier = new GitClassifier(input)
  await gitClassifier.classifyRepositories()
  const { entries: git, preservedIds, operations } = gitClassifier
  const { entries: files, losses } = await new FileClassifier({ ...input, preservedIds }).classifyFiles()
  const changes: ChangeSet = {
    files,
    git,
    directories: delta.directories.map(({ path, beforeMode, afterMode }) => ({ path, beforeMode, afterMode, at })),
  }
  if (getLossKind(changes)) markDependentChanges(changes, input)
  if (actor.kind === 'unknown') return { changes, losses, gitOperations: [] }
  return { changes, losses: [...losses, ...gitClassifier.losses], gitOperations: operations }
}

/** A loss is restored together with whatever would otherwise leave the work tree and git inconsistent. */
function markDependentChanges({ files, directories, git }: ChangeSet, { actor, delta }: GitClassifierInput): void {
  const isDiscard = actor.call?.effects.some(({ kind }) => kind === 'git-discard')
  const lostPaths = new Set(files.flatMap(({ path, loss }) => (loss ? path : [])))
  for (const [root, entries] of Map.groupBy(git, (entry) => entry.root)) {
    const isRestoredWhole = isDiscard || entries.some(({ type, loss }) => loss && type !== 'index')
    const staged = delta.repositoriesBefore.get(root)?.staged ?? {}
    for (const entry of entries)
      if (isRestoredWhole || (lostPaths.has(entry.name) && staged[entry.name])) entry.loss ??= 'replaceable'
    for (const file of isRestoredWhole ? files : []) {
      const isChangedByGit = isDiscard ? !isPathInSet(file.path, actor.scope.targets) : file.category === 'checkout'
      if (isChangedByGit && isWithin(file.path, root)) file.loss ??= 'replaceable'
    }
  }
  const hasGitLoss = git.some(({ loss }) => loss)
  for (const file of files) if (file.category === 'git' && (hasGitLoss || !file.after)) file.loss ??= 'replaceable'
  for (const directory of directories) if (directory.afterMode === undefined) directory.loss = 'replaceable'
}
