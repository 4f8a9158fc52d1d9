import { stripVTControlCharacters } from 'node:util'
import type { SessionDirectories } from '@dsh-belay/core-engine/api'
import { isCredential, redactSecrets } from '@dsh-belay/core-engine/internal'
import type { Origin, RecordDraft, RecordKind } from '../store/record.ts'
import { getStem } from '../text/english.ts'
import { extractAnchors } from './patterns.ts'

const MAX_KEYWORDS = 5
const WORD = /\b[A-Za-z][\w-]{3,40}|\p{sc=Han}{2,6}/gu
/** Matches possible keys in formats that `redactSecrets` does not recognize. Applies only to automatically stored output. */
const HIGH_ENTROPY_TOKEN = /(?<![\w+=-])(?=[\w+=-]{0,200}\d)(?=[\w+=-]{0,200}[A-Za-z])[A-Za-z\d+=]{24,}/g
/** Words and commands that suggest a credential although they are not a credential path. */
const SENSITIVE_WORD =
  /credential|secret|passw|keychain|\b(?:vault|envrc|pem|printenv|(?:auth|access)[ -]token)\b|\benv\s*(?:$|[|;>])/i
const ARGUMENT_SEPARATOR = /\\n|[\s"'`=|;&<>(),]+/

export function createExtractedRecord(kind: RecordKind, origin: Origin, text: string, session: string): RecordDraft {
  const redactedText = redactSecrets(text)
  return {
    kind,
    origin,
    text: redactedText,
    tags: extractKeywords(redactedText),
    anchors: extractAnchors(redactedText),
    group: session,
    at: Date.now(),
  }
}

/** Whether the output of a call must not be stored. `subject` is the call's command or path. */
export function mayExposeCredentials(subject: string, directories: SessionDirectories): boolean {
  return (
    SENSITIVE_WORD.test(subject) ||
    subject.split(ARGUMENT_SEPARATOR).some((text) => isCredential({ kind: 'unknown', text }, directories))
  )
}

/** Strips terminal escapes and secrets. Redacts `output` as a whole, because a key can span lines. */
export function sanitizeOutput(output: string): string {
  return redactSecrets(stripVTControlCharacters(output)).replace(HIGH_ENTROPY_TOKEN, '[redacted]')
}

/** Returns the top `MAX_KEYWORDS` words of `text`, weighted by frequency times length. */
function extractKeywords(text: string): string[] {
  const weights = new Map<string, number>()
  for (const word of text.toLowerCase().match(WORD) ?? []) {
    if (getStem(word) && word !== 'redacted') weights.set(word, (weights.get(word) ?? 0) + word.length)
  }
  return [...weights]
    .sort((a, b) => b[1] - a[1])
    .slice(0, MAX_KEYWORDS)
    .map(([word]) => word)
}
