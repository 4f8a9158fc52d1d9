import { posix } from 'node:path'
import type { Target } from '../model/effect.ts'
import { getWindowsRoot, hasDrive, isWithin, listPathAndAncestors, resolvePath } from '../paths/paths.ts'
import { type EntryKind, type FileSystemReader, NULL_FILE_SYSTEM } from './file-system.ts'
import { MAX_GLOB_MATCHES, MAX_PATH_CHARS } from './limits.ts'
import { type AbstractValue, UNKNOWN_VALUE } from './values.ts'
import { compilePattern, hasWildcard, unescapeGlob } from './wildcards.ts'

/** A pending change to a path, made by an earlier command of the same tool call. */
export interface OverlayEntry {
  kind: EntryKind | undefined
  contents?: AbstractValue | undefined
  link?: string | undefined
  /** The path on disk that was moved or copied here. */
  origin?: string | undefined
}

const MAX_LINK_HOPS = 40
/** These symlinks resolve to Belay's process, not to the analyzed command's. */
const PER_PROCESS = /^\/(?:proc\/|dev\/(?:fd|std(?:in|out|err))(?:\/|$))/

export const getParentDirectory = (path: string) => path.slice(0, path.lastIndexOf('/')) || '/'
export const getBaseName = (path: string) => posix.basename(path)
const joinPath = (directory: string, name: string) =>
  directory.endsWith('/') ? directory + name : `${directory}/${name}`

/** The real file system, overlaid with the pending changes of the tool call under analysis. */
export class OverlayFileSystem {
  readonly #fileSystem: FileSystemReader
  readonly #realDirectory: string
  #entries: Map<string, OverlayEntry> | undefined
  /** Maps a directory to the names of its children that have an overlay entry or a descendant with one. */
  #childNames: Map<string, Set<string>> | undefined
  #hasOverlayLinks = false
  /** Paths that the call may have removed. `directory/*` represents all children of the directory. */
  #removed: Set<string> | undefined
  #recreated: Set<string> | undefined
  /**
   * Paths that the call overwrites. The write can fail or be skipped, so the old link target or file content may
   * remain.
   */
  #replaced: Record<'link' | 'file', Set<string>> | undefined
  #isApproximate = false

  /** `realDirectory` must contain no symlinks; resolution skips `lstat` for its path segments. */
  constructor(fileSystem: FileSystemReader, realDirectory = '/') {
    this.#fileSystem = fileSystem
    this.#realDirectory = realDirectory
  }

  setEntry(path: string, entry: OverlayEntry): void {
    const previousKind = this.getEntryKind(path)
    if (previousKind === 'link' || previousKind === 'file') {
      this.#replaced ??= { link: new Set(), file: new Set() }
      this.#replaced[previousKind].add(path)
    }
    this.#entries ??= new Map()
    this.#entries.set(path, entry)
    this.#hasOverlayLinks ||= entry.kind === 'link'
    this.#childNames ??= new Map()
    for (
      let currentPath = path;
      currentPath.lastIndexOf('/') >= 0 && currentPath !== '/';
      currentPath = getParentDirectory(currentPath)
    ) {
      const siblings = this.#childNames.get(getParentDirectory(currentPath))
      this.#childNames.set(
        getParentDirectory(currentPath),
        (siblings ?? new Set<string>()).add(getBaseName(currentPath)),
      )
      if (siblings) return
    }
  }

  moveEntry(from: string, to: string, { keepsSource = false } = {}): void {
    const overlayValue = this.#entries?.get(from)
    const origin = this.#toDiskPath(from)
    const children = this.#listDescendantEntries(from)
    // Keep symlinks: if the move fails, a later write through the link reaches a file that no other effect names.
    const movesLink = this.getEntryKind(from) === 'link'
    if (movesLink || this.getEntryKind(to) !== 'link')
      this.setEntry(to, { ...overlayValue, kind: this.getEntryKind(from), origin })
    for (const [path, entry] of children) this.setEntry(to + path.slice(from.length), entry)
    if (!keepsSource) {
      if (!movesLink) this.setEntry(from, { kind: 'missing' })
      this.markRemoved({ kind: 'path', path: from })
    }
    this.markRecreated(to)
  }

  /** Marks `target` as possibly removed. It remains visible, because the removal can fail. */
  markRemoved(target: Target): void {
    if (target.kind === 'unknown' || (target.kind === 'glob' && getBaseName(target.glob) !== '*')) return
    this.#removed ??= new Set()
    this.#removed.add(target.kind === 'glob' ? `${target.path}/*` : target.path)
    this.#recreated = undefined
  }

  markRecreated(path: string): void {
    if (!this.#removed) return
    this.#recreated ??= new Set()
    for (const ancestor of listPathAndAncestors(path)) this.#recreated.add(ancestor)
  }

  isPossiblyRemoved(path: string): boolean {
    const removed = this.#removed
    if (!removed || this.#recreated?.has(path)) return false
    return listPathAndAncestors(path).some(
      (ancestor) => removed.has(ancestor) || removed.has(`${getParentDirectory(ancestor)}/*`),
    )
  }

  /** Whether `path` exists only if an earlier command of the call succeeded. */
  isNew(path: string): boolean {
    return (
      this.#entries !== undefined &&
      this.getEntryKind(path) !== 'missing' &&
      this.#fileSystem.getEntryKind(path) === 'missing'
    )
  }

  isPossiblyStale(path: string): boolean {
    return this.#replaced?.file.has(path) ?? false
  }

  /** Returns and clears the flag that a resolution since the last call omitted a possible symlink target. */
  consumeApproximationFlag(): boolean {
    const isApproximate = this.#isApproximate
    this.#isApproximate = false
    return isApproximate
  }

  getEntryKind(path: string): EntryKind | undefined {
    const overlayValue = this.#entries?.get(path)
    return overlayValue ? overlayValue.kind : this.#fileSystem.getEntryKind(this.#toDiskPath(path))
  }

  /** Returns the pending contents of `path`; otherwise its text on disk, if `readFromDisk` is set. */
  getContents(path: string, readFromDisk: boolean): AbstractValue {
    const overlayValue = this.#entries?.get(path)?.contents
    return (
      overlayValue ??
      (readFromDisk ? { text: this.#fileSystem.readText(this.#toDiskPath(path)), onDisk: true } : UNKNOWN_VALUE)
    )
  }

  /**
   * Returns the absolute path with symlinks resolved and names as the disk stores them.
   * A final symlink is resolved only if `followSymlink` is set.
   */
  resolveRealPath(cwd: string, path: string, followSymlink: boolean, hopCount = 0): string {
    if (this.#fileSystem === NULL_FILE_SYSTEM && !this.#hasOverlayLinks) return resolvePath(cwd, path)
    const fullPath = getWindowsRoot(cwd) || hasDrive(path) ? resolvePath(cwd, path) : path
    const root = getWindowsRoot(cwd) || hasDrive(path) ? getWindowsRoot(fullPath) : ''
    let currentPath = root ? resolvePath(root, '/') : fullPath.startsWith('/') ? '/' : cwd
    const names = fullPath.slice(root.length).split('/')
    let exists = true
    for (let index = 0; index < names.length; index++) {
      const name = names[index] as string
      if (name === '' || name === '.') continue
      const directory = currentPath
      currentPath = name === '..' ? resolvePath(currentPath, '..') : joinPath(currentPath, name)
      if (name === '..') exists = true
      if (!exists || name === '..' || PER_PROCESS.test(currentPath)) continue
      if (isWithin(this.#realDirectory, currentPath)) {
        currentPath = this.#realDirectory.slice(0, currentPath.length)
        continue
      }
      currentPath = joinPath(directory, this.#getStoredName(currentPath) ?? name)
      if (!followSymlink && index === names.length - 1) continue
      if (this.#replaced?.link.has(currentPath)) this.#isApproximate = true
      const kind = this.getEntryKind(currentPath)
      exists = kind !== 'missing' || this.#hasOverlayLinks
      if (kind !== 'link' || hopCount >= MAX_LINK_HOPS) continue
      const link = this.#entries?.get(currentPath)?.link ?? this.#fileSystem.readLink(this.#toDiskPath(currentPath))
      if (link === undefined) continue
      return this.resolveRealPath(directory, [link, ...names.slice(index + 1)].join('/'), followSymlink, hopCount + 1)
    }
    return currentPath
  }

  /** Returns the pathname expansion of `pattern` in `cwd`, or `undefined` if it is unknown. */
  expandGlob(cwd: string, pattern: string): string[] | undefined {
    const segments = pattern.split('/')
    if (this.#fileSystem === NULL_FILE_SYSTEM || segments.includes('**') || pattern.length > MAX_PATH_CHARS)
      return undefined
    let words = ['']
    for (const [index, segment] of segments.entries()) {
      const slash = index < segments.length - 1 ? '/' : ''
      if (!hasWildcard(segment)) {
        words = words.map((word) => word + unescapeGlob(segment) + slash)
        continue
      }
      const matcher = compilePattern(segment)
      if (!matcher) return undefined
      const isMatch = (name: string) => (name[0] !== '.' || segment[0] === '.') && matcher.test(name)
      words = words.flatMap((word) =>
        this.listNames(this.resolveRealPath(cwd, word, true))
          .filter(isMatch)
          .map((name) => word + name + slash),
      )
      if (words.length > MAX_GLOB_MATCHES) return undefined
    }
    // If every match was removed, bash passes the pattern literally.
    if (this.#removed && words.every((word) => this.isPossiblyRemoved(this.resolveRealPath(cwd, word, false)))) {
      this.#isApproximate ||= words.some((word) => this.resolveRealPath(cwd, word, true) !== resolvePath(cwd, word))
      return undefined
    }
    if (hasWildcard(segments.at(-1) ?? '')) return words.sort()
    const isExpectedKind = (kind: EntryKind | undefined) =>
      pattern.endsWith('/') ? kind === 'folder' : kind && kind !== 'missing'
    return words.filter((word) => isExpectedKind(this.getEntryKind(this.resolveRealPath(cwd, word, false)))).sort()
  }

  /** Lists `directory`. Includes names that the call removed, because the removal can fail. */
  listNames(directory: string): string[] {
    const diskNames = this.#fileSystem.listDirectory(this.#toDiskPath(directory))?.keys() ?? []
    return [...new Set([...diskNames, ...(this.#childNames?.get(directory) ?? [])])]
  }

  #getStoredName(path: string): string | undefined {
    return this.#entries?.has(path) ? undefined : this.#fileSystem.getStoredName(this.#toDiskPath(path))
  }

  #listDescendantEntries(directory: string): [string, OverlayEntry][] {
    return [...(this.#childNames?.get(directory) ?? [])].flatMap((name) => {
      const path = joinPath(directory, name)
      const entry = this.#entries?.get(path)
      return entry ? [[path, entry], ...this.#listDescendantEntries(path)] : this.#listDescendantEntries(path)
    })
  }

  /** Returns `path` or its nearest ancestor that is the destination of a move or copy. */
  #findRelocatedAncestor(path: string): string | undefined {
    if (!this.#entries) return undefined
    for (let end = path.length; end > 0; end = path.lastIndexOf('/', end - 1)) {
      if (this.#entries.get(path.slice(0, end))?.origin !== undefined) return path.slice(0, end)
    }
    return undefined
  }

  #toDiskPath(path: string): string {
    const ancestor = this.#findRelocatedAncestor(path)
    return ancestor === undefined ? path : `${this.#entries?.get(ancestor)?.origin}${path.slice(ancestor.length)}`
  }
}
