import type { SessionDirectories } from '@dsh-belay/core-engine/api'
import {
  isBuildOutputName,
  isWithin,
  matchesWildcard,
  PathGlob,
  resolveRealPath,
  toRelativePath,
} from '@dsh-belay/core-engine/internal'

const PATH_SEPARATOR = /[\\/]/

/** Matches the governance files of one workspace, case-insensitively. */
export class GovernanceMatcher {
  readonly globs: readonly PathGlob[]
  readonly #workspace: string
  readonly #names: ReadonlySet<string>
  readonly #wildcards: readonly string[]
  /** Effects contain resolved paths, so a symlinked AGENTS.md must also match by its target. */
  readonly #symlinkTargets: ReadonlySet<string>

  constructor(patterns: readonly string[], directories: SessionDirectories) {
    const names = patterns.filter((pattern) => !PATH_SEPARATOR.test(pattern)).map((name) => name.trim())
    this.globs = patterns
      .filter((pattern) => PATH_SEPARATOR.test(pattern))
      .map((glob) => new PathGlob(glob, directories))
    this.#workspace = directories.workspace
    this.#names = new Set(names.map((name) => name.toLowerCase()))
    this.#wildcards = [...this.#names].filter((name) => name.includes('*'))
    this.#symlinkTargets = new Set(names.map((name) => resolveRealPath(`${directories.workspace}/${name}`)))
  }

  matchesPath(path: string): boolean {
    if (this.#symlinkTargets.has(path) || this.globs.some((glob) => glob.coversPath(path))) return true
    const name = path.slice(path.lastIndexOf('/') + 1).toLowerCase()
    if (!this.#names.has(name) && !this.#wildcards.some((pattern) => matchesWildcard(pattern, name))) return false
    return !isWithin(path, this.#workspace) || !isBuildOutputName(toRelativePath(this.#workspace, path))
  }

  /** Whether the base path of a configured glob is within `directory`. */
  hasGlobWithin(directory: string): boolean {
    return this.globs.some((glob) => isWithin(glob.base, directory))
  }
}
