import type { Database } from '@dsh-belay/core-engine/internal'
import type { Tier } from '../store/record.ts'
import { isGenericStem } from '../text/english.ts'
import { tokenize } from '../text/tokenize.ts'
import { createAnswerScorer } from './answer-types.ts'
import { type Candidate, collectCandidates, compareCandidates, RUN_SLOTS } from './candidates.ts'
import { extractDateTerms } from './dates.ts'
import { findPrefixVariants, findSpellingVariants, findTerms, readPostings, type Term } from './term-index.ts'

const MAX_QUERY_LENGTH = 4000
const MAX_QUERY_TERMS = 96
/** Maximum postings read per query, rarest terms first. More frequent terms are matched only against the candidates. */
const POSTINGS_BUDGET = 6000
const MIN_CANDIDATES = 60

/** Weight of a prefix match, such as `auth` for "authentication" or the reverse, and of another spelling. */
const VARIANT_SHARE = 0.4
/** Weight of a character bigram, whose two characters are also scored separately. */
const PAIR_SHARE = 0.5
const GENERIC_SHARE = 0.7
/** Added to each term's weight, so that matching several terms counts for more than one very rare term. */
const BASE_WEIGHT = 0.5
const CHARACTER_PAIR = /^[^\0-\u0dff]{2}$/u
/** Score multiplier when the query names the record's title, a tag or its leading label. */
const LABEL_BOOST = 1.5
/** A query that matches a smaller share of the label's terms gets that much less of `LABEL_BOOST`. */
const FULL_LABEL_SHARE = 0.5
/** Share of a term's weight that a record gains if it repeats the word. */
const REPETITION_SHARE = 0.3
/** A shorter word occurs inside other words. */
const MIN_REPEATED_LENGTH = 3
/** A large group has more terms by chance, so its score is scaled by its size relative to a typical group's. */
const TYPICAL_GROUP_SIZE = 15
const GROUP_SIZE_EXPONENT = -0.25
const MAX_ANSWER_LENGTH = 2000
/** A very short record rarely holds the answer. */
const LENGTH_EXPONENT = 0.03
const TIER_PRIOR: Record<Tier, number> = { hot: 1.1, clue: 1, archive: 0.7 }

export interface PartitionSet {
  ids: readonly number[]
  records: number
}

export interface SearchHit extends Candidate {
  id: string
}

interface QueryTerm {
  /** Absent if the term stands for the variants of a word. */
  word?: string
  /** One token per partition and spelling. */
  tokens: readonly string[]
  records: number
  weight: number
}

interface Row {
  slot: number
  id: string
  tier: Tier
  length: number
  groupSize: number
  /** At most `MAX_ANSWER_LENGTH` characters. */
  text: string
  tokens: string
  label_tokens: string
}

/** Ranks the records in `partitions`. `query` reaches SQLite only as bound values and term ids. */
export function searchRecords(database: Database, partitions: PartitionSet, query: string, limit: number): SearchHit[] {
  const terms = buildQueryTerms(database, partitions, query.slice(0, MAX_QUERY_LENGTH))
  let postingCount = 0
  const readTerms = terms.filter((term, index) => {
    postingCount += term.records
    return index === 0 || postingCount <= POSTINGS_BUDGET
  })
  const candidates = collectCandidates(
    readTerms.map(({ tokens, weight, records }) => ({
      weight,
      postings: readPostings(
        database,
        tokens,
        records > POSTINGS_BUDGET ? Math.max(POSTINGS_BUDGET, limit) : undefined,
      ),
    })),
    Math.max(MIN_CANDIDATES, limit * 3),
  )
  const candidatesBySlot = new Map(candidates.map((candidate) => [candidate.slot, candidate]))
  const scoreAnswer = createAnswerScorer(query.slice(0, MAX_QUERY_LENGTH))
  const rows = database.all<Row>(
    `SELECT slot, id, tier, length, tokens, label_tokens, substr(text, 1, ?) AS text,
       (SELECT max(slot) % ${RUN_SLOTS} + 1 FROM records AS other
        WHERE other.slot BETWEEN records.slot AND (records.slot | ${RUN_SLOTS - 1})) AS groupSize
     FROM records WHERE slot IN (SELECT value FROM json_each(?))`,
    MAX_ANSWER_LENGTH,
    JSON.stringify([...candidatesBySlot.keys()]),
  )
  const unreadTerms = terms.slice(readTerms.length)
  return rows
    .map((row) => {
      const { score: matchScore = 0, groupScore = 0 } = candidatesBySlot.get(row.slot) ?? {}
      const groupFactor = (row.groupSize / TYPICAL_GROUP_SIZE) ** GROUP_SIZE_EXPONENT
      let score = matchScore + groupScore * (groupFactor - 1) + computeRepetitionScore(row, terms)
      for (const term of unreadTerms) if (containsTerm(row.tokens, term)) score += term.weight
      score *= computeLabelBoost(row.label_tokens, terms) * scoreAnswer(row.text)
      return { id: row.id, slot: row.slot, score: score * (row.length + 1) ** LENGTH_EXPONENT * TIER_PRIOR[row.tier] }
    })
    .sort(compareCandidates)
    .slice(0, limit)
}

/** The index has no term frequencies, so this looks for the stem in the text. */
function computeRepetitionScore(row: Row, terms: readonly QueryTerm[]): number {
  const text = row.text.toLowerCase()
  const isRepeated = ({ word = '' }: QueryTerm) =>
    word.length >= MIN_REPEATED_LENGTH && text.indexOf(word) !== text.lastIndexOf(word)
  return terms
    .filter((term) => isRepeated(term) && containsTerm(row.tokens, term) && !containsTerm(row.label_tokens, term))
    .reduce((sum, { weight }) => sum + REPETITION_SHARE * weight, 0)
}

function computeLabelBoost(labelTokens: string, terms: readonly QueryTerm[]): number {
  if (!labelTokens) return 1
  const share = terms.filter((term) => containsTerm(labelTokens, term)).length / labelTokens.trim().split(' ').length
  return 1 + (LABEL_BOOST - 1) * Math.min(1, share / FULL_LABEL_SHARE)
}

function containsTerm(tokens: string, term: QueryTerm): boolean {
  return term.tokens.some((token) => tokens.includes(` ${token} `))
}

/** Returns the weighted terms of `query`, rarest first. */
function buildQueryTerms(database: Database, partitions: PartitionSet, query: string): QueryTerm[] {
  const words = [...new Set([...tokenize(query), ...extractDateTerms(query, Date.now())])]
  const known = Map.groupBy(findTerms(database, partitions.ids, words), (term) => term.text)
  const terms: QueryTerm[] = []
  for (const [index, word] of words.entries()) {
    const exact = computeTermWeight(known.get(word) ?? [], partitions)
    const share = CHARACTER_PAIR.test(word) ? PAIR_SHARE : isGenericStem(word) ? GENERIC_SHARE : 1
    terms.push({ ...exact, word, weight: share * exact.weight })
    if (index >= MAX_QUERY_TERMS) continue
    const prefixVariants = findPrefixVariants(database, partitions.ids, word)
    const isUnknown = exact.records === 0 && prefixVariants.length === 0
    const spellings = isUnknown ? findSpellingVariants(database, partitions.ids, word) : prefixVariants
    const variants = computeTermWeight(
      spellings.filter((term) => !known.has(term.text)),
      partitions,
    )
    terms.push({ ...variants, weight: VARIANT_SHARE * Math.min(variants.weight, exact.weight) })
  }
  return terms
    .filter((term) => term.records > 0)
    .sort((a, b) => a.records - b.records)
    .slice(0, MAX_QUERY_TERMS)
}

/** BM25's inverse document frequency, plus `BASE_WEIGHT`. */
function computeTermWeight(spellings: readonly Term[], partitions: PartitionSet): QueryTerm {
  const records = spellings.reduce((sum, term) => sum + term.records, 0)
  const weight = BASE_WEIGHT + Math.log(1 + (Math.max(partitions.records - records, 0) + 0.5) / (records + 0.5))
  return { tokens: spellings.map((term) => term.token), records, weight }
}
