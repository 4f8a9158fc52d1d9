import { hash } from 'node:crypto'
import { redactPrefix } from './redact.ts'

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are what is being looked for
const UNPRINTABLE = /[\u0000-\u0008\u000b-\u001f\u007f-\u009f\u202a-\u202e\u2066-\u2069]/g
const WIDE_CHARACTER = /[\u2e80-\u9fff\uac00-\ud7af\uf900-\ufaff\uff00-\uffef]/g

/** Escapes control and bidirectional characters, so that `text` cannot move a terminal's cursor or hide content. */
export function escapeControlCharacters(text: string): string {
  return text
    .replaceAll('\r\n', '\n')
    .replace(UNPRINTABLE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`)
}

/** Serializes `value` with the characters of `escapeControlCharacters` escaped. `JSON.stringify` escapes only C0. */
export function toPrintableJson(value: unknown): string {
  return escapeControlCharacters(JSON.stringify(value))
}

/** Text that is truncated is redacted first, because no later redaction could recognize part of a secret. */
export function truncateText(text: string, maxLength: number): string {
  if (text.length <= maxLength) return text
  return `${redactPrefix(text, maxLength - 1)
    .slice(0, maxLength - 1)
    .toWellFormed()}…`
}

/** Collapses whitespace, escapes control characters and truncates. */
export function toSingleLine(text: string, maxLength: number): string {
  const prefix = text.length <= maxLength ? text : redactPrefix(text, maxLength * 4)
  return truncateText(escapeControlCharacters(prefix.replace(/\s{2,}|[^\S ]/g, ' ').trim()), maxLength)
}

/** `toSingleLine`, redacted whatever the length of `text`. */
export function excerptText(text: string, maxLength: number): string {
  return toSingleLine(redactPrefix(text, maxLength * 4), maxLength)
}

/** Wraps `text` in a Markdown code fence that is longer than any backtick run in `text`. */
export function formatCodeBlock(text: string, language = ''): string {
  const longestRun = (text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 2)
  const fence = '`'.repeat(longestRun + 1)
  return `${fence}${language}\n${text}\n${fence}`
}

export function formatCount(count: number, noun: string): string {
  return `${formatInteger(count)} ${noun}${count === 1 ? '' : 's'}`
}

/** Formats `names` as `a, b and 3 more`, showing at most `maxItems`. */
export function formatList(names: readonly string[], maxItems = 5): string {
  const items = names.length > maxItems ? [...names.slice(0, maxItems), `${names.length - maxItems} more`] : [...names]
  const last = items.pop() ?? ''
  return items.length ? `${items.join(', ')} and ${last}` : last
}

/** Uses DeepSeek's published estimate: 0.6 tokens per Chinese character and 0.3 per other character. */
export function estimateTokens(text: string): number {
  const narrowCount = text.replace(WIDE_CHARACTER, '').length
  return Math.ceil(narrowCount * 0.3 + (text.length - narrowCount) * 0.6)
}

export function sha256(content: string | Uint8Array): string {
  return hash('sha256', content)
}

export function getErrorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error)
}

/** Formats `count` as 1,234,567. Avoids `toLocaleString`, whose setup is a tenth of the time of `belay report`. */
export function formatInteger(count: number): string {
  return String(count).replace(/(?<!\.\d*)\B(?=(?:\d{3})+(?:\.|$))/g, ',')
}

/** Removes the `[belay:<rule>]` prefixes, which are meant for the model, from `text`. */
export function stripRuleIds(text: string): string {
  return text.replace(/^\[belay:[\w-]+] /gm, '')
}
