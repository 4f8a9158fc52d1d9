import { toSingleLine } from '@dsh-belay/core-engine/internal'

/** `line` and `column` are 1-based. */
export interface Diagnostic {
  line: number
  column: number
  message: string
}

/** Returns the syntax errors in `text` without executing it. Throws if `text` cannot be checked. */
export type Parser = (text: string, path: string) => Promise<Diagnostic[]>

/** Errors beyond this count are usually cascades of the first ones. */
export const MAX_ERRORS = 200

export function createDiagnostic(text: string, offset: number, message: string): Diagnostic {
  let [line, lineStart] = [1, 0]
  for (let end = text.indexOf('\n'); end >= 0 && end < offset; end = text.indexOf('\n', lineStart)) {
    line++
    lineStart = end + 1
  }
  return { line, column: offset - lineStart + 1, message }
}

export function formatDiagnostics(name: string, diagnostics: readonly Diagnostic[]): string[] {
  return diagnostics.map(({ line, column, message }) => toSingleLine(`${name}:${line}:${column}: ${message}`, 400))
}

export function truncateLines(lines: readonly string[], maxLines: number): string[] {
  return lines.length > maxLines ? [...lines.slice(0, maxLines), `… and ${lines.length - maxLines} more`] : [...lines]
}
