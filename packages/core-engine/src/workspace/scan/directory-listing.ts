import { readdirSync, type Stats } from 'node:fs'
import { LRUCache } from 'lru-cache'
import { decodePath, toFsPath } from '../path-bytes.ts'
import { getStatKey, isStatCacheable } from './file-version.ts'

const MAX_CACHED_PATHS = 500_000

export interface DirectoryListing {
  /** Absolute paths of files and symlinks. */
  files: readonly string[]
  directories: readonly string[]
  hasDotGit: boolean
}

const listingCache = new LRUCache<string, DirectoryListing & { statKey: string }>({
  maxSize: MAX_CACHED_PATHS,
  sizeCalculation: ({ files }) => files.length + 1,
})

/** Lists `directory`, from the cache if its stat key is unchanged. Returns `undefined` if it is unreadable. */
export function listDirectory(directory: string, stats: Stats): DirectoryListing | undefined {
  const statKey = getStatKey(stats)
  const cached = listingCache.get(directory)
  if (cached?.statKey === statKey) return cached
  const isCacheable = isStatCacheable(stats)
  const prefix = directory.endsWith('/') ? directory : `${directory}/`
  const listing = { statKey, files: [] as string[], directories: [] as string[], hasDotGit: false }
  try {
    for (const entry of readdirSync(toFsPath(directory), { withFileTypes: true, encoding: 'buffer' })) {
      const name = decodePath(entry.name)
      if (name === '.git') listing.hasDotGit = true
      else if (entry.isDirectory()) listing.directories.push(prefix + name)
      else if (entry.isFile() || entry.isSymbolicLink()) listing.files.push(prefix + name)
    }
  } catch {
    return undefined
  }
  if (isCacheable) listingCache.set(directory, listing)
  return listing
}
