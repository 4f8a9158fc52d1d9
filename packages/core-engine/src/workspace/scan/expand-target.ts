import type { Target } from '../../model/effect.ts'
import { compileGlob } from '../../paths/globs.ts'
import { toRelativePath } from '../../paths/paths.ts'
import { TimeSlicer } from '../../util/time-slicer.ts'
import { listDirectory } from './directory-listing.ts'
import { tryLstat } from './file-version.ts'

/**
 * Returns the paths that `target` currently matches, including dot files. With `recursive`, a matching directory
 * represents its contents, so no result is a descendant of another.
 */
export async function expandTarget(target: Target, recursive: boolean, signal?: AbortSignal): Promise<string[]> {
  if (target.kind !== 'glob') return target.kind === 'path' ? [target.path] : []
  const glob = compileGlob(target.glob)
  const timeSlicer = new TimeSlicer(signal)
  const matches: string[] = []
  const directories = [target.path]
  for (const directory of directories) {
    if (timeSlicer.shouldYield) await timeSlicer.yieldToEventLoop()
    const stats = tryLstat(directory)
    const listing = stats && listDirectory(directory, stats)
    if (!listing) continue
    for (const path of listing.files) if (glob.match(toRelativePath(target.path, path))) matches.push(path)
    for (const path of listing.directories) {
      const name = toRelativePath(target.path, path)
      const isMatch = glob.match(name)
      if (isMatch) matches.push(path)
      if (!(isMatch && recursive) && glob.match(name, true)) directories.push(path)
    }
  }
  return matches
}
