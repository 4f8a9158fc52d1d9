import { REDACTION_MASK, redactSecrets } from './redact.ts'
import { mayBeSecretName } from './secret-names.ts'
import { truncateText } from './text.ts'

const KEY_LIKE = /(?=[a-z]{0,15}\d)[a-z\d]{16}|[a-z]{24}|[\da-f]{8}-[\da-f]{4}-|[\w+/=-]{40}/i
const PLAIN_WORD = /^[a-z][a-z-]{0,14}$/

/** Masks each word of `text` that resembles an API key of any provider. */
export function maskKeyLikeWords(text: string): string {
  return redactSecrets(text).replace(/[^\s"',]+/g, (word) => (KEY_LIKE.test(word) ? REDACTION_MASK : word))
}

/** Formats a rejected `value` for an error message. Unless `isKnown`, only plain lowercase words are shown. */
export function quoteConfigValue(name: string, value: unknown, isKnown: boolean): string {
  const maskField = (key: string, field: unknown) => {
    const isRoot = key === ''
    if (mayBeSecretName(isRoot ? name : key)) return REDACTION_MASK
    // The path of a webhook's URL is its credential.
    if (isRoot && name === 'url' && typeof field === 'string') return field.replace(/(?<=[^:/]\/).+/s, REDACTION_MASK)
    return typeof field !== 'string' || (isKnown && isRoot) || PLAIN_WORD.test(field) ? field : REDACTION_MASK
  }
  return truncateText(maskKeyLikeWords(JSON.stringify(value, maskField) ?? typeof value), 120)
}

/** Returns the cause and position from a YAML error `message`, without the source excerpt that follows them. */
export function formatYamlError(message: string): string {
  return maskKeyLikeWords(message.replace(/:?\n[\s\S]*/, ''))
}
