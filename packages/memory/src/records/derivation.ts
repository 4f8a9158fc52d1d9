/** Finds the records that state the same thing as another, so that a deletion or a correction reaches all of them. */
import type { RecordKind } from '../store/record.ts'
import { splitSentences } from '../text/passages.ts'
import { tokenize } from '../text/tokenize.ts'
import type { ProjectMemoryRepository, StoredRecord } from './project-repository.ts'

const MAX_CANDIDATES = 200
const MIN_TERMS = 2
const MIN_COVERAGE = 0.8
/** A shorter sentence can occur in two records by chance. */
const MIN_COPIED_LENGTH = 32
/** Kinds whose text can repeat what the user or the agent said. */
const RESTATING_KINDS = new Set<RecordKind>(['intent', 'outcome', 'note', 'page'])

/** Returns the prompts that `record` came from, the pages that came from it, and the records that repeat it. */
export function findRelatedStatements(repository: ProjectMemoryRepository, record: StoredRecord): StoredRecord[] {
  const isUserStatement = record.kind === 'instruction' || record.kind === 'intent'
  const isRestatement = createRestatementMatcher(record.text)
  const restatements = repository.search(record.text, MAX_CANDIDATES).filter((other) => {
    if (other.kind === 'instruction') return record.kind === 'intent' && record.text.includes(other.text)
    if (!RESTATING_KINDS.has(other.kind) || other.origin === 'import') return false
    if (other.kind !== 'page') return isRestatement(other.text)
    const isEarlierVersion = other.tier === 'archive' && other.links.includes(record.id)
    // A longer page says more than the statement, and stays.
    const isCopy = isUserStatement && other.text.length < record.text.length + 80 && isRestatement(other.text)
    return isEarlierVersion || isCopy
  })
  const related = [...repository.getAll(record.sources), ...repository.listDependents(record.id), ...restatements]
  return [...new Map(related.map((other) => [other.id, other])).values()].filter(({ id }) => id !== record.id)
}

/** Marks `record` and its related statements obsolete, except those that agree with `replacement` at least as well. */
export function retireRecord(
  repository: ProjectMemoryRepository,
  record: StoredRecord,
  { reason, replacement }: { reason: string; replacement?: string },
): void {
  const [oldTerms, newTerms] = [new Set(tokenize(record.text)), new Set(tokenize(replacement ?? ''))]
  const agreesWithReplacement = ({ text }: StoredRecord) => {
    const terms = new Set(tokenize(text))
    const addedCount = newTerms.difference(oldTerms).intersection(terms).size
    return addedCount > 0 && computeCoverage(newTerms, terms) >= computeCoverage(oldTerms, terms)
  }
  const related = findRelatedStatements(repository, record).filter(
    (other) =>
      other.kind !== 'instruction' &&
      !other.obsoleteReason &&
      other.text !== replacement &&
      !agreesWithReplacement(other),
  )
  repository.markObsolete([record, ...related], reason)
}

/** Returns a test of whether a sentence of a text repeats `original`, or is copied from it. */
export function createRestatementMatcher(original: string): (text: string) => boolean {
  const terms = new Set(tokenize(original))
  const numbers = new Set([...terms].filter((term) => /^\d/.test(term)))
  return (text) =>
    (terms.size >= MIN_TERMS && text.includes(original)) ||
    splitSentences(text).some((sentence) => {
      if (sentence.trim().length >= MIN_COPIED_LENGTH && original.includes(sentence.trim())) return true
      const sentenceTerms = new Set(tokenize(sentence))
      return (
        terms.size >= MIN_TERMS &&
        numbers.isSubsetOf(sentenceTerms) &&
        computeCoverage(terms, sentenceTerms) >= MIN_COVERAGE
      )
    })
}

/** The fraction of `terms` that `otherTerms` contains. */
function computeCoverage(terms: ReadonlySet<string>, otherTerms: ReadonlySet<string>): number {
  return terms.intersection(otherTerms).size / (terms.size || 1)
}
