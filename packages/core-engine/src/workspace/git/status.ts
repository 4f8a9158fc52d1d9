import type { Repository } from './repository.ts'
import { readGitLines } from './run-git.ts'

export interface StatusEntry {
  path: string
  /** Whether the entry is an ignored directory or a nested repository, whose files git does not list. */
  isDirectory: boolean
  /** `staged` means that the working file equals its index entry. `deleted` means that there is no working file. */
  state: 'modified' | 'staged' | 'deleted' | 'untracked' | 'ignored'
}

/** Lists the paths that differ from HEAD. Filters are disabled, so a filtered file may be listed as modified. */
export async function listStatusEntries(repository: Repository, signal?: AbortSignal): Promise<StatusEntry[]> {
  const args = [
    'status',
    '--porcelain=v1',
    '-z',
    '--no-renames',
    '-uall',
    '--ignored=matching',
    '--ignore-submodules=all',
  ]
  const settings = await repository.getFilterOverrides(signal)
  return (await readGitLines(repository.root, args, { signal, settings })).map((line) => ({
    path: repository.toAbsolutePath(line.slice(3)),
    isDirectory: line.endsWith('/'),
    state: parseStatusCode(line.slice(0, 2)),
  }))
}

function parseStatusCode(code: string): StatusEntry['state'] {
  if (code === '??') return 'untracked'
  if (code === '!!') return 'ignored'
  if (/^(?:[^U]D|D )$/.test(code)) return 'deleted'
  return code[1] === ' ' ? 'staged' : 'modified'
}

/** Maps each file of `revision` to its blob id, or returns `undefined` if `revision` does not resolve. */
export async function listTreeBlobs(
  repository: Repository,
  revision: string,
  signal?: AbortSignal,
): Promise<Map<string, string> | undefined> {
  const treeId = await repository.resolveRevision(`${revision}^{tree}`, signal)
  if (treeId === undefined) return undefined
  const blobs = new Map<string, string>()
  for (const line of await readGitLines(repository.root, ['ls-tree', '-r', '-z', treeId], { signal })) {
    const tabIndex = line.indexOf('\t')
    const [, , id = ''] = line.slice(0, tabIndex).split(' ')
    blobs.set(repository.toAbsolutePath(line.slice(tabIndex + 1)), id)
  }
  return blobs
}
