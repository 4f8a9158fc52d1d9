import { existsSync } from 'node:fs'
import {
  isWithin,
  PathGlob,
  resolveSessionDirectories,
  toRelativePath,
  walkDirectory,
} from '@dsh-belay/core-engine/internal'

const SKIPPED_DIRECTORIES = new Set(['.git', 'node_modules'])

export interface GlobMatches {
  glob: string
  /** Relative to the workspace if they are inside it. A directory ends in `/`. */
  paths: string[]
  /** False if the search stopped at a limit, so that more paths may match. */
  isComplete: boolean
}

export interface SearchLimits {
  maxEntries: number
  maxMatches: number
}

/** Lists the existing paths that the scope's `glob` covers, searching below its base until a limit is reached. */
export function findGlobMatches(
  glob: string,
  workspace: string,
  { maxEntries, maxMatches }: SearchLimits,
): GlobMatches {
  const pathGlob = new PathGlob(glob, resolveSessionDirectories(workspace), { exactCase: true })
  const formatPath = (path: string) => (isWithin(path, workspace) ? toRelativePath(workspace, path) : path)
  const shouldDescend = (path: string, name: string) =>
    pathGlob.coversPath(path) || (pathGlob.mayMatchWithin(path) && !SKIPPED_DIRECTORIES.has(name))
  const paths: string[] = []
  let entryCount = 0
  for (const { path, isDirectory } of walkDirectory(pathGlob.base, shouldDescend)) {
    if (++entryCount > maxEntries || paths.length >= maxMatches) return { glob, paths, isComplete: false }
    if (pathGlob.coversPath(path)) paths.push(formatPath(path) + (isDirectory ? '/' : ''))
  }
  // The base is a file or an empty directory.
  if (paths.length === 0 && pathGlob.coversPath(pathGlob.base) && existsSync(pathGlob.base))
    paths.push(formatPath(pathGlob.base))
  return { glob, paths, isComplete: true }
}

export function isUnmatched({ paths, isComplete }: GlobMatches): boolean {
  return paths.length === 0 && isComplete
}
