import {
  type Dirent,
  lstatSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  type Stats,
  statSync,
} from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { MAX_SOURCE_CHARS } from './limits.ts'

export type EntryKind = 'file' | 'folder' | 'link' | 'missing'

/** Read-only file system access for the analyzer. Each method returns `undefined` if the result is unknown. */
export interface FileSystemReader {
  /** Does not follow a symlink at the end of the path. */
  getEntryKind(path: string): EntryKind | undefined
  /** Returns the last segment of `path` as it is stored, if the file system also accepts other forms of that name. */
  getStoredName(path: string): string | undefined
  /** Returns the symlink's target, unresolved. */
  readLink(path: string): string | undefined
  listDirectory(directory: string): Map<string, EntryKind> | undefined
  /** Returns the text of a regular file of at most `MAX_SOURCE_CHARS` bytes. */
  readText(path: string): string | undefined
}

function toEntryKind(entry: Stats | Dirent | undefined): EntryKind {
  if (!entry) return 'missing'
  if (entry.isSymbolicLink()) return 'link'
  return entry.isDirectory() ? 'folder' : 'file'
}

function suppressErrors<Result>(query: (path: string) => Result): (path: string) => Result | undefined {
  return (path) => {
    try {
      return query(path)
    } catch {
      return undefined
    }
  }
}

const NO_THROW_IF_MISSING = { throwIfNoEntry: false } as const

/** Git and the rules compare names exactly, but `SRC` opens `src` on a disk that ignores case. */
function getStoredName(path: string): string | undefined {
  const stats = lstatSync(path, NO_THROW_IF_MISSING)
  if (!stats) return undefined
  // On macOS and Windows, `realpath` also undoes Unicode normalization and 8.3 short names. On Linux it changes no name.
  if (process.platform !== 'linux' && !stats.isSymbolicLink()) return basename(realpathSync.native(path))
  const [directory, name] = [dirname(path), basename(path)]
  const otherCase = name === name.toLowerCase() ? name.toUpperCase() : name.toLowerCase()
  if (otherCase === name || lstatSync(join(directory, otherCase), NO_THROW_IF_MISSING)?.ino !== stats.ino)
    return undefined
  const names = readdirSync(directory)
  return names.includes(name) ? name : names.find((entry) => entry.toLowerCase() === name.toLowerCase())
}

export const NODE_FILE_SYSTEM: FileSystemReader = {
  getStoredName: suppressErrors(getStoredName),
  getEntryKind: suppressErrors((path) => toEntryKind(lstatSync(path, NO_THROW_IF_MISSING))),
  readLink: suppressErrors((path) => readlinkSync(path)),
  listDirectory: suppressErrors(
    (directory) =>
      new Map(readdirSync(directory, { withFileTypes: true }).map((entry) => [entry.name, toEntryKind(entry)])),
  ),
  readText: suppressErrors((path) => {
    const stats = statSync(path, NO_THROW_IF_MISSING)
    return stats?.isFile() && stats.size <= MAX_SOURCE_CHARS ? new TextDecoder().decode(readFileSync(path)) : undefined
  }),
}

const returnUndefined = () => undefined

/** For worst-case analysis: symlinks are not resolved, globs are not expanded, and scripts on disk are not read. */
export const NULL_FILE_SYSTEM: FileSystemReader = {
  getEntryKind: returnUndefined,
  getStoredName: returnUndefined,
  readLink: returnUndefined,
  listDirectory: returnUndefined,
  readText: returnUndefined,
}
