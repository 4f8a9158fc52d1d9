import { isWithin } from '../../paths/paths.ts'
import { tryLstat } from '../../workspace/scan/file-version.ts'
import { type ChangeSet, type DirectoryEntry, type FileEntry, isGitObject } from '../store/manifest.ts'
import { planDirectories, planFileRemoval, planFiles, planGitDirectory, walkDescendants } from './file-plan.ts'
import { formatRevertText } from './messages.ts'
import { groupChronologically, type PlanContext, type RevertPlan } from './plan.ts'
import { planRepository } from './repository-plan.ts'

export function createEmptyPlan(): RevertPlan {
  return { files: [], directories: [], git: [], mergedContents: new Map(), errors: [] }
}

/** Computes the three-way merge of the present with the state before `changes`. Writes nothing. */
export async function planRevert(
  changes: ChangeSet,
  options: Pick<PlanContext, 'store' | 'force' | 'interrupted'>,
): Promise<RevertPlan> {
  const plan = createEmptyPlan()
  const context = { ...options, plan, at: Date.now(), changedRoots: new Set(changes.git.map(({ root }) => root)) }
  const conflictRoots: string[] = []
  const removedGitDirs: string[] = []
  const replacedGitDirs: string[] = []
  let { files, directories } = changes
  for (const [root, entries] of groupChronologically(changes.git, (entry) => entry.root)) {
    const outcome = await planRepository(context, root, { ...changes, git: entries })
    if (outcome.hasHeadConflict) conflictRoots.push(root)
    if (outcome.removedGitDir) removedGitDirs.push(outcome.removedGitDir)
    if (outcome.replacedGitDir) replacedGitDirs.push(outcome.replacedGitDir)
    // What happened in a git directory after its creation or its deletion does not affect the state to restore.
    const lifecycle = entries.find(({ type }) => type === 'repository')
    const gitDir = lifecycle?.before ?? lifecycle?.after
    const isRelevant = ({ path, at }: FileEntry | DirectoryEntry) =>
      !gitDir || !isWithin(path, gitDir) || (outcome.isRestorable && at <= (lifecycle?.at ?? 0))
    files = files.filter(isRelevant)
    directories = directories.filter(isRelevant)
  }
  // The git directory of a linked worktree or a submodule lies in that of its main repository.
  const gitDirs = new Set([...removedGitDirs, ...replacedGitDirs])
  const removedDirectories: DirectoryEntry[] = []
  for (const gitDir of gitDirs) {
    if (gitDirs.values().some((other) => other !== gitDir && isWithin(gitDir, other))) continue
    const { inside = [], outside = [] } = Object.groupBy(files, ({ path }) =>
      isWithin(path, gitDir) ? 'inside' : 'outside',
    )
    files = outside
    const mode = tryLstat(gitDir)?.mode
    if (replacedGitDirs.includes(gitDir)) {
      await planGitDirectory(context, gitDir, inside)
      if (mode) plan.directories.push({ path: gitDir, at: context.at, beforeMode: mode, afterMode: mode })
    } else if (mode)
      for (const { path, isDirectory } of [...walkDescendants(gitDir), { path: gitDir, isDirectory: true }]) {
        if (isDirectory) removedDirectories.push({ path, at: context.at })
        else await planFileRemoval(context, path, 'git')
      }
  }
  // Objects that `git gc` deleted are restored only if another step may need them.
  const needsObjects =
    changes.git.length > 0 || files.some(({ before, category }) => category !== 'git' && before?.repository)
  const relevantFiles = files.filter(
    (file) => !isGitObject(file) || (file.before ? needsObjects && !tryLstat(file.path) : changes.git.length === 0),
  )
  await planFiles(context, relevantFiles, (fileChanges) => {
    const isTiedToHead = ({ path, category }: FileEntry) =>
      (category === 'checkout' || category === 'git') && conflictRoots.some((root) => isWithin(path, root))
    return fileChanges.some(isTiedToHead) ? formatRevertText('conflict.head') : undefined
  })
  await planDirectories(context, [...directories, ...removedDirectories])
  return plan
}
