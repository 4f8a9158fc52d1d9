import { formatRevisionRange } from '../../workspace/git/refs.ts'
import type { Repository } from '../../workspace/git/repository.ts'
import { readGitLines } from '../../workspace/git/run-git.ts'

export interface CommittedBlob {
  path: string
  id: string
  /** The blob that `path` has in the last parent. All zeros if it has none. Absent for a stash, whose parent is HEAD. */
  parentId?: string | undefined
}

export interface NewCommit {
  id: string
  /** The element of `tips` that the commit was reached from. */
  tip: string
  subject: string
  /** The blob that each changed path has in the commit. For a merge, only the paths that differ from every parent. */
  blobs: CommittedBlob[]
}

/**
 * Lists the commits that are reachable from `tips` but not from `excludedIds`, newest first. A commit from before
 * `since`, in epoch milliseconds, was fetched and is omitted.
 */
export async function listNewCommits(
  repository: Repository,
  { tips, excludedIds, since }: { tips: readonly string[]; excludedIds: Iterable<string>; since: number },
): Promise<NewCommit[]> {
  const diffOptions = ['--raw', '-z', '--no-abbrev', '--no-renames', '--root', '--diff-merges=combined']
  const logOptions = ['--format=%H %S %s', '--no-show-signature', `--max-age=${Math.floor(since / 1000)}`]
  const args = ['log', ...diffOptions, ...logOptions, '--ignore-missing', '--stdin', '--']
  const fields = (await readGitLines(repository.root, args, { input: formatRevisionRange(tips, excludedIds) })).values()
  const commits: NewCommit[] = []
  for (const field of fields) {
    const words = field.trimStart().split(' ')
    if (words[0]?.startsWith(':'))
      commits.at(-1)?.blobs.push({
        id: words.at(-2) ?? '',
        parentId: words.at(-3),
        path: repository.toAbsolutePath(fields.next().value ?? ''),
      })
    else if (words[0]) commits.push({ id: words[0], tip: words[1] ?? '', subject: words.slice(2).join(' '), blobs: [] })
  }
  return commits
}
