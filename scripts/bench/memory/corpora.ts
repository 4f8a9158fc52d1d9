import { readFileSync } from 'node:fs'
import { requireDataFile } from '../lib/index.ts'

export interface CorpusDocument {
  id: string
  text: string
  group: string
  at: string | null
}

export interface Corpus {
  docs: CorpusDocument[]
  queries: { text: string; relevant: string[] }[]
}

export function loadPublicCorpora(name: string): Corpus[] {
  return JSON.parse(readFileSync(requireDataFile(name), 'utf8')).corpora
}

export function loadCodingNotes(): Corpus {
  const corpus: Corpus = { docs: [], queries: [] }
  let date = ''
  for (const line of readFileSync(new URL('coding-notes.txt', import.meta.url), 'utf8').split('\n')) {
    const text = line.slice(2)
    if (line.startsWith('@')) date = text
    if (line.startsWith('-')) corpus.docs.push({ id: `n${corpus.docs.length + 1}`, text, group: date, at: date })
    if (line.startsWith('?')) corpus.queries.push({ text, relevant: [`n${corpus.docs.length}`] })
  }
  return corpus
}

/** Generates `size` mostly distinct records by joining the first half of one document to the second half of another. */
export function expandCorpus(corpora: readonly Corpus[], size: number): Corpus {
  const source = corpora.flatMap(({ docs }) => docs)
  const docs = Array.from({ length: size }, (_, index) => {
    const round = Math.floor(index / source.length)
    const head = source[index % source.length] as CorpusDocument
    const tail = source[(index + round * 7919) % source.length] as CorpusDocument
    const text = head.text.slice(0, head.text.length / 2) + tail.text.slice(tail.text.length / 2)
    return { id: `r${index}`, text, group: `${round}/${head.group}`, at: head.at }
  })
  return { docs, queries: corpora.flatMap(({ queries }) => queries) }
}
