import { type Dirent, readdirSync } from 'node:fs'
import type { PathGlob } from './globs.ts'
import { isWithin } from './paths.ts'

/**
 * Yields the entries below `root`, breadth first, and enters the directories for which `shouldDescend` is true. Does not
 * follow symlinks. A `root` or subdirectory that is not a readable directory has no entries.
 */
export function* walkDirectory(
  root: string,
  shouldDescend: (path: string, name: string) => boolean,
): Generator<{ path: string; isDirectory: boolean }> {
  const queue = [root]
  for (const directory of queue) {
    // Without the slash, `C:` would mean the current directory of that drive.
    const prefix = directory.endsWith('/') ? directory : `${directory}/`
    for (const entry of readEntries(prefix)) {
      const path = prefix + entry.name
      yield { path, isDirectory: entry.isDirectory() }
      if (entry.isDirectory() && shouldDescend(path, entry.name)) queue.push(path)
    }
  }
}

/**
 * Whether `glob` covers an existing path below `root`, or `undefined` if none of the first `maxEntries` matches.
 * Enters `.git` and `node_modules` only if the glob's base is inside them.
 */
export function hasGlobMatch(glob: PathGlob, root: string, maxEntries: number): boolean | undefined {
  const shouldDescend = (path: string, name: string) =>
    glob.mayMatchWithin(path) && (!['.git', 'node_modules'].includes(name) || isWithin(glob.base, path))
  let entryCount = 0
  for (const { path } of walkDirectory(root, shouldDescend)) {
    if (glob.coversPath(path)) return true
    if (++entryCount > maxEntries) return undefined
  }
  return false
}

function readEntries(directory: string): Dirent[] {
  try {
    return readdirSync(directory, { withFileTypes: true })
  } catch {
    return []
  }
}
