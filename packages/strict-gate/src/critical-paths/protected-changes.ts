import { existsSync } from 'node:fs'
import { posix } from 'node:path'
import type { Effect, EffectOf, Target, ToolCallContext } from '@dsh-belay/core-engine/api'
import {
  compileGlob,
  getChangedTargets,
  resolvePath,
  resolveRealPath,
  toRelativePath,
} from '@dsh-belay/core-engine/internal'
import {
  type CriticalPathRule,
  listFilesRecursively,
  type ProtectedFile,
  type ProtectedPaths,
} from './protected-paths.ts'

const PATH_ARGUMENT = /path|file|source|destination|target/i

export interface ProtectedChange extends ProtectedFile {
  /** The effects that would change the file. Empty if only a `protectedTools` argument names it. */
  effects: Effect[]
}

/** Returns the protected files that `call` would change, according to its effects and arguments. */
export function findProtectedChanges(
  call: ToolCallContext,
  protectedPaths: ProtectedPaths,
  protectedTools: readonly string[],
): ProtectedChange[] {
  const changes = new Map<string, ProtectedChange>()
  const addChange = (path: string, ...effects: Effect[]) => {
    const rule = protectedPaths.findRule(path)
    if (rule) changes.set(path, { path, rule, effects: [...(changes.get(path)?.effects ?? []), ...effects] })
  }
  const expander = new TargetExpander(protectedPaths)
  for (const effect of call.effects) {
    if (!effect.on) for (const path of expander.listChangedPaths(effect, call)) addChange(path, effect)
  }
  if (protectedTools.includes(call.tool) && call.effects.some(({ kind }) => kind === 'opaque')) {
    const paths = extractPathArguments(call.args).map((rawPath) =>
      resolveRealPath(resolvePath(call.session.places.workspace, rawPath)),
    )
    for (const path of paths) for (const file of expander.expandTarget({ kind: 'path', path }, true)) addChange(file)
  }
  return [...changes.values()]
}

/** Returns the first rule that the call could match, without expanding its targets on disk. */
export function findWorstCaseRule(
  { effects }: ToolCallContext,
  protectedPaths: ProtectedPaths,
): CriticalPathRule | undefined {
  for (const effect of effects) {
    if (effect.on || createsDirectory(effect)) continue
    const recursive = effect.kind === 'move' || ('recursive' in effect && effect.recursive === true)
    for (const target of getChangedTargets(effect)) {
      const rule = protectedPaths.rules.find(({ paths }) => paths.mayOverlapTarget(target, recursive))
      const isSpec =
        target.kind === 'path' && rule?.paths.coversPath(target.path) && !protectedPaths.findRule(target.path)
      if (rule && !isSpec) return rule
    }
  }
  return undefined
}

function createsDirectory(effect: Effect): boolean {
  return effect.kind === 'write' && effect.mode === 'create' && effect.folder === true && !effect.from
}

/** In a git pathspec, `*` also matches directory separators. */
function pathspecToTarget(cwd: string, pathspec: string): Target {
  if (!/[*?[]/.test(pathspec)) return { kind: 'path', path: resolvePath(cwd, pathspec) }
  return { kind: 'glob', path: cwd, glob: posix.normalize(pathspec).replace(/(?<=^|\/)(?=\*[^/]*$)/, '**/') }
}

/** Collects path arguments at any depth, as in `{ edits: [{ path }] }`. */
function extractPathArguments(value: unknown, name = ''): string[] {
  if (typeof value === 'string') return PATH_ARGUMENT.test(name) ? [value.replaceAll('\\', '/')] : []
  if (Array.isArray(value)) return value.flatMap((item) => extractPathArguments(item, name))
  return Object.entries(value ?? {}).flatMap(([key, field]) => extractPathArguments(field, key))
}

/** Expands directories and globs to files. Descends only into directories that could contain a protected file. */
class TargetExpander {
  readonly #protectedPaths: ProtectedPaths

  constructor(protectedPaths: ProtectedPaths) {
    this.#protectedPaths = protectedPaths
  }

  listChangedPaths(effect: Effect, call: ToolCallContext): string[] {
    switch (effect.kind) {
      case 'write':
        if (createsDirectory(effect)) return []
        return effect.from
          ? this.#listDestinationPaths(effect.from, effect.target)
          : this.expandTarget(effect.target, true)
      case 'delete':
      case 'permissions':
        return this.expandTarget(effect.target, effect.recursive)
      case 'move':
        return [...this.expandTarget(effect.target, true), ...this.#listDestinationPaths(effect.target, effect.to)]
      case 'git-discard':
        return this.#listDiscardedPaths(effect, call)
      default:
        return []
    }
  }

  expandTarget(target: Target, recursive: boolean): string[] {
    if (target.kind === 'unknown') return []
    if (!this.#protectedPaths.mayMatchBelow(target.path)) return target.kind === 'path' ? [target.path] : []
    if (target.kind === 'path') {
      const descendants = listFilesRecursively(
        target.path,
        (directory) => recursive && this.#protectedPaths.mayMatchBelow(directory),
      )
      return descendants ? (recursive ? descendants : []) : [target.path]
    }
    const glob = compileGlob(target.glob)
    const matches = (path: string): boolean =>
      path !== target.path &&
      (glob.match(toRelativePath(target.path, path)) || (recursive && matches(posix.dirname(path))))
    return (
      listFilesRecursively(target.path, (directory) => this.#protectedPaths.mayMatchBelow(directory)) ?? []
    ).filter(matches)
  }

  /** Lists the destination paths of the files in a copy or move. */
  #listDestinationPaths(from: Target, to: Target): string[] {
    if (from.kind !== 'path' || to.kind !== 'path') return this.expandTarget(to, false)
    if (!this.#protectedPaths.mayMatchBelow(to.path)) return [to.path]
    const toDestinationPath = (path: string) => posix.join(to.path, toRelativePath(from.path, path))
    return (
      listFilesRecursively(from.path, (directory) =>
        this.#protectedPaths.mayMatchBelow(toDestinationPath(directory)),
      )?.map(toDestinationPath) ?? [to.path]
    )
  }

  #listDiscardedPaths(effect: EffectOf<'git-discard'>, { impact }: ToolCallContext): string[] {
    if (effect.what !== 'edits' && effect.what !== 'untracked') return []
    const lost = impact.stakes.filter((item) => item.effect === effect && existsSync(item.name))
    // A checkout from another commit also changes files that have no uncommitted edits.
    const replaced = effect.what === 'edits' && effect.source && effect.source !== 'HEAD' ? effect.pathspecs : []
    return [
      ...lost.map(({ name }): Target => ({ kind: 'path', path: name })),
      ...replaced.map((pathspec) => pathspecToTarget(effect.cwd, pathspec)),
    ].flatMap((target) => this.expandTarget(target, true))
  }
}
