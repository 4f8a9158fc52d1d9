import { readFileSync, statSync } from 'node:fs'
import { getErrorMessage, toSingleLine } from '@dsh-belay/core-engine/internal'
import type { Diagnostic } from './diagnostic.ts'
import { findDialect } from './dialects.ts'
import { findParser } from './languages.ts'

const MAX_FILE_BYTES = 2 * 2 ** 20

/** `isOutOfScope` means that the file may be in a language for which there is no checker. */
type UncheckedResult = { kind: 'unchecked'; reason: string; isOutOfScope?: boolean }
export type SyntaxCheckResult = { kind: 'checked'; diagnostics: Diagnostic[] } | UncheckedResult

const NO_CHECKER: UncheckedResult = {
  kind: 'unchecked',
  reason: 'there is no checker for this kind of file',
  isOutOfScope: true,
}

const decoder = new TextDecoder()

/** Decodes UTF-8, removes a byte order mark and converts CRLF to LF. */
export function decodeText(bytes: Uint8Array): string {
  return decoder.decode(bytes).replaceAll('\r\n', '\n')
}

export function readText(path: string): string | UncheckedResult {
  const createUncheckedResult = (reason: string): UncheckedResult => ({ kind: 'unchecked', reason })
  try {
    const stats = statSync(path, { throwIfNoEntry: false })
    if (!stats?.isFile()) return createUncheckedResult(stats ? 'it is not a file' : 'it does not exist')
    if (stats.size > MAX_FILE_BYTES) return createUncheckedResult(`it is larger than ${MAX_FILE_BYTES / 2 ** 20} MiB`)
    const bytes = readFileSync(path)
    return bytes.includes(0) ? createUncheckedResult('it is binary or UTF-16') : decodeText(bytes)
  } catch (error) {
    return createUncheckedResult(getErrorMessage(error))
  }
}

export async function checkText(
  path: string,
  text: string,
  parser = findParser(path, text),
): Promise<SyntaxCheckResult> {
  if (!parser) return NO_CHECKER
  try {
    const diagnostics = await parser(text, path)
    const dialect = diagnostics.length > 0 && (await findDialect({ path, text, parser, diagnostics }))
    return dialect
      ? { kind: 'unchecked', reason: `it may be ${dialect}`, isOutOfScope: true }
      : { kind: 'checked', diagnostics }
  } catch (error) {
    return { kind: 'unchecked', reason: toSingleLine(getErrorMessage(error), 200) }
  }
}

export async function checkFile(path: string): Promise<SyntaxCheckResult> {
  const text = readText(path)
  return typeof text === 'string' ? checkText(path, text) : text
}
