import type { Cursor } from './cursor.ts'
import { parseBlock, parseGroup, parseStatement } from './statements.ts'
import { parseString, parseVariable, QUOTE } from './strings.ts'
import type { Node } from './tree.ts'

export const createNumberPattern = () =>
  /(?:0x[\da-f]+|0b[01]+|(?:\d+(?:\.(?!\.)\d*)?|\.\d+)(?:e[+-]?\d+)?)(?:u?[lsy]|[udn])?(?:[kmgtp]b)?(?![\p{L}\p{N}_])/iuy
export const createUnaryPattern = () => /[-–—―](?:not|bnot|[ic]?split|join)\b|\+\+|--|[-–—―+](?![\p{L}])|[!,]/iuy
const BINARY =
  /[-–—―](?:[ic]?(?:eq|ne|[gl][te]|(?:not)?(?:like|match|contains|in)|replace|split)|is(?:not)?|as|f|join|b?(?:and|x?or)|sh[lr])(?![a-z])|\.\.|(?:\?\?|[-–—―+/%]|\*(?!>))(?!=)/iy
const PRECEDENCE = new Map(
  [['-and', '-or', '-xor'], [], ['+', '-'], ['*', '/', '%'], ['-f'], ['..']].flatMap((operators, level) =>
    operators.map((operator) => [operator, level] as const),
  ),
)
const COMPARISON_PRECEDENCE = 1
const createNamePattern = () => /[\p{L}_][\p{L}\p{N}_]*/uy
const createTypeNamePattern = () => /[\p{L}_][\p{L}\p{N}_.+`]*/uy
const createAccessPattern = () => /(?:\??\.|::)(?:[\r\n]\s*)?(?=[\p{L}_$('"])/uy
const CASTABLE = /[$@(['"‘“{\d!]|[-+][\d$(]|-(?:not|join|split)\b/iy

/** `allowCommas` is false in method arguments, where a comma is a separator and not the array operator. */
export function parseExpression(cursor: Cursor, allowCommas = true): Node {
  const condition = parseBinary(cursor, 0, allowCommas)
  if (!cursor.skipBlanks().consumePattern(/\?(?!\?)/y)) return condition
  return cursor.parseNested(() => {
    const consequent = parseExpression(cursor.skipLines(), allowCommas)
    cursor.expectText(':')
    return {
      type: 'operation',
      operator: '?',
      operands: [condition, consequent, parseExpression(cursor.skipLines(), allowCommas)],
    }
  })
}

function normalizeOperator(rawText: string): string {
  return rawText.toLowerCase().replace(/^[–—―]/, '-')
}

function parseBinary(cursor: Cursor, minPrecedence: number, allowCommas: boolean): Node {
  return cursor.parseNested(() => {
    let left = parseList(cursor, allowCommas)
    for (;;) {
      const start = cursor.skipBlanks().offset
      const operator = normalizeOperator(cursor.consumePattern(BINARY) ?? '')
      const precedence = PRECEDENCE.get(operator) ?? COMPARISON_PRECEDENCE
      if (operator === '' || precedence < minPrecedence) {
        cursor.offset = start
        return left
      }
      const right = parseBinary(cursor.skipLines(), precedence + 1, allowCommas)
      if (left.type === 'operation' && left.operator === operator && left.operands.length > 1) left.operands.push(right)
      else {
        cursor.incrementDepth()
        left = { type: 'operation', operator, operands: [left, right] }
      }
    }
  })
}

function parseList(cursor: Cursor, allowCommas: boolean): Node {
  const first = parseUnary(cursor)
  const items = [first]
  while (allowCommas && cursor.skipBlanks().acceptText(',')) items.push(parseUnary(cursor.skipLines()))
  return items.length === 1 ? first : { type: 'list', items }
}

function parseUnary(cursor: Cursor): Node {
  const operator = cursor.consumePattern(createUnaryPattern)
  if (operator !== undefined) {
    const operands = [cursor.parseNested(() => parseUnary(cursor.skipLines()))]
    return operator === ','
      ? { type: 'list', items: operands }
      : { type: 'operation', operator: normalizeOperator(operator), operands }
  }
  if (cursor.nextCharacter !== '[') {
    const operand = parseOperand(cursor)
    const step = cursor.skipBlanks().consumePattern(/\+\+|--/y)
    return step ? { type: 'operation', operator: step, operands: [operand] } : operand
  }
  const name = parseType(cursor)
  if (cursor.isAtPattern(createAccessPattern) || !cursor.skipBlanks().isAtPattern(CASTABLE))
    return parseAccesses(cursor, { type: 'type', name })
  return { type: 'cast', name, value: cursor.parseNested(() => parseUnary(cursor)) }
}

/** Parses a bracketed type or attribute. Returns its name without `System.` and type arguments. */
export function parseType(cursor: Cursor): string {
  cursor.expectText('[')
  const name =
    cursor.skipBlanks().consumePattern(createTypeNamePattern) ?? cursor.throwSyntaxError('expected a type name')
  let bracketDepth = 1
  while (bracketDepth > 0) {
    cursor.skipLines()
    if (cursor.isAtPattern(QUOTE)) parseString(cursor)
    else if (cursor.acceptText('{')) parseBlock(cursor)
    else if (cursor.acceptText('[')) bracketDepth++
    else if (cursor.acceptText(']')) bracketDepth--
    else if (cursor.nextCharacter === '') cursor.throwSyntaxError('unclosed [')
    else cursor.offset++
  }
  return name.toLowerCase().replace(/^system\./, '')
}

/** Parses a primary expression and the member accesses and indexes that follow it. */
export function parseOperand(cursor: Cursor): Node {
  return parseAccesses(cursor, parsePrimary(cursor))
}

function parsePrimary(cursor: Cursor): Node {
  if (cursor.consumePattern(/[$@]?\(/y)) return parseGroup(cursor)
  if (cursor.acceptText('@{')) return cursor.parseNested(() => parseTable(cursor))
  if (cursor.acceptText('{')) return parseBlock(cursor)
  if (cursor.isAtPattern(QUOTE)) return parseString(cursor)
  return (
    parseVariable(cursor) ?? {
      type: 'text',
      value: cursor.consumePattern(createNumberPattern) ?? cursor.throwSyntaxError('expected an expression'),
    }
  )
}

function parseAccesses(cursor: Cursor, first: Node): Node {
  return cursor.parseNested(() => {
    for (let owner = first; ; cursor.incrementDepth()) {
      if (cursor.consumePattern(/\??\[/y)) {
        owner = { type: 'index', owner, index: parseExpression(cursor.skipLines()) }
        cursor.expectText(']')
      } else if (cursor.consumePattern(createAccessPattern)) owner = parseMember(cursor, owner)
      else return owner
    }
  })
}

function parseName(cursor: Cursor): Node | undefined {
  const value = cursor.consumePattern(createNamePattern)
  return value === undefined ? undefined : { type: 'text', value }
}

function parseMember(cursor: Cursor, owner: Node): Node {
  const name = parseName(cursor) ?? parsePrimary(cursor)
  if (cursor.acceptText('{')) return { type: 'member', owner, name, args: [parseBlock(cursor)] }
  if (!cursor.acceptText('(')) return { type: 'member', owner, name }
  const args: Node[] = []
  while (!cursor.skipLines().acceptText(')')) {
    if (args.length > 0) cursor.expectText(',')
    args.push(parseExpression(cursor.skipLines(), false))
  }
  return { type: 'member', owner, name, args }
}

function parseTable(cursor: Cursor): Node {
  const entries: [Node, Node][] = []
  while (!cursor.skipLines().acceptText('}')) {
    if (cursor.acceptText(';')) continue
    const key = parseName(cursor) ?? parseUnary(cursor)
    cursor.expectText('=')
    entries.push([key, parseStatement(cursor.skipLines())])
  }
  return { type: 'table', entries }
}
