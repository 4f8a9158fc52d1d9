import { getOrCreate } from '@dsh-belay/core-engine/internal'
import { splitSentences } from '../text/passages.ts'
import { tokenize } from '../text/tokenize.ts'
import { hasSalientKeyword } from './patterns.ts'

const KEYWORD_BOOST = 3
/** A sentence with a lower novelty score is treated as repetition. */
const MIN_NOVELTY = 0.25
const LINE_NUMBER = /^\s*\d+[:\t] ?/

/**
 * Selects the most novel sentences of each of `texts`, up to `maxLength` characters, in their original order.
 * A term's weight is the inverse of its sentence count, so logs and boilerplate score low.
 */
export function selectSalientSentences(texts: readonly string[], maxLength: number): string[][] {
  const termCounts = new Map<string, number>()
  const termsByTemplate = new Map<string, string[]>()
  const parsed = texts.map((text) =>
    splitSentences(text).map((raw, position) => {
      const sentence = raw.replace(LINE_NUMBER, '').trim()
      // Remove counters, times and hashes, which would make every log line look novel.
      const template = sentence.replace(/\b[\da-f]{6,}\b|\d+/g, ' ')
      const terms = getOrCreate(termsByTemplate, template, () => [...new Set(tokenize(template))])
      for (const term of terms) termCounts.set(term, (termCounts.get(term) ?? 0) + 1)
      return { sentence, position, terms }
    }),
  )

  return parsed.map((sentences, index) => {
    const isShort = (texts[index]?.length ?? 0) <= maxLength
    let remainingLength = maxLength
    return sentences
      .map(({ sentence, position, terms }) => {
        const novelty = terms.reduce((sum, term) => sum + 1 / (termCounts.get(term) ?? 1), 0)
        return {
          sentence,
          position,
          score: hasSalientKeyword(sentence) ? (novelty + MIN_NOVELTY) * KEYWORD_BOOST : novelty,
        }
      })
      .filter(({ sentence, score }) => sentence && (isShort || score >= MIN_NOVELTY))
      .sort((a, b) => b.score - a.score)
      .filter(({ sentence }) => {
        const fits = sentence.length <= remainingLength
        if (fits) remainingLength -= sentence.length
        return fits
      })
      .sort((a, b) => a.position - b.position)
      .map(({ sentence }) => sentence)
  })
}
