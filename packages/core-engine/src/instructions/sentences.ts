/** Code blocks, block quotes, tagged blocks and quoted phrases, none of which are the author's own statements. */
const QUOTED_TEXT =
  /(```|~~~|"""|''')[\s\S]*?(?:\1|$(?![\s\S]))|<([\w-]+)[^<>\n]*>[\s\S]*?<\/\2>|^[ \t]*>.*$|"[^"\n]*"|“[^”\n]*”|「[^」\n]*」/gm
const SENTENCE_BOUNDARY = /(?<=[.!?;](?:\*\*)?)(?<!\b(?:e\.g|i\.e|etc|vs)\.|^\s*\d+\.)[ \t]+|(?<=[。！？；\n])/m
const MASK = '\uFFFC'

export interface Sentence {
  /** Exactly as written. */
  text: string
  /** `text` with each quoted phrase masked and apostrophes normalized. Offsets are the same in both. */
  prose: string
}

/** Splits `text` into trimmed sentences. A sentence that consists only of quoted text is omitted. */
export function splitProse(text: string): Sentence[] {
  const masked = text
    .replace(QUOTED_TEXT, (quoted) => (isQuotedName(quoted) ? quoted : quoted.replace(/[^\n]/g, MASK)))
    .replaceAll('’', "'")
  let offset = 0
  return masked.split(SENTENCE_BOUNDARY).flatMap((part) => {
    const prose = part.trim()
    const start = masked.indexOf(prose, offset)
    offset = start + prose.length
    return prose.replaceAll(MASK, '') ? { text: text.slice(start, offset), prose } : []
  })
}

/** Quotation marks around a single word mark a name, such as a path, and not another author's statement. */
function isQuotedName(quoted: string): boolean {
  return /^["“「][\w./\\*@~-]+["”」]$/.test(quoted)
}
