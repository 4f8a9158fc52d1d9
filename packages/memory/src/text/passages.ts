const MAX_PASSAGE_LENGTH = 320
const SENTENCE_END = /(?<=\n|[。！？](?!\n)|(?<!^[ \t]{0,8}\d{1,2})[.!?] (?=\S))/m
/** Matches up to `MAX_PASSAGE_LENGTH` code points, ending at whitespace if possible. Never splits a surrogate pair. */
const CHUNK = new RegExp(
  `.{1,${MAX_PASSAGE_LENGTH}}$|.{${MAX_PASSAGE_LENGTH / 2},${MAX_PASSAGE_LENGTH - 1}}\\s|.{1,${MAX_PASSAGE_LENGTH}}`,
  'gsu',
)

/** Splits `text` into lines and sentences of at most `MAX_PASSAGE_LENGTH`. Their concatenation equals `text`. */
export function splitSentences(text: string): string[] {
  return text.split(SENTENCE_END).flatMap((sentence) => sentence.match(CHUNK) ?? [])
}

/** Groups consecutive sentences of `text` into passages of at most `MAX_PASSAGE_LENGTH`. */
export function splitPassages(text: string): string[] {
  const passages: string[] = []
  let passage = ''
  for (const sentence of splitSentences(text)) {
    if (passage.length + sentence.length > MAX_PASSAGE_LENGTH) {
      passages.push(passage)
      passage = ''
    }
    passage += sentence
  }
  return [...passages, passage].map((each) => each.trim()).filter(Boolean)
}
