import { MIN_FILES_FOR_GIT_DIFF, Repository } from '../../workspace/git/repository.ts'
import { getStatKey, tryLstat } from '../../workspace/scan/file-version.ts'
import type { TrackedFile } from './file-tree.ts'

/** The stat key of each repository's index file, by root. */
export type IndexKeys = ReadonlyMap<string, string>

/** Reads the keys of the repositories that contain `directories`. */
export function readIndexKeys(directories: readonly string[]): IndexKeys {
  const repositories = [...new Set(directories)].flatMap((directory) => Repository.findEnclosing(directory) ?? [])
  return new Map(repositories.map(({ root, gitDir }) => [root, getStatKey(tryLstat(`${gitDir}/index`))]))
}

/**
 * Returns a test for the files that a rescan need not examine, since git compares the stat data of a large index
 * several times faster. `scannedKeys` were read before the last complete scan: a file whose stat data matches an index
 * that is older than that scan has not changed since.
 */
export async function findUnmodifiedFiles(
  scannedKeys: IndexKeys,
): Promise<(path: string, file: TrackedFile) => boolean> {
  const modifiedPathsByRoot = new Map<string | undefined, Set<string>>()
  for (const [root, scannedKey] of scannedKeys) {
    const repository = Repository.openAtRoot(root)
    try {
      const index = await repository?.readIndex()
      if (!repository || index?.statKey !== scannedKey || index.entries.size < MIN_FILES_FOR_GIT_DIFF) continue
      const paths = await repository.listPossiblyModifiedPaths()
      if ((await repository.readIndex()) === index) modifiedPathsByRoot.set(root, new Set(paths))
    } catch {
      // Every file of this repository is examined.
    }
  }
  return (path, { repository, statKey }) => statKey !== '' && modifiedPathsByRoot.get(repository)?.has(path) === false
}
