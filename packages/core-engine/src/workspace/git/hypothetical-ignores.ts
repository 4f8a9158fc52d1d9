import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { posix } from 'node:path'
import { toRelativePath } from '../../paths/paths.ts'
import { toFsPath } from '../path-bytes.ts'
import type { Repository } from './repository.ts'
import { readGitLines } from './run-git.ts'

export interface IgnoreQuery {
  /** The content of every `.gitignore`, by absolute path. The files on disk are not read. */
  ignoreFiles: ReadonlyMap<string, Uint8Array>
  paths: readonly string[]
  /** The elements of `paths` that are directories. */
  directories: readonly string[]
}

/** Returns the `paths` that git would ignore, by running `git check-ignore` in a temporary work tree. */
export async function findHypotheticallyIgnored(
  { root, gitDir }: Repository,
  { ignoreFiles, paths, directories }: IgnoreQuery,
  signal?: AbortSignal,
): Promise<Set<string>> {
  if (paths.length === 0) return new Set()
  const workTree = await mkdtemp(`${tmpdir()}/belay-ignore-`)
  try {
    const toTemporaryPath = (path: string) => toFsPath(`${workTree}/${toRelativePath(root, path)}`)
    for (const directory of [...directories, ...[...ignoreFiles.keys()].map(posix.dirname)])
      await mkdir(toTemporaryPath(directory), { recursive: true })
    for (const [path, content] of ignoreFiles) await writeFile(toTemporaryPath(path), content)
    const pathsByName = new Map(paths.map((path) => [`./${toRelativePath(root, path)}`, path]))
    const args = [`--git-dir=${gitDir}`, '--work-tree=.', 'check-ignore', '--no-index', '--stdin', '-z']
    const input = [...pathsByName.keys()].map((name) => `${name}\0`).join('')
    const names = await readGitLines(workTree, args, { input, signal, allowNoMatch: true })
    return new Set(names.flatMap((name) => pathsByName.get(name) ?? []))
  } finally {
    await rm(workTree, { recursive: true, force: true })
  }
}
