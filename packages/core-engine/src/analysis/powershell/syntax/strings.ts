import type { Cursor } from './cursor.ts'
import { parseGroup } from './statements.ts'
import type { Node } from './tree.ts'

// PowerShell treats typographic quotes as ASCII quotes.
export const QUOTE = /['‘’‚‛"“”„]|@['"][^\S\r\n]*[\r\n]/y
const SINGLE = /['‘’‚‛]/y
const DOUBLE = /["“”„]/y
const SINGLE_RUN = /[^'‘’‚‛]+/y
const EXPANDING_RUN = /[^"“”„`$\r\n]+/y
const HERE_START = /@['"][^\S\r\n]*(?:\r\n?|\n)/y
const HERE_END = /(?:\r\n?|\n|(?<=[\r\n]))"@/y
const LITERAL_HERE_BODY = /[\s\S]*?(?<=[\r\n])'@/y
const VARIABLE = () => /\$(?:\{[^}]{1,255}\}|(?:[\p{L}\p{N}_]+:(?=[\p{L}\p{N}_]))?[\p{L}\p{N}_]+|[$?^])/uy
const SCOPE = /^(?:script|global|local|private|using|variable):/
const CODE_POINT = /u\{(?:10|0?[\da-f])?[\da-f]{1,4}\}/iy
const ESCAPES = new Map(
  Object.entries({ 0: '\0', a: '\x07', b: '\b', e: '\x1b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' }),
)

export function parseVariable(cursor: Cursor): Extract<Node, { type: 'variable' }> | undefined {
  const rawText = cursor.consumePattern(VARIABLE)
  if (rawText === undefined) return undefined
  const name = rawText[1] === '{' ? rawText.slice(2, -1) : rawText.slice(1)
  return { type: 'variable', name: name.toLowerCase().replace(SCOPE, '') }
}

/** Parses a single- or double-quoted string or here-string. `cursor` must be at a match of `QUOTE`. */
export function parseString(cursor: Cursor): Node {
  const hereStringStart = cursor.consumePattern(HERE_START)
  if (hereStringStart?.[1] === '"')
    return parseExpandableString(cursor, () => cursor.consumePattern(HERE_END) !== undefined)
  if (hereStringStart !== undefined) {
    const body = cursor.consumePattern(LITERAL_HERE_BODY) ?? cursor.throwSyntaxError('unclosed here-string')
    return { type: 'text', value: body.replace(/(?:\r\n?|\n)?'@$/, '') }
  }
  if (cursor.consumePattern(DOUBLE)) return parseExpandableString(cursor, () => consumeClosingQuote(cursor, DOUBLE))
  cursor.offset++
  let value = ''
  while (!consumeClosingQuote(cursor, SINGLE)) value += cursor.consumePattern(SINGLE_RUN) ?? consumeCharacter(cursor)
  return { type: 'text', value }
}

/** Returns whether the string ends here. A doubled `quote` is an escape: only the first one is consumed. */
function consumeClosingQuote(cursor: Cursor, quote: RegExp): boolean {
  return cursor.consumePattern(quote) !== undefined && !cursor.isAtPattern(quote)
}

function consumeCharacter(cursor: Cursor): string {
  if (cursor.nextCharacter === '') cursor.throwSyntaxError('unclosed string')
  return cursor.source.charAt(cursor.offset++)
}

function parseExpandableString(cursor: Cursor, consumeTerminator: () => boolean): Node {
  const parts: Node[] = []
  while (!consumeTerminator()) appendPart(parts, cursor.consumePattern(EXPANDING_RUN) ?? parseExpansion(cursor))
  return toStringNode(parts)
}

/** Parses an escape, a variable or a subexpression; otherwise consumes one literal character. */
export function parseExpansion(cursor: Cursor): Node | string {
  if (cursor.acceptText('$(')) return parseGroup(cursor)
  if (!cursor.acceptText('`')) return parseVariable(cursor) ?? consumeCharacter(cursor)
  const codePoint = cursor.consumePattern(CODE_POINT)
  if (codePoint) return String.fromCodePoint(Number.parseInt(codePoint.slice(2), 16))
  const character = consumeCharacter(cursor)
  return ESCAPES.get(character) ?? character
}

export function appendPart(parts: Node[], part: Node | string): void {
  const last = parts.at(-1)
  const node: Node = typeof part === 'string' ? { type: 'text', value: part } : part
  if (last?.type === 'text' && node.type === 'text') last.value += node.value
  else parts.push(node)
}

export function toStringNode(parts: Node[]): Node {
  const [first = { type: 'text', value: '' }] = parts
  return parts.length <= 1 && first.type === 'text' ? first : { type: 'template', parts }
}
