import type { Message, Translations } from '../model/message.ts'
import type { LocalizedText } from '../model/status.ts'
import { redactSecrets, toRedactedJson } from '../util/redact.ts'
import { escapeControlCharacters, truncateText } from '../util/text.ts'
import { formatMessage, getCatalogEntries, localizeMessage, translateEach } from './catalog.ts'
import { recognizeMessage } from './recognize.ts'
import './rule-messages.ts'

export const MAX_REASON_LENGTH = 4000

/** The part of a finding that explains it. */
export interface Reason {
  rule: string
  reason: string
  message?: Message | undefined
}

/** An element of an audit record's `data.findings`. It has a `reason` only if it has no `message`. */
export type StoredReason = Omit<Reason, 'reason'> & { reason?: string }

export interface LocalizedReason {
  rule: string
  title: LocalizedText
  text: LocalizedText
}

/** Returns the id itself for a rule that has no entry. */
export function localizeRuleTitle(rule: string): LocalizedText {
  return getCatalogEntries().get(rule) ?? rule
}

/** Renders `message`, which may be stored data or come from a third party. Returns `undefined` if it is invalid. */
function tryLocalizeMessage(message: unknown): Translations | undefined {
  try {
    return message ? localizeMessage(message as Message) : undefined
  } catch {
    return undefined
  }
}

export function localizeReason({ rule, reason, message }: Reason): Translations {
  const { en, zh } = tryLocalizeMessage(message) ?? { en: reason, zh: translateToChinese(rule, reason) }
  return { en: escapeControlCharacters(en), zh: escapeControlCharacters(zh) }
}

/** Localizes a notice or a stop message, in which each part starts with `[belay:<rule>]`. Drops those prefixes. */
export function localizeNotice(text: string): Translations {
  const reasons = parseReasons(text).map(localizeReason)
  return translateEach((language) => reasons.map((reason) => reason[language]).join('\n'))
}

/** A text that matches no `<rule>.reason…` entry stays English, after the rule's title. */
function translateToChinese(rule: string, reason: string): string {
  const message = recognizeMessage(reason, `${rule}.reason`)
  if (typeof message !== 'string') return formatMessage(message, 'zh')
  const title = getCatalogEntries().get(rule)
  return title ? `${title.zh}：${reason}` : reason
}

export function toStoredReason({ rule, reason, message }: Reason): StoredReason {
  return isStorable(message, reason) ? { rule, message } : { rule, reason: truncateText(reason, MAX_REASON_LENGTH) }
}

/**
 * Redaction sees each parameter in isolation, so it can keep a secret that only the whole `englishText` reveals. Such
 * a message is not stored, and neither is an oversized one.
 */
function isStorable(message: Message | undefined, englishText: string): boolean {
  return (
    englishText.length <= MAX_REASON_LENGTH &&
    tryLocalizeMessage(message) !== undefined &&
    formatMessage(JSON.parse(toRedactedJson(message))) === redactSecrets(englishText)
  )
}

/** Localizes the reasons in the `data` of an audit record. A record of 0.1.0 has only the English `data.reason`. */
export function localizeStoredReasons(data: Readonly<Record<string, unknown>> | undefined): LocalizedReason[] {
  const findings = (Array.isArray(data?.findings) ? data.findings : []) as StoredReason[]
  const isRenderable = ({ reason, message }: StoredReason) => reason !== undefined || tryLocalizeMessage(message)
  const reasons = findings.length > 0 && findings.every(isRenderable) ? findings : parseReasons(data?.reason)
  return reasons.map(({ rule, reason = '', message }) => ({
    rule,
    title: localizeRuleTitle(rule),
    text: localizeReason({ rule, reason, message }),
  }))
}

/** Localizes `data.summary` of an audit record, for which a plugin may store a `data.message`. */
export function localizeStoredSummary(data: { summary: string; message?: unknown }): LocalizedText {
  return tryLocalizeMessage(data.message) ?? data.summary
}

/** Returns the `summary` and `message` fields for the `data` of an audit record. */
export function toSummary(message: Message | string): { summary: string; message?: Message } {
  const summary = formatMessage(message)
  return typeof message !== 'string' && isStorable(message, summary) ? { summary, message } : { summary }
}

/** Splits `text` at each line that starts with `[belay:<rule>]`. Text without that prefix has the rule `''`. */
function parseReasons(text: unknown): Reason[] {
  if (typeof text !== 'string' || text === '') return []
  return text.split(/\n(?=\[belay:[^\s\]]+] )/).map((part) => {
    const [prefix = '', rule = ''] = /^\[belay:([^\s\]]+)] /.exec(part) ?? []
    return { rule, reason: part.slice(prefix.length) }
  })
}
