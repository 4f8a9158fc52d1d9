import { findArgumentSecrets } from './secret-arguments.ts'
import { findAssignedSecrets } from './secret-assignments.ts'
import { findFormattedSecrets } from './secret-formats.ts'
import { classifySecretName } from './secret-names.ts'
import type { SecretSpan } from './secret-values.ts'

export const REDACTION_MASK = '[redacted]'
const MIN_SECRET_LENGTH = 8
/** How far past `end` a secret and the syntax that identifies it may extend. */
const LOOKAHEAD_LENGTH = 4096

const knownSecrets = new Set<string>()

/** Makes every later `redactSecrets` call mask `value`, whatever its format. */
export function registerSecret(value: string): void {
  if (value.length >= MIN_SECRET_LENGTH) knownSecrets.add(value)
}

function findKnownSecrets(text: string): SecretSpan[] {
  const spans: SecretSpan[] = []
  for (const secret of knownSecrets) {
    for (let start = text.indexOf(secret); start >= 0; start = text.indexOf(secret, start + secret.length))
      spans.push({ start, end: start + secret.length })
  }
  return spans
}

/** Replaces keys, tokens and passwords with `REDACTION_MASK`, in linear time. */
export function redactSecrets(text: string): string {
  return redactPrefix(text, text.length)
}

/** Returns the redacted text before the offset `end`. A secret that crosses `end` is masked too. */
export function redactPrefix(text: string, end: number): string {
  const scannedText = text.slice(0, end + LOOKAHEAD_LENGTH)
  const spans = [findKnownSecrets, findFormattedSecrets, findArgumentSecrets, findAssignedSecrets]
    .flatMap((findSecrets) => findSecrets(scannedText))
    .filter(({ start }) => start < end)
    .sort((a, b) => a.start - b.start)
  let result = ''
  let offset = 0
  for (const span of spans) {
    if (span.start >= offset) result += text.slice(offset, span.start) + REDACTION_MASK
    offset = Math.max(offset, span.end)
  }
  return result + text.slice(offset, end)
}

/** Serializes `value` with every string redacted, and every string field that has a secret's name masked. */
export function toRedactedJson(value: unknown): string {
  return JSON.stringify(value, (key, field: unknown) => {
    if (typeof field !== 'string') return field
    // A key that is a path is data, not a field name. A `possible` name such as `key` usually holds an id.
    const kind = key.includes('/') ? undefined : classifySecretName(key)
    return kind === 'password' || kind === 'token' ? REDACTION_MASK : redactSecrets(field)
  })
}
