import { listPathAndAncestors } from '../../paths/paths.ts'
import { getOrCreate } from '../../util/maps.ts'
import { createUnreadId, tryLstat } from '../../workspace/scan/file-version.ts'
import type { FileTree, TreeScan } from './file-tree.ts'

/** Renaming a directory changes no timestamp below it, so the `changes` below one get the time of the rename. */
export function applyRenameTimes(
  changes: readonly { path: string; changedAt?: number | undefined }[],
  tree: FileTree,
  scan: TreeScan,
): void {
  const oldPathByIdentity = new Map<string | undefined, string>()
  for (const [path, before] of scan.directories) if (before) oldPathByIdentity.set(before.identity, path)
  const isRenamed = (path: string) => (oldPathByIdentity.get(tree.directories.get(path)?.identity) ?? path) !== path
  const renamedDirectories = new Set(scan.directories.keys().filter(isRenamed))
  const timeByDirectory = new Map<string, number>()
  for (const change of renamedDirectories.size > 0 ? changes : []) {
    const outermost = listPathAndAncestors(change.path).findLast((path) => renamedDirectories.has(path))
    if (outermost === undefined || change.changedAt === undefined) continue
    const renamedAt = getOrCreate(timeByDirectory, outermost, (path) => tryLstat(path)?.ctimeMs ?? 0)
    change.changedAt = Math.max(change.changedAt, renamedAt)
  }
}

/** Describes each skipped object database that `scan` found deleted or replaced as a lost file that is not covered. */
export function listLostObjectDatabases(tree: FileTree, scan: TreeScan) {
  return [...scan.directories].flatMap(([path, directory]) => {
    if (directory?.skipReason !== 'git-objects' || directory.identity === tree.directories.get(path)?.identity)
      return []
    const before = { id: createUnreadId(undefined), mode: directory.mode, bytes: 0, statKey: '', birthtimeMs: 0 }
    return { path, before, after: undefined, changedAt: undefined }
  })
}
