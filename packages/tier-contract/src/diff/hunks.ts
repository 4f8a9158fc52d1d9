import type { StructuredPatchHunk } from 'diff'
import { structuredPatch } from 'diff/lib/patch/create.js'

const CONTEXT_LINES = 3
/** Bounds the quadratic search for the shortest diff. Beyond this limit the diff is still correct, but not minimal. */
const MAX_EDIT_DISTANCE = 600

export interface Hunks {
  text: string
  added: number
  removed: number
}

/**
 * Computes the hunks of a unified diff. Lines end at LF and keep their CR, as in git. Only the differing range is split
 * into lines.
 */
export function computeHunks(before: string, after: string): Hunks {
  const minLength = Math.min(before.length, after.length)
  const prefixLength = findCommonLength(minLength, (from, to) => before.slice(from, to) === after.slice(from, to))
  const start = findLineStart(before, prefixLength)
  const sliceFromEnd = (text: string, from: number, to: number) => text.slice(text.length - to, text.length - from)
  const suffixLength = findCommonLength(
    minLength - start,
    (from, to) => sliceFromEnd(before, from, to) === sliceFromEnd(after, from, to),
  )
  const end = findLineEnd(before, before.length - suffixLength)
  let [contextStart, contextEnd] = [start, end]
  for (let line = 0; line < CONTEXT_LINES; line++) {
    contextStart = findLineStart(before, contextStart - 1)
    contextEnd = findLineEnd(before, contextEnd)
  }
  const leadingContext = before.slice(contextStart, start)
  const [oldText, newText] = [before.slice(start, end), after.slice(start, after.length - (before.length - end))]
  const options = { context: CONTEXT_LINES, maxEditLength: countUnmatchedLines(oldText, newText) + MAX_EDIT_DISTANCE }
  const patch = structuredPatch('', '', leadingContext + oldText, leadingContext + newText, '', '', options)
  const hunks = patch?.hunks ?? [createReplacementHunk(leadingContext, oldText, newText)]
  const lastHunk = hunks.at(-1)
  if (lastHunk) appendContext(lastHunk, before.slice(end, contextEnd))
  return formatHunks(hunks, countLinesBefore(before, contextStart))
}

/** Uses binary search, because comparing slices is much faster than comparing characters. */
function findCommonLength(maxLength: number, isSame: (from: number, to: number) => boolean): number {
  let [low, high] = [0, maxLength]
  while (low < high) {
    const middle = Math.ceil((low + high) / 2)
    if (isSame(low, middle)) low = middle
    else high = middle - 1
  }
  return low
}

const findLineStart = (text: string, index: number) => (index <= 0 ? 0 : text.lastIndexOf('\n', index - 1) + 1)
const findLineEnd = (text: string, index: number) => text.indexOf('\n', index) + 1 || text.length
const splitLines = (text: string): string[] => text.match(/[^\n]*\n|[^\n]+/g) ?? []

function countLinesBefore(text: string, end: number): number {
  let count = 0
  for (let index = 0; index < end; index = findLineEnd(text, index)) count++
  return count
}

/** Counts the lines that occur on only one side. `maxEditLength` includes them, although they need no search. */
function countUnmatchedLines(oldText: string, newText: string): number {
  const [oldLines, newLines] = [splitLines(oldText), splitLines(newText)]
  const commonLines = new Set(oldLines).intersection(new Set(newLines))
  return oldLines.concat(newLines).filter((line) => !commonLines.has(line)).length
}

const toHunkLines = (sign: string, lines: readonly string[]) =>
  lines.flatMap((line) =>
    line.endsWith('\n') ? sign + line.slice(0, -1) : [sign + line, '\\ No newline at end of file'],
  )

function createReplacementHunk(leadingContext: string, oldText: string, newText: string): StructuredPatchHunk {
  const [context, removed, added] = [splitLines(leadingContext), splitLines(oldText), splitLines(newText)]
  return {
    oldStart: 1,
    oldLines: context.length + removed.length,
    newStart: 1,
    newLines: context.length + added.length,
    lines: [...toHunkLines(' ', context), ...toHunkLines('-', removed), ...toHunkLines('+', added)],
  }
}

/**
 * Completes the trailing context of `hunk`. `structuredPatch` does not get `followingText`, because it could move a
 * change past those lines, and git applies a hunk without trailing context only at the end of the file.
 */
function appendContext(hunk: StructuredPatchHunk, followingText: string): void {
  const contextCount = hunk.lines.length - 1 - hunk.lines.findLastIndex((line) => !line.startsWith(' '))
  const lines = splitLines(followingText).slice(0, CONTEXT_LINES - contextCount)
  hunk.lines.push(...toHunkLines(' ', lines))
  hunk.oldLines += lines.length
  hunk.newLines += lines.length
}

function formatHunks(hunks: readonly StructuredPatchHunk[], lineOffset: number): Hunks {
  const formatRange = (start: number, length: number) => `${lineOffset + start - (length === 0 ? 1 : 0)},${length}`
  const formatHunk = ({ oldStart, oldLines, newStart, newLines, lines }: StructuredPatchHunk) =>
    `@@ -${formatRange(oldStart, oldLines)} +${formatRange(newStart, newLines)} @@\n${lines.join('\n')}\n`
  const allLines = hunks.flatMap((hunk) => hunk.lines)
  const countLines = (sign: string) => allLines.filter((line) => line.startsWith(sign)).length
  return { text: hunks.map(formatHunk).join(''), added: countLines('+'), removed: countLines('-') }
}
