import { posix } from 'node:path'
import type { AffectedItem } from '../model/impact.ts'
import type { SessionDirectories } from '../model/session.ts'
import { isWithin, listPathAndAncestors } from '../paths/paths.ts'
import { walkDirectory } from '../paths/walk.ts'
import { Repository } from '../workspace/git/repository.ts'
import { expandTarget } from '../workspace/scan/expand-target.ts'
import { createUnreadId, tryLstat, wasRead } from '../workspace/scan/file-version.ts'
import { scanWorkspace } from '../workspace/scan/workspace-scanner.ts'
import type { WorkspaceSnapshot } from '../workspace/scan/workspace-snapshot.ts'
import type { Destruction } from './destructions.ts'
import { assessRepositoryDeletion } from './git-history-impact.ts'
import { createAffectedFile, type ImpactContext } from './impact-context.ts'
import { getProvenanceTracker } from './provenance.ts'
import { getRecoveryStatusByPath } from './recovery-status.ts'
import { assumeDestructionImpact } from './worst-case.ts'

/** Per build output directory, breadth first. */
const MAX_SEARCHED_DIRECTORIES = 5000

/** Returns the existing items that `destructions` would delete, truncate or replace. */
export async function assessFileDestructions(
  destructions: readonly Destruction[],
  context: ImpactContext,
): Promise<AffectedItem[]> {
  const { session, signal } = context
  const items: AffectedItem[] = []
  const destructionsByRoot = new Map<string, Destruction[]>()
  for (const destruction of destructions) {
    const { target, recursive } = destruction
    if (target.kind === 'unknown' || isTooLargeToScan(destruction, session.places)) {
      items.push(assumeDestructionImpact({ ...destruction, createdByCall: false }, session.places))
      continue
    }
    for (const path of await expandTarget(target, destruction.recursive, signal)) {
      const stats = tryLstat(path)
      if (!stats || (stats.isDirectory() && !recursive)) continue
      const existing = destructionsByRoot.get(path) ?? []
      if (!existing.some(({ how: operation }) => operation === destruction.how))
        destructionsByRoot.set(path, [...existing, destruction])
    }
  }
  if (destructionsByRoot.size === 0) return items

  const findCauses = (path: string) =>
    listPathAndAncestors(path).flatMap((root) =>
      (destructionsByRoot.get(root) ?? []).filter((candidate) => affectsPath(candidate, root, path)),
    )
  // The scan skips build output, so list the user files that were moved there explicitly.
  const relocatedPaths = [...getProvenanceTracker(session).relocatedPaths].filter((path) => findCauses(path).length > 0)
  const explicitPaths = [...destructionsByRoot.keys(), ...relocatedPaths]
  let snapshot = await scanWorkspace({ explicitPaths }, session.places, signal)
  const hiddenRepositories = findRepositoriesInBuildOutput(snapshot)
  if (hiddenRepositories.length > 0)
    snapshot = await scanWorkspace({ explicitPaths: [...explicitPaths, ...hiddenRepositories] }, session.places, signal)
  const deletedRepositories = findDeletedRepositories(snapshot)
  for (const entry of snapshot.files) {
    if (deletedRepositories.some(({ gitDir }) => isWithin(entry[0], gitDir)) || entry[0].endsWith('/.git')) continue
    for (const cause of findCauses(entry[0])) items.push(createAffectedFile(cause, entry, snapshot, session))
  }
  for (const [name, reason] of snapshot.skippedPaths) {
    const recoveryStatus = reason === 'build-output' ? reason : getRecoveryStatusByPath(name, snapshot, session)
    const fingerprint = reason === 'build-output' ? reason : createUnreadId(tryLstat(name))
    for (const { effect, how: operation } of findCauses(name)) {
      items.push({
        effect,
        name,
        how: operation,
        standing: recoveryStatus,
        bytes: 0,
        fingerprint,
        exceedsCheckpointLimits: true,
      })
    }
  }
  for (const repository of deletedRepositories) {
    const [cause] = findCauses(repository.gitDir)
    const exceedsCheckpointLimits = [...snapshot.files].some(
      ([path, file]) => isWithin(path, repository.gitDir) && !wasRead(file),
    )
    const history = cause ? await assessRepositoryDeletion(cause.effect, repository, context) : []
    items.push(...history.map((item) => ({ ...item, exceedsCheckpointLimits })))
  }
  return items
}

/** The scan skips build output, but the user may have committed in a clone below `vendor` or `deps`. */
function findRepositoriesInBuildOutput({ skippedPaths }: WorkspaceSnapshot): string[] {
  const roots: string[] = []
  for (const [directory, reason] of skippedPaths) {
    if (reason !== 'build-output') continue
    let directoryCount = 0
    const shouldDescend = (_path: string, name: string) =>
      name !== '.git' && ++directoryCount <= MAX_SEARCHED_DIRECTORIES
    for (const { path } of walkDirectory(directory, shouldDescend))
      if (path.endsWith('/.git')) roots.push(posix.dirname(path))
  }
  return roots
}

/** A root, top-level or home directory certainly contains unsaved work, and exceeds the checkpoint limits. */
function isTooLargeToScan({ target, recursive }: Destruction, { home, workspace }: SessionDirectories): boolean {
  if (target.kind === 'unknown' || !recursive || isWithin(target.path, workspace)) return false
  if (target.kind === 'glob' && !/^[.*]+$/.test(target.glob)) return false
  return (
    isWithin(home, target.path) ||
    (listPathAndAncestors(target.path).length <= 1 && tryLstat(target.path) !== undefined)
  )
}

/** A directory that is copied over another replaces only the files that exist in both. */
function affectsPath({ source }: Destruction, root: string, path: string): boolean {
  return path === root || source?.kind !== 'path' || tryLstat(source.path + path.slice(root.length)) !== undefined
}

/** Returns the repositories whose whole git directory is in `snapshot`, and so would be deleted. */
function findDeletedRepositories(snapshot: WorkspaceSnapshot): Repository[] {
  return [...snapshot.directories.keys()]
    .filter((directory) => directory.endsWith('/.git'))
    .flatMap((directory) => Repository.openAtRoot(directory.slice(0, -'/.git'.length)) ?? [])
}
