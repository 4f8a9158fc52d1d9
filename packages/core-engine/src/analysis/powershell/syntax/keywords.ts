import { parseValue } from './commands.ts'
import type { Cursor } from './cursor.ts'
import { parseType } from './expressions.ts'
import { parseBlock, parseGroup, parseParameters, parseStatement } from './statements.ts'
import { parseVariable } from './strings.ts'
import type { Block, Node } from './tree.ts'

const KEYWORD = /[a-z]+(?=[\s({;})]|$)/iy
const EMPTY_GROUP: Node = { type: 'group', body: [] }

const KEYWORDS = new Map<string, (cursor: Cursor) => Node>([
  ['if', parseIf],
  ['foreach', parseForeach],
  ['for', parseLoop],
  ['while', parseLoop],
  ['do', parseDo],
  ['switch', parseSwitch],
  ['try', parseTry],
  ['trap', (cursor) => createBranchesNode([parseHandler(cursor)])],
  ['function', parseFunction],
  ['filter', parseFunction],
  ['class', parseClass],
  ['enum', parseEnum],
  ...['begin', 'process', 'end', 'dynamicparam'].map((name) => [name, parseInlineBlock] as const),
  ...['return', 'throw', 'exit'].map((name) => [name, parseJump] as const),
  ...['break', 'continue'].map((name) => [name, parseLabel] as const),
])

/** Parses a keyword statement, or returns `undefined` if `cursor` is not at a keyword. */
export function parseKeyword(cursor: Cursor): Node | undefined {
  const start = cursor.offset
  cursor.consumePattern(/:\w+\s+/y)
  const parse = KEYWORDS.get(cursor.consumePattern(KEYWORD)?.toLowerCase() ?? '')
  if (parse) return parse(cursor)
  cursor.offset = start
  return undefined
}

function createBranchesNode(parts: Node[], isLoop = false): Node {
  return { type: 'branches', parts, isLoop }
}

function parseBracedBlock(cursor: Cursor): Block {
  cursor.expectText('{')
  return parseBlock(cursor)
}

/** Parses a block that executes inline, as opposed to a script block value. */
function parseInlineBlock(cursor: Cursor): Node {
  return { type: 'group', body: parseBracedBlock(cursor).body }
}

function parseCondition(cursor: Cursor): Node {
  cursor.expectText('(')
  return { type: 'cast', name: 'void', value: parseGroup(cursor) }
}

function parseIf(cursor: Cursor): Node {
  const parts = [parseCondition(cursor), parseInlineBlock(cursor)]
  while (cursor.consumeAcrossLines(/elseif\b/iy)) parts.push(parseCondition(cursor), parseInlineBlock(cursor))
  if (cursor.consumeAcrossLines(/else\b/iy)) parts.push(parseInlineBlock(cursor))
  return createBranchesNode(parts)
}

function parseForeach(cursor: Cursor): Node {
  cursor.expectText('(')
  const variable = parseVariable(cursor.skipLines()) ?? cursor.throwSyntaxError('expected a loop variable')
  if (!cursor.skipLines().consumePattern(/in\b/iy)) cursor.throwSyntaxError('expected in')
  return { type: 'foreach', variable: variable.name, source: parseGroup(cursor), body: parseBracedBlock(cursor) }
}

function parseLoop(cursor: Cursor): Node {
  return createBranchesNode([parseCondition(cursor), parseInlineBlock(cursor)], true)
}

function parseDo(cursor: Cursor): Node {
  const body = parseInlineBlock(cursor)
  if (!cursor.consumeAcrossLines(/(?:while|until)\b/iy)) cursor.throwSyntaxError('expected while or until')
  return createBranchesNode([body, parseCondition(cursor)], true)
}

function parseSwitch(cursor: Cursor): Node {
  const parts: Node[] = []
  while (cursor.skipLines().nextCharacter !== '{') parts.push({ type: 'cast', name: 'void', value: parseValue(cursor) })
  cursor.expectText('{')
  while (!cursor.skipLines().acceptText('}')) {
    if (!cursor.acceptText(';'))
      parts.push({ type: 'cast', name: 'void', value: parseValue(cursor) }, parseInlineBlock(cursor))
  }
  return createBranchesNode(parts)
}

function parseHandler(cursor: Cursor): Node {
  while (cursor.skipLines().nextCharacter === '[') {
    parseType(cursor)
    cursor.skipLines().acceptText(',')
  }
  return parseInlineBlock(cursor)
}

function parseTry(cursor: Cursor): Node {
  const body = [parseInlineBlock(cursor)]
  while (cursor.consumeAcrossLines(/catch\b/iy)) body.push(createBranchesNode([parseHandler(cursor)]))
  if (cursor.consumeAcrossLines(/finally\b/iy)) body.push(parseInlineBlock(cursor))
  return { type: 'group', body }
}

function parseFunction(cursor: Cursor): Node {
  const name = cursor.skipLines().consumePattern(/[^\s({]+/y) ?? cursor.throwSyntaxError('expected a function name')
  const parameters = cursor.skipLines().acceptText('(') ? parseParameters(cursor) : undefined
  const body = parseBracedBlock(cursor)
  return {
    type: 'function',
    name: name.toLowerCase().replace(/^\w+:/, ''),
    body: { ...body, ...(parameters && { parameters }) },
  }
}

/** Method calls are not resolved, so each method body is treated as conditionally executed. */
function parseClass(cursor: Cursor): Node {
  const parts: Node[] = []
  cursor.consumePattern(/[^{]*/y)
  cursor.expectText('{')
  while (!cursor.skipLines().acceptText('}')) {
    if (cursor.consumePattern(/;|(?:static|hidden)\b/iy)) continue
    if (cursor.nextCharacter === '[') parseType(cursor)
    else if (cursor.consumePattern(/\w+\s*\(/y)) {
      parseParameters(cursor)
      if (cursor.consumeAcrossLines(/:\s*base\s*\(/iy)) parts.push(parseGroup(cursor))
      parts.push(parseInlineBlock(cursor))
    } else parts.push(parseStatement(cursor))
  }
  return createBranchesNode(parts)
}

function parseEnum(cursor: Cursor): Node {
  return cursor.consumePattern(/[^{]*\{[^}]*\}/y) ? EMPTY_GROUP : cursor.throwSyntaxError('unclosed enum')
}

function parseJump(cursor: Cursor): Node {
  return cursor.skipBlanks().isAtPattern(/[\r\n;})]|$/y) ? EMPTY_GROUP : parseStatement(cursor)
}

function parseLabel(cursor: Cursor): Node {
  cursor.skipBlanks().consumePattern(/\$?\w+/y)
  return EMPTY_GROUP
}
