import { posix } from 'node:path'
import { getProvenanceTracker } from '../../impact/provenance.ts'
import { type Effect, getChangedTargets } from '../../model/effect.ts'
import type { ToolCallContext } from '../../model/gate.ts'
import type { SessionDirectories } from '../../model/session.ts'
import { hasDrive, isWithin, listPathAndAncestors, resolveRealPath } from '../../paths/paths.ts'
import { getPathZone, listWorkspaceRoots } from '../../paths/session-directories.ts'
import { isSystemDirectory } from '../../paths/system-directories.ts'
import { getOrCreate } from '../../util/maps.ts'
import { Repository } from '../../workspace/git/repository.ts'
import { listDirectory } from '../../workspace/scan/directory-listing.ts'
import { expandTarget } from '../../workspace/scan/expand-target.ts'
import { tryLstat } from '../../workspace/scan/file-version.ts'
import { hasRegenerableMarker } from '../snapshot/skip-rules.ts'

/** The analyzer reads `$'\xe9'` as a character, while bash names a file with that byte. */
const RAW_BYTE_ESCAPE = /\$'[^']*\\(?:x[89a-f]|[23][0-7]{2})/i

/** The paths that a call can change. */
export interface CaptureScope {
  /** The target paths of the call's effects. */
  targets: Set<string>
  /** `targets`, plus the paths that the call's git commands would discard. */
  explicitPaths: Set<string>
  /** The directories whose mode the call may change, but not their contents. */
  directoryTargets?: Set<string>
  /** The directories in which any file may change. */
  recursiveRoots: Set<string>
  /** Whether the call may delete objects of a repository. */
  includesGitObjects?: boolean
}

function isOpaque(effect: Effect): boolean {
  if (effect.on !== undefined) return false
  if (effect.kind === 'git-history') return effect.operation === 'expire' || effect.operation === 'rewrite'
  const unknown = getChangedTargets(effect).some((target) => target.kind === 'unknown')
  return unknown || effect.kind === 'opaque' || effect.kind === 'unresolved'
}

/** Returns the repository whose index or refs `effect` changes. `git mv` changes the index along with the files. */
function findChangedRepository(effect: Effect): Repository | undefined {
  if (effect.kind === 'git-discard') return Repository.findEnclosing(effect.cwd)
  const isGitMove = effect.kind === 'move' && effect.by.program === 'git'
  return isGitMove && effect.target.kind !== 'unknown'
    ? Repository.findEnclosing(posix.dirname(effect.target.path))
    : undefined
}

export function changesFiles(effect: Effect): boolean {
  return (
    effect.on === undefined &&
    (effect.kind === 'git-discard' || getChangedTargets(effect).length > 0 || isOpaque(effect))
  )
}

export async function computeCaptureScope({
  effects,
  impact,
  session,
  signal,
  source = '',
}: ToolCallContext): Promise<CaptureScope> {
  const targets = new Set<string>()
  const directoryTargets = new Set<string>()
  const recursiveRoots = new Set<string>()
  const resolveRealLocation = createRealLocationResolver()
  for (const effect of effects.filter(changesFiles)) {
    if (isOpaque(effect) || RAW_BYTE_ESCAPE.test(source))
      for (const root of listReachableRoots(effect.by.cwd, session.places)) recursiveRoots.add(root)
    const root = findChangedRepository(effect)?.root
    if (root) recursiveRoots.add(root)
    for (const target of getChangedTargets(effect)) {
      for (const path of await expandTarget(target, !isShallow(effect), signal)) {
        if (isInRegenerableDirectory(path)) continue
        if (!preservesDirectoryContents(effect, path)) targets.add(resolveRealLocation(path))
        else if (effect.kind !== 'write') directoryTargets.add(resolveRealLocation(path))
      }
    }
  }
  const explicitPaths = new Set(targets)
  for (const path of getProvenanceTracker(session).relocatedPaths)
    if (recursiveRoots.size > 0 || impact.losses.length > 0) explicitPaths.add(path)
  // Parent directories that the call creates for a target are changes too.
  for (const directory of new Set([...targets].map((path) => posix.dirname(path)))) {
    const outermost = tryLstat(directory)
      ? undefined
      : listPathAndAncestors(directory).findLast((ancestor) => !tryLstat(ancestor))
    if (outermost) explicitPaths.add(outermost)
  }
  for (const { effect, name, standing: recoveryStatus } of impact.stakes) {
    const isPath = name.startsWith('/') || hasDrive(name)
    // The `name` of an assumed item is a literal pathspec, and git does not follow symlinks in a pathspec.
    const crossesLink = recoveryStatus === 'assumed' && resolveRealPath(posix.dirname(name)) !== posix.dirname(name)
    if (effect.kind === 'git-discard' && isPath && recoveryStatus !== 'build-output' && !crossesLink)
      explicitPaths.add(name)
  }
  const worktreeItems = impact.stakes.filter(
    ({ effect }) => effect.kind === 'git-discard' && effect.what === 'worktree',
  )
  for (const directory of new Set(worktreeItems.map(({ name }) => posix.dirname(name)))) {
    const worktree = Repository.findEnclosing(directory)
    if (worktree) explicitPaths.add(worktree.root).add(worktree.gitDir)
  }
  const includesGitObjects =
    effects.some((effect) => effect.kind === 'git-history' && effect.operation === 'expire') ||
    targets.values().some((path) => /\/\.git(?:\/objects(?:\/|$)|$)/.test(path) || tryLstat(`${path}/.git`))
  return { targets, explicitPaths, directoryTargets, recursiveRoots, includesGitObjects }
}

/**
 * Returns a function that resolves the symlinks in a path's parent. The analyzer may assume that the call has removed
 * such a link, and a file stored under the link's path would be restored over the link.
 */
function createRealLocationResolver(): (path: string) => string {
  const realDirectories = new Map<string, string>()
  return (path) => {
    const directory = posix.dirname(path)
    const realDirectory = getOrCreate(realDirectories, directory, resolveRealPath)
    return realDirectory === directory ? path : posix.join(realDirectory, posix.basename(path))
  }
}

/** The workspace roots, and the repository or project that holds `cwd` if that lies outside them. */
function listReachableRoots(cwd: string, directories: SessionDirectories): string[] {
  const roots = listWorkspaceRoots(directories)
  if (getPathZone(cwd, directories) !== 'outside') return roots
  const other =
    directories.project && isWithin(cwd, directories.project)
      ? directories.project
      : Repository.findEnclosing(cwd)?.root
  return other && !isSystemDirectory(other, directories) ? [...roots, other] : roots
}

/** A file that a call names is saved anywhere, but `rm -rf node_modules/*` must not copy every package. */
function isInRegenerableDirectory(path: string): boolean {
  return tryLstat(path)?.isDirectory() === true && listPathAndAncestors(posix.dirname(path)).some(hasRegenerableMarker)
}

function isShallow(effect: Effect): boolean {
  return effect.kind === 'write' ? effect.mode === 'create' && !effect.from : 'recursive' in effect && !effect.recursive
}

/** `mkdir -p src`, `chmod 755 src` and `rmdir src` do not change the contents of a non-empty directory. */
function preservesDirectoryContents(effect: Effect, path: string): boolean {
  const stats = isShallow(effect) ? tryLstat(path) : undefined
  const listing = stats?.isDirectory() ? listDirectory(path, stats) : undefined
  return listing !== undefined && listing.files.length + listing.directories.length > 0
}
