import { createRequire } from 'node:module'
import type { Minimatch, MinimatchOptions } from 'minimatch'
import type { Target } from '../model/effect.ts'
import type { SessionDirectories } from '../model/session.ts'
import { expandHome, ignoresCase, isWithin, resolvePath, resolveRealPath, toRelativePath } from './paths.ts'

const require = createRequire(import.meta.url)
const GLOB_METACHARACTER = /[*?[{(]/
/** Matches what YAML produces for `\t` or `\L` in a double-quoted Windows path. */
const CONTROL_CHARACTER = /[\p{Cc}\p{Zl}\p{Zp}]/u

/** Compiles `glob` with minimatch, which loads on first use. Dot files match, and `!` and `#` are literal. */
export function compileGlob(glob: string, options: MinimatchOptions = {}): Minimatch {
  const { Minimatch } = require('minimatch') as typeof import('minimatch')
  return new Minimatch(glob, { dot: true, nonegate: true, nocomment: true, ...options })
}

/** Returns the reason why `glob` is invalid, or `undefined` if it is valid. */
export function getGlobError(glob: string): string | undefined {
  if (glob.trim() === '') return 'it is empty'
  if (CONTROL_CHARACTER.test(glob.replace(/\n$/, '')))
    return 'in double quotes a backslash is an escape; use / or single quotes'
  if (glob.startsWith('!')) return 'negation is not supported'
  const unclosed = ['[]', '{}'].find(([open = '', close = '']) => glob.split(open).length !== glob.split(close).length)
  return unclosed && `its ${unclosed} are not balanced`
}

/**
 * A glob from a setting: relative to the workspace, or starting with `~` or the root, with either separator. It covers
 * each match and its descendants. Matching ignores case unless `exactCase` is set, as it should be for a glob that
 * grants access.
 */
export class PathGlob {
  /** The directory before the first wildcard, or the whole path if there is no wildcard. */
  readonly base: string
  readonly text: string
  readonly #matcher: Minimatch | undefined
  readonly #foldCase: (path: string) => string

  constructor(text: string, directories: Pick<SessionDirectories, 'workspace' | 'home'>, { exactCase = false } = {}) {
    const parts = text
      .trim()
      .replaceAll('\\', '/')
      .replace(/(?<=.)\/+$/, '')
      .split('/')
    const firstWildcardIndex = parts.findIndex((part) => GLOB_METACHARACTER.test(part))
    const wildcardParts = firstWildcardIndex < 0 ? [] : parts.splice(firstWildcardIndex)
    const baseText = expandHome(parts.map((part) => `${part}/`).join(''), directories.home)
    this.text = text
    this.base = resolveRealPath(resolvePath(directories.workspace, baseText))
    const nocase = !exactCase || ignoresCase(this.base)
    this.#foldCase = nocase ? (path) => path.toLowerCase() : (path) => path
    this.#matcher = wildcardParts.length ? compileGlob(wildcardParts.join('/'), { nocase }) : undefined
  }

  coversPath(path: string): boolean {
    const relativePath = this.#getRelativePath(path)
    if (relativePath === undefined || !this.#matcher) return relativePath !== undefined
    if (relativePath === '.') return this.#matcher.pattern === '**'
    for (let end = relativePath.length; end > 0; end = relativePath.lastIndexOf('/', end - 1)) {
      if (this.#matcher.match(relativePath.slice(0, end))) return true
    }
    return false
  }

  /** Whether the glob could cover a path inside `directory`. */
  mayMatchWithin(directory: string): boolean {
    if (isWithin(this.#foldCase(this.base), this.#foldCase(directory))) return true
    const relativePath = this.#getRelativePath(directory)
    return relativePath !== undefined && (this.#matcher?.match(relativePath, true) ?? true)
  }

  /** Whether the glob covers every path of `target`. */
  coversTarget(target: Target): boolean {
    if (target.kind === 'unknown') return false
    return this.coversPath(target.kind === 'glob' ? `${target.path}/${target.glob}` : target.path)
  }

  /** Whether an effect on `target` could affect a covered path. Returns false for an unknown target. */
  mayOverlapTarget(target: Target, recursive: boolean): boolean {
    if (target.kind === 'unknown') return false
    if (this.coversTarget(target)) return true
    if (target.kind === 'path') return recursive && this.mayMatchWithin(target.path)
    if (!this.mayMatchWithin(target.path)) return false
    const relativeBase = toRelativePath(this.#foldCase(target.path), this.#foldCase(this.base))
    if (relativeBase === '.' || !isWithin(this.#foldCase(this.base), this.#foldCase(target.path))) return true
    const targetGlob = compileGlob(target.glob, { nocase: true })
    const depth = target.glob.split('/').length
    return (
      targetGlob.match(relativeBase, true) ||
      (recursive && targetGlob.match(relativeBase.split('/').slice(0, depth).join('/')))
    )
  }

  #getRelativePath(path: string): string | undefined {
    const [folded, base] = [this.#foldCase(path), this.#foldCase(this.base)]
    return isWithin(folded, base) ? toRelativePath(base, folded) : undefined
  }
}
