import { computeHunks } from '../revert/merge-lines.ts'

/** The versions of a file that holds both the user's unsaved work and the session's edits. */
export interface SharedFileHistory {
  headText: string
  workTreeText: string
  /** The index version without what the session staged. */
  userStagedText: string
  /** The session's changes, oldest first. A stash or a discard is not `isAuthored`: it restores existing lines. */
  edits: readonly { oldText: string; newText: string; isAuthored: boolean }[]
}

/** Git may convert line endings when it stages a file. */
const splitLines = (text: string) => text.split(/\r?\n/)

/** Returns the number of copies of each line that `newTexts` have in excess of `oldTexts`. Negative for a removal. */
function countLineChanges(oldTexts: readonly string[], newTexts: readonly string[]): Map<string, number> {
  const counts = new Map<string, number>()
  for (const line of newTexts.flatMap(splitLines)) counts.set(line, (counts.get(line) ?? 0) + 1)
  for (const line of oldTexts.flatMap(splitLines)) counts.set(line, (counts.get(line) ?? 0) - 1)
  return new Map(counts.entries().filter(([, count]) => count !== 0))
}

/** Whether the change from `parentText` to `committedText` adds or removes a line that the user added or removed. */
export function hasCommittedUserLines(history: SharedFileHistory, parentText: string, committedText: string): boolean {
  const { headText, workTreeText, userStagedText, edits } = history
  const [oldTexts, newTexts] = [edits.map(({ oldText }) => oldText), edits.map(({ newText }) => newText)]
  const sessionChanges = countLineChanges(oldTexts, newTexts)
  const userChanges = [
    countLineChanges([headText, ...newTexts], [workTreeText, ...oldTexts]),
    countLineChanges([headText], [userStagedText]),
  ]
  const isUserChange = (line: string, sign: number) => userChanges.some((counts) => (counts.get(line) ?? 0) * sign > 0)
  const { authoredLines, derivedLines } = traceEdits(edits, new Set(splitLines(headText)), (line) =>
    isUserChange(line, 1),
  )
  // An amended commit also differs from its parent by lines that HEAD already had.
  const changesSinceHead = countLineChanges([headText], [committedText])
  return countLineChanges([parentText], [committedText])
    .entries()
    .some(([line, count]) => {
      const sign = Math.sign(count)
      if ((changesSinceHead.get(line) ?? 0) * sign <= 0) return false
      // A line that the session wrote and committed earlier is in HEAD, but not in the user's version.
      if (sign < 0 && authoredLines.has(line)) return false
      if (sign > 0 && derivedLines.has(line)) return true
      return isUserChange(line, sign) && Math.abs(count) > (sessionChanges.get(line) ?? 0) * sign
    })
}

/** Splits the lines that `edits` wrote into the session's own and the uncommitted ones that replaced a line of the user's. */
function traceEdits(
  edits: SharedFileHistory['edits'],
  headLines: Set<string>,
  isUserAddition: (line: string) => boolean,
) {
  const [authoredLines, derivedLines] = [new Set<string>(), new Set<string>()]
  for (const { oldText, newText } of edits.filter(({ isAuthored }) => isAuthored)) {
    const [oldLines, newLines] = [splitLines(oldText), splitLines(newText)]
    const hunks = computeHunks(oldLines, newLines) ?? [{ start: 0, end: oldLines.length, lines: newLines }]
    for (const { start, end, lines } of hunks) {
      const isDerived = oldLines
        .slice(start, end)
        .some((line) => !headLines.has(line) && (isUserAddition(line) || derivedLines.has(line)))
      for (const line of lines) (isDerived && !headLines.has(line) ? derivedLines : authoredLines).add(line)
    }
  }
  return { authoredLines, derivedLines }
}
