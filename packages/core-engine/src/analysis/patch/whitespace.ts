/** A patch is trimmed of Unicode `White_Space`. Unlike `String.trim`, that includes U+0085 and excludes the BOM. */

const LEADING_WHITESPACE = /^\p{White_Space}+/u
/** The lookbehind keeps a long interior run from being scanned again at each of its characters. */
const TRAILING_WHITESPACE = /(?<!\p{White_Space})\p{White_Space}+$/u

export const trimEnd = (text: string) => text.replace(TRAILING_WHITESPACE, '')
export const trimBothEnds = (text: string) => trimEnd(text.replace(LEADING_WHITESPACE, ''))
