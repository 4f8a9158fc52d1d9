/** Separates what the user typed from what they pasted. The host does not record the difference. */

const MAX_TYPED_LENGTH = 2000
const MAX_OPENING_LENGTH = 600
const MIN_DOCUMENT_LINES = 8
const HEADING = /^#{1,6} +\S/
/** Announces someone else's text, which may start on the same line. */
const QUOTATION_INTRODUCTION =
  /(?:\b(?:here(?:['’]s| is| are)|says?|said|reads|wrote|sent|pasted?|contents?|summari[sz]e|translate|proofread|(?:from|in) \S+\.(?:md|txt))\b|如下|以下|下面|这是|内容|写[着道]|说|翻译|总结)[^:：\n]{0,80}(?::(?=\s|$)|：)/i
/** Announces someone else's text only at the end of a line: "fix this issue: …" continues in the user's words. */
const DOCUMENT_INTRODUCTION =
  /(?:\b(?:read|look|review|explain|see|think|found|got|text|output|logs?|e-?mail|message|issue|ticket|comment|readme|docs?|document|article|\w+\.(?:md|txt))\b|看|这[段份篇]|日志|报错|文档)[^:：\n]{0,80}[:：]\s*$/i
const OWN_RULES =
  /\b(?:(?:my|our|ground|house|some|few|two|three|standing) (?:rules|instructions|constraints|conventions)|remember|from now on|going forward|(?:in|for) this (?:repo|repository|project|codebase|task|session))\b|记住|以后|今后|我的(?:规则|要求)|(?:规则|要求|约定)如下/i
/** A line that requests work on the paragraphs that follow it, without a colon. */
const PASTE_REQUEST =
  /^(?:please |can you |could you )?(?:summari[sz]e|translate|proofread)\b|\b(?:pasted?|(?:text|document|readme|e-?mail|file|issue) below|following (?:text|document|e-?mail|file))\b|^(?:请|帮我)*(?:翻译|总结)/i

/**
 * Returns the offsets in `typedText` between which it looks like a pasted document that nothing introduces: all but the
 * first line and the last paragraph of a text of many lines.
 */
export function findDocumentBody(typedText: string): { start: number; end: number } | undefined {
  if (typedText.split('\n').filter((line) => line.trim()).length < MIN_DOCUMENT_LINES || OWN_RULES.test(typedText))
    return undefined
  const separator = typedText.includes('\n\n') ? '\n\n' : '\n'
  return { start: typedText.indexOf('\n'), end: typedText.lastIndexOf(separator) }
}

/** Returns the part of `message` before any pasted document. Of a long message, that is at most its first paragraph. */
export function extractTypedText(message: string): string {
  let text = message
    .replace(/^\uFEFF/, '')
    .replace(/\r\n?/g, '\n')
    .trim()
  if (text.length > MAX_TYPED_LENGTH) {
    const openingLength = text.search(/\n\s*\n/)
    text = openingLength > 0 && openingLength <= MAX_OPENING_LENGTH ? text.slice(0, openingLength) : ''
  }
  const typedLines: string[] = []
  const lines = text.split('\n')
  let isInFence = false
  for (const [index, line] of lines.entries()) {
    if (/^\s*(?:```|~~~)/.test(line)) isInFence = !isInFence
    if (!isInFence && (HEADING.test(line) || /^-{3,}$/.test(line))) break
    // A fence or a block quote marks where the pasted text ends, so typed text can follow it.
    const isDelimited = isInFence || /^\s*(?:```|~~~|>)/.test(lines.slice(index + 1).find((next) => next.trim()) ?? '')
    const introduction = QUOTATION_INTRODUCTION.exec(line) ?? DOCUMENT_INTRODUCTION.exec(line)
    if (!isDelimited && !OWN_RULES.test(line) && (introduction || PASTE_REQUEST.test(line))) {
      typedLines.push(introduction ? line.slice(0, introduction.index + introduction[0].length) : line)
      break
    }
    typedLines.push(line)
  }
  return typedLines.join('\n')
}
