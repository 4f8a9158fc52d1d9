/**
 * FTS5 stores postings of term ids instead of words. Each partition has its own ids, so one project's query cannot
 * match another's record, and a deleted word does not remain in the index.
 */
import type { Database } from '@dsh-belay/core-engine/internal'
import { isOneEditApart } from '../text/spelling.ts'

const MIN_VARIANT_LENGTH = 4
const MAX_VARIANTS = 8
const VARIABLE_WORD = new RegExp(`^[a-z]{${MIN_VARIANT_LENGTH},}$`)
/** Most shorter words are one edit away from an unrelated word. */
const CORRECTABLE_WORD = /^[a-z]{5,}$/
const MAX_SPELLING_CANDIDATES = 500
const SELECT_TERMS = `SELECT text, CAST(id AS TEXT) AS token, records FROM terms
  WHERE shelf IN (SELECT value FROM json_each(?))`

export interface Term {
  text: string
  token: string
  records: number
}

export function findTerms(database: Database, partitionIds: readonly number[], words: readonly string[]): Term[] {
  const sql = `${SELECT_TERMS} AND text IN (SELECT value FROM json_each(?))`
  return database.all(sql, JSON.stringify(partitionIds), JSON.stringify(words))
}

/** Finds terms that start with `word`, or that are a prefix of it. */
export function findPrefixVariants(database: Database, partitionIds: readonly number[], word: string): Term[] {
  if (!VARIABLE_WORD.test(word)) return []
  const sql = `${SELECT_TERMS} AND text > ? AND text < ? LIMIT ${MAX_VARIANTS}`
  const longer = database.all<Term>(sql, JSON.stringify(partitionIds), word, `${word}~`)
  const prefixes = Array.from({ length: word.length - MIN_VARIANT_LENGTH }, (_, index) => word.slice(0, -1 - index))
  return prefixes.length > 0 ? [...longer, ...findTerms(database, partitionIds, prefixes)] : longer
}

/** Finds terms that start with the same two letters as `word` and are one edit away from it. */
export function findSpellingVariants(database: Database, partitionIds: readonly number[], word: string): Term[] {
  if (!CORRECTABLE_WORD.test(word)) return []
  const sql = `${SELECT_TERMS} AND text > ? AND text < ? AND abs(length(text) - ?) <= 1 LIMIT ${MAX_SPELLING_CANDIDATES}`
  const prefix = word.slice(0, 2)
  return database
    .all<Term>(sql, JSON.stringify(partitionIds), prefix, `${prefix}~`, word.length)
    .filter(({ text }) => isOneEditApart(text, word))
}

/** Returns the postings of any of `tokens` in ascending order; with `limit`, only the newest. */
export function readPostings(database: Database, tokens: readonly string[], limit?: number): number[] {
  const matches = 'SELECT rowid FROM postings WHERE postings MATCH ?'
  const expression = tokens.join(' OR ')
  // Transferring one string to JavaScript is much faster than transferring thousands of rows.
  const queryRowIds = (from: string, ...values: (string | number)[]): number[] =>
    JSON.parse(
      `[${database.get<{ list: string }>(`SELECT group_concat(rowid) AS list FROM (${from})`, ...values)?.list ?? ''}]`,
    )
  return limit
    ? queryRowIds(`${matches} ORDER BY rowid DESC LIMIT ?`, expression, limit).reverse()
    : queryRowIds(matches, expression)
}

/** Adds records to one partition's index, within a transaction. They are searchable only after `flush`. */
export class IndexWriter {
  readonly #database: Database
  readonly #partitionId: number
  readonly #terms = new Map<string, { id: number; added: number }>()
  readonly #postings: [posting: number, tokens: string][] = []

  constructor(database: Database, partitionId: number) {
    this.#database = database
    this.#partitionId = partitionId
  }

  /** `words` must be distinct. Returns their tokens, which `removeFromIndex` needs. */
  add(posting: number, words: readonly string[]): string {
    for (const word of words) this.#getOrCreateTerm(word).added++
    const tokens = this.encodeTokens(words)
    this.#postings.push([posting, tokens])
    return tokens
  }

  /** Surrounds each token with spaces, so that a substring search finds it without splitting. */
  encodeTokens(words: readonly string[]): string {
    return words.length > 0 ? ` ${words.map((word) => this.#getOrCreateTerm(word).id).join(' ')} ` : ''
  }

  flush(): void {
    for (const { id, added } of this.#terms.values()) {
      this.#database.run('UPDATE terms SET records = records + ? WHERE id = ?', added, id)
    }
    // FTS5 starts a new segment whenever a rowid is lower than the one before.
    for (const [posting, tokens] of this.#postings.sort(([a], [b]) => a - b)) {
      this.#database.run('INSERT INTO postings (rowid, tokens) VALUES (?, ?)', BigInt(posting), tokens)
    }
  }

  #getOrCreateTerm(text: string): { id: number; added: number } {
    let term = this.#terms.get(text)
    if (!term) {
      const id =
        this.#database.get<{ id: number }>('SELECT id FROM terms WHERE shelf = ? AND text = ?', this.#partitionId, text)
          ?.id ??
        this.#database.getStatement('INSERT INTO terms (shelf, text) VALUES (?, ?)').run(this.#partitionId, text)
          .lastInsertRowid
      term = { id: Number(id), added: 0 }
      this.#terms.set(text, term)
    }
    return term
  }
}

export function removeFromIndex(database: Database, posting: number, tokens: string): void {
  const ids = `[${tokens.trim().replaceAll(' ', ',')}]`
  database.run(`INSERT INTO postings (postings, rowid, tokens) VALUES ('delete', ?, ?)`, BigInt(posting), tokens)
  database.run('UPDATE terms SET records = records - 1 WHERE id IN (SELECT value FROM json_each(?))', ids)
  database.run('DELETE FROM terms WHERE id IN (SELECT value FROM json_each(?)) AND records = 0', ids)
}
