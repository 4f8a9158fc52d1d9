import { parseCommand, parseRedirects } from './commands.ts'
import { Cursor } from './cursor.ts'
import { createNumberPattern, createUnaryPattern, parseExpression, parseType } from './expressions.ts'
import { parseKeyword } from './keywords.ts'
import { parseVariable, QUOTE } from './strings.ts'
import type { Block, Node, Parameter, PipelineStage, Redirect } from './tree.ts'

const PARAM_BLOCK = /param\s*\(/iy
const ATTRIBUTE = /\[\s*[\w.]+\s*\(/y
const ASSIGNMENT = /(?:[-+*/%]|\?\?)?=/y
const INVOKE = /&(?!&)|\.(?=[\s$({'"])/y

/** Throws a `PowerShellSyntaxError` that names the line. */
export function parsePowerShell(source: string): Block {
  return parseBody(new Cursor(source), '')
}

/** `cursor` must be after the opening brace. */
export function parseBlock(cursor: Cursor): Block {
  return parseBody(cursor, '}')
}

/** `cursor` must be after the opening parenthesis. */
export function parseGroup(cursor: Cursor): Node {
  return { type: 'group', body: parseStatements(cursor, ')') }
}

function parseBody(cursor: Cursor, closingDelimiter: string): Block {
  while (cursor.skipLines().consumePattern(/using\s+(?:namespace|module|assembly)\s[^\r\n;]*;?/iy));
  // An attribute has no effect, whether it belongs to the block or to the first statement.
  while (cursor.skipLines().isAtPattern(ATTRIBUTE)) cursor.parseNested(() => parseType(cursor))
  const parameters = cursor.consumePattern(PARAM_BLOCK) ? parseParameters(cursor) : []
  return { type: 'block', parameters, body: parseStatements(cursor, closingDelimiter) }
}

/** `cursor` must be after the opening parenthesis. */
export function parseParameters(cursor: Cursor): Parameter[] {
  return cursor.parseNested(() => {
    const parameters: Parameter[] = []
    while (!cursor.skipLines().acceptText(')')) {
      if (parameters.length > 0) cursor.expectText(',')
      let isSwitch = false
      while (cursor.skipLines().nextCharacter === '[') isSwitch = parseType(cursor) === 'switch' || isSwitch
      const { name } = parseVariable(cursor) ?? cursor.throwSyntaxError('expected a parameter')
      const defaultValue = cursor.skipLines().acceptText('=') && parseExpression(cursor.skipLines(), false)
      parameters.push({ name, isSwitch, ...(defaultValue && { defaultValue }) })
    }
    return parameters
  })
}

function parseStatements(cursor: Cursor, closingDelimiter: string): Node[] {
  const body: Node[] = []
  while (cursor.skipLines().nextCharacter !== closingDelimiter) {
    if (cursor.nextCharacter === '') cursor.throwSyntaxError(`expected ${closingDelimiter}`)
    if (!cursor.acceptText(';')) body.push(parseStatement(cursor))
  }
  cursor.offset += closingDelimiter.length
  return body
}

export function parseStatement(cursor: Cursor): Node {
  return cursor.parseNested(() => parseKeyword(cursor) ?? parseChain(cursor))
}

function parseChain(cursor: Cursor): Node {
  const first = parsePipeline(cursor)
  const links = [first]
  const operators: string[] = []
  for (let operator = cursor.consumePattern(/&&|\|\|/y); operator; operator = cursor.consumePattern(/&&|\|\|/y)) {
    operators.push(operator)
    links.push(parsePipeline(cursor.skipLines()))
  }
  const isTerminated = cursor.acceptText('&') || cursor.isAtPattern(/[\r\n;)}]|$/y) || first.type === 'assign'
  if (!isTerminated) cursor.throwSyntaxError(`unexpected ${cursor.nextCharacter}`)
  return links.length === 1 ? first : { type: 'chain', links, operators }
}

function parsePipeline(cursor: Cursor): Node {
  const first = parseStage(cursor)
  const operator = first.node.type === 'command' ? undefined : cursor.consumePattern(ASSIGNMENT)
  if (operator) return { type: 'assign', target: first.node, operator, value: parseStatement(cursor.skipLines()) }
  const stages = [first]
  while (cursor.consumeAcrossLines(/\|(?!\|)/y)) stages.push(parseStage(cursor.skipLines()))
  return stages.length === 1 && first.redirects.length === 0 ? first.node : { type: 'pipeline', stages }
}

function parseStage(cursor: Cursor): PipelineStage {
  const isExpression =
    cursor.isAtPattern(/[$@([{]/y) ||
    cursor.isAtPattern(QUOTE) ||
    cursor.isAtPattern(createUnaryPattern) ||
    cursor.isAtPattern(createNumberPattern)
  if (cursor.consumePattern(INVOKE) || !isExpression) return parseCommand(cursor)
  const node = parseExpression(cursor)
  const redirects: Redirect[] = []
  parseRedirects(cursor, redirects)
  return { node, redirects }
}
