import type { Message, MessageParameter, Translations } from '../model/message.ts'
import { formatMessage, listEntriesWithPrefix, parseTemplate } from './catalog.ts'

const MAX_TEXT_LENGTH = 8000
const MAX_DEPTH = 16

/**
 * Returns the first message whose English rendering is exactly `text`, among the keys that start with `keyPrefix`, or
 * else `text`. It is for English that cannot be replaced by a message: what is hashed, stored or sent to the model.
 */
export function recognizeMessage(text: string, keyPrefix: string, depth = 0): Message | string {
  if (text.length > MAX_TEXT_LENGTH || depth > MAX_DEPTH) return text
  for (const [key, { en: template }] of listEntriesWithPrefix(keyPrefix)) {
    const matches = matchTemplate(template, text)
    if (!matches) continue
    const params = Object.fromEntries(matches.map(({ name, value }) => [name, value]))
    if (formatMessage({ key, params }) !== text) continue
    for (const { name, value, area } of matches)
      if (area) params[name] = recognizeMessage(String(value), `${area}.`, depth + 1)
    return { key, params }
  }
  return text
}

export function localizeRecognizedText(text: string, keyPrefix: string): Translations {
  return { en: text, zh: formatMessage(recognizeMessage(text, keyPrefix), 'zh') }
}

interface ParameterMatch {
  name: string
  value: MessageParameter
  area: string | undefined
}

/** Takes each parameter up to the next literal, without backtracking. The caller verifies the result. */
function matchTemplate(template: string, text: string): ParameterMatch[] | undefined {
  const { prefix, placeholders } = parseTemplate(template)
  if (!text.startsWith(prefix)) return undefined
  const matches: ParameterMatch[] = []
  let offset = prefix.length
  for (const [index, { name, noun, area, literal }] of placeholders.entries()) {
    const isLast = index === placeholders.length - 1
    const end = isLast ? text.length - literal.length : findOutsideCodeSpan(text, literal, offset)
    if (end < offset) return undefined
    const value = text.slice(offset, end)
    matches.push({ name, area, value: noun === undefined ? value : Number.parseFloat(value.replaceAll(',', '')) })
    offset = end + literal.length
  }
  return matches
}

/** Returns the offset of `literal` in `text` from `start` on, or -1. A quoted command may contain any separator. */
function findOutsideCodeSpan(text: string, literal: string, start: number): number {
  for (let offset = start; offset < text.length; offset++) {
    if (text.startsWith(literal, offset)) return offset
    if (text[offset] === '`') offset = Math.max(offset, text.indexOf('`', offset + 1))
  }
  return -1
}
