import { createHash } from 'node:crypto'
import { constants, lstatSync, readFileSync, readlinkSync, type Stats } from 'node:fs'
import { LRUCache } from 'lru-cache'
import { toFsPath } from '../path-bytes.ts'

/** The content identity and metadata of a file at one point in time. */
export interface FileVersion {
  /** The git blob id of the content, so that it can be compared with git's objects without running git. */
  readonly id: string
  /** File type and permissions. */
  readonly mode: number
  readonly bytes: number
}

export type HashAlgorithm = 'sha1' | 'sha256'

const NO_THROW = { throwIfNoEntry: false } as const
const UNREAD_ID_PREFIX = 'unread:'
const CLOCK_TICK_MS = 20
const COARSE_CLOCK_TICK_MS = 2000
const MAX_CACHE_ENTRIES = 200_000

const contentIdCache = new LRUCache<string, { statKey: string; id: string }>({
  maxSize: MAX_CACHE_ENTRIES,
  sizeCalculation: () => 1,
})

/** Returns `undefined` if `path` does not exist or is inaccessible. */
export function tryLstat(path: string): Stats | undefined {
  try {
    return lstatSync(toFsPath(path), NO_THROW)
  } catch {
    return undefined
  }
}

export function getStatKey(stats: Stats | undefined): string {
  return stats ? `${stats.ino}:${stats.size}:${stats.mtimeMs}:${stats.ctimeMs}` : ''
}

/** A second write within one file system clock tick leaves the stat key unchanged, so a recent key is not cacheable. */
export function isStatCacheable(stats: Stats): boolean {
  return Date.now() - stats.ctimeMs > (stats.ctimeMs % 1000 === 0 ? COARSE_CLOCK_TICK_MS : CLOCK_TICK_MS)
}

export function isSymlink({ mode }: Pick<FileVersion, 'mode'>): boolean {
  return (mode & constants.S_IFMT) === constants.S_IFLNK
}

/** The mode that git would record. */
export function getGitMode(file: Pick<FileVersion, 'mode'>): number {
  return isSymlink(file) ? 0o120000 : file.mode & 0o100 ? 0o100755 : 0o100644
}

export function computeBlobId(content: Uint8Array, hash: HashAlgorithm = 'sha1'): string {
  return createHash(hash).update(`blob ${content.length}\0`).update(content).digest('hex')
}

export function getHashAlgorithm(id: string): HashAlgorithm {
  return id.length === 64 ? 'sha256' : 'sha1'
}

/** Reads a file's bytes or a symlink's target. */
export function readContent(path: string, file: Pick<FileVersion, 'mode'>): Buffer {
  return isSymlink(file) ? readlinkSync(toFsPath(path), 'buffer') : readFileSync(toFsPath(path))
}

/** Creates a placeholder id for oversized or unreadable content. The id changes when `stats` does. */
export function createUnreadId(stats: Stats | undefined): string {
  return UNREAD_ID_PREFIX + getStatKey(stats)
}

export function wasRead({ id }: Pick<FileVersion, 'id'>): boolean {
  return !id.startsWith(UNREAD_ID_PREFIX)
}

/** Returns the blob id of `path`. Reads the file only if its stat key differs from the cached one. */
export function computeContentId(path: string, stats: Stats, hash: HashAlgorithm): string {
  const statKey = hash + getStatKey(stats)
  const cached = contentIdCache.get(path)
  if (cached?.statKey === statKey) return cached.id
  try {
    const isCacheable = isStatCacheable(stats)
    // Kernel pseudo-files report size 0, and reading one may block.
    const id = computeBlobId(stats.size === 0 ? new Uint8Array() : readContent(path, stats), hash)
    if (isCacheable) contentIdCache.set(path, { statKey, id })
    return id
  } catch {
    return createUnreadId(stats)
  }
}
