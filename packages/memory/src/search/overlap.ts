import { splitPassages } from '../text/passages.ts'
import { tokenize } from '../text/tokenize.ts'

const MIN_SHARED_TERMS = 2
const MIN_SHARED_RATIO = 0.3
/** Caps the term count in the overlap ratio, because long texts need to match only in part. */
const MAX_COMPARED_TERMS = 16

/** Excludes single characters, which match by chance. */
function createTermSet(text: string): Set<string> {
  return new Set(tokenize(text).filter((term) => term.length > 1))
}

function countSharedTerms(a: ReadonlySet<string>, b: ReadonlySet<string>): number {
  return [...a].filter((term) => b.has(term)).length
}

/** Whether `text` shares enough terms with `query` for automatic recall. Search itself has no relevance threshold. */
export function isRelevant(query: string, text: string): boolean {
  const queryTerms = createTermSet(query)
  const textTerms = createTermSet(extractExcerpt(text, query))
  const shared = countSharedTerms(queryTerms, textTerms)
  return (
    shared >= MIN_SHARED_TERMS &&
    shared >= MIN_SHARED_RATIO * Math.min(queryTerms.size, textTerms.size, MAX_COMPARED_TERMS)
  )
}

/** Returns the passage of `text` that shares the most terms with `query`. */
export function extractExcerpt(text: string, query: string): string {
  const passages = splitPassages(text)
  if (passages.length <= 1) return text
  const queryTerms = createTermSet(query)
  const shared = passages.map((passage) => countSharedTerms(queryTerms, createTermSet(passage)))
  const bestIndex = shared.indexOf(Math.max(...shared))
  return `${bestIndex > 0 ? '… ' : ''}${passages[bestIndex]}${bestIndex < passages.length - 1 ? ' …' : ''}`
}
