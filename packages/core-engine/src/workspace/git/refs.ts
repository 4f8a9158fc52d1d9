import type { Repository } from './repository.ts'
import { readGitLines } from './run-git.ts'

/** Refs that mirror another repository. */
export const REMOTE_REF = /^refs\/(?:remotes|prefetch)\//

export interface Stash {
  /** The reflog name, such as `stash@{0}`. */
  name: string
  id: string
  message: string
}

/** Lists the stashes, newest first. */
export async function listStashes({ root }: Repository, signal?: AbortSignal): Promise<Stash[]> {
  const args = [
    'log',
    '--walk-reflogs',
    '--no-show-signature',
    '--ignore-missing',
    '--format=%H %gs',
    'refs/stash',
    '--',
  ]
  return (await readGitLines(root, args, { signal })).map((line, index) => ({
    name: `stash@{${index}}`,
    id: line.slice(0, line.indexOf(' ')),
    message: line.slice(line.indexOf(' ') + 1),
  }))
}

/** Maps the full name of each ref except the stash to its object id. Includes `HEAD` if it is detached. */
export async function listRefs(repository: Repository, signal?: AbortSignal): Promise<Map<string, string>> {
  const lines = await readGitLines(repository.root, ['show-ref', '--head'], { signal, allowNoMatch: true })
  const refs = new Map(lines.map((line) => line.split(' ').reverse() as [string, string]))
  refs.delete('refs/stash')
  if (repository.head !== 'HEAD') refs.delete('HEAD')
  return refs
}

/** Formats the input of `rev-list --stdin` or `pack-objects --revs`: reachable from `tips` but not from `excluded`. */
export function formatRevisionRange(tips: Iterable<string>, excluded: Iterable<string>): string {
  return [...tips, ...[...excluded].map((revision) => `^${revision}`)].map((line) => `${line}\n`).join('')
}

/** Runs `git rev-list` on the output of `formatRevisionRange`. Returns `undefined` if git fails. */
export function listRevisions(
  root: string,
  input: string,
  options: readonly string[] = [],
): Promise<string[] | undefined> {
  return readGitLines(root, ['rev-list', ...options, '--stdin'], { input }).catch(() => undefined)
}

export function shortenRefName(name: string): string {
  return name.replace(/^refs\/(?:heads|tags)\//, '')
}
