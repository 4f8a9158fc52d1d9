import { posix } from 'node:path'
import type { FileChange, Gate } from '@dsh-belay/core-engine/api'
import { formatCount, toRelativePath, toSingleLine } from '@dsh-belay/core-engine/internal'
import type { IncrementCounter } from '../store/counters.ts'
import { decodeText, readText, type SyntaxCheckResult } from '../syntax/check.ts'
import { formatDiagnostics, truncateLines } from '../syntax/diagnostic.ts'
import { findIntroducedErrors } from '../syntax/introduced-errors.ts'
import { findParserByName } from '../syntax/languages.ts'

/** Limits the delay that a checkout or a code generator adds to its call's result. */
const MAX_FILES = 500
const TIME_BUDGET_MS = 5000
const EXCLUDED_DIRECTORY = /\/(?:node_modules|site-packages|\.git)\//
const CONFLICT_MARKER = /^<{7} /m

/** Appends the syntax errors that a call introduced to its result. */
export function createSyntaxGate({
  maxDiagnostics,
  incrementCounter,
}: {
  maxDiagnostics: number
  incrementCounter: IncrementCounter
}): Gate {
  return {
    name: 'strict-syntax',
    async after({ session, invocations }, { changes }) {
      const ranGit = invocations.some(({ program }) => program === 'git')
      const files = changes.filter(isCheckableChange)
      const errors: string[] = []
      const unchecked: string[] = []
      const deadline = performance.now() + TIME_BUDGET_MS
      for (const [index, change] of files.entries()) {
        if (index === MAX_FILES || performance.now() > deadline) {
          unchecked.unshift(`${formatCount(files.length - index, 'more changed file')}: too many for one call`)
          break
        }
        const name = toRelativePath(session.places.workspace, change.path)
        const check = await checkChange(change, changes, ranGit)
        if (check.kind === 'checked') errors.push(...formatDiagnostics(name, check.diagnostics))
        else if (!check.isOutOfScope && findParserByName(change.path))
          unchecked.push(toSingleLine(`${name}: ${check.reason}`, 400))
      }
      const lines = truncateLines(unchecked, maxDiagnostics).map((line) => `[belay:syntax] Unchecked: ${line}`)
      if (errors.length > 0) {
        incrementCounter(session, 'syntaxErrors', errors.length)
        const heading = `[belay:syntax] This change introduced ${formatCount(errors.length, 'syntax error')}:`
        lines.unshift(heading, ...truncateLines(errors, maxDiagnostics))
      }
      return lines.length > 0 ? { append: lines.join('\n') } : undefined
    },
  }
}

function isCheckableChange({ path, kind }: FileChange): boolean {
  if (kind === 'deleted' || EXCLUDED_DIRECTORY.test(path)) return false
  return findParserByName(path) !== undefined || posix.extname(path) === ''
}

async function checkChange(
  change: FileChange,
  changes: readonly FileChange[],
  ranGit: boolean,
): Promise<SyntaxCheckResult> {
  const text = readText(change.path)
  if (typeof text !== 'string') return text
  // A new empty file, as from `touch data.json`, is a placeholder and not an error.
  if (change.kind === 'created' && text === '') return { kind: 'checked', diagnostics: [] }
  // git reports its own conflicts.
  if (ranGit && CONFLICT_MARKER.test(text)) return { kind: 'checked', diagnostics: [] }
  return findIntroducedErrors(change.path, text, async () => {
    if (change.kind === 'modified') return readPreviousText(change)
    // A moved file has the same text as a deleted one, so its errors are not new.
    for (const other of changes.slice(0, MAX_FILES)) {
      const sameLanguage = other.kind === 'deleted' && posix.extname(other.path) === posix.extname(change.path)
      if (sameLanguage && (await readPreviousText(other)) === text) return text
    }
    return undefined
  })
}

export async function readPreviousText(change: FileChange): Promise<string | undefined> {
  const bytes = await change.before()
  return bytes && decodeText(bytes)
}
