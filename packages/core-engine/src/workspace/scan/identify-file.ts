import type { Stats } from 'node:fs'
import { LRUCache } from 'lru-cache'
import type { IndexEntry } from '../git/git-index.ts'
import type { IndexSnapshot } from '../git/repository.ts'
import {
  computeBlobId,
  computeContentId,
  createUnreadId,
  type HashAlgorithm,
  isStatCacheable,
  readContent,
  wasRead,
} from './file-version.ts'
import type { ScannedFile } from './workspace-snapshot.ts'

const MAX_CACHE_ENTRIES = 100_000

interface IdentityCacheEntry {
  ino: number
  ctimeMs: number
  /** Stat key of the git index that the file was compared with. Storing the key avoids retaining the index. */
  indexStatKey: string | undefined
  file: ScannedFile
}

const identityCache = new LRUCache<string, IdentityCacheEntry>({ maxSize: MAX_CACHE_ENTRIES, sizeCalculation: () => 1 })

/** Returns the last result of `identifyFile` for `path`, if neither the file nor the git index has changed. */
export function getCachedIdentity(path: string, stats: Stats, git: IndexSnapshot | undefined): ScannedFile | undefined {
  const cached = identityCache.get(path)
  if (!cached || cached.ctimeMs !== stats.ctimeMs || cached.ino !== stats.ino || cached.indexStatKey !== git?.statKey)
    return undefined
  const { file } = cached
  return file.modifiedMs === stats.mtimeMs && file.bytes === stats.size && file.mode === stats.mode ? file : undefined
}

export interface IdentifyOptions {
  git: IndexSnapshot | undefined
  /** If false, the content is identified only by the stat data in the git index. */
  mayRead: boolean
  /** Whether the result depends only on the file and the git index, so that it can be cached. */
  cacheable: boolean
}

/** Identifies a file's content by its git index entry if the stat data matches, and otherwise by hashing it. */
export function identifyFile(path: string, stats: Stats, { git, mayRead, cacheable }: IdentifyOptions): ScannedFile {
  const { mode, size: bytes, birthtimeMs, mtimeMs: modifiedMs } = stats
  const isCacheable = isStatCacheable(stats)
  const entry = git?.entries.get(path)
  const hash = git?.repository.hash ?? 'sha1'
  let id =
    git && entry?.matchesStat(stats, git.writtenMs)
      ? entry.id
      : mayRead
        ? computeContentId(path, stats, hash)
        : createUnreadId(stats)
  if (entry && id !== entry.id && mayRead && differsOnlyInLineEndings(path, stats, entry, hash)) id = entry.id
  const file = { id, mode, bytes, birthtimeMs, modifiedMs, indexed: id === entry?.id }
  if (cacheable && isCacheable && wasRead(file)) {
    identityCache.set(path, { ino: stats.ino, ctimeMs: stats.ctimeMs, indexStatKey: git?.statKey, file })
  }
  return file
}

/** With `core.autocrlf`, git stores LF and records the size of the CRLF file that it wrote. */
function differsOnlyInLineEndings(path: string, stats: Stats, entry: IndexEntry, hash: HashAlgorithm): boolean {
  if (stats.size !== entry.bytes) return false
  try {
    const normalized = readContent(path, stats).toString('latin1').replaceAll('\r\n', '\n')
    return computeBlobId(Buffer.from(normalized, 'latin1'), hash) === entry.id
  } catch {
    return false
  }
}
