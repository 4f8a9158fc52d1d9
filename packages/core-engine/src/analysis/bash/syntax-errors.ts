import { spawnSync } from 'node:child_process'
import { forEachChild, type ParsedScript, parse, type SyntaxNode } from 'unbash'
import { findExecutable } from '../../paths/executables.ts'

const TIMEOUT_MS = 2000
const SYNTAX_ERROR_EXIT_CODE = 2
/** `-n` parses without executing, and `-t` stops after the first complete command. */
const PARSE_ONLY_ARGS = ['--norc', '--noprofile', '-n', '-t', '-O', 'extglob']
/** Commands that can change how bash parses the following lines. */
const PARSER_SETTING = /\b(?:alias|shopt|posix|POSIXLY_CORRECT|BASH_COMPAT|source|eval)\b|(?:^|[\s;&|(])\.\s/
/** Blank lines and comment lines. */
const LEADING_TRIVIA = /^(?:[ \t]*(?:#.*)?\n)*/

const SUBSTITUTION = /[$<>]\(|\$\{\s/

/** Returns the offset of the first syntax error in `source`, of which `script` is the parse result. */
export function findSyntaxError(source: string, script: ParsedScript): number | undefined {
  let offset = script.errors?.[0]?.pos
  if (offset !== undefined || !/\(|\$\{\s/.test(source)) return offset
  // The parser reports a substitution's errors only on its own node, and skips a `(` after a command's name.
  const visitNode = (node: SyntaxNode): void => {
    if (offset !== undefined || node.type === 'HereDoc' || (node.type === 'Word' && !SUBSTITUTION.test(node.text)))
      return
    if (node.type === 'Script' && node.errors?.length) offset = node.pos
    else if (node.type === 'Command' && node.name && /^[ \t]*\(/.test(source.slice(node.name.end, node.end)))
      offset = node.name.end
    else forEachChild(node, visitNode)
  }
  visitNode(script)
  return offset
}

/**
 * Returns the lines of `source` that bash executes before it stops at the syntax error at `errorOffset`. Returns
 * `undefined` unless bash itself confirms the error, because the analyzer's parser may reject valid syntax.
 */
export function findExecutedPrefix(
  source: string,
  { commands }: ParsedScript,
  errorOffset: number,
): string | undefined {
  // On Windows, the `bash` on PATH may start WSL.
  if (process.platform === 'win32' || /[\r\0]/.test(source)) return undefined
  const strayToken = commands.some(({ pos, end }) => pos <= errorOffset && errorOffset <= end)
    ? []
    : [{ pos: errorOffset }]
  const lineOffsets = [...commands, ...strayToken].flatMap(({ pos }) => {
    const lineOffset = source.lastIndexOf('\n', pos) + 1
    return pos <= errorOffset && source.slice(lineOffset, pos).trim() === '' ? lineOffset : []
  })
  const prefix = source.slice(0, lineOffsets.findLast((offset) => !parse(source.slice(0, offset)).errors?.length) ?? 0)
  const remainder = source.slice(prefix.length).replace(LEADING_TRIVIA, '')
  // A backslash at the end of `prefix` joins it to the line with the error.
  if (PARSER_SETTING.test(prefix) || prefix.endsWith('\\\n')) return undefined
  return isRejectedByBash(remainder) ? prefix : undefined
}

function isRejectedByBash(input: string): boolean {
  const bash = findExecutable('bash')
  if (!bash) return false
  // An empty environment keeps bash from loading `BASH_ENV` and exported functions.
  const { status } = spawnSync(bash, PARSE_ONLY_ARGS, {
    input,
    env: {},
    timeout: TIMEOUT_MS,
    stdio: ['pipe', 'ignore', 'ignore'],
  })
  return status === SYNTAX_ERROR_EXIT_CODE
}
