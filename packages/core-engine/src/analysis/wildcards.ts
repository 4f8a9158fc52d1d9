/** Shell patterns: `*`, `?`, `[…]` and extended globs, with `\` as the escape. */

const SPECIAL = /[\\*?[\](){}]/g
const WILDCARD = /^(?:[^\\*?[(]|\\.)*[*?[(]/s
const TOKEN = /\\.|\[[!^]?\]?(?:\[:\w+:\]|[^\]])*\]|[?*+@!]\(|\*+(?!\()|./gs
const POSIX_CLASSES: Record<string, string> = {
  alnum: 'a-zA-Z0-9',
  alpha: 'a-zA-Z',
  blank: ' \\t',
  digit: '0-9',
  lower: 'a-z',
  punct: '!-/:-@[-`{-~',
  space: '\\s',
  upper: 'A-Z',
  xdigit: '0-9a-fA-F',
}
/** Matching time is exponential in the number of `*` wildcards. */
const MAX_STARS = 5

export const escapeGlob = (text: string) => text.replace(SPECIAL, '\\$&')
export const unescapeGlob = (pattern: string) => pattern.replace(/\\(.)/gs, '$1')
export const hasWildcard = (pattern: string) => WILDCARD.test(pattern)

/** The source of a regular expression for the pattern, or `undefined` for extended globs and too many stars. */
function toRegExpSource(pattern: string): string | undefined {
  let source = ''
  let starCount = 0
  for (const token of pattern.match(TOKEN) ?? []) {
    if (token.length === 2 && token[1] === '(' && token[0] !== '\\') return undefined
    if (token[0] === '*' && ++starCount > MAX_STARS) return undefined
    if (token[0] === '*') source += '.*'
    else if (token === '?') source += '.'
    else if (token[0] === '[' && token.length > 2) source += toCharacterClass(token.slice(1, -1))
    else source += RegExp.escape(unescapeGlob(token))
  }
  return source
}

function toCharacterClass(bracketBody: string): string {
  const members = bracketBody.replace(/^!/, '^').replace(/^(\^?)\]/, '$1\\]')
  return `[${members.replace(/\[:(\w+):\]/g, (_, name: string) => POSIX_CLASSES[name] ?? '\\s\\S')}]`
}

/** Compiles `pattern` to an anchored regular expression, or returns `undefined` if it is unsupported. */
export function compilePattern(pattern: string): RegExp | undefined {
  const source = toRegExpSource(pattern)
  try {
    return source === undefined ? undefined : new RegExp(`^${source}$`, 's')
  } catch {
    // A reversed range, such as [z-a].
    return undefined
  }
}
