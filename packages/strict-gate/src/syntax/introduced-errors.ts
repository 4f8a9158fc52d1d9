import { checkText, type SyntaxCheckResult } from './check.ts'
import type { Diagnostic } from './diagnostic.ts'
import { parseJson, parseJsonc } from './json.ts'
import { findParser } from './languages.ts'

/** Keys a diagnostic by its message and source line, which do not change when lines are inserted above it. */
function createDiagnosticKeyFunction(text: string): (diagnostic: Diagnostic) => string {
  const lines = text.split('\n')
  return ({ line, message }) => `${message.replace(/\d+/g, '')}\n${lines[line - 1]?.trim() ?? ''}`
}

/**
 * Returns the errors in `text` that the previous text did not have. Calls `loadPreviousText` only if there are errors.
 */
export async function findIntroducedErrors(
  path: string,
  text: string,
  loadPreviousText: () => Promise<string | undefined>,
): Promise<SyntaxCheckResult> {
  const currentResult = await checkText(path, text)
  if (currentResult.kind === 'unchecked' || currentResult.diagnostics.length === 0) return currentResult
  const previousText = await loadPreviousText()
  if (!previousText?.trim()) return currentResult
  const previousResult = await checkText(path, previousText)
  if (previousResult.kind === 'unchecked') return previousResult.isOutOfScope ? previousResult : currentResult
  if (previousResult.diagnostics.length === 0) return currentResult
  if (findParser(path, text) === parseJson && (await parseJsonc(previousText, path)).length === 0) {
    // The previous text had trailing commas, so assume that the file's consumer accepts JSONC.
    return checkText(path, text, parseJsonc)
  }
  const previousErrors = Map.groupBy(previousResult.diagnostics, createDiagnosticKeyFunction(previousText))
  const getDiagnosticKey = createDiagnosticKeyFunction(text)
  return {
    kind: 'checked',
    diagnostics: currentResult.diagnostics.filter(
      (diagnostic) => !previousErrors.get(getDiagnosticKey(diagnostic))?.pop(),
    ),
  }
}
