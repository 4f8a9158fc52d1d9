/** The lexical part of JavaScript and TypeScript, whose template literals nest. */

const STRING = String.raw`'(?:[^'\\\n]|\\[\s\S])*'?|"(?:[^"\\\n]|\\[\s\S])*"?`
const COMMENT = String.raw`//[^\n]*|/\*[\s\S]*?(?:\*/|$)`
const REGEXP = String.raw`/(?<=(?:^|[(,=~:!&|;?[{>]|\breturn)\s{0,40}/)(?:[^/\\\n[]|\\.|\[(?:[^\]\\\n]|\\.){0,200}\]){1,400}/`
const CODE_TOKEN = new RegExp(`${STRING}|${COMMENT}|${REGEXP}|[\`{}]`, 'g')
const TEMPLATE_TOKEN = /\\[\s\S]|`|\$\{/g

/** Rewrites that leave one spelling for each declaration, import and call. They apply to masked code. */
const REWRITES: readonly (readonly [RegExp, string])[] = [
  [/\bimport\s+(?:\*\s*as\s+)?(\w+|\{[^{}]*\})\s*from\s*("\d+")/g, 'const $1 = require($2)'],
  [/\b((?:const|let|var)\s+\w+)\s*:[^=;\n]{1,200}=(?!>)/g, '$1 ='],
  [
    /(?<=[\w")\]]) (?:as|satisfies) (?:const|any|unknown|string|typeof import\("\d+"\)|[A-Z][\w.]*)(?:\[\])?(?!\w)/g,
    '',
  ],
  [/(?<=[\w")\]])!(?!=)/g, ''],
  [/\?\.(?=\()|\?(?=\.\D)/g, ''],
  [/(?<=[\w)])\s*\n\s*\.(?=\w)/g, '.'],
]

/**
 * Replaces each string, template, comment and regular expression by what `maskToken` returns, and erases types.
 * The code inside `${…}` follows the rest, as statements of its own.
 */
export function maskJavaScript(source: string, maskToken: (token: string) => string): string {
  const substitutions: string[] = []
  let offset = 0

  function findToken(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = offset
    const match = pattern.exec(source)
    offset = match ? pattern.lastIndex : source.length
    return match
  }

  function readTemplate(): string {
    const start = offset - 1
    for (let match = findToken(TEMPLATE_TOKEN); match && match[0] !== '`'; match = findToken(TEMPLATE_TOKEN)) {
      if (match[0] === '${') substitutions.push(readCode(true))
    }
    return source.slice(start, offset)
  }

  function readCode(isSubstitution: boolean): string {
    let code = ''
    for (let braceDepth = 0; ;) {
      const start = offset
      const match = findToken(CODE_TOKEN)
      code += source.slice(start, match?.index)
      const token = match?.[0]
      if (token === undefined || (token === '}' && --braceDepth < 0 && isSubstitution)) return code
      if (token === '{') braceDepth++
      code += token === '{' || token === '}' ? token : maskToken(token === '`' ? readTemplate() : token)
    }
  }

  const code = [readCode(false), ...substitutions].join(';\n')
  return REWRITES.reduce((text, [pattern, replacement]) => text.replace(pattern, replacement), code)
}
