import { readFile } from 'node:fs/promises'
import { isWithin } from '../../paths/paths.ts'
import { findHypotheticallyIgnored } from '../../workspace/git/hypothetical-ignores.ts'
import { toFsPath } from '../../workspace/path-bytes.ts'
import { tryLstat } from '../../workspace/scan/file-version.ts'
import type { RepositoryModel } from './repository-model.ts'
import type { Version } from './versions.ts'

export interface IgnoreOptions {
  /** Whether a file with unknown content is assumed to ignore everything, or nothing. */
  unknownIgnoresAll: boolean
  /** The patterns of `git clean --exclude`. */
  excludes?: readonly string[]
  /** Applies only `excludes`, as `git clean -x` does. */
  excludesOnly?: boolean
}

/** In the top-level `.gitignore`, this line overrides `info/exclude` and `core.excludesFile`. */
const INCLUDE_ALL = '!*'

export function listUntrackedPaths({ workTree, index, root, gitDir }: RepositoryModel): string[] {
  const isInWorkTree = (path: string) => isWithin(path, root) && !isWithin(path, gitDir)
  return [...workTree.keys()].filter((path) => !index.has(path) && isInWorkTree(path))
}

/** Returns the `paths` that git ignores under the rules that the call has produced so far. */
export async function findIgnoredPaths(
  model: RepositoryModel,
  paths: readonly string[],
  options: IgnoreOptions,
): Promise<Set<string>> {
  if (paths.length === 0) return new Set()
  const { source, workTree } = model
  const { unknownIgnoresAll, excludes = [], excludesOnly = false } = options
  if (!source) return excludesOnly ? new Set() : model.assumedIgnoredPaths
  const { repository, signal } = source
  const sources = excludesOnly
    ? []
    : [...workTree].filter(([path]) => path.endsWith('/.gitignore') && isWithin(path, repository.root))
  const changedExcludeFile = workTree.get(`${repository.gitDir}/info/exclude`)
  const blobIds = sources.flatMap(([, { parts = [] }]) =>
    parts.flatMap((part) => ('blobId' in part ? part.blobId : [])),
  )
  const blobs = blobIds.length > 0 ? await repository.readBlobs(blobIds) : undefined
  const readRules = async ({ parts }: Version): Promise<Uint8Array> => {
    const chunks = (parts ?? [{ text: unknownIgnoresAll ? '*' : '' }]).map(async (part) => {
      if ('text' in part) return Buffer.from(part.text)
      if ('blobId' in part) return blobs?.get(part.blobId) ?? Buffer.alloc(0)
      return tryLstat(part.path)?.isFile() ? readFile(toFsPath(part.path)) : Buffer.alloc(0)
    })
    return Buffer.concat(await Promise.all(chunks))
  }
  const ignoreFiles = new Map<string, Uint8Array>()
  for (const [path, version] of sources) ignoreFiles.set(path, await readRules(version))
  const topLevelFile = `${repository.root}/.gitignore`
  const sections = [
    ...(excludesOnly || changedExcludeFile ? [INCLUDE_ALL] : []),
    ...(changedExcludeFile && !excludesOnly ? [await readRules(changedExcludeFile)] : []),
    ignoreFiles.get(topLevelFile) ?? '',
    ...excludes,
  ]
  ignoreFiles.set(topLevelFile, Buffer.concat(sections.flatMap((section) => [Buffer.from(section), Buffer.from('\n')])))
  const directories = paths.filter((path) => workTree.get(path)?.directory)
  return findHypotheticallyIgnored(repository, { ignoreFiles, paths, directories }, signal)
}
