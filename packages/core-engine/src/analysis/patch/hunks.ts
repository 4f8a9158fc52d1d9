import type { PatchHunk } from '../../model/effect.ts'
import { trimBothEnds, trimEnd } from './whitespace.ts'

const ASCII_EQUIVALENTS: readonly (readonly [RegExp, string])[] = [
  [/[\u2010-\u2015\u2212]/g, '-'],
  [/[\u2018-\u201b]/g, "'"],
  [/[\u201c-\u201f]/g, '"'],
  [/[\u00a0\u2002-\u200a\u202f\u205f\u3000]/g, ' '],
]

function toAsciiPunctuation(line: string): string {
  return ASCII_EQUIVALENTS.reduce((text, [pattern, ascii]) => text.replace(pattern, ascii), trimBothEnds(line))
}

/** From strictest to loosest. A stricter match anywhere wins over a looser one that comes earlier in the file. */
const NORMALIZERS = [(line: string) => line, trimEnd, trimBothEnds, toAsciiPunctuation]

/** Searches the lines of one file, which it normalizes at most once for each level of tolerance. */
class LineMatcher {
  readonly #lines: readonly string[]
  readonly #normalizedLines: string[][] = []

  constructor(lines: readonly string[]) {
    this.#lines = lines
  }

  /** The index at which `pattern` starts, or -1. With `atEndOfFile`, only the last lines are compared. */
  findIndex(pattern: readonly string[], fromIndex: number, atEndOfFile = false): number {
    if (pattern.length === 0) return fromIndex
    const lastIndex = this.#lines.length - pattern.length
    if (lastIndex < 0) return -1
    for (const [level, normalize] of NORMALIZERS.entries()) {
      this.#normalizedLines[level] ??= this.#lines.map(normalize)
      const [lines, expected] = [this.#normalizedLines[level], pattern.map(normalize)]
      for (let index = atEndOfFile ? lastIndex : fromIndex; index <= lastIndex; index++) {
        if (expected.every((line, offset) => line === lines[index + offset])) return index
      }
    }
    return -1
  }
}

const dropFinalEmptyLine = (lines: string[]) => (lines.at(-1) === '' ? lines.slice(0, -1) : lines)

/** Returns `text`, which has LF line endings, with `hunks` applied. Throws if a hunk does not match. */
export function applyHunks(text: string, hunks: readonly PatchHunk[]): string {
  const lines = dropFinalEmptyLine(text.split('\n'))
  const matcher = new LineMatcher(lines)
  const appendIndex = dropFinalEmptyLine(lines).length
  let cursor = 0
  const splices = hunks.map(({ anchor, oldLines, newLines, atEndOfFile }, hunkIndex) => {
    if (anchor !== undefined) {
      cursor = matcher.findIndex([anchor], cursor) + 1
      if (cursor === 0) throw new Error(`the @@ line of hunk ${hunkIndex + 1} matches no line of the file`)
    }
    if (oldLines.length === 0) return { index: appendIndex, deleteCount: 0, inserted: newLines }
    let [deleted, inserted] = [oldLines, newLines]
    let index = matcher.findIndex(deleted, cursor, atEndOfFile)
    if (index < 0 && oldLines.at(-1) === '') {
      deleted = dropFinalEmptyLine(oldLines)
      inserted = dropFinalEmptyLine(newLines)
      index = matcher.findIndex(deleted, cursor, atEndOfFile)
    }
    if (index < 0) throw new Error(`the context and removed lines of hunk ${hunkIndex + 1} do not match the file`)
    cursor = index + deleted.length
    return { index, deleteCount: deleted.length, inserted }
  })
  // Hunks can overlap at the end of the file, so they are applied from last to first. The tail is kept reversed.
  const reversedTail: string[] = []
  for (const { index, deleteCount, inserted } of splices.sort((a, b) => a.index - b.index).reverse()) {
    for (const line of lines.splice(index).reverse()) reversedTail.push(line)
    reversedTail.length = Math.max(0, reversedTail.length - deleteCount)
    for (const line of inserted.toReversed()) reversedTail.push(line)
  }
  return [...dropFinalEmptyLine(lines.concat(reversedTail.reverse())), ''].join('\n')
}
