import type { ProjectMemoryRepository, StoredRecord } from './project-repository.ts'

const MAX_COMPARED_PAGES = 500
const MIN_LENGTH_RATIO = 0.6
/** Stricter than search terms, which do not distinguish `from` and `to`, or `C++` and `C`. */
const WORD = /\p{sc=Han}|[^\s\p{sc=Han},;:"“”`()，。；：]+/gu
const STOP_WORDS = new Set(['a', 'an', 'the', 'is', 'are', '的'])
/** Words that change the meaning: pages that differ in these are not duplicates. */
const QUALIFIER = /\b(?:not|no|never|avoid|without|except|unless|instead|only|if)\b|n['’]t\b|[不别无非没勿禁<>!]/gi

export interface DuplicatePair {
  duplicate: StoredRecord
  into: StoredRecord
}

/** Finds recent pages whose words are a subsequence of a longer page with the same qualifiers. */
export function findDuplicates(repository: ProjectMemoryRepository): DuplicatePair[] {
  const pages = repository
    .list({ partition: 'pages', limit: MAX_COMPARED_PAGES })
    .filter(({ tier }) => tier !== 'archive')
    .map((page) => ({ page, words: splitWords(page.text), qualifiers: `${page.text.toLowerCase().match(QUALIFIER)}` }))
    .sort((a, b) => b.words.length - a.words.length)
  const kept: typeof pages = []
  const merges: DuplicatePair[] = []
  for (const candidate of pages) {
    const superset = kept.find(
      ({ words, qualifiers }) =>
        qualifiers === candidate.qualifiers &&
        candidate.words.length > words.length * MIN_LENGTH_RATIO &&
        isSubsequence(candidate.words, words),
    )
    if (superset) merges.push({ duplicate: candidate.page, into: superset.page })
    else kept.push(candidate)
  }
  return merges
}

/**
 * Archives each `duplicate` and links it with `into`. `into` becomes hot if `duplicate` was, unless it came from tool
 * output.
 */
export function mergeDuplicates(repository: ProjectMemoryRepository, merges: readonly DuplicatePair[]): void {
  repository.store.write(() => {
    for (const { duplicate, into } of merges) {
      const current = repository.get(into.id) ?? into
      const tier = duplicate.tier === 'hot' && into.origin !== 'tool' ? 'hot' : current.tier
      repository.updateTier(current, { tier, links: [...duplicate.links, duplicate.id].filter((id) => id !== into.id) })
      repository.updateTier(duplicate, { tier: 'archive', links: [into.id] })
    }
  })
}

function isSubsequence(subsequence: readonly string[], sequence: readonly string[]): boolean {
  let matchedCount = 0
  for (const word of sequence) if (word === subsequence[matchedCount]) matchedCount++
  return matchedCount === subsequence.length
}

function splitWords(text: string): string[] {
  const words = text.toLowerCase().match(WORD) ?? []
  return words.map((word) => word.replace(/\.$/, '')).filter((word) => !STOP_WORDS.has(word))
}
