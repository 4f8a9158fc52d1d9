import type { Stats } from 'node:fs'
import type { SessionDirectories } from '../../model/session.ts'
import { isWithin, listPathAndAncestors } from '../../paths/paths.ts'
import { getOrCreate } from '../../util/maps.ts'
import { DirectoryWatcher } from '../../workspace/directory-watcher.ts'
import { Repository } from '../../workspace/git/repository.ts'
import { isStatCacheable, tryLstat, wasRead } from '../../workspace/scan/file-version.ts'
import { isInGitDirectory } from '../../workspace/scan/workspace-scanner.ts'
import type { CheckpointStore } from '../store/checkpoint-store.ts'
import type { PackLinks } from '../store/pack-links.ts'
import type { SnapshotStore } from '../store/snapshot-store.ts'
import { applyRenameTimes, listLostObjectDatabases } from './directory-changes.ts'
import { type CaptureRequest, describeConversion, FileCapture, type SnapshotLimits } from './file-capture.ts'
import { FileTree, getParentPath, type SkipReason, type TrackedFile, type TreeScan } from './file-tree.ts'
import type { RepositoryState } from './repository-state.ts'
import { findRepositoryRoot, type RepositoryChange, RepositoryTracker } from './repository-tracker.ts'
import { isLargeObjectDatabase, isRegenerable } from './skip-rules.ts'
import {
  formatEntryKey,
  parseEntry,
  serializeDirectory,
  serializeFile,
  serializeRepository,
} from './snapshot-format.ts'
import { findUnmodifiedFiles, type IndexKeys, readIndexKeys } from './unmodified-files.ts'

/** A write through `mmap` raises no event, so this many unsaved files are examined, except at depth `explicit`. */
const MAX_POLLED_FILES = 200

export interface TrackerOptions {
  directories: SessionDirectories
  limits: SnapshotLimits
  /** Set to false to rescan in every synchronization, as on a platform without inotify. */
  watch?: boolean | undefined
}

export interface SyncRequest {
  /** Directories in which any file may change. Each brings its enclosing repository into the snapshot. */
  workRoots: readonly string[]
  /** Paths that a running call names, in or outside the work roots. */
  explicitPaths: readonly string[]
  /** Paths to examine if the snapshot already covers them. */
  examinedPaths?: readonly string[]
  /** `explicit` does not rescan unwatched directories, and `all` rescans even watched ones. */
  depth: 'explicit' | 'changed' | 'all'
  /** Copies the object database of the enclosing repository, whatever its size. */
  includesGitObjects?: boolean
}

export interface FileDifference {
  path: string
  before: TrackedFile | undefined
  after: TrackedFile | undefined
  /** The file's `ctime`, or when its directory was renamed. Absent for a deleted file. */
  changedAt: number | undefined
}

/** The differences between two consecutive snapshots. */
export interface SnapshotDelta {
  files: FileDifference[]
  directories: {
    path: string
    beforeMode: number | undefined
    afterMode: number | undefined
    changedAt?: number | undefined
  }[]
  repositories: RepositoryChange[]
  repositoriesBefore: ReadonlyMap<string, RepositoryState>
  repositoriesAfter: ReadonlyMap<string, RepositoryState>
}

/** Maintains the newest snapshot of a workspace incrementally. Callers must not overlap calls to `synchronize`. */
export class WorkspaceTracker {
  readonly tree: FileTree
  /** The files and directories whose content the snapshot lacks. */
  readonly uncoveredPaths = new Set<string>()
  readonly #options: TrackerOptions
  readonly #packLinks: PackLinks
  readonly #watcher: DirectoryWatcher
  readonly #capture: FileCapture
  readonly #repositories: RepositoryTracker
  /** Paths to examine in the next synchronization, with or without an event. */
  readonly #pendingPaths = new Set<string>()
  readonly #polledPaths = new Set<string>()
  readonly #hardLinkedPaths = new Set<string>()
  readonly #attributeFiles = new Set<string>()
  readonly #unsavedKeys = { f: new Set<string>(), d: new Set<string>(), r: new Set<string>() }
  #gitRoots = new Set<string>()
  #workRoots: readonly string[] = []
  #includesGitObjects = false
  #needsFullScan = true
  #scannedIndexKeys: IndexKeys = new Map()

  constructor(store: CheckpointStore, options: TrackerOptions) {
    this.#options = options
    this.#packLinks = store.packLinks
    this.#watcher = new DirectoryWatcher(options.watch)
    this.tree = new FileTree(this.#watcher, (directory) => this.#getSkipReason(directory))
    this.#capture = new FileCapture(store, options.limits)
    this.#repositories = new RepositoryTracker(store.blobs, options.limits.maxFileBytes)
  }

  /** Why the last synchronization could not store a file, if it could not. */
  get storeError(): unknown {
    return this.#capture.storeError
  }

  loadSnapshot(snapshot: SnapshotStore, roots: readonly string[]): void {
    const states = new Map<string, RepositoryState>()
    for (const entry of snapshot.loadEntries().map(parseEntry)) {
      if (entry.type === 'r') states.set(entry.path, entry.value)
      else this.tree.linkPath(entry.path)
      if (entry.type === 'd') this.tree.directories.set(entry.path, entry.value)
      if (entry.type === 'd' && ['limit', 'git-objects'].includes(entry.value.skipReason ?? ''))
        this.uncoveredPaths.add(entry.path)
      if (entry.type !== 'f') continue
      // The limits may have been raised since.
      this.#setFile(entry.path, wasRead(entry.value) ? entry.value : { ...entry.value, statKey: '' })
      this.#capture.countFile(entry.path, entry.value, 1)
    }
    this.#unsavedKeys.f.clear()
    this.#repositories.restoreStates(states)
    for (const { commonDir } of states.values()) this.#gitRoots.add(commonDir)
    for (const root of roots) this.tree.roots.add(root)
  }

  /** Writes the entries that changed since `markSaved`, or all of them if `isNew`. Call it in a transaction. */
  saveSnapshot(snapshot: SnapshotStore, isNew: boolean): void {
    const saveEntries = <Value>(
      type: 'f' | 'd' | 'r',
      values: ReadonlyMap<string, Value>,
      serialize: (value: Value) => string,
    ) => {
      for (const path of isNew ? values.keys() : this.#unsavedKeys[type]) {
        const value = values.get(path)
        snapshot.saveEntry(formatEntryKey(type, path), value && serialize(value))
      }
    }
    saveEntries('f', this.tree.files, serializeFile)
    saveEntries('d', this.tree.directories, serializeDirectory)
    saveEntries('r', this.#repositories.states, serializeRepository)
  }

  markSaved(): void {
    for (const keys of Object.values(this.#unsavedKeys)) keys.clear()
  }

  /** Brings the snapshot up to date. The content of a newly added root is not part of the delta. */
  async synchronize(request: SyncRequest): Promise<SnapshotDelta> {
    const { tree } = this
    const isBaseline = tree.roots.size === 0
    const changedPaths = await this.#watcher.collectChangedPaths()
    const isFullScan = this.#needsFullScan || !changedPaths || request.depth === 'all'
    const scannedIndexKeys = this.#scannedIndexKeys
    // The events have been consumed, so a failure below must cause a rescan.
    this.#needsFullScan = true
    this.#scannedIndexKeys = new Map()
    this.#capture.storeError = undefined
    const newRoots = this.#updateRoots(request)
    const repositoriesBefore = this.#repositories.states
    const scan: TreeScan = { files: new Map(), directories: new Map() }
    const isRescan =
      isFullScan || (request.depth === 'changed' && !this.#workRoots.every((root) => tree.isRootWatched(root)))
    const indexKeys = isRescan ? readIndexKeys([...request.workRoots, ...repositoriesBefore.keys()]) : scannedIndexKeys
    const isUnmodified = isRescan ? await findUnmodifiedFiles(scannedIndexKeys) : undefined
    await tree.scanPaths(isFullScan ? tree.roots : this.#listSuspectPaths(request, changedPaths), scan, isUnmodified)
    // A write through a new hard link raises no event for the file's other names.
    const isNewHardLink = ([path, stats]: [string, Stats | undefined]) =>
      isHardLinked(path, stats) && !this.#hardLinkedPaths.has(path)
    if (!isFullScan && scan.files.entries().some(isNewHardLink)) await tree.scanPaths(tree.roots, scan)
    this.#pendingPaths.clear()

    await this.#discoverRepositories(scan, newRoots)
    // A repository is read again only if the content of its git directory has changed.
    const gitFiles = await this.#captureFiles(takeGitFiles(scan), isBaseline)
    const repositories = await this.#refreshRepositories(gitFiles, scan)
    const files = gitFiles.concat(await this.#captureFiles(scan.files, isBaseline), listLostObjectDatabases(tree, scan))
    const directories = this.#diffDirectories(scan)
    applyRenameTimes([...files, ...directories], tree, scan)
    const isFromNewRoot = (path: string) =>
      newRoots.size > 0 && (newRoots.has(tree.findCoveringRoot(path) ?? '') || newRoots.has(`${path}/.git`))
    this.#needsFullScan = false
    this.#scannedIndexKeys = indexKeys
    return {
      files: isBaseline ? [] : files.filter(({ path, before }) => before || !isFromNewRoot(path)),
      directories: isBaseline ? [] : directories.filter(({ path, beforeMode }) => beforeMode || !isFromNewRoot(path)),
      repositories: repositories.filter(({ root, before }) => before || !(isBaseline || isFromNewRoot(root))),
      repositoriesBefore,
      repositoriesAfter: this.#repositories.states,
    }
  }

  close(): void {
    this.#watcher.close()
  }

  /** Makes the tree's roots those of `request`, and returns the ones that were not covered before. */
  #updateRoots({ workRoots, explicitPaths, includesGitObjects = false }: SyncRequest): Set<string> {
    const { tree } = this
    const wasCovered = new Set([...workRoots, ...explicitPaths].filter((path) => tree.findCoveringRoot(path)))
    const oldRoots = new Set(tree.roots)
    const isInWorkRoot = (path: string) => workRoots.some((root) => isWithin(path, root) || isWithin(root, path))
    const explicitPathSet = new Set(explicitPaths)
    const isNamed = (root: string) => listPathAndAncestors(root).some((ancestor) => explicitPathSet.has(ancestor))
    for (const root of this.#repositories.removeRepositories((root) => !isInWorkRoot(root) && !isNamed(root)))
      this.#unsavedKeys.r.add(root)
    const commonDirectories = new Set(this.#repositories.states.values().map(({ commonDir }) => commonDir))
    this.#gitRoots = this.#gitRoots.intersection(commonDirectories)
    this.#workRoots = workRoots
    this.#includesGitObjects = includesGitObjects
    tree.roots.clear()
    for (const root of workRoots) tree.roots.add(root)
    for (const path of [...this.#gitRoots, ...explicitPaths]) if (!tree.findCoveringRoot(path)) tree.roots.add(path)

    const removal: TreeScan = { files: new Map(), directories: new Map() }
    for (const root of oldRoots.difference(tree.roots))
      if (!tree.findCoveringRoot(root)) tree.removeSubtree(root, removal, (path) => tree.roots.has(path))
    for (const path of removal.files.keys()) {
      this.#capture.countFile(path, tree.files.get(path), -1)
      this.#setFile(path, undefined)
    }
    this.#diffDirectories(removal)
    return tree.roots.difference(oldRoots).difference(wasCovered)
  }

  #listSuspectPaths(
    { explicitPaths, examinedPaths = [], depth, includesGitObjects }: SyncRequest,
    changedPaths: readonly string[],
  ): string[] {
    const { tree } = this
    const isSuspectRoot = (root: string) =>
      depth === 'explicit' ? !tree.directories.has(root) : !tree.isRootWatched(root)
    const objectDirectories = this.#repositories.states.values().map(({ commonDir }) => `${commonDir}/objects`)
    return [
      ...changedPaths,
      ...explicitPaths,
      ...examinedPaths,
      ...this.#pendingPaths,
      ...this.#hardLinkedPaths,
      ...tree.roots.values().filter(isSuspectRoot),
      ...(depth === 'explicit' ? [] : [...this.#polledPaths, ...tree.listUnwatchedDirectories()]),
      ...(includesGitObjects ? objectDirectories : []),
    ]
  }

  async #getSkipReason(directory: string): Promise<SkipReason | undefined> {
    const { store, dshHome } = this.#options.directories
    if (directory === store || (directory === dshHome && !this.#workRoots.includes(directory))) return 'store'
    if (!isInGitDirectory(directory))
      return !this.#workRoots.includes(directory) && (await isRegenerable(directory)) ? 'regenerable' : undefined
    if (this.#includesGitObjects || !directory.endsWith('/.git/objects')) return undefined
    const isNested = this.tree.findCoveringRoot(getParentPath(getParentPath(getParentPath(directory)))) !== undefined
    return !isNested && isLargeObjectDatabase(directory, this.#packLinks.canLinkFrom(directory))
      ? 'git-objects'
      : undefined
  }

  async #discoverRepositories(scan: TreeScan, newRoots: Set<string>): Promise<void> {
    const { tree } = this
    const listScannedPaths = () => [...scan.files.keys(), ...scan.directories.keys()]
    const candidateRoots = new Set(
      listScannedPaths()
        .filter((path) => path.endsWith('/.git') || path.endsWith('/.git/HEAD'))
        .map((path) => path.slice(0, path.lastIndexOf('/.git'))),
    )
    for (const workRoot of this.#workRoots) {
      const root = Repository.findEnclosing(workRoot)?.root
      if (root === undefined || this.#repositories.hasRoot(root)) continue
      candidateRoots.add(root)
      if (root !== workRoot) newRoots.add(`${root}/.git`)
    }
    for (const directory of [...candidateRoots].flatMap((root) => this.#repositories.addRepository(root))) {
      if (tree.findCoveringRoot(directory)) continue
      for (const roots of [tree.roots, this.#gitRoots, newRoots]) roots.add(directory)
      await tree.scanPaths([directory], scan)
    }
  }

  /** Adds the files whose relation to the index has changed to `scan`. */
  async #refreshRepositories(gitFiles: readonly FileDifference[], scan: TreeScan): Promise<RepositoryChange[]> {
    const { tree } = this
    const changedPaths = [...gitFiles.map(({ path }) => path), ...scan.files.keys()]
    const changes = await this.#repositories.refreshStates(changedPaths).catch((error) => {
      this.#capture.storeError = error
      return []
    })
    for (const { root, before, after, differences } of changes) {
      this.#unsavedKeys.r.add(root)
      // Whether git holds a file's content changes with the index, even if the file does not.
      const affectedPaths =
        before && after
          ? differences.flatMap(({ type, name }) => (type === 'index' ? name : []))
          : tree.files.keys().filter((path) => isWithin(path, root) && !isInGitDirectory(path))
      for (const path of affectedPaths) {
        const stats = tree.files.has(path) && !scan.files.has(path) && tryLstat(path)
        if (stats && !stats.isDirectory()) scan.files.set(path, stats)
      }
    }
    return changes
  }

  async #captureFiles(files: TreeScan['files'], isBaseline: boolean): Promise<FileDifference[]> {
    const { tree } = this
    const requests: CaptureRequest[] = []
    const racyPaths = new Set<string>()
    for (const [path, stats] of files) {
      const known = tree.files.get(path)
      this.#capture.countFile(path, known, -1)
      if (!stats) continue
      if (path.endsWith('/.gitattributes')) this.#attributeFiles.add(path)
      if (!isStatCacheable(stats)) racyPaths.add(path)
      // A racy file is read once more, usually with the same result.
      const isStored = known?.statKey === '' && !known.repository && !this.#unsavedKeys.f.has(path)
      const storedId = isStored ? known.id : undefined
      requests.push({ path, stats, siblingCount: tree.countSiblings(path), storedId, git: undefined })
    }
    const rootByDirectory = new Map<string, string | undefined>()
    const findRoot = (directory: string) => findRepositoryRoot(this.#repositories.states, directory)
    const requestsByRoot = Map.groupBy(requests, ({ path }) =>
      isInGitDirectory(path) ? undefined : getOrCreate(rootByDirectory, getParentPath(path), findRoot),
    )
    for (const [root, group] of requestsByRoot) {
      const git = root === undefined ? undefined : await this.#loadIndex(root, group)
      for (const request of group) request.git = git
    }
    const results = await this.#capture.captureFiles(requests, isBaseline)
    const differences: FileDifference[] = []
    for (const [path, stats] of files) {
      const [before, after] = [tree.files.get(path), results.get(path)]
      const isSameStat =
        after !== undefined && (before?.statKey === after.statKey || before?.id === `unread:${after.statKey}`)
      if (!isSameStat && (before?.id !== after?.id || before?.mode !== after?.mode))
        differences.push({ path, before, after, changedAt: stats?.ctimeMs })
      if (after && (racyPaths.has(path) || (this.storeError && !wasRead(after)))) {
        after.statKey = ''
        this.#pendingPaths.add(path)
      }
      if (isHardLinked(path, stats)) this.#hardLinkedPaths.add(path)
      else this.#hardLinkedPaths.delete(path)
      this.#setFile(path, after)
    }
    return differences
  }

  async #loadIndex(root: string, requests: readonly CaptureRequest[]): Promise<CaptureRequest['git']> {
    const hasAttributes = this.#attributeFiles.values().some((path) => isWithin(path, root))
    return Repository.openAtRoot(root)
      ?.readIndex()
      .then((index) => describeConversion(index, { hasAttributes, requests }))
      .catch(() => undefined)
  }

  #setFile(path: string, file: TrackedFile | undefined): void {
    this.#unsavedKeys.f.add(path)
    if (file) this.tree.files.set(path, file)
    else this.tree.files.delete(path)
    if (file && path.endsWith('/.gitattributes')) this.#attributeFiles.add(path)
    if (file && !wasRead(file)) this.uncoveredPaths.add(path)
    else this.uncoveredPaths.delete(path)
    if (!file || file.repository) this.#polledPaths.delete(path)
    else if (this.#polledPaths.size < MAX_POLLED_FILES && !isInGitDirectory(path)) this.#polledPaths.add(path)
  }

  #diffDirectories(scan: TreeScan): SnapshotDelta['directories'] {
    return [...scan.directories].flatMap(([path, before]) => {
      const after = this.tree.directories.get(path)
      this.#unsavedKeys.d.add(path)
      if (after?.skipReason === 'limit' || after?.skipReason === 'git-objects') this.uncoveredPaths.add(path)
      else if (!this.tree.files.has(path)) this.uncoveredPaths.delete(path)
      const isSkipped = [before, after].some((state) => state?.skipReason && state.skipReason !== 'limit')
      return isSkipped || before?.mode === after?.mode
        ? []
        : {
            path,
            beforeMode: before?.mode,
            afterMode: after?.mode,
            changedAt: after && (before ? tryLstat(path)?.ctimeMs : tryLstat(path)?.birthtimeMs),
          }
    })
  }
}

/** Removes the files in git directories from `scan`, and returns them. */
function takeGitFiles(scan: TreeScan): TreeScan['files'] {
  const gitFiles: TreeScan['files'] = new Map()
  for (const [path, stats] of scan.files)
    if (isInGitDirectory(path) && scan.files.delete(path)) gitFiles.set(path, stats)
  return gitFiles
}

function isHardLinked(path: string, stats: Stats | undefined): boolean {
  return stats !== undefined && stats.nlink > 1 && !isInGitDirectory(path)
}
