/** The offsets of a secret in a text. `end` is exclusive. */
export interface SecretSpan {
  start: number
  end: number
}

/** A variable reference, a template field, a usage placeholder or an earlier mask. */
const PLACEHOLDER =
  /^(?:\$(?:[({]|\d$|env:|[A-Za-z_][A-Za-z_]*\d?(?:$|[.[/:]|->))|[#%]\{|\{(?:\{|[\w.]*\}$)|%(?:[sv]$|\(|\w+%$)|<[\w %-]+>?$|\[reda|[*.…x]+$)/i
const RANDOM_RUN = /[A-Za-z\d+/]{16,}|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|(?=.*[A-Z])[\w-]{24,}/
/** Words with a digit that name an encoding, an algorithm or a size. */
const TECHNICAL_TERM =
  /^(?:(?:sha|md|utf|base|argon|pbkdf|aes|rsa|[hre]s|ed|pkcs|oauth|x|u?int|rfc|v)-?\d[\d.]*[a-z]{0,5}|\d+-?(?:bit|byte|char|digit)\w*)$/i

export function isPlaceholder(value: string): boolean {
  return value === '' || PLACEHOLDER.test(value)
}

export function isPath(value: string): boolean {
  return /^(?:[.~]{0,2}(?:\/[a-z_.][\w.-]*)+\/?$|[.~]{1,2}\/|[A-Z]:\\|https?:\/\/)/.test(value) && !/[+=]$/.test(value)
}

/** Whether `value` is unlike a word or a number: it mixes letters with digits, or with punctuation. */
export function isPasswordLike(value: string): boolean {
  const isMixed = /[a-z]/i.test(value) && /\d|\w[!@#%^&*+]/.test(value)
  return isMixed && /^[!-~]{6,}$/.test(value) && !TECHNICAL_TERM.test(value)
}

/** Whether `value` looks machine-generated. */
export function isRandom(value: string): boolean {
  const prefix = value.slice(0, 128)
  if (!/^[\w+/=.:~%|!@#$^&*-]{12,}$/.test(prefix)) return false
  const caseChangeCount = prefix.match(/[a-z][A-Z]/g)?.length ?? 0
  const run = RANDOM_RUN.exec(prefix)?.[0] ?? ''
  return caseChangeCount > prefix.length / 5 || (/[a-z]/i.test(run) && /\d.*\d.*\d|\d\D+\d/.test(run))
}

/** Returns the spans of `pattern`, whose last matching capture group is the secret and ends the match. */
export function findCapturedSpans(text: string, pattern: RegExp): SecretSpan[] {
  const spans: SecretSpan[] = []
  pattern.lastIndex = 0
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    const secret = match.findLast((group) => group !== undefined) ?? ''
    if (!isPlaceholder(secret)) spans.push({ start: pattern.lastIndex - secret.length, end: pattern.lastIndex })
  }
  return spans
}
