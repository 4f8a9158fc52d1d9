import { listPathAndAncestors } from '../../paths/paths.ts'
import { getOrCreate } from '../../util/maps.ts'
import { tryLstat } from '../../workspace/scan/file-version.ts'
import { isInGitDirectory } from '../../workspace/scan/workspace-scanner.ts'
import { getParentPath } from '../snapshot/file-tree.ts'
import type { RepositoryChange } from '../snapshot/repository-tracker.ts'
import type { FileDifference, SnapshotDelta } from '../snapshot/workspace-tracker.ts'
import { type Actor, isOpaque, isPathInSet } from './actor.ts'

/** The parts of a git directory that `GitEntry` describes, and git's caches. */
const MANAGED_GIT_PATH =
  /^(?:(?:ORIG_|FETCH_)?HEAD|COMMIT_EDITMSG|index|sharedindex\.\w+|packed-refs|gc\.\w+|shallow|info\/refs|refs|logs|reftable|objects|lfs|rr-cache|worktrees|modules)(?:\/|$)|\.lock$/
/** The managed paths whose deletion can make other changes irreversible. */
const ESSENTIAL_GIT_PATH =
  /^(?:objects$|objects\/(?:[0-9a-f]{2}\/[0-9a-f]+|pack\/pack-\w+\.(?:pack|idx))$|worktrees\/|modules\/)/

/**
 * Removes the git-internal files that `delta.repositories` already describes. A repository that was deleted keeps all
 * of them, since it is restored file by file.
 */
function omitGitInternals(delta: SnapshotDelta): SnapshotDelta {
  const getGitDirectories = (states: SnapshotDelta['repositoriesAfter']) =>
    new Set(states.values().map(({ gitDir }) => gitDir))
  const [oldDirectories, newDirectories] = [
    getGitDirectories(delta.repositoriesBefore),
    getGitDirectories(delta.repositoriesAfter),
  ]
  const createdPaths = new Set(delta.files.flatMap(({ path, before }) => (before ? [] : path)))
  const isRecorded = (path: string, isDeleted: boolean) => {
    const gitDir = listPathAndAncestors(path).find(
      (ancestor) => oldDirectories.has(ancestor) || newDirectories.has(ancestor),
    )
    if (gitDir === undefined) return isDeleted || !path.includes('/.git/') || delta.repositoriesAfter.size === 0
    if (!oldDirectories.has(gitDir) || !newDirectories.has(gitDir)) return oldDirectories.has(gitDir)
    const name = path.slice(gitDir.length + 1)
    return !MANAGED_GIT_PATH.test(name) || (isDeleted && ESSENTIAL_GIT_PATH.test(name))
  }
  const hasGitFileChange = delta.files.some(({ path }) => isInGitDirectory(path))
  // Git may only have started or ceased to accept a repository, or a linked work tree may have moved.
  const isRealChange = ({ before, after }: RepositoryChange) =>
    before ? after !== undefined || hasGitFileChange : createdPaths.has(`${after?.gitDir}/HEAD`)
  return {
    ...delta,
    files: delta.files.filter(({ path, after }) => isRecorded(path, !after)),
    directories: delta.directories.filter(({ path, afterMode }) => isRecorded(path, afterMode === undefined)),
    repositories: delta.repositories.filter((change) => change.differences.length > 0 && isRealChange(change)),
  }
}

/**
 * Splits `delta` among `actors`, which are in order of preference. A change belongs to the first that names its path,
 * or else to the first that can change any path. The key `undefined` holds the rest.
 */
export function attributeChanges(
  rawDelta: SnapshotDelta,
  actors: readonly Actor[],
): Map<Actor | undefined, SnapshotDelta> {
  const delta = omitGitInternals(rawDelta)
  const parts = new Map<Actor | undefined, SnapshotDelta>()
  const gitChangedAt = rawDelta.files.reduce(
    (latest, { path, changedAt }) =>
      isInGitDirectory(path) && !path.endsWith('/index')
        ? Math.max(latest, changedAt ?? getDeletionTime(path))
        : latest,
    0,
  )
  const hasMovedHead = delta.repositories.some(({ before, after }) => before && after && before.commit !== after.commit)
  const hasDeletedRepository = delta.repositories.some(({ after }) => !after)
  const createdIds = new Set(delta.files.flatMap(({ after }) => (after?.bytes ? after.id : [])))

  function getPart(path: string, changedAt: number | undefined, isDestructive: boolean): SnapshotDelta {
    const isEligible = ({ activePeriod: period }: Actor) =>
      !period || isDestructive || (changedAt !== undefined && changedAt >= period.from && changedAt <= period.until)
    const isNamed = ({ scope }: Actor) => isPathInSet(path, scope.explicitPaths) || scope.directoryTargets?.has(path)
    const findActor = (candidates: readonly Actor[]) =>
      candidates.find((actor) => isNamed(actor) && isEligible(actor)) ??
      candidates.find((actor) => isOpaque(actor) && isEligible(actor))
    const actor = findActor(actors.filter(({ kind }) => kind === 'call')) ?? findActor(actors)
    return getOrCreate(parts, actor, () => ({ ...delta, files: [], directories: [], repositories: [] }))
  }

  function isDestroyed({ before, after }: FileDifference): boolean {
    if (!before || createdIds.has(before.id) || (hasMovedHead && before.indexId)) return false
    return !after || (after.bytes === 0 && before.bytes > 0) || (!hasMovedHead && !before.indexId && !!after.indexId)
  }

  const now = Date.now()
  const latestChangeAt = rawDelta.files.reduce((latest, { changedAt = 0 }) => Math.max(latest, changedAt), 0) || now
  for (const file of delta.files) {
    const { path, changedAt } = file
    if (isInGitDirectory(path)) getPart(path, gitChangedAt || now, hasDeletedRepository && !file.after).files.push(file)
    else getPart(path, changedAt ?? latestChangeAt, isDestroyed(file)).files.push(file)
  }
  for (const directory of delta.directories) {
    const isDeleted = directory.afterMode === undefined
    getPart(directory.path, directory.changedAt ?? latestChangeAt, isDeleted && !hasMovedHead).directories.push(
      directory,
    )
  }
  for (const change of delta.repositories)
    getPart(`${change.root}/.git`, gitChangedAt || latestChangeAt, !change.after).repositories.push(change)
  return parts
}

/** Deleting a file changes its directory. Returns 0 if that is gone too. */
function getDeletionTime(path: string): number {
  return tryLstat(getParentPath(path))?.ctimeMs ?? 0
}
