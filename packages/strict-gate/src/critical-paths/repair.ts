import type { Effect } from '@dsh-belay/core-engine/api'
import { applyTextEdit } from '@dsh-belay/core-engine/internal'
import { checkText } from '../syntax/check.ts'

const TOKEN = /[\p{L}\p{N}_$]+|\n|[^\S\n]+|./gu
/** Enough to close a few brackets or complete an expression, but too few to add a function. */
const MAX_REPAIR_TOKENS = 12
const MAX_WHITESPACE_EDITS = 60

/** Applies `effect` to `text`. Returns `undefined` if the result is unknown or the tool would reject the edit. */
export function predictText(text: string, effect: Effect): string | undefined {
  if (effect.kind !== 'write') return undefined
  const normalizeLineEndings = (part: string) => part.replaceAll('\r\n', '\n')
  if (effect.edit) {
    try {
      return normalizeLineEndings(applyTextEdit(text, effect.edit))
    } catch {
      return undefined
    }
  }
  if (effect.text === undefined) return undefined
  if (effect.mode === 'append') return text + normalizeLineEndings(effect.text)
  return effect.mode === 'replace' ? normalizeLineEndings(effect.text).replace(/^\ufeff/, '') : undefined
}

/** One changed token or one unchanged range. Either side may be empty. */
interface DiffSegment {
  before: string
  after: string
}

const isSignificant = ({ before, after }: DiffSegment) => before.trim() !== after.trim()

/**
 * Whether the change only fixes syntax errors: it is small, and reverting any range of its edits leaves more errors.
 */
export async function isRepair(path: string, before: string, after: string): Promise<boolean> {
  const countErrors = async (text: string) => {
    const check = await checkText(path, text)
    return check.kind === 'checked' ? check.diagnostics.length : Number.NaN
  }
  const errorsBefore = await countErrors(before)
  if (!errorsBefore) return false
  const errorsAfter = await countErrors(after)
  const segments = errorsAfter < errorsBefore ? await diffTokens(before, after) : undefined
  const edits = segments?.flatMap((segment, index) => (isSignificant(segment) ? index : [])) ?? []
  if (!segments || edits.length > MAX_REPAIR_TOKENS) return false
  for (const [editIndex, first] of edits.entries()) {
    for (const last of edits.slice(editIndex)) {
      const partiallyReverted = segments.map((segment, index) =>
        index >= first && index <= last ? segment.before : segment.after,
      )
      if (!((await countErrors(partiallyReverted.join(''))) > errorsAfter)) return false
    }
  }
  return true
}

/** Returns `undefined` if the edit distance exceeds the limit. A replaced token is one segment. */
async function diffTokens(before: string, after: string): Promise<DiffSegment[] | undefined> {
  const { diffArrays } = await import('diff')
  const tokenize = (text: string): string[] => text.match(TOKEN) ?? []
  const parts = diffArrays(tokenize(before), tokenize(after), {
    maxEditLength: MAX_REPAIR_TOKENS + MAX_WHITESPACE_EDITS,
  })
  return parts?.flatMap((part, index) => {
    if (!part.added && !part.removed) return { before: part.value.join(''), after: part.value.join('') }
    if (part.added && parts[index - 1]?.removed) return []
    const next = parts[index + 1]
    const [removedTokens, addedTokens] = part.added ? [[], part.value] : [part.value, next?.added ? next.value : []]
    const length = Math.max(removedTokens.length, addedTokens.length)
    return Array.from({ length }, (_, tokenIndex) => ({
      before: removedTokens[tokenIndex] ?? '',
      after: addedTokens[tokenIndex] ?? '',
    }))
  })
}
