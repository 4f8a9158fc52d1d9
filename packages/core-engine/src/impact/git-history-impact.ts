import { readFile } from 'node:fs/promises'
import type { Effect, EffectOf } from '../model/effect.ts'
import type { AffectedItem } from '../model/impact.ts'
import type { Session } from '../model/session.ts'
import { compileGlob } from '../paths/globs.ts'
import { sha256 } from '../util/text.ts'
import { formatRevisionRange, listRefs, listStashes, type Stash, shortenRefName } from '../workspace/git/refs.ts'
import { Repository } from '../workspace/git/repository.ts'
import { readGitLines } from '../workspace/git/run-git.ts'
import type { ImpactContext } from './impact-context.ts'
import { getProvenanceTracker } from './provenance.ts'

type Discard<What> = Extract<EffectOf<'git-discard'>, { what: What }>

/** Returns the commits that become unreachable once the call has moved or deleted its refs. */
export async function assessRefDiscard(
  effect: Discard<'ref'>,
  repository: Repository,
  context: ImpactContext,
): Promise<AffectedItem[]> {
  const refs = await listRefs(repository, context.signal)
  const discardedRefNames = findDiscardedRefs(context.effects, refs, repository)
  const retainedRevisions = [...refs].filter(([name]) => !discardedRefNames.has(name)).map(([, id]) => id)
  // With `--ignore-missing`, a destination that does not resolve retains no commits.
  if (effect.to !== undefined && !effect.to.includes('\n')) retainedRevisions.push(effect.to)
  const items: AffectedItem[] = []
  for (const name of findMatchingRefs(effect.ref, refs, repository)) {
    const item = await assessUnreachableCommits(
      effect,
      repository,
      formatRevisionRange([refs.get(name) ?? ''], retainedRevisions),
      context,
    )
    if (item) items.push({ ...item, name: shortenRefName(name) })
  }
  return items
}

/** Returns the full names of the refs that `effects` move or delete in `repository`. */
function findDiscardedRefs(
  effects: readonly Effect[],
  refs: ReadonlyMap<string, string>,
  repository: Repository,
): Set<string> {
  const isLocalRefDiscard = (effect: Effect): effect is Discard<'ref'> =>
    effect.kind === 'git-discard' &&
    effect.what === 'ref' &&
    !effect.on &&
    Repository.findEnclosing(effect.cwd) === repository
  return new Set(effects.filter(isLocalRefDiscard).flatMap(({ ref }) => findMatchingRefs(ref, refs, repository)))
}

function findMatchingRefs(ref: string, refs: ReadonlyMap<string, string>, repository: Repository): string[] {
  const names = ref === 'HEAD' ? [repository.head] : ['', 'refs/heads/', 'refs/tags/'].map((prefix) => prefix + ref)
  if (!/[*?[]/.test(ref)) return names.filter((name) => refs.has(name))
  const globs = names.map((name) => compileGlob(name.replace(/\*$/, '{*,*/**}')))
  return [...refs.keys()].filter((name) => globs.some((glob) => glob.match(name)))
}

export async function assessStashDrop(
  effect: Effect,
  repository: Repository,
  { ref, signal }: { ref?: string | undefined; signal: AbortSignal },
): Promise<AffectedItem[]> {
  const stashes = await listStashes(repository, signal)
  const index = parseStashIndex(ref)
  return (index === undefined ? stashes : stashes.slice(index, index + 1)).map((stash) =>
    createStashItem(effect, stash),
  )
}

/** Returns `undefined` if `ref` does not name one stash by its index. */
export function parseStashIndex(ref: string | undefined): number | undefined {
  const match = /^(?:(?:refs\/)?stash@\{(\d+)\}|(\d+)|stash)$/.exec(ref ?? '')
  return match ? Number(match[1] ?? match[2] ?? 0) : undefined
}

export function createStashItem(effect: Effect, { name, id }: Stash): AffectedItem {
  return { effect, name, how: 'delete', standing: 'stash', bytes: 0, fingerprint: id }
}

/** Returns what exists only in the git directory of `repository`: unpushed commits and stashes. */
export async function assessRepositoryDeletion(
  effect: Effect,
  repository: Repository,
  context: ImpactContext,
): Promise<AffectedItem[]> {
  const { signal } = context
  const [refs, stashes] = await Promise.all([
    listRefs(repository, signal),
    assessStashDrop(effect, repository, { signal }),
  ])
  // A shallow clone of a tag has no remote-tracking ref, and its boundary commits came from the remote.
  const shallowIds = (await readFile(`${repository.gitDir}/shallow`, 'utf8').catch(() => ''))
    .split('\n')
    .filter(Boolean)
  const selectIds = (pattern: RegExp) => [...refs].filter(([name]) => pattern.test(name)).map(([, id]) => id)
  const fetchedIds = [...selectIds(/^refs\/remotes\//), ...shallowIds]
  // In a clone, the tags are usually the remote's, and need not be on any of its branches.
  const tips = fetchedIds.length > 0 ? selectIds(/^(?!refs\/(?:remotes|tags)\/)/) : refs.values()
  const unpushed = await assessUnreachableCommits(effect, repository, formatRevisionRange(tips, fetchedIds), context)
  const name = repository.gitDir
  const item: AffectedItem = unpushed ?? {
    effect,
    name,
    how: 'delete',
    standing: 'in-git',
    bytes: 0,
    fingerprint: 'pushed',
  }
  return [item, ...stashes]
}

async function assessUnreachableCommits(
  effect: Effect,
  repository: Repository,
  revisions: string,
  { session, signal }: ImpactContext,
): Promise<AffectedItem | undefined> {
  const commits = await listCommits(repository, revisions, signal)
  return commits.length > 0 ? createCommitsItem(effect, repository.gitDir, commits, session) : undefined
}

/** `revisions` is the result of `formatRevisionRange`. */
export function listCommits({ root }: Repository, revisions: string, signal: AbortSignal): Promise<string[]> {
  return readGitLines(root, ['rev-list', '--ignore-missing', '--stdin'], { input: revisions, signal })
}

export function createCommitsItem(
  effect: Effect,
  name: string,
  commits: readonly string[],
  session: Session,
): AffectedItem {
  const provenance = getProvenanceTracker(session)
  const recoveryStatus = commits.every((id) => provenance.isSessionCommit(id)) ? 'session-made' : 'commits'
  return { effect, name, how: 'delete', standing: recoveryStatus, bytes: 0, fingerprint: sha256(commits.join()) }
}
