import { globSync } from 'node:fs'
import { posix } from 'node:path'
import { Repository } from '../../workspace/git/repository.ts'
import { tryLstat } from '../../workspace/scan/file-version.ts'
import { getTrackedDirectories } from '../../workspace/scan/workspace-scanner.ts'

const MAX_COPIED_LOOSE_OBJECTS = 20_000
const MAX_COPIED_PACK_BYTES = 256 * 2 ** 20
const LOOSE_OBJECT_DIRECTORY_COUNT = 256
/** The top-level entries that venv, virtualenv, uv and pip create. */
const VIRTUAL_ENVIRONMENT_ENTRY =
  /^(?:bin|etc|include|lib|lib64|man|scripts|share|pyvenv\.cfg|CACHEDIR\.TAG|\.gitignore|\.lock|\.DS_Store)$/i

/** Whether a marker shows that a tool can recreate `directory`. A name such as `build` or `lib` shows nothing. */
export function hasRegenerableMarker(directory: string): boolean {
  const name = posix.basename(directory)
  if (name === '__pycache__') return true
  if (name === 'node_modules') return tryLstat(`${posix.dirname(directory)}/package.json`) !== undefined
  if (!tryLstat(`${directory}/pyvenv.cfg`)) return tryLstat(`${directory}/CACHEDIR.TAG`) !== undefined
  // `python -m venv .` puts the marker beside a project's source files.
  return globSync(['*', '.*'], { cwd: directory }).every((entry) => VIRTUAL_ENVIRONMENT_ENTRY.test(entry))
}

/** A directory that is a repository or has tracked files may hold work, whatever its marker. */
export async function isRegenerable(directory: string): Promise<boolean> {
  if (!hasRegenerableMarker(directory) || Repository.openAtRoot(directory)) return false
  const repository = Repository.findEnclosing(directory)
  const index = await repository?.readIndex().catch(() => undefined)
  return !index || !getTrackedDirectories(index).has(directory)
}

/** Estimates the number of loose objects from one of their directories, as `git gc --auto` does. */
export function isLargeObjectDatabase(directory: string, canLinkPacks: boolean): boolean {
  const listEntries = (pattern: string) => globSync(pattern, { cwd: directory })
  const packBytes = listEntries('pack/*').reduce((sum, name) => sum + (tryLstat(`${directory}/${name}`)?.size ?? 0), 0)
  const looseObjectCount = listEntries('17/*').length * LOOSE_OBJECT_DIRECTORY_COUNT
  return looseObjectCount > MAX_COPIED_LOOSE_OBJECTS || (!canLinkPacks && packBytes > MAX_COPIED_PACK_BYTES)
}
