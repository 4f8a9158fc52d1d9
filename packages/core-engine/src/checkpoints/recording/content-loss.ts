/** Heuristics that decide whether a modified file is reported as lost. They never decide what is saved. */

/** A file that retains less than this fraction of its words was replaced, not edited. */
const MIN_RETAINED_WORD_RATIO = 0.25
/** Unsaved lines that all changed were edited or reformatted if this fraction of their words remains. */
const MIN_RETAINED_UNSAVED_WORD_RATIO = 0.5

const listWords = (text: string) => text.match(/\p{Script=Han}|[\p{L}\p{N}_]+/gu) ?? []
const listLines = (text: string) => text.split('\n').flatMap((line) => listWords(line).join(' ') || [])

/** Multiset difference. */
function subtractItems(items: readonly string[], removedItems: readonly string[]): string[] {
  const counts = new Map<string, number>()
  for (const item of removedItems) counts.set(item, (counts.get(item) ?? 0) + 1)
  return items.filter((item) => {
    const count = counts.get(item) ?? 0
    counts.set(item, count - 1)
    return count <= 0
  })
}

/** For content that is binary or too large to compare. */
export function wasTruncated(oldBytes: number, newBytes: number): boolean {
  return newBytes < oldBytes * MIN_RETAINED_WORD_RATIO
}

export function wasReplacedWholesale(oldText: string, newText: string): boolean {
  const oldWords = new Set(listWords(oldText))
  return oldWords.intersection(new Set(listWords(newText))).size < oldWords.size * MIN_RETAINED_WORD_RATIO
}

/** Whether `newText` has dropped every line that `oldText` added to `committedText`. */
export function hasDroppedUnsavedLines(committedText: string, oldText: string, newText: string): boolean {
  const countUnsaved = (split: (text: string) => string[]) => {
    const [unsaved = [], remaining = []] = [oldText, newText].map((text) =>
      subtractItems(split(text), split(committedText)),
    )
    return { total: unsaved.length, retained: unsaved.length - subtractItems(unsaved, remaining).length }
  }
  const [lines, words] = [countUnsaved(listLines), countUnsaved(listWords)]
  return lines.total > 0 && lines.retained === 0 && words.retained < words.total * MIN_RETAINED_UNSAVED_WORD_RATIO
}
