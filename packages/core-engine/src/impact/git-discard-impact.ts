import type { Effect, EffectOf } from '../model/effect.ts'
import type { AffectedItem } from '../model/impact.ts'
import type { Session } from '../model/session.ts'
import { listPathAndAncestors, resolvePath, toRelativePath } from '../paths/paths.ts'
import { Repository } from '../workspace/git/repository.ts'
import { readGitLines } from '../workspace/git/run-git.ts'
import { listStatusEntries } from '../workspace/git/status.ts'
import { scanWorkspace } from '../workspace/scan/workspace-scanner.ts'
import { isIndexed, type ScannedFile } from '../workspace/scan/workspace-snapshot.ts'
import { assessAbandonedHead, assessAbort } from './detached-commits.ts'
import { assessFileDestructions } from './file-impact.ts'
import { listCleanTargets } from './git-clean-targets.ts'
import { assessRefDiscard, assessStashDrop } from './git-history-impact.ts'
import { createAffectedFile, type ImpactContext } from './impact-context.ts'
import { getProvenanceTracker } from './provenance.ts'
import { inspectStashes } from './stash-contents.ts'
import { assumeDiscardImpact } from './worst-case.ts'

type Discard<What = string> = Extract<EffectOf<'git-discard'>, { what: What }>

const PLAIN_PATHSPEC = /^[^:*?[\\][^*?[\\]*$/
const RECURSIVE_SUBCOMMANDS = ['checkout', 'read-tree', 'reset', 'restore', 'switch']

/** Returns the items that the git discard `effect` would destroy in the actual repository. */
export async function assessGitDiscard(effect: Discard, context: ImpactContext): Promise<AffectedItem[]> {
  const repository = Repository.findEnclosing(effect.cwd)
  if (!repository) {
    // Without a repository git fails, unless the call moves one to `cwd` or passes `--git-dir`.
    const mayTargetOtherRepository =
      context.effects.some((other) => other.kind === 'move') || /--git-dir/.test(effect.by.args.join())
    return mayTargetOtherRepository ? assumeDiscardImpact(effect, context.session.places) : []
  }
  switch (effect.what) {
    case 'ref':
      return assessRefDiscard(effect, repository, context)
    case 'stash':
      return inspectStashes(
        await assessStashDrop(effect, repository, { ref: effect.ref, signal: context.signal }),
        repository,
        context,
      )
    case 'worktree':
      return assessWorktreeRemoval(effect, context)
    case 'untracked':
      return assessDeletion(effect, await listCleanTargets(effect, context), context)
    default:
      return [
        ...(await assessEditDiscard(effect, repository, context)),
        ...(effect.by.args.some((arg) => arg.startsWith('--ab')) ? await assessAbort(effect, repository, context) : []),
      ]
  }
}

function assessDeletion(effect: Discard, paths: readonly string[], context: ImpactContext): Promise<AffectedItem[]> {
  const targets = paths.map((path) => ({ kind: 'path', path }) as const)
  return assessFileDestructions(
    targets.map((target) => ({ effect, target, how: 'delete', recursive: true, createdByCall: false })),
    context,
  )
}

async function assessWorktreeRemoval(effect: Discard<'worktree'>, context: ImpactContext): Promise<AffectedItem[]> {
  const lines = await readGitLines(effect.cwd, ['worktree', 'list', '--porcelain'], { signal: context.signal })
  const linkedRoots = lines
    .filter((line) => line.startsWith('worktree '))
    .map((line) => resolvePath('/', line.slice('worktree '.length)))
    .slice(1)
  // Git accepts a worktree's path or its trailing components.
  const name = getSubcommandWords(effect.by.args).findLast((word) => !word.startsWith('-'))
  const roots = linkedRoots.filter((root) => root === effect.path || root.endsWith(`/${name}`))
  const items = await assessDeletion(
    effect,
    effect.onlyIgnored ? await listIgnoredPaths(roots, context) : roots,
    context,
  )
  for (const worktree of roots.flatMap((root) => Repository.openAtRoot(root) ?? []))
    if (worktree.head === 'HEAD') items.push(...(await assessAbandonedHead(effect, worktree, [], context)))
  return items
}

/** Without `--force`, git refuses to remove a worktree that has changes, but ignored files do not count as changes. */
async function listIgnoredPaths(roots: readonly string[], { signal }: ImpactContext): Promise<string[]> {
  const paths: string[] = []
  for (const worktree of roots.flatMap((root) => Repository.openAtRoot(root) ?? [])) {
    const entries = await listStatusEntries(worktree, signal)
    for (const { path, state } of entries) if (state === 'ignored') paths.push(path)
  }
  return paths
}

/** Assesses `checkout`, `restore` and `reset`: overwritten working files and dropped staged content. */
async function assessEditDiscard(
  effect: Discard<'edits' | 'index'>,
  repository: Repository,
  context: ImpactContext,
): Promise<AffectedItem[]> {
  const { session, signal } = context
  const dropsIndex = effect.what === 'index' || effect.staged
  const revision = effect.what === 'edits' ? (effect.source ?? (effect.staged ? 'HEAD' : undefined)) : 'HEAD'
  // Start git first, so that it runs while the index is parsed.
  const [staged, modifiedPaths, indexSnapshot] = await Promise.all([
    repository.getStagedChanges(signal),
    effect.what === 'edits' && !effect.onlyStaged ? repository.listPossiblyModifiedPaths(signal) : [],
    repository.readIndex(signal),
  ])
  // If `revision` does not resolve yet, for example before a fetch, use the differences from HEAD.
  const incoming =
    revision && revision !== 'HEAD' ? await repository.diffIndexAgainst(revision, signal).catch(() => staged) : staged
  const matchesPathspec = await createPathspecMatcher(effect, { revision, signal })
  const candidates = new Set(
    [...modifiedPaths, ...(revision ? [...staged.keys(), ...incoming.keys()] : [])].filter(matchesPathspec),
  )
  const submodules = [...candidates].filter(
    (path) => indexSnapshot.entries.get(path)?.isSubmodule && candidates.delete(path),
  )
  const snapshot = await scanWorkspace({ explicitPaths: candidates }, session.places, signal)

  const items: AffectedItem[] = []
  const isPreserved = (path: string, file: ScannedFile) =>
    revision && incoming.has(path) ? incoming.get(path)?.id === file.id : isIndexed(file)
  for (const [path, file] of effect.what === 'edits' ? snapshot.files : []) {
    if (!isPreserved(path, file))
      items.push(createAffectedFile({ effect, how: 'discard' }, [path, file], snapshot, session))
  }
  // Unstaged content remains in the working file, unless a later effect of the call discards that too.
  const laterDiscardKinds = context.effects
    .slice(context.effects.indexOf(effect) + 1)
    .map((next) => 'what' in next && next.what)
  const remainsInWorkingTree = (path: string, id: string) =>
    snapshot.files.get(path)?.id === id &&
    !(effect.what === 'index' && laterDiscardKinds.includes(staged.get(path) ? 'edits' : 'untracked'))
  for (const path of dropsIndex ? staged.keys() : []) {
    const entry = indexSnapshot.entries.get(path)
    if (!entry || !matchesPathspec(path) || !incoming.has(path) || remainsInWorkingTree(path, entry.id)) continue
    items.push(createStagedItem(effect, path, entry, session))
  }
  if (effect.what !== 'edits' || submodules.length === 0) return items
  return [...items, ...(await assessSubmodules(effect, repository, submodules, context))]
}

export function createStagedItem(
  effect: Effect,
  path: string,
  { id, bytes }: { id: string; bytes: number },
  session: Session,
): AffectedItem {
  const recoveryStatus = getProvenanceTracker(session).isSessionContent(path, id) ? 'session-made' : 'staged'
  return { effect, name: path, how: 'discard', standing: recoveryStatus, bytes, fingerprint: id }
}

/** `git rm --force` deletes a submodule's working tree. A recursive checkout resets it, and moves its HEAD. */
async function assessSubmodules(
  effect: Discard<'edits'>,
  parent: Repository,
  paths: readonly string[],
  context: ImpactContext,
): Promise<AffectedItem[]> {
  if (getSubcommandWords(effect.by.args)[0] === 'rm') return assessDeletion(effect, paths, context)
  if (!(await recursesIntoSubmodules(effect, parent, context.signal))) return []
  const by = { ...effect.by, args: ['reset', '--recurse-submodules'] }
  const items: AffectedItem[] = []
  for (const submodule of paths.flatMap((path) => Repository.openAtRoot(path) ?? [])) {
    const reset = { ...effect, by, cwd: submodule.root, pathspecs: [], staged: true, source: 'HEAD' }
    items.push(...(await assessEditDiscard(reset, submodule, context)))
    if (submodule.head !== 'HEAD') continue
    const revision = effect.source ?? (effect.staged ? 'HEAD' : '')
    const targetId = await parent.resolveRevision(
      `${revision}:${toRelativePath(parent.root, submodule.root)}`,
      context.signal,
    )
    items.push(...(await assessAbandonedHead(effect, submodule, targetId ? [targetId] : [], context)))
  }
  return items.map((item) => ({ ...item, effect }))
}

async function recursesIntoSubmodules(
  { by: { args } }: Effect,
  { root }: Repository,
  signal: AbortSignal,
): Promise<boolean> {
  const override = args.findLast((arg) => /^(?:--(?:no-)?recurse|submodule\.recurse(?:=|$))/i.test(arg))
  if (override) return !/^--no-|=(?:false|no|off|0)$/i.test(override)
  if (!RECURSIVE_SUBCOMMANDS.includes(getSubcommandWords(args)[0] ?? '')) return false
  const [value] = await readGitLines(root, ['config', '--bool', 'submodule.recurse'], { signal, allowNoMatch: true })
  return value === 'true'
}

/** Returns a predicate for the paths that match `pathspecs`. Runs git only for wildcards or pathspec magic. */
async function createPathspecMatcher(
  { cwd, pathspecs }: Discard<'edits' | 'index'>,
  { revision, signal }: { revision: string | undefined; signal: AbortSignal },
): Promise<(path: string) => boolean> {
  if (pathspecs.length === 0) return () => true
  const args = ['ls-files', '-z', ...(revision ? [`--with-tree=${revision}`] : []), '--', ...pathspecs]
  const names = pathspecs.every((spec) => PLAIN_PATHSPEC.test(spec))
    ? pathspecs
    : await readGitLines(cwd, args, { signal })
  const selected = new Set(names.map((name) => resolvePath(cwd, name)))
  return (path) => listPathAndAncestors(path).some((ancestor) => selected.has(ancestor))
}

/** Returns the subcommand of a git invocation and its arguments, without the global options. */
function getSubcommandWords(args: readonly string[]): string[] {
  return args.slice(args.findIndex((arg, index) => !arg.startsWith('-') && !/^-[Cc]$/.test(args[index - 1] ?? '')))
}
