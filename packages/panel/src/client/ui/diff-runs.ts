export type DiffKind = 'added' | 'removed' | 'heading' | 'context'

const KINDS: Record<string, DiffKind> = { '+': 'added', '-': 'removed' }
const HEADING = /^(?:@@|diff |(?:--- a|\+\+\+ b)\/|(?:---|\+\+\+) \/dev\/null)/

/** Splits `diff` losslessly into runs of lines of one kind, so that a large new file renders as one element. */
export function splitDiffRuns(diff: string): { kind: DiffKind; text: string }[] {
  const runs: { kind: DiffKind; text: string }[] = []
  for (const line of diff.split(/(?<=\n)/)) {
    const kind = HEADING.test(line) ? 'heading' : (KINDS[line.charAt(0)] ?? 'context')
    const last = runs.at(-1)
    if (last?.kind === kind) last.text += line
    else runs.push({ kind, text: line })
  }
  return runs
}
