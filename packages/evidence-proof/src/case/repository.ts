import { Repository, readGitLines, UsageError } from '@dsh-belay/core-engine/internal'

export interface TreeEntry {
  mode: string
  object: string
  bytes: number
  path: string
}

const MAX_BATCH_BYTES = 32_000_000

function requireRepository(workspace: string): Repository {
  const repository = Repository.openAtRoot(workspace)
  if (!repository)
    throw new UsageError(`a case needs the root directory of a git repository, and ${workspace} is not one`)
  return repository
}

export async function getHeadCommit(workspace: string): Promise<string> {
  const head = await requireRepository(workspace).resolveRevision('HEAD')
  if (!head) throw new UsageError('a case starts from a commit, and this repository has none yet')
  return head
}

/** Lists the files of `commit`, excluding submodules. */
export async function listTreeEntries(workspace: string, commit: string): Promise<TreeEntry[]> {
  const rows = await readGitLines(workspace, ['ls-tree', '-r', '-l', '-z', commit])
  return rows.flatMap((row) => {
    const [, mode = '', object = '', bytes, path = ''] = /^(\d+) blob (\w+) +(\d+)\t(.*)$/s.exec(row) ?? []
    return object ? [{ mode, object, bytes: Number(bytes), path }] : []
  })
}

/** Yields each entry with its raw blob content. No git filter is applied. */
export async function* readTreeContents(
  workspace: string,
  entries: readonly TreeEntry[],
): AsyncGenerator<[TreeEntry, Buffer]> {
  for (let start = 0, end = 0; start < entries.length; start = end) {
    for (let bytes = 0; end < entries.length && bytes < MAX_BATCH_BYTES; end++) bytes += entries[end]?.bytes ?? 0
    const batch = entries.slice(start, end)
    const blobs = await requireRepository(workspace).readBlobs(batch.map(({ object }) => object))
    for (const entry of batch) {
      const content = blobs.get(entry.object)
      if (!content) throw new Error(`git no longer has ${entry.path} as it was in the base commit`)
      yield [entry, content]
    }
  }
}

/** Lists the files that differ from `base`. Ignored files are included only if `onlyPaths` names them. */
export async function listChangedPaths(
  workspace: string,
  base: string,
  onlyPaths: readonly string[] = [],
): Promise<string[]> {
  const pathspecs = ['--', ...onlyPaths.map((path) => `:(literal)${path}`)]
  // Ignore dirty submodules: inspecting one would run that repository's filters.
  const diffArgs = ['diff', '--name-only', '-z', '--no-renames', '--no-ext-diff', '--ignore-submodules=dirty', base]
  const settings = await requireRepository(workspace).getFilterOverrides()
  const [modified, untracked] = await Promise.all([
    readGitLines(workspace, [...diffArgs, ...pathspecs], { settings }),
    readGitLines(workspace, [
      'ls-files',
      '-z',
      '--others',
      ...(onlyPaths.length ? [] : ['--exclude-standard']),
      ...pathspecs,
    ]),
  ])
  return [...new Set([...modified, ...untracked])]
}
