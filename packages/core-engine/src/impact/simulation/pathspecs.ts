import { isWithin, resolvePath } from '../../paths/paths.ts'

const MAGIC_PATTERN = /^:(?:\((?<long>[^)]*)\)|(?<short>[/!^]*):?)/
const SUPPORTED_MAGIC = ['top', 'exclude', 'literal', '']

/**
 * Returns a predicate for git's `pathspecs`, which also works for paths that do not exist yet. No pathspec matches all
 * of `root`. Returns `undefined` for a bracket expression, an escape or unsupported magic.
 */
export function compilePathspecs(
  pathspecs: readonly string[],
  cwd: string,
  root: string,
): ((path: string) => boolean) | undefined {
  const includes: ((path: string) => boolean)[] = []
  const excludes: typeof includes = []
  for (const pathspec of pathspecs) {
    const match = MAGIC_PATTERN.exec(pathspec)
    const { long = '', short = '' } = match?.groups ?? {}
    const magic = long.split(',')
    const pattern = pathspec.slice(match?.[0].length)
    const isLiteral = magic.includes('literal')
    if (!magic.every((word) => SUPPORTED_MAGIC.includes(word)) || (!isLiteral && /[[\\]/.test(pattern)))
      return undefined
    const absolute = resolvePath(magic.includes('top') || short.includes('/') ? root : cwd, pattern || '.')
    const hasWildcard = !isLiteral && /[*?]/.test(pattern)
    const predicates = magic.includes('exclude') || /[!^]/.test(short) ? excludes : includes
    predicates.push((path) => isWithin(path, absolute) || (hasWildcard && matchesPathspecWildcard(absolute, path)))
  }
  const defaultDirectory = excludes.length > 0 ? cwd : root
  return (path) =>
    isWithin(path, root) &&
    (includes.length > 0 ? includes.some((matches) => matches(path)) : isWithin(path, defaultDirectory)) &&
    !excludes.some((matches) => matches(path))
}

/** `*` and `?` also match `/`. Backtracks only to the last `*`, so the time is at most quadratic. */
function matchesPathspecWildcard(pattern: string, path: string): boolean {
  let [patternIndex, pathIndex, starIndex, resumeIndex] = [0, 0, -1, 0]
  while (pathIndex < path.length) {
    const character = pattern[patternIndex]
    if (character === '*') [starIndex, resumeIndex] = [patternIndex++, pathIndex]
    else if (character === '?' || character === path[pathIndex])
      [patternIndex, pathIndex] = [patternIndex + 1, pathIndex + 1]
    else if (starIndex < 0) return false
    else [patternIndex, pathIndex] = [starIndex + 1, ++resumeIndex]
  }
  return /^\**$/.test(pattern.slice(patternIndex))
}
