const RULE_PREFIX = /(?<=^|[:：] ?)\[belay:[\w-]+] /gm
/** A span neither starts nor ends with a space, and does not touch a word. */
const CODE_SPAN = /(?<![\w`])`([^`\s](?:[^`]*[^`\s])?)`(?![\w`])/

/**
 * Splits a sentence for display. The parts with an odd index are code. If any backtick does not delimit a span, as in a
 * quoted command that has its own, the text is one part, so that no character of the command disappears.
 */
export function splitCodeSpans(text: string): string[] {
  const parts = text.split(CODE_SPAN)
  if (parts.some((part) => part.includes('`'))) return [text]
  return parts.map((part, index) => (index % 2 ? part : part.replace(RULE_PREFIX, '')))
}
