import { readdirSync, type Stats } from 'node:fs'
import { listPathAndAncestors } from '../../paths/paths.ts'
import { TimeSlicer } from '../../util/time-slicer.ts'
import type { DirectoryWatcher } from '../../workspace/directory-watcher.ts'
import { decodePath, toFsPath } from '../../workspace/path-bytes.ts'
import { getStatKey, tryLstat } from '../../workspace/scan/file-version.ts'
import type { StoredFileVersion } from '../store/manifest.ts'

/** Bounds the memory for a workspace such as a home directory. Deeper directories are not covered. */
const MAX_TREE_ENTRIES = 1_000_000

export interface TrackedFile extends StoredFileVersion {
  /** Empty if the file must be read again, whatever its stat data. */
  statKey: string
  birthtimeMs: number
  /** The id of the file's git index entry, if that has the same content, up to line endings and Git LFS. */
  indexId?: string | undefined
}

/** `limit` means unreadable, or past `MAX_TREE_ENTRIES`. */
export type SkipReason = 'regenerable' | 'git-objects' | 'store' | 'limit'

export interface TrackedDirectory {
  mode: number
  /** Changes when the directory is replaced by another of the same name. */
  identity: string
  skipReason?: SkipReason | undefined
}

export interface TreeScan {
  /** The files whose stat data changed. `undefined` marks a deleted file. */
  files: Map<string, Stats | undefined>
  /** The previous state of each directory that changed. */
  directories: Map<string, TrackedDirectory | undefined>
}

export const getParentPath = (path: string) => path.slice(0, path.lastIndexOf('/')) || '/'
const getIdentity = ({ dev, ino, birthtimeMs }: Stats) => `${dev}:${ino}:${birthtimeMs}`

/** The known files and directories below `roots`. A scan updates the directories, and the caller updates `files`. */
export class FileTree {
  readonly roots = new Set<string>()
  readonly files = new Map<string, TrackedFile>()
  readonly directories = new Map<string, TrackedDirectory>()
  readonly #childrenByDirectory = new Map<string, Set<string>>()
  readonly #watcher: DirectoryWatcher
  readonly #getSkipReason: (directory: string) => Promise<SkipReason | undefined>

  constructor(watcher: DirectoryWatcher, getSkipReason: (directory: string) => Promise<SkipReason | undefined>) {
    this.#watcher = watcher
    this.#getSkipReason = getSkipReason
  }

  /** Registers `path` as an entry of its parent directory. */
  linkPath(path: string): void {
    const parent = getParentPath(path)
    const children = this.#childrenByDirectory.get(parent) ?? new Set()
    if (parent !== path) this.#childrenByDirectory.set(parent, children.add(path))
  }

  countSiblings(path: string): number {
    return this.#childrenByDirectory.get(getParentPath(path))?.size ?? 0
  }

  /** Returns the nearest root that contains `path`, unless a skipped directory lies between them. */
  findCoveringRoot(path: string): string | undefined {
    const nearest = [...listPathAndAncestors(path), '/'].find(
      (ancestor) => this.roots.has(ancestor) || (ancestor !== path && this.directories.get(ancestor)?.skipReason),
    )
    return nearest !== undefined && this.roots.has(nearest) ? nearest : undefined
  }

  /** Whether events alone reveal every change to `root` itself. */
  isRootWatched(root: string): boolean {
    const [known, stats] = [this.directories.get(root), tryLstat(root)]
    return (
      this.#watcher.isWatching(root) && known?.mode === stats?.mode && known?.identity === (stats && getIdentity(stats))
    )
  }

  listUnwatchedDirectories(): string[] {
    const paths: string[] = []
    for (const [path, { skipReason }] of this.directories)
      if (!skipReason && !this.#watcher.isWatching(path)) paths.push(path)
    return paths
  }

  /** Examines `paths` and all their descendants, breadth first, and adds the differences to `scan`. */
  async scanPaths(
    paths: Iterable<string>,
    scan: TreeScan,
    isUnmodified?: (path: string, file: TrackedFile) => boolean,
  ): Promise<void> {
    const timeSlicer = new TimeSlicer()
    let level = new Map<string, Stats>()
    for (const path of this.#findScanStarts(paths)) {
      if (timeSlicer.shouldYield) await timeSlicer.yieldToEventLoop()
      this.#visitPath(path, scan, level)
    }
    while (level.size > 0) {
      const statsByDirectory = new Map<string, Stats>()
      for (const [path, stats] of level)
        if (await this.#updateDirectory(path, stats, scan)) statsByDirectory.set(path, stats)
      await this.#watcher.watchDirectories(statsByDirectory)
      level = new Map()
      for (const directory of statsByDirectory.keys()) {
        for (const path of this.#listEntries(directory, scan)) {
          const known = isUnmodified && this.files.get(path)
          if (known && isUnmodified(path, known)) continue
          if (timeSlicer.shouldYield) await timeSlicer.yieldToEventLoop()
          this.#visitPath(path, scan, level)
        }
      }
    }
  }

  /** Records `path` and its descendants as deleted, except for the subtrees for which `isRetained` is true. */
  removeSubtree(path: string, scan: TreeScan, isRetained?: (path: string) => boolean): void {
    if (isRetained?.(path)) return
    for (const child of this.#childrenByDirectory.get(path) ?? []) this.removeSubtree(child, scan, isRetained)
    if (this.files.has(path)) scan.files.set(path, undefined)
    else scan.files.delete(path)
    if (this.directories.has(path)) this.#setDirectory(path, undefined, scan)
    this.#watcher.unwatchDirectory(path)
    const siblings = this.#childrenByDirectory.get(getParentPath(path))
    if (siblings?.delete(path) && siblings.size === 0) this.#childrenByDirectory.delete(getParentPath(path))
  }

  /** Replaces a path below an unknown directory with that directory, and drops paths that another one contains. */
  #findScanStarts(paths: Iterable<string>): string[] {
    const starts = new Set<string>()
    for (let path of new Set(paths)) {
      if (!this.findCoveringRoot(path)) continue
      while (!this.roots.has(path) && !this.directories.has(getParentPath(path))) path = getParentPath(path)
      starts.add(path)
    }
    const isContained = (path: string): boolean => {
      const parent = getParentPath(path)
      const directory = parent === path ? undefined : this.directories.get(parent)
      return directory !== undefined && !directory.skipReason && (starts.has(parent) || isContained(parent))
    }
    return [...starts].filter((path) => !isContained(path))
  }

  #visitPath(path: string, scan: TreeScan, nextLevel: Map<string, Stats>): void {
    const stats = tryLstat(path)
    const isFile = stats?.isFile() || stats?.isSymbolicLink()
    const isDirectory = stats?.isDirectory()
    if (!(isFile || isDirectory) || (isFile ? this.directories : this.files).has(path)) this.removeSubtree(path, scan)
    if (!stats || !(isFile || isDirectory)) return
    const known = this.files.get(path)
    if (isDirectory) nextLevel.set(path, stats)
    else if (known?.statKey === getStatKey(stats) && known.mode === stats.mode) return
    else scan.files.set(path, stats)
    this.linkPath(path)
  }

  /** Returns whether to descend. Whether a directory is skipped is decided once, when it appears. */
  async #updateDirectory(path: string, stats: Stats, scan: TreeScan): Promise<boolean> {
    const known = this.directories.get(path)
    const identity = getIdentity(stats)
    const isDecided = known?.identity === identity && known.skipReason !== 'limit' && known.skipReason !== 'git-objects'
    let skipReason = known?.skipReason
    if (!isDecided) {
      const isFull = Math.max(this.files.size, scan.files.size) + this.directories.size > MAX_TREE_ENTRIES
      skipReason = isFull && !known ? 'limit' : await this.#getSkipReason(path)
      if (skipReason && known && !known.skipReason)
        for (const child of this.#childrenByDirectory.get(path) ?? []) this.removeSubtree(child, scan)
    }
    if (known?.mode !== stats.mode || known.identity !== identity || known.skipReason !== skipReason)
      this.#setDirectory(path, { mode: stats.mode, identity, skipReason }, scan)
    return !skipReason
  }

  /** Returns the known and the current entries of `directory`, or none if it is unreadable. */
  #listEntries(directory: string, scan: TreeScan): Iterable<string> {
    const prefix = directory.endsWith('/') ? directory : `${directory}/`
    const entries = new Set(this.#childrenByDirectory.get(directory))
    try {
      let names = readdirSync(toFsPath(directory))
      if (names.some((name) => name.includes('\ufffd')))
        names = readdirSync(toFsPath(directory), 'buffer').map(decodePath)
      const currentEntries = new Set(names.map((name) => prefix + name))
      // On a case-insensitive disk, `lstat` would still find a file under its name from before a rename.
      for (const path of entries.difference(currentEntries)) this.removeSubtree(path, scan)
      return currentEntries
    } catch (error) {
      const known = this.directories.get(directory)
      if ((error as NodeJS.ErrnoException).code === 'ENOENT') return entries
      if (known) this.#setDirectory(directory, { ...known, skipReason: 'limit' }, scan)
      return []
    }
  }

  #setDirectory(path: string, directory: TrackedDirectory | undefined, scan: TreeScan): void {
    if (!scan.directories.has(path)) scan.directories.set(path, this.directories.get(path))
    if (directory) this.directories.set(path, directory)
    else this.directories.delete(path)
  }
}
