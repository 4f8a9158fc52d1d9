import { getStem } from './english.ts'

const MAX_TERM_LENGTH = 64
const UNSPACED = String.raw`[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}ー]`
const WORD = String.raw`[[\p{L}\p{N}\p{M}]--${UNSPACED}]+`
const TOKEN = new RegExp(String.raw`${UNSPACED}+|${WORD}(?:[_.\-]{1,2}${WORD})*`, 'gv')
const STARTS_UNSPACED = new RegExp(`^${UNSPACED}`, 'v')
/** Faster equivalent of `TOKEN` for ASCII text, without Unicode property tables. */
const ASCII_TOKEN = /[A-Za-z\d]+(?:[_.-]{1,2}[A-Za-z\d]+)*/g
const NOT_ASCII = /[\u0080-\uffff]/
const PLAIN_WORD = /^[A-Za-z][a-z]*$/
const PART_BOUNDARY =
  /[_.-]+|(?<=[\p{Ll}\d])(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})|(?<=\p{L}{2})(?=\d)|(?<=\d)(?=\p{L}{2})/u
const ACCENTS = /[\u0300-\u036f]/g
const CONTRACTED_NOT = /(?:\b(?:ca|wo))?n['’]t\b/gi
const CHINESE_QUESTION_WORDS = /为什么|什么时候|什么样?|怎么样?|怎样|如何|哪[些个里儿一]?|多少|[谁吗呢]/

/**
 * Returns the terms of `text` in order, with duplicates. English words are stemmed. An identifier yields its parts and
 * itself, so `parseConfig` matches `parse_config` and "config". Scripts without spaces yield characters and bigrams.
 */
export function tokenize(text: string): string[] {
  const terms: string[] = []
  const isAscii = !NOT_ASCII.test(text)
  const normalized = isAscii ? text : text.normalize('NFKD').replace(ACCENTS, '').normalize('NFC')
  for (const token of normalized.replace(CONTRACTED_NOT, ' not').match(isAscii ? ASCII_TOKEN : TOKEN) ?? []) {
    if (PLAIN_WORD.test(token)) addWord(terms, token)
    else if (!isAscii && STARTS_UNSPACED.test(token))
      for (const run of token.split(CHINESE_QUESTION_WORDS)) addCharacters(terms, run)
    else addIdentifier(terms, token)
  }
  return terms
}

function addCharacters(terms: string[], run: string): void {
  let previous = ''
  for (const character of run) {
    terms.push(character)
    if (previous) terms.push(previous + character)
    previous = character
  }
}

function addWord(terms: string[], word: string): void {
  const stem = getStem(word.slice(0, MAX_TERM_LENGTH).toLowerCase())
  if (stem) terms.push(stem)
}

function addIdentifier(terms: string[], identifier: string): void {
  const parts = identifier.split(PART_BOUNDARY)
  for (const part of parts) addWord(terms, part)
  if (parts.length > 1) addWord(terms, identifier.replace(/[_-]/g, ''))
}
