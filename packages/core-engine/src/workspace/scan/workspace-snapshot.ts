import { isWithin, listPathAndAncestors } from '../../paths/paths.ts'
import { IndexEntry } from '../git/git-index.ts'
import type { IndexSnapshot, Repository, StagedEntry } from '../git/repository.ts'
import type { FileVersion } from './file-version.ts'

/**
 * Metadata of one scanned file. It is an `IndexEntry` if git reported the file unmodified, in which case it was not
 * read.
 */
export interface ScannedFile extends FileVersion {
  /** Whether the content equals the file's git index entry. */
  readonly indexed?: boolean
  readonly buildOutput?: boolean
  readonly birthtimeMs?: number
  readonly modifiedMs?: number
}

export interface RepositorySnapshot extends IndexSnapshot {
  branch: string
  /** Maps each path whose index entry differs from HEAD to its entry in HEAD, if any. */
  staged: ReadonlyMap<string, StagedEntry | undefined>
}

export function isIndexed(file: ScannedFile): boolean {
  return file instanceof IndexEntry || file.indexed === true
}

/** The files, directories and repositories under `roots` at the time of a scan. */
export class WorkspaceSnapshot {
  readonly files = new Map<string, ScannedFile>()
  /** The mode of each directory, by path. */
  readonly directories = new Map<string, number>()
  /** Repository snapshots by root directory. */
  readonly repositories = new Map<string, RepositorySnapshot>()
  /** The paths that were not scanned, each with the reason. */
  readonly skippedPaths = new Map<string, 'build-output' | 'limit' | 'store'>()
  /** The paths that the scan started from. */
  readonly roots = new Set<string>()

  /** Whether the scan would have found a file at `path`. */
  coversPath(path: string): boolean {
    const nearest = listPathAndAncestors(path).find(
      (ancestor) => this.skippedPaths.has(ancestor) || this.roots.has(ancestor),
    )
    return nearest !== undefined && !this.skippedPaths.has(nearest)
  }

  findRepository(path: string): RepositorySnapshot | undefined {
    let innermost: RepositorySnapshot | undefined
    for (const [root, snapshot] of this.repositories) {
      if (isWithin(path, root) && root.length > (innermost?.repository.root.length ?? 0)) innermost = snapshot
    }
    return innermost
  }

  /** Whether the content of `file` equals that of `path` in HEAD. */
  isCommitted(path: string, file: ScannedFile): boolean {
    const snapshot = this.findRepository(path)
    if (!snapshot?.staged.has(path)) return isIndexed(file)
    return snapshot.staged.get(path)?.id === file.id
  }

  async addRepository(repository: Repository, signal?: AbortSignal): Promise<RepositorySnapshot> {
    let snapshot = this.repositories.get(repository.root)
    if (!snapshot) {
      const [staged, indexSnapshot] = await Promise.all([
        repository.getStagedChanges(signal),
        repository.readIndex(signal),
      ])
      snapshot = { ...indexSnapshot, staged, branch: repository.head }
      this.repositories.set(repository.root, snapshot)
    }
    return snapshot
  }
}
