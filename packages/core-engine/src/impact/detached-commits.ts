import { readFile } from 'node:fs/promises'
import type { Effect } from '../model/effect.ts'
import type { AffectedItem } from '../model/impact.ts'
import { formatRevisionRange, listRefs, shortenRefName } from '../workspace/git/refs.ts'
import type { Repository } from '../workspace/git/repository.ts'
import { readGitLines } from '../workspace/git/run-git.ts'
import { createCommitsItem, listCommits } from './git-history-impact.ts'
import type { ImpactContext } from './impact-context.ts'

/** The files of the git directory that name the commit to which `--abort` returns. */
const ABORT_TARGET_FILES = ['rebase-merge/orig-head', 'rebase-apply/orig-head', 'sequencer/head']
const MAX_REFLOG_ENTRIES = 10_000

/** Returns the commits that aborting the operation in progress drops. */
export async function assessAbort(
  effect: Effect,
  repository: Repository,
  context: ImpactContext,
): Promise<AffectedItem[]> {
  const targets = await Promise.all(
    ABORT_TARGET_FILES.map((name) => readFile(`${repository.gitDir}/${name}`, 'utf8').catch(() => '')),
  )
  const target = targets.find(Boolean)?.trim()
  return target ? assessAbandonedHead(effect, repository, [target], context) : []
}

/**
 * Returns the commits that were made with `git commit`, and that only HEAD contains, not `retainedIds` or another ref.
 * Commits that were fetched, or replayed by a rebase or a cherry-pick, still exist at their source.
 */
export async function assessAbandonedHead(
  effect: Effect,
  repository: Repository,
  retainedIds: readonly string[],
  { session, signal }: ImpactContext,
): Promise<AffectedItem[]> {
  const refs = await listRefs(repository, signal)
  refs.delete(repository.head)
  const commits = await listCommits(
    repository,
    formatRevisionRange(['HEAD'], [...refs.values(), ...retainedIds]),
    signal,
  )
  if (commits.length === 0) return []
  const args = [
    'log',
    '--walk-reflogs',
    '--no-show-signature',
    `--max-count=${MAX_REFLOG_ENTRIES}`,
    '--format=%H %gs',
    'HEAD',
    '--',
  ]
  const reflog = await readGitLines(repository.root, args, { signal })
  const committedIds = new Set(reflog.flatMap((line) => /^(\w+) commit\b/.exec(line)?.[1] ?? []))
  // Without a reflog, the source of the commits is unknown.
  const newCommits = reflog.length > 0 ? commits.filter((id) => committedIds.has(id)) : commits
  const name = `${shortenRefName(repository.head)} of ${repository.root.split('/').at(-1)}`
  return newCommits.length > 0 ? [createCommitsItem(effect, name, newCommits, session)] : []
}
