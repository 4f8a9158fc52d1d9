import type { Stats } from 'node:fs'
import { posix } from 'node:path'
import type { SessionDirectories } from '../../model/session.ts'
import { isBuildOutputIfIgnored, isBuildOutputName } from '../../paths/build-output.ts'
import { isWithin, toRelativePath } from '../../paths/paths.ts'
import { TimeSlicer } from '../../util/time-slicer.ts'
import { type IndexSnapshot, MIN_FILES_FOR_GIT_DIFF, Repository } from '../git/repository.ts'
import { listDirectory } from './directory-listing.ts'
import { tryLstat, wasRead } from './file-version.ts'
import { getCachedIdentity, identifyFile } from './identify-file.ts'
import { type RepositorySnapshot, type ScannedFile, WorkspaceSnapshot } from './workspace-snapshot.ts'

const MEGABYTE = 2 ** 20
const PATHS_PER_CLOCK_CHECK = 8

/** Size limits of one impact scan. The first two are the default limits of a snapshot. Files that match the git index do not count toward the totals. */
export const SCAN_LIMITS = {
  fileBytes: 256 * MEGABYTE,
  explicit: { paths: 200_000, bytes: 1024 * MEGABYTE },
  recursive: { paths: 10_000, bytes: 256 * MEGABYTE },
  /** Limits in the recursive pass: the size of each ignored file, and the path count of each ignored directory. */
  ignored: { fileBytes: MEGABYTE, paths: 500 },
}

export interface ScanRoots {
  /** Files and directories that a call names explicitly. A file in this list is scanned even if it is build output. */
  explicitPaths?: Iterable<string>
  /** Directories in which any file may change. The git directory and large ignored content are skipped. */
  recursiveRoots?: Iterable<string>
  /** Treats every file as unsaved. Used when git cannot read a repository. */
  withoutGit?: boolean
}

interface ScanPass {
  isRecursive: boolean
  /** `paths` limits the entries of untracked directories, and `files` limits the number of files read. */
  remaining: { paths: number; files: number; bytes: number }
}

interface ScanNode {
  path: string
  git: RepositorySnapshot | undefined
  /** The tracked files that `git diff-files` reports as possibly modified, if it was run. */
  modifiedPaths?: Promise<string[]> | undefined
  /** The remaining path budget of the enclosing ignored directory. */
  ignoredBudget?: { paths: number } | undefined
}

/** Scans `roots`. Never runs code from a repository and never writes to one. */
export function scanWorkspace(
  roots: ScanRoots,
  directories: SessionDirectories,
  signal?: AbortSignal,
): Promise<WorkspaceSnapshot> {
  return new WorkspaceScanner(directories, signal).scanRoots(roots)
}

class WorkspaceScanner {
  readonly #snapshot = new WorkspaceSnapshot()
  readonly #directories: SessionDirectories
  readonly #signal: AbortSignal | undefined
  readonly #timeSlicer: TimeSlicer
  #pass = createScanPass('explicit')
  #withoutGit = false
  /** Directories to scan and untracked files to classify, breadth-first, so that git runs once per level. */
  #queue: (ScanNode & { stats: Stats })[] = []
  /** Tracked files that wait for the result of `git diff-files`. */
  readonly #awaitingGit: { node: ScanNode; files: readonly string[] }[] = []

  constructor(directories: SessionDirectories, signal: AbortSignal | undefined) {
    this.#directories = directories
    this.#signal = signal
    this.#timeSlicer = new TimeSlicer(signal)
  }

  async scanRoots({
    explicitPaths = [],
    recursiveRoots = [],
    withoutGit = false,
  }: ScanRoots): Promise<WorkspaceSnapshot> {
    this.#withoutGit = withoutGit
    await this.#runPass(explicitPaths)
    this.#pass = createScanPass('recursive')
    await this.#runPass(recursiveRoots)
    return this.#snapshot
  }

  async #runPass(roots: Iterable<string>): Promise<void> {
    const repositories = new Map<string, Repository | undefined>()
    for (const path of roots) {
      if (this.#timeSlicer.shouldYield) await this.#timeSlicer.yieldToEventLoop()
      this.#snapshot.roots.add(path)
      const stats = tryLstat(path)
      if (!stats) continue
      const parent = posix.dirname(path)
      if (!repositories.has(parent)) repositories.set(parent, Repository.findEnclosing(parent))
      const isRepositoryRoot = stats.isDirectory() && Repository.openAtRoot(path)
      const repository =
        isRepositoryRoot || this.#withoutGit || isInGitDirectory(path) ? undefined : repositories.get(parent)
      const git = repository && (await this.#snapshot.addRepository(repository, this.#signal))
      const node = {
        path,
        git,
        modifiedPaths: stats.isDirectory() && this.#pass.isRecursive ? this.#startGitDiff(git) : undefined,
      }
      if (stats.isDirectory() && (isRepositoryRoot || this.#pass.isRecursive)) await this.#scanDirectory(node, stats)
      else this.#recordOrEnqueue(node, stats)
    }
    while (this.#queue.length > 0) await this.#processLevel()
    await this.#applyGitDiffs()
  }

  #recordOrEnqueue(node: ScanNode, stats: Stats): void {
    const { path, git } = node
    if (stats.isDirectory()) this.#queue.push({ ...node, stats })
    else if (!stats.isFile() && !stats.isSymbolicLink()) return
    else if (git?.entries.has(path) || !this.#mayBeSkipped(node, stats))
      this.#recordFile(node, stats, { cacheable: true })
    else this.#queue.push({ ...node, stats })
  }

  /** Whether the path could be skipped if git ignores it. */
  #mayBeSkipped({ path, git }: ScanNode, stats: Stats): boolean {
    if (git && stats.isDirectory() && getTrackedDirectories(git).has(path)) return false
    if (this.#hasBuildOutputName(path, git)) return true
    return (
      git !== undefined && this.#pass.isRecursive && (stats.isDirectory() || stats.size > SCAN_LIMITS.ignored.fileBytes)
    )
  }

  /** Ignores the directories above the project, since a workspace may be located in `~/build`. */
  #hasBuildOutputName(path: string, git: RepositorySnapshot | undefined): boolean {
    const { workspace } = this.#directories
    const root = git?.repository.root ?? ''
    const base = isWithin(path, workspace) && workspace.length > root.length ? workspace : root || posix.dirname(path)
    const name = toRelativePath(base, path)
    return git ? isBuildOutputIfIgnored(name) : !isInGitDirectory(path) && isBuildOutputName(name)
  }

  async #processLevel(): Promise<void> {
    const level = this.#queue
    this.#queue = []
    const skipCandidates = level.filter((node) => this.#mayBeSkipped(node, node.stats))
    const ignored = new Set<string>()
    for (const [git, group] of Map.groupBy(skipCandidates, (node) => node.git)) {
      const paths = group.map((node) => node.path)
      for (const path of git ? await git.repository.findIgnoredPaths(paths, this.#signal) : paths) ignored.add(path)
    }
    for (const { stats, ...node } of level) {
      if (this.#timeSlicer.shouldYield) await this.#timeSlicer.yieldToEventLoop()
      const { path } = node
      const isOutput = ignored.has(path) && this.#hasBuildOutputName(path, node.git)
      if (!stats.isDirectory()) {
        if (!isOutput) this.#recordFile(node, stats, { tooLarge: ignored.has(path) })
        else if (this.#snapshot.roots.has(path)) this.#recordFile(node, stats, { buildOutput: true })
        else this.#snapshot.skippedPaths.set(path, 'build-output')
      } else if (isOutput && !Repository.openAtRoot(path)) this.#skipPath(path, 'build-output')
      else {
        if (ignored.has(path) && this.#pass.isRecursive) node.ignoredBudget ??= { paths: SCAN_LIMITS.ignored.paths }
        await this.#scanDirectory(node, stats)
      }
    }
  }

  async #scanDirectory(directoryNode: ScanNode, stats: Stats): Promise<void> {
    const { path } = directoryNode
    if (this.#snapshot.directories.has(path)) return
    if (path === this.#directories.store || (this.#pass.isRecursive && path === this.#directories.dshHome)) {
      return this.#skipPath(path, 'store')
    }
    const listing = listDirectory(path, stats)
    if (!listing) return this.#skipPath(path, 'limit')
    let node = directoryNode
    const repository = listing.hasDotGit && !this.#withoutGit && Repository.openAtRoot(path)
    if (repository) {
      const git = await this.#snapshot.addRepository(repository, this.#signal)
      node = { path, git, modifiedPaths: this.#pass.isRecursive ? this.#startGitDiff(git) : undefined }
    } else if (!node.git || !getTrackedDirectories(node.git).has(path)) {
      const pathCount = listing.files.length + 1
      const budget = node.ignoredBudget ?? this.#pass.remaining
      if (pathCount > budget.paths) return this.#skipPath(path, 'limit')
      budget.paths -= pathCount
    }
    this.#snapshot.directories.set(path, stats.mode)
    if (listing.hasDotGit && !this.#pass.isRecursive) this.#visitPath(`${path}/.git`, { path, git: undefined })
    if (node.modifiedPaths) this.#awaitingGit.push({ node, files: listing.files })
    else await this.#visitPaths(node, listing.files)
    await this.#visitPaths(node, listing.directories)
  }

  async #visitPaths(node: ScanNode, paths: readonly string[]): Promise<void> {
    for (const [index, path] of paths.entries()) {
      if (index % PATHS_PER_CLOCK_CHECK === 0 && this.#timeSlicer.shouldYield) await this.#timeSlicer.yieldToEventLoop()
      this.#visitPath(path, node)
    }
  }

  #visitPath(path: string, parent: ScanNode): void {
    if (this.#snapshot.files.has(path)) return
    const stats = tryLstat(path)
    const cached = stats && getCachedIdentity(path, stats, parent.git)
    if (cached && (cached.indexed || this.#isWithinLimits(stats))) this.#addFile(path, cached)
    else if (stats) this.#recordOrEnqueue({ ...parent, path }, stats)
  }

  #startGitDiff(git: RepositorySnapshot | undefined): Promise<string[]> | undefined {
    if (!git || git.entries.size < MIN_FILES_FOR_GIT_DIFF) return undefined
    const modifiedPaths = git.repository.listPossiblyModifiedPaths(this.#signal)
    // Git runs concurrently with the scan; a failure is thrown when the promise is awaited.
    modifiedPaths.catch(() => {})
    return modifiedPaths
  }

  async #applyGitDiffs(): Promise<void> {
    const { files: scannedFiles } = this.#snapshot
    const waiting = this.#awaitingGit.splice(0)
    for (const { node, files } of waiting) {
      const untracked = files.filter((path) => {
        const entry = node.git?.entries.get(path)
        if (!entry) return true
        if (!scannedFiles.has(path)) scannedFiles.set(path, entry)
        return false
      })
      if (untracked.length > 0) await this.#visitPaths(node, untracked)
    }
    for (const [modifiedPaths, [first]] of Map.groupBy(waiting, ({ node }) => node.modifiedPaths)) {
      if (!first) continue
      const isIndexEntry = (path: string) => scannedFiles.get(path) === first.node.git?.entries.get(path)
      const paths = ((await modifiedPaths) ?? []).filter((path) => isIndexEntry(path) && scannedFiles.delete(path))
      await this.#visitPaths(first.node, paths)
    }
    while (this.#queue.length > 0) await this.#processLevel()
    if (this.#awaitingGit.length > 0) await this.#applyGitDiffs()
  }

  #recordFile(
    { path, git }: ScanNode,
    stats: Stats,
    { buildOutput = false, tooLarge = false, cacheable = false },
  ): void {
    const mayRead = !tooLarge && this.#isWithinLimits(stats)
    const file = identifyFile(path, stats, { git, mayRead, cacheable })
    this.#addFile(path, buildOutput ? { ...file, buildOutput } : file)
  }

  #isWithinLimits({ size }: Stats): boolean {
    const { remaining } = this.#pass
    return size <= SCAN_LIMITS.fileBytes && size <= remaining.bytes && remaining.files > 0
  }

  #addFile(path: string, file: ScannedFile): void {
    this.#snapshot.files.set(path, file)
    if (file.indexed || !wasRead(file)) return
    this.#pass.remaining.files--
    this.#pass.remaining.bytes -= file.bytes
  }

  #skipPath(path: string, reason: 'build-output' | 'limit' | 'store'): void {
    this.#snapshot.skippedPaths.set(path, reason)
  }
}

function createScanPass(limit: 'explicit' | 'recursive'): ScanPass {
  return { isRecursive: limit === 'recursive', remaining: { ...SCAN_LIMITS[limit], files: SCAN_LIMITS[limit].paths } }
}

export function isInGitDirectory(path: string): boolean {
  return /\/\.git(?:\/|$)/.test(path)
}

const trackedDirectoriesByIndex = new WeakMap<object, Set<string>>()

export function getTrackedDirectories({ entries, repository }: IndexSnapshot): Set<string> {
  let directories = trackedDirectoriesByIndex.get(entries)
  if (!directories) {
    directories = new Set([repository.root])
    for (const [path, entry] of entries) {
      let directory = entry?.isSubmodule ? path : path.slice(0, path.lastIndexOf('/'))
      for (; directory && !directories.has(directory); directory = directory.slice(0, directory.lastIndexOf('/')))
        directories.add(directory)
    }
    trackedDirectoriesByIndex.set(entries, directories)
  }
  return directories
}
