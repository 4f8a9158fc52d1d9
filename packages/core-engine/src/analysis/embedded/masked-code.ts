/** Removes comments and replaces strings with placeholders, so that a search matches only executable code. */

import { maskJavaScript } from './javascript.ts'

export type Language = 'python' | 'javascript' | 'perl' | 'ruby' | 'php' | 'other'

const QUOTED = String.raw`'(?:[^'\\]|\\[\s\S])*'|"(?:[^"\\]|\\[\s\S])*"`
const BACKTICKS = String.raw`\x60(?:[^\x60\\]|\\[\s\S])*\x60`
const SLASH_COMMENTS = String.raw`//[^\n]*|/\*[\s\S]*?(?:\*/|$)`
const HASH_COMMENT = String.raw`(?<!\$)#[^\n]*`
const PATTERN = String.raw`(?<=(?:^|[(,=~:!&|;]) ?)/(?:[^/\\\n]|\\.){1,200}/`
const QUOTE_OPERATOR = String.raw`(?:\bq[qx]?|%[xqQ])(?:\([^()]*\)|\{[^{}]*\}|\[[^[\]]*\]|/[^/]*/)`

/** Consuming escapes prevents an unclosed string from being rescanned at each of its escaped quotes. */
const createLexer = (...alternatives: string[]) => new RegExp([...alternatives, String.raw`\\[\s\S]`].join('|'), 'g')
const PERL_RUBY_LEXER = createLexer(QUOTED, BACKTICKS, QUOTE_OPERATOR, HASH_COMMENT, PATTERN)
const LEXERS: Record<Exclude<Language, 'javascript'>, RegExp> = {
  python: createLexer(String.raw`(?:\b[rbfuRBFU]{1,2})?(?:'''[\s\S]*?'''|"""[\s\S]*?"""|${QUOTED})`, HASH_COMMENT),
  perl: PERL_RUBY_LEXER,
  ruby: PERL_RUBY_LEXER,
  php: createLexer(QUOTED, BACKTICKS, SLASH_COMMENTS, HASH_COMMENT),
  other: createLexer(QUOTED, HASH_COMMENT),
}

const OPENING = /^(?:(q[qx]?|%[xqQ])[^\w]|([a-z]{0,2})('''(?=[\s\S]{3})|"""(?=[\s\S]{3})|['"`]))/i
const INLINE_IMPORT =
  /\b(?:__import__|require|import_module|(?:await\s+)?import|process\.getBuiltinModule)\(\s*"(\d+)"\s*\)/g
const PARENTHESIZED_MODULE = /(?<![\w)\]])\((fs|child_process)\)(?=\.)/g
const INTERPOLATION_PATTERNS: Record<Language, RegExp | undefined> = {
  python: /\{([^{}]+)\}/g,
  javascript: /\$\{([^{}]+)\}/g,
  perl: /(\$ENV\{\w+\}|\$\w+)/g,
  ruby: /#\{([^{}]+)\}/g,
  php: /(\$\w+)/g,
  other: undefined,
}

export interface StringLiteral {
  text: string
  /** Matches the interpolated expressions in `text`. */
  interpolationPattern: RegExp | undefined
}

export interface MaskedCode {
  /** Each string is `"N"`, where N indexes `strings`. A string that the language runs is `system("N")`, and `require('fs')` is `fs`. */
  code: string
  strings: StringLiteral[]
  language: Language
  sourceLength: number
}

export function maskCode(source: string, language: Language): MaskedCode {
  const strings: StringLiteral[] = []
  const maskToken = (token: string) => {
    const [opening, operator = '', prefix = '', quote = ''] = OPENING.exec(token) ?? []
    if (opening === undefined) return /^(?:[#\\]|\/[/*])/.test(token) ? ' ' : ' pattern'
    const body = token.slice(opening.length, -(quote.length || 1))
    const interpolates =
      language === 'python' ? /f/i.test(prefix) : language === 'javascript' ? quote === '`' : quote !== "'"
    const text = /r/i.test(prefix)
      ? body
      : body.replace(/\\([\\'"n])/g, (_, escaped) => (escaped === 'n' ? '\n' : escaped))
    const mask = `"${strings.push({ text, interpolationPattern: interpolates ? INTERPOLATION_PATTERNS[language] : undefined }) - 1}"`
    return operator.endsWith('x') || (quote === '`' && language !== 'javascript') ? ` system(${mask})` : mask
  }
  const code =
    language === 'javascript' ? maskJavaScript(source, maskToken) : source.replace(LEXERS[language], maskToken)
  const getModuleName = (_: string, index: string) =>
    strings[Number(index)]?.text.replace(/^node:|\/promises$|\W/g, '') ?? ''
  return {
    code: code.replace(INLINE_IMPORT, getModuleName).replace(PARENTHESIZED_MODULE, '$1'),
    strings,
    language,
    sourceLength: source.length,
  }
}

/** A longer argument list is assumed to be data, not a path or command. */
const MAX_EXPRESSION_LENGTH = 2000

/** Splits `code` from `start` at each top-level `separators` character, up to the end of the bracket or statement. */
export function splitExpression(code: string, start: number, separators: string): string[] {
  const isEnclosed = '(['.includes(code[start - 1] ?? ' ')
  const end = Math.min(code.length, start + MAX_EXPRESSION_LENGTH)
  const parts: string[] = []
  let from = start
  let index = start
  for (let depth = 0; index < end; index++) {
    const character = code.charAt(index)
    if ('([{'.includes(character)) depth++
    else if (')]}'.includes(character) && --depth < 0) break
    else if (depth > 0) continue
    else if (character === ';' || (character === '\n' && !isEnclosed)) break
    else if (separators.includes(character)) {
      parts.push(code.slice(from, index).trim())
      from = index + 1
    }
  }
  return [...parts, code.slice(from, index).trim()].filter((part) => part !== '')
}
