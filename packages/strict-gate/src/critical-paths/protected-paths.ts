import { existsSync } from 'node:fs'
import { posix } from 'node:path'
import type { SessionDirectories } from '@dsh-belay/core-engine/api'
import {
  listGlobBases,
  PathGlob,
  resolvePath,
  resolveRealPath,
  toRelativePath,
  tryLstat,
  walkDirectory,
} from '@dsh-belay/core-engine/internal'
import type { CriticalPath } from '../config.ts'

/** `x.spec.lean`, `x.ts.lean` or `specs/x.lean`. */
const LEAN_SPEC = /(?:\/specs\/[^/]+|[^/]\.[^/.]+)\.lean$/i
const SHELL_WORD = /"([^"]*)"|'([^']*)'|[^\s;&|()<>=]+/g
const TEST_FILE_NAME = /(?:^|[/._-])(?:tests?|specs?|check|verify)[/._-]/i

export interface CriticalPathRule extends CriticalPath {
  paths: PathGlob
  specPaths: readonly PathGlob[]
  /** The words of `command`, resolved as paths. */
  commandPaths: readonly string[]
  /** False for the directory that the session has left. A verifier runs in the workspace, so it cannot check those files. */
  isInWorkspace: boolean
}

export interface ProtectedFile {
  path: string
  rule: CriticalPathRule
}

/** Maps the files of one workspace to the critical path rules that protect them. */
export class ProtectedPaths {
  readonly rules: readonly CriticalPathRule[]
  readonly #testFiles: ReadonlySet<string>

  constructor(criticalPaths: readonly CriticalPath[], places: SessionDirectories) {
    // After the session has entered a worktree, the files of the directory that it left stay protected.
    this.rules = listGlobBases(places).flatMap((base) =>
      criticalPaths.map((entry) => ({
        ...entry,
        paths: new PathGlob(entry.glob, base),
        specPaths: (entry.specs ?? []).map((glob) => new PathGlob(glob, base)),
        commandPaths: [...(entry.command ?? '').matchAll(SHELL_WORD)].map(([word, double, single]) =>
          resolvePath(base.workspace, double ?? single ?? word),
        ),
        isInWorkspace: base === places,
      })),
    )
    // A test beside the code counts as a specification. If it were protected, its own pass would authorize weakening
    // it.
    const commandPaths = this.rules.flatMap((rule) => (rule.specs ? [] : rule.commandPaths))
    this.#testFiles = new Set(
      commandPaths.filter((path) => TEST_FILE_NAME.test(toRelativePath(places.workspace, path))),
    )
  }

  /** Returns the first rule that matches `path`, or `undefined` if none does or `path` is a specification. */
  findRule(path: string): CriticalPathRule | undefined {
    const rule = this.rules.find(({ paths }) => paths.coversPath(path))
    if (!rule || LEAN_SPEC.test(path) || this.#testFiles.has(path)) return undefined
    return this.rules.some(({ specPaths }) => specPaths.some((glob) => glob.coversPath(path))) ? undefined : rule
  }

  mayMatchBelow(directory: string): boolean {
    return this.rules.some(({ paths }) => paths.mayMatchWithin(directory))
  }
}

/** Lists the candidate paths of the Lean specification for `path`, in lookup order. */
export function listLeanSpecCandidates(path: string, workspace: string): string[] {
  const { dir, name, base } = posix.parse(path)
  const stems = [`${dir}/${name}.spec`, `${dir}/${base}`, `${dir}/specs/${name}`, `${workspace}/specs/${name}`]
  return [...new Set(stems)].map((stem) => `${stem}.lean`).filter((spec) => spec !== path)
}

export function findLeanSpec(path: string, workspace: string): string | undefined {
  return listLeanSpecCandidates(path, workspace).find((spec) => existsSync(spec))
}

/**
 * Lists the files below `directory` without following symlinks. Returns `undefined` if it is not a directory.
 */
export function listFilesRecursively(
  directory: string,
  shouldDescend: (directory: string) => boolean,
): string[] | undefined {
  if (!tryLstat(resolveRealPath(directory))?.isDirectory()) return undefined
  return walkDirectory(directory, (path, name) => name !== '.git' && shouldDescend(path))
    .filter((entry) => !entry.isDirectory)
    .map(({ path }) => path)
    .toArray()
}
