/**
 * First ranking stage, which reads only postings.
 * Records of one group get consecutive slots within a run. A posting is `slot * 2`, plus 1 if the record is a question,
 * so it identifies its neighbors and its group without reading a record.
 */

export const RUN_SLOTS = 1024
const RUN_POSTINGS = RUN_SLOTS * 2

/** Fraction of a term's weight added to the records at slot offsets -2 to +4. */
const NEIGHBOR_WEIGHTS = [0.2, 0.25, 1, 0.5, 0.4, 0.15, 0.15]
/** Weights the next record higher, because an answer rarely repeats the terms of its question. */
const QUESTION_NEIGHBOR_WEIGHTS = NEIGHBOR_WEIGHTS.with(3, 1)
/** The index of offset 0 in the weights. */
const OWN_INDEX = 2
/** The most that a term's own weight falls by, when it is in so many records of a group that it singles out none. */
const REPETITION_DISCOUNT = 0.3
const GROUP_SHARE = 1.1
/** A term that occurs in many groups says little about which group is meant. */
const GROUP_COUNT_EXPONENT = -0.3

export interface TermPostings {
  weight: number
  /** In ascending order. */
  postings: readonly number[]
}

export interface Candidate {
  slot: number
  score: number
}

interface ScoredSlot extends Candidate {
  /** The part of `score` that all records of the group have. */
  groupScore: number
}

export function encodePosting(slot: number, isQuestion: boolean): number {
  return slot * 2 + (isQuestion ? 1 : 0)
}

/** Returns the `limit` best slots, newest first on a tie. A slot adjacent to a match may be empty. */
export function collectCandidates(terms: readonly TermPostings[], limit: number): ScoredSlot[] {
  const cursors = terms.map((term) => ({
    ...term,
    index: term.postings.length - 1,
    groupWeight: GROUP_SHARE * term.weight * countRuns(term.postings) ** GROUP_COUNT_EXPONENT,
  }))
  const scores = new Float64Array(RUN_SLOTS + NEIGHBOR_WEIGHTS.length)
  const shares = new Float64Array(scores.length)
  const touched: number[] = []
  const best = new TopCandidates(limit)

  for (let last = findLastPosting(cursors); last >= 0; last = findLastPosting(cursors)) {
    const runStart = last - (last % RUN_POSTINGS)
    let groupScore = 0
    for (const cursor of cursors) {
      const { postings, weight, index: first } = cursor
      while (cursor.index >= 0 && (postings[cursor.index] as number) >= runStart) cursor.index--
      const count = first - cursor.index
      const ownWeight = 1 - (REPETITION_DISCOUNT * (count - 1)) / (count + 1)
      let lowest = scores.length
      let highest = -1
      for (let index = first; index > cursor.index; index--) {
        const offset = (postings[index] as number) - runStart
        const neighborWeights = offset & 1 ? QUESTION_NEIGHBOR_WEIGHTS : NEIGHBOR_WEIGHTS
        lowest = offset >> 1
        highest = Math.max(highest, lowest + neighborWeights.length - 1)
        // A term counts once for each record, by its nearest occurrence.
        for (let step = 0; step < neighborWeights.length; step++) {
          const share = step === OWN_INDEX ? ownWeight : (neighborWeights[step] as number)
          const gain = share - (shares[lowest + step] as number)
          if (gain <= 0) continue
          if (scores[lowest + step] === 0) touched.push(lowest + step)
          scores[lowest + step] = (scores[lowest + step] as number) + gain * weight
          shares[lowest + step] = share
        }
      }
      for (let scoreIndex = lowest; scoreIndex <= highest; scoreIndex++) shares[scoreIndex] = 0
      groupScore += (cursor.groupWeight * count) / (count + 1)
    }
    for (let scoreIndex = touched.pop(); scoreIndex !== undefined; scoreIndex = touched.pop()) {
      const position = scoreIndex - OWN_INDEX
      if (position >= 0 && position < RUN_SLOTS)
        best.add(runStart / 2 + position, (scores[scoreIndex] as number) + groupScore, groupScore)
      scores[scoreIndex] = 0
    }
  }
  return best.toSorted()
}

function countRuns(postings: readonly number[]): number {
  const getRun = (index: number) => Math.floor((postings[index] ?? -1) / RUN_POSTINGS)
  return postings.reduce((count, _, index) => count + (getRun(index) === getRun(index - 1) ? 0 : 1), 0)
}

function findLastPosting(cursors: readonly (TermPostings & { index: number })[]): number {
  let last = -1
  for (const { postings, index } of cursors) if (index >= 0) last = Math.max(last, postings[index] as number)
  return last
}

export function compareCandidates(a: Candidate, b: Candidate): number {
  return b.score - a.score || b.slot - a.slot
}

class TopCandidates {
  readonly #limit: number
  #candidates: ScoredSlot[] = []
  #minScore = 0

  constructor(limit: number) {
    this.#limit = limit
  }

  add(slot: number, score: number, groupScore: number): void {
    if (score <= this.#minScore) return
    if (this.#candidates.push({ slot, score, groupScore }) < this.#limit * 2) return
    this.#candidates = this.toSorted()
    this.#minScore = this.#candidates.at(-1)?.score ?? 0
  }

  toSorted(): ScoredSlot[] {
    return this.#candidates.sort(compareCandidates).slice(0, this.#limit)
  }
}
