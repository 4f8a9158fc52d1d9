import { type RefState, readRefState } from '../../workspace/git/ref-state.ts'
import { Repository } from '../../workspace/git/repository.ts'
import { tryLstat } from '../../workspace/scan/file-version.ts'
import { readIndexValues } from '../snapshot/index-listing.ts'
import { diffRefStates } from '../snapshot/repository-state.ts'
import { type ChangeSet, type GitEntry, listIndexBlobIds } from '../store/manifest.ts'
import { applyEntries, getValue, planExistingRepository, revertValue } from './git-plan.ts'
import { formatForceableConflict, formatRevertText } from './messages.ts'
import { groupChronologically, type PlanContext } from './plan.ts'

const EMPTY_STATE: RefState = { head: '', commit: null, refs: {}, stash: null, worktreeByBranch: {} }

export interface RepositoryOutcome {
  /** Whether HEAD has moved since, so that reverting a checkout would not match it. */
  hasHeadConflict: boolean
  /** Whether the changes deleted the repository, and its files are to be restored. */
  isRestorable?: boolean
  /** The git directory to remove, if the changes created the repository. */
  removedGitDir?: string | undefined
  /** The git directory to restore as a whole, whatever it holds now. */
  replacedGitDir?: string | undefined
}

interface PresentRepository {
  repository: Repository
  state: RefState
}

/** Plans the reversal of one repository's `changes.git`, which are in chronological order. */
export async function planRepository(
  context: PlanContext,
  root: string,
  changes: ChangeSet,
): Promise<RepositoryOutcome> {
  const { plan, at, interrupted } = context
  const repository = Repository.openAtRoot(root)
  const state = await (repository && readRefState(repository).catch(() => undefined))
  const present = repository && state && { repository, state }
  const lifecycle = changes.git.find(({ type }) => type === 'repository')
  if (!lifecycle) {
    if (present) return planExistingRepository(context, { root, ...present }, changes.git)
    plan.errors.push({ path: root, reason: formatRevertText('conflict.not-repository') })
    return { hasHeadConflict: false }
  }
  if (lifecycle.before !== null) return planRestoration(context, { deletion: lifecycle, present }, changes)
  if (!present) return { hasHeadConflict: false, removedGitDir: interrupted && (lifecycle.after ?? undefined) }
  if (await reportLaterWork(context, present, changes)) return { hasHeadConflict: true }
  plan.git.push(...createLifecycleEntries({ root, at, before: present.repository.gitDir, after: null }, present.state))
  return { hasHeadConflict: false, removedGitDir: present.repository.gitDir }
}

/** The git directory returns file by file. Earlier changes are then reverted from its state at the deletion. */
async function planRestoration(
  context: PlanContext,
  { deletion, present }: { deletion: GitEntry; present: PresentRepository | undefined },
  { git: entries, directories, files }: ChangeSet,
): Promise<RepositoryOutcome> {
  const { plan, at, force, interrupted } = context
  const { root } = deletion
  const gitDir = deletion.before ?? ''
  const {
    earlier = [],
    same = [],
    later = [],
  } = Object.groupBy(entries, (entry) =>
    entry.at < deletion.at ? 'earlier' : entry.at === deletion.at ? 'same' : 'later',
  )
  const state = applyEntries(EMPTY_STATE, same, 'before')
  const wasRecreated = present !== undefined && Boolean(later.findLast(({ type }) => type === 'repository')?.after)
  if (present && !force && !interrupted) {
    if (wasRecreated && (await reportLaterWork(context, present, { git: later, files })))
      return { hasHeadConflict: true }
    // Restoring files into a repository that was created since would move its branches.
    if (!wasRecreated && listLocalItems(present.state).some((item) => getValue(state, item) !== item.after)) {
      plan.errors.push({ path: root, reason: formatForceableConflict('conflict.other-repository') })
      return { hasHeadConflict: true, isRestorable: true }
    }
  }
  // Git also rejects a repository that has lost only some files. The changes then do not list the others.
  const isListedWhole = directories.some((directory) => directory.path === gitDir && directory.at === deletion.at)
  const isReplaced = isListedWhole && (force || wasRecreated || interrupted !== undefined || !tryLstat(gitDir))
  if (present && isReplaced)
    plan.git.push(...createLifecycleEntries({ root, at, before: gitDir, after: null }, present.state))
  const createdAt = present ? at + 1 : at
  if (!present || isReplaced)
    plan.git.push(...createLifecycleEntries({ root, at: createdAt, before: null, after: gitDir }, state))
  const outcome = await planExistingRepository({ ...context, at: createdAt + 1 }, { root, state }, earlier)
  return { ...outcome, isRestorable: true, replacedGitDir: isReplaced ? gitDir : undefined }
}

/** Describes the creation or the deletion of a repository that has `state`. */
function createLifecycleEntries(change: Omit<GitEntry, 'type' | 'name'>, state: RefState): GitEntry[] {
  const { root, at } = change
  const differences = change.after ? diffRefStates(undefined, state) : diffRefStates(state, undefined)
  return [
    { ...change, type: 'repository', name: '' },
    ...differences.map((difference) => ({ ...difference, root, at })),
  ]
}

function listLocalItems(state: RefState) {
  return diffRefStates(undefined, state).filter(({ name }) => !name.startsWith('refs/remotes/'))
}

/** Adds an error and returns true if a repository that `entries` created holds work that they do not. */
async function reportLaterWork(
  { plan, force }: PlanContext,
  { repository, state }: PresentRepository,
  { git: entries, files }: Omit<ChangeSet, 'directories'>,
): Promise<boolean> {
  if (force) return false
  const createdAt = entries.findLast(({ type, after }) => type === 'repository' && after)?.at ?? 0
  const ownEntries = entries.filter(({ at }) => at >= createdAt)
  const isShared = repository.gitDir !== repository.commonDir
  const groups = groupChronologically(ownEntries, ({ type, name }) => `${type} ${name}`)
  const hasLaterCommits = listLocalItems(state).some(
    ({ type, name, after }) =>
      !(isShared && (type === 'ref' || type === 'stash')) &&
      revertValue(after, groups.get(`${type} ${name}`) ?? []) !== null,
  )
  if (!hasLaterCommits && !(await hasLaterStagedContent(repository, { git: ownEntries, files }, createdAt)))
    return false
  const reason = formatForceableConflict(hasLaterCommits ? 'conflict.repository-commits' : 'conflict.repository-staged')
  plan.errors.push({ path: repository.root, reason })
  return true
}

/** Whether the index has a staged blob that was written after `createdAt`, and not by one of the changes. */
async function hasLaterStagedContent(
  repository: Repository,
  { git: entries, files }: Omit<ChangeSet, 'directories'>,
  createdAt: number,
): Promise<boolean> {
  if ((await repository.readIndex()).entries.size === 0) return false
  const recordedIds = new Set(entries.flatMap(({ type, after }) => (type === 'index' ? listIndexBlobIds(after) : [])))
  const stagedValues = await readIndexValues(repository, (await repository.getStagedChanges()).keys())
  const recordedPaths = new Set(files.map(({ path }) => path))
  return [...stagedValues.values()].flatMap(listIndexBlobIds).some((id) => {
    const path = `${repository.commonDir}/objects/${id.slice(0, 2)}/${id.slice(2)}`
    return !recordedIds.has(id) && !recordedPaths.has(path) && (tryLstat(path)?.birthtimeMs ?? 0) > createdAt
  })
}
