import { eraseMatchingText, getOrCreate, toSingleLine } from '@dsh-belay/core-engine/internal'
import { createRestatementMatcher, findRelatedStatements } from './derivation.ts'
import type { ProjectMemoryRepository, StoredRecord } from './project-repository.ts'
import { resolveProject } from './projects.ts'

/** A shorter fragment can start a record by chance. */
const MIN_FRAGMENT_LENGTH = 12

/** Returns `records` and their related statements, each once. */
export function listRecordsToForget(
  repository: ProjectMemoryRepository,
  records: readonly StoredRecord[],
): StoredRecord[] {
  const all = [...records, ...records.flatMap((record) => findRelatedStatements(repository, record))]
  return [...new Map(all.map((record) => [record.id, record])).values()]
}

/**
 * Erases `records`, their related statements, and the prompts and answers in Belay's reports that repeat any of them.
 * Returns the erased records.
 */
export function forgetRecords(repository: ProjectMemoryRepository, records: readonly StoredRecord[]): StoredRecord[] {
  const forgotten = listRecordsToForget(repository, records)
  const hasGlobalPage = repository.sharesGlobal && records.some(({ id }) => id.startsWith('g-'))
  const matchers = forgotten.map(({ text }) => createCopyMatcher(text))
  const projectsByWorkspace = new Map<string, string>()
  // The copies go first: if this fails, the records remain and the command can be repeated.
  eraseMatchingText(repository.store.storage, {
    includesWorkspace: (workspace) =>
      hasGlobalPage ||
      getOrCreate(projectsByWorkspace, workspace, () => resolveProject(workspace)) === repository.project,
    includesText: (text) => matchers.some((isCopy) => isCopy(text)),
  })
  repository.deleteRecords(forgotten)
  return forgotten
}

function createCopyMatcher(original: string): (text: string) => boolean {
  const line = toSingleLine(original, Number.MAX_SAFE_INTEGER)
  const isRestatement = createRestatementMatcher(line)
  const start = line.slice(0, MIN_FRAGMENT_LENGTH)
  const endsWithFragment = (text: string) =>
    text.endsWith('…') && text.includes(start) && line.startsWith(text.slice(text.lastIndexOf(start), -1))
  return (text) => text === line || endsWithFragment(text) || isRestatement(text)
}
