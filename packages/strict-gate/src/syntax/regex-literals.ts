import { getErrorMessage } from '@dsh-belay/core-engine/internal'
import type { ParserOptions } from 'oxc-parser'
import { createDiagnostic, type Diagnostic, MAX_ERRORS } from './diagnostic.ts'
import { parseWithOxc } from './oxc.ts'

/** Matches possible regex literals, including those inside strings and comments. Matches may overlap. */
const REGEX_CANDIDATE =
  /\/(?<=(?:^|[(,=:[!&|?{;>]|\b(?:return|case))[ \t]{0,80}\/)(?![/*])(?=((?:[^\\/[\n]|\\.|\[(?:[^\\\]\n]|\\.){0,400}\]){1,400})\/([dgimsuvy]*)(?![\w$]))/gm

/** Finds invalid regex literals in `text`, which must parse. oxc validates only flags, so V8 compiles each pattern. */
export async function findInvalidRegexes(text: string, options: ParserOptions): Promise<Diagnostic[]> {
  // Most files have no invalid candidate, and need no AST.
  if (!text.matchAll(REGEX_CANDIDATE).some(([, pattern = '', flags = '']) => getRegexError(pattern, flags))) return []
  const { regexLiterals } = await parseWithOxc({ text, options, listsRegexLiterals: true })
  return regexLiterals
    .map(({ start, pattern, flags }) => ({ start, message: getRegexError(pattern, flags) ?? '' }))
    .filter(({ message }) => message !== '')
    .slice(0, MAX_ERRORS)
    .map(({ start, message }) => createDiagnostic(text, start, message))
}

function getRegexError(pattern: string, flags: string): string | undefined {
  try {
    new RegExp(pattern, flags)
    return undefined
  } catch (error) {
    // V8's message includes the whole pattern before the reason.
    return `Invalid regular expression: ${getErrorMessage(error).split(': ').at(-1)}`
  }
}
