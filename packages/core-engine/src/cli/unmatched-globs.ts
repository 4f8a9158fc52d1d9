import { existsSync } from 'node:fs'
import type { SessionDirectories } from '../model/session.ts'
import { PathGlob } from '../paths/globs.ts'
import { hasGlobMatch } from '../paths/walk.ts'
import type { Diagnostic } from './cli.ts'

/** After this many entries the search stops, and the glob is reported as unchecked. */
const MAX_ENTRIES = 200_000

/** Returns a warning for each of the `globs` of `setting` that matches no existing path. */
export function diagnoseUnmatchedGlobs(
  setting: string,
  globs: readonly (string | undefined)[],
  directories: SessionDirectories,
): Diagnostic[] {
  return [...new Set(globs)].flatMap((glob): Diagnostic[] => {
    if (glob === undefined) return []
    const hasMatch = matchesAnything(new PathGlob(glob, directories))
    if (hasMatch) return []
    const description = hasMatch === false ? 'matches nothing' : `matches none of the first ${MAX_ENTRIES} files`
    return [
      {
        level: 'warning',
        text: `${setting}: "${glob}" ${description}, seen from ${directories.workspace}.`,
        fix: 'Correct the glob, unless it is meant for other workspaces or for files yet to come.',
      },
    ]
  })
}

function matchesAnything(glob: PathGlob): boolean | undefined {
  if (glob.coversPath(glob.base) && existsSync(glob.base)) return true
  // `glob.base` may differ in letter case, so the search starts at its nearest existing ancestor.
  let start = glob.base
  while (start.includes('/') && !existsSync(start)) start = start.slice(0, start.lastIndexOf('/'))
  return hasGlobMatch(glob, start || '/', MAX_ENTRIES)
}
