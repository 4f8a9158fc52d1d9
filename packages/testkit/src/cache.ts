import { hash } from 'node:crypto'
import { existsSync, globSync, lstatSync, mkdirSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { tmpdir, userInfo } from 'node:os'
import { dirname, join, resolve } from 'node:path'
import { lock } from 'proper-lockfile'

export const REPO_ROOT = resolve(import.meta.dirname, '../../..')

/** Marks an entry as complete. Its mtime is the time of last use. */
const COMPLETION_MARKER = '.complete'
const UNUSED_ENTRY_TTL_MS = 24 * 60 * 60 * 1000

export function computeDigest(content: string | Uint8Array): string {
  return hash('sha256', content).slice(0, 16)
}

/**
 * One directory per clone, outside the clone, so that an installed plugin cannot resolve the workspace's
 * `node_modules`.
 */
export const CACHE_DIR = join(tmpdir(), `belay-cache-${computeDigest(REPO_ROOT)}`)

/** Runs `action` while holding the inter-process lock `name` of this clone. */
export async function runWithLock<T>(name: string, action: () => Promise<T>): Promise<T> {
  mkdirSync(CACHE_DIR, { recursive: true, mode: 0o700 })
  // The cache contains executable code, and any user can create a directory in the temp directory.
  if (lstatSync(CACHE_DIR).uid !== userInfo().uid) throw new Error(`testkit: ${CACHE_DIR} belongs to another user`)
  const release = await lock(join(CACHE_DIR, name), {
    realpath: false,
    stale: 30_000,
    retries: { retries: 3000, factor: 1, minTimeout: 100 },
  })
  try {
    return await action()
  } finally {
    await release()
  }
}

function evictUnusedEntries(): void {
  for (const marker of globSync(`*/${COMPLETION_MARKER}`, { cwd: CACHE_DIR }).map((path) => join(CACHE_DIR, path))) {
    const lastUsedMs = statSync(marker, { throwIfNoEntry: false })?.mtimeMs ?? Date.now()
    if (Date.now() - lastUsedMs > UNUSED_ENTRY_TTL_MS) rmSync(dirname(marker), { recursive: true, force: true })
  }
}

/** Returns the cache directory `name`, calling `populate` on a miss. An incomplete entry is deleted and rebuilt. */
export function ensureCacheEntry(name: string, populate: (dir: string) => Promise<void>): Promise<string> {
  const dir = join(CACHE_DIR, name)
  const marker = join(dir, COMPLETION_MARKER)
  return runWithLock(name, async () => {
    if (!existsSync(marker)) {
      evictUnusedEntries()
      rmSync(dir, { recursive: true, force: true })
      mkdirSync(dir)
      await populate(dir)
    }
    writeFileSync(marker, new Date().toISOString())
    return dir
  })
}
