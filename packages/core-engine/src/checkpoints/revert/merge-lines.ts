import { diffArrays } from 'diff/lib/diff/array.js'

export const MAX_MERGED_BYTES = 16 * 2 ** 20
const DIFF_TIMEOUT_MS = 5000

/** Replaces the base's lines from `start` up to `end` with `lines`. */
interface Hunk {
  start: number
  end: number
  lines: string[]
}

/** Latin-1 preserves the bytes of any encoding. */
const splitLines = (content: Buffer) => content.toString('latin1').match(/[^\n]*\n|[^\n]+/g) ?? []

/** Returns `undefined` after `DIFF_TIMEOUT_MS`. */
export function computeHunks(base: string[], changed: string[]): Hunk[] | undefined {
  const parts = diffArrays(base, changed, { timeout: DIFF_TIMEOUT_MS })
  const hunks: Hunk[] = []
  let index = 0
  for (const { added, removed, value } of parts ?? []) {
    const start = index
    if (!added) index += value.length
    if (!added && !removed) continue
    const previous = hunks.at(-1)?.end === start ? hunks.pop() : undefined
    hunks.push({
      start: previous?.start ?? start,
      end: index,
      lines: (previous?.lines ?? []).concat(added ? value : []),
    })
  }
  return parts && hunks
}

/**
 * Applies the changes from `base` to `first` and to `second` together. Unlike git, it accepts changes to adjacent lines.
 * Returns `undefined` if they overlap, or if the content is binary.
 */
export function mergeLines(base: Buffer, first: Buffer, second: Buffer): Buffer | undefined {
  if ([base, first, second].some((content) => content.includes(0))) return undefined
  const baseLines = splitLines(base)
  const [firstHunks, secondHunks] = [first, second].map((content) => computeHunks(baseLines, splitLines(content)))
  if (!firstHunks || !secondHunks) return undefined
  let merged = ''
  let isLastLineComplete = true
  let previous: Hunk | undefined
  const appendLines = (lines: readonly string[]) => {
    const isAppendable = isLastLineComplete || lines.length === 0
    merged += lines.join('')
    isLastLineComplete = lines.at(-1)?.endsWith('\n') ?? isLastLineComplete
    return isAppendable
  }
  for (const hunk of [...firstHunks, ...secondHunks].sort((a, b) => a.start - b.start || a.end - b.end)) {
    const isSameRange = previous?.start === hunk.start && previous.end === hunk.end
    if (isSameRange && previous?.lines.join('') === hunk.lines.join('')) continue
    if (isSameRange || hunk.start < (previous?.end ?? 0)) return undefined
    if (!appendLines(baseLines.slice(previous?.end ?? 0, hunk.start)) || !appendLines(hunk.lines)) return undefined
    previous = hunk
  }
  return appendLines(baseLines.slice(previous?.end ?? 0)) ? Buffer.from(merged, 'latin1') : undefined
}
