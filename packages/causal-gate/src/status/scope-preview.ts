import { type ActionResult, type DetailBlock, formatCount, type Translations } from '@dsh-belay/core-engine/internal'
import type { AuthorizedScope } from '../scope/scope.ts'
import { findGlobMatches, type GlobMatches, isUnmatched, type SearchLimits } from '../scope/scope-matches.ts'

/** The search blocks the host, and a form repeats it after each edit. The globs of a scope share `maxEntries`. */
const PREVIEW_LIMITS = { maxEntries: 10_000, maxMatches: 500 }
/** The pane reloads after every call, and needs only to know whether there is a match. */
const CARD_LIMITS = { maxEntries: 500, maxMatches: 1 }
const MAX_LISTED_PATHS = 30

function listScopeMatches({ paths }: AuthorizedScope, workspace: string, limits: SearchLimits): GlobMatches[] {
  const maxEntries = Math.ceil(limits.maxEntries / paths.length)
  return paths.map((glob) => findGlobMatches(glob, workspace, { ...limits, maxEntries }))
}

/** Lists the globs of `scope` that a short search proves to match nothing. */
export function listUnmatchedGlobs(scope: AuthorizedScope, workspace: string): string[] {
  return listScopeMatches(scope, workspace, CARD_LIMITS)
    .filter(isUnmatched)
    .map(({ glob }) => glob)
}

/** Describes what `scope` covers in `workspace` now. The `text` is a warning if a glob matches nothing. */
export function previewScope(scope: AuthorizedScope, workspace: string): Partial<ActionResult> {
  const matches = listScopeMatches(scope, workspace, PREVIEW_LIMITS)
  const resourceBlock: DetailBlock = {
    label: { en: 'Every resource of these kinds', zh: '以下类型的所有资源' },
    format: 'plain',
    text: scope.resources.join('\n'),
  }
  const blocks = [
    ...matches.filter((each) => !isUnmatched(each)).map(toMatchesBlock),
    ...(scope.resources.length > 0 ? [resourceBlock] : []),
  ]
  const unmatched = matches.filter(isUnmatched).map(({ glob }) => glob)
  return unmatched.length > 0 ? { blocks, text: formatUnmatchedWarning(unmatched), tone: 'warning' } : { blocks }
}

function formatUnmatchedWarning(globs: readonly string[]): Translations {
  const quoted = globs.map((glob) => `"${glob}"`)
  return {
    en: `Nothing matches ${quoted.join(', ')}. Correct it, unless it is meant for files yet to come.`,
    zh: `没有文件匹配 ${quoted.join('、')}。除非它针对的是将来才出现的文件，否则请更正。`,
  }
}

function toMatchesBlock({ glob, paths, isComplete }: GlobMatches): DetailBlock {
  if (paths.length === 0) {
    const text = { en: 'No match was found before the search reached its limit.', zh: '搜索达到上限前没有找到匹配。' }
    return { label: glob, format: 'plain', text, tone: 'warning' }
  }
  const label = {
    en: `${glob}: ${isComplete ? '' : 'at least '}${formatCount(paths.length, 'path')}`,
    zh: `${glob}：${isComplete ? '' : '至少 '}${paths.length} 个路径`,
  }
  const hasMore = paths.length > MAX_LISTED_PATHS || !isComplete
  return { label, format: 'plain', text: [...paths.slice(0, MAX_LISTED_PATHS), ...(hasMore ? ['…'] : [])].join('\n') }
}
