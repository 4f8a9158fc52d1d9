import type { Cursor } from './cursor.ts'
import { parseOperand } from './expressions.ts'
import { appendPart, parseExpansion, parseString, QUOTE, toStringNode } from './strings.ts'
import type { Argument, Node, PipelineStage, Redirect } from './tree.ts'

const COMMAND_END = /[\r\n;|&)}]|$/y
const WORD_END = /[\s;|&(){},]|`[\r\n]|$/y
const WORD_RUN = /[^\s;|&(){},`$'‘’‚‛"“”„]+/y
const PARAMETER = () => /[-–—―][\p{L}_?][^\s;|&(){},:'"`$=]*(?::|(?=[\s;|&(){},]|`[\r\n]|$))/uy
const SPLAT = () => /@[\p{L}\p{N}_:]+(?=[\s;|&)}]|$)/uy
const ENCLOSED = /[({]|[$@]\(|@\{/y
const MERGE = /[1-6*]>&[12]/y
const REDIRECT = /[1-6*]?>>?/y
const STOP_PARSING = /--%[^\S\r\n][^\r\n|]*/y

/** Parses a command and its arguments. `cursor` must be at the command name, after any `&` or `.`. */
export function parseCommand(cursor: Cursor): PipelineStage {
  const name = parseValue(cursor.skipBlanks())
  const args: Argument[] = []
  const redirects: Redirect[] = []
  while (!parseRedirects(cursor, redirects).isAtPattern(COMMAND_END)) {
    const verbatim = cursor.consumePattern(STOP_PARSING)
    if (verbatim === undefined) args.push(parseArgument(cursor))
    else for (const [word] of verbatim.slice(3).matchAll(/(?:"[^"]*"|\S)+/g)) args.push(parseVerbatimWord(word))
  }
  return { node: { type: 'command', name, args }, redirects }
}

function parseVerbatimWord(word: string): Node {
  return { type: 'text', value: word.replaceAll('"', '') }
}

export function parseRedirects(cursor: Cursor, redirects: Redirect[]): Cursor {
  for (;;) {
    if (cursor.skipBlanks().consumePattern(MERGE)) continue
    const operator = cursor.consumePattern(REDIRECT)
    if (operator === undefined) return cursor
    const target = parseValue(cursor.skipBlanks())
    redirects.push({ append: operator.endsWith('>>'), redirectsStdout: !/[2-6]/.test(operator), target })
  }
}

function parseArgument(cursor: Cursor): Argument {
  if (cursor.nextCharacter === '<') cursor.throwSyntaxError('PowerShell has no < redirection')
  const splat = cursor.consumePattern(SPLAT)
  if (splat) return { type: 'splat', name: splat.slice(1).toLowerCase() }
  const parameter = cursor.consumePattern(PARAMETER)
  if (parameter === undefined) return parseValues(cursor)
  if (!parameter.endsWith(':')) return { type: 'parameter', name: parameter.slice(1) }
  return { type: 'parameter', name: parameter.slice(1, -1), value: parseValues(cursor.skipBlanks()) }
}

function parseValues(cursor: Cursor): Node {
  cursor.acceptText(',')
  const first = parseValue(cursor.skipBlanks())
  const items = [first]
  while (cursor.skipBlanks().acceptText(',')) items.push(parseValue(cursor.skipLines()))
  return items.length === 1 ? first : { type: 'list', items }
}

/** Parses one value in argument mode, where an unquoted word is an expandable string. */
export function parseValue(cursor: Cursor): Node {
  if (cursor.isAtPattern(ENCLOSED) || cursor.isAtPattern(QUOTE)) return parseOperand(cursor)
  if (cursor.isAtPattern(WORD_END))
    cursor.throwSyntaxError(cursor.nextCharacter === '' ? 'unexpected end' : 'expected a value')
  if (cursor.isAtPattern(/\$(?:[\p{L}\p{N}_:]+|\{[^}]{1,255}\})(?:[.[\s;|&(){},>]|\?\.|$)/uy))
    return parseOperand(cursor)
  const parts: Node[] = []
  while (!cursor.isAtPattern(WORD_END)) {
    appendPart(
      parts,
      cursor.consumePattern(WORD_RUN) ?? (cursor.isAtPattern(QUOTE) ? parseString(cursor) : parseExpansion(cursor)),
    )
  }
  return toStringNode(parts)
}
