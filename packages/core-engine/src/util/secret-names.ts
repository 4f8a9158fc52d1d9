const SECRET_ENDING = /(?:token|secret|passw(?:or)?d|passphrase|(?:api|access|secret|private)_?key|密码|密钥|口令)$/
/** Trailing words that select a variant or an encoding of the same secret, as in `SECRET_KEY_BASE`. */
const VARIANT_SUFFIX =
  /(?:_?\d|_(?:base|b64|hex|value|str|string|raw|plain|text|data|old|new|prod|production|dev|staging|live|confirmation))+$/
/** Trailing words that name a property of a secret, as in `token_url`. */
const METADATA_SUFFIX =
  /_(?:ids?|names?|type|file|path|dir|url|uri|endpoint|arn|ref|env|hash|digest|sha|checksum|fingerprint|version|address)$/
const SWITCH_PREFIX = /^(?:no|ask|prompt|with|use|show)_/
const PASSWORD_ENDING =
  /(?:passw(?:or)?d|passw|pass(?:phrase|code)|secret(?:_?key)?|(?:store|key|require|ssh|db_?)pass|masterauth|密码|密钥|口令)$/
const TOKEN_ENDING =
  /(?:(?:^|_)(?:pass|pwd|pw|psk|authorization|credentials?)|(?:signing|encryption|master|licen[cs]e|shared|auth)_?key)$/
const SECRET_WORD =
  /passw(?:or)?d|secret|(?:^|_)(?:token|apikey|key|auth|pat|credentials?|(?:api|access|unseal|recovery)_?keys)(?:_|$)/
const PUBLIC_KEY = /(?:cache|public|pub|primary|foreign|sort|partition|object|row|idempotency|approval|host|gpg)_?key/

/** Every name for which `classifySecretName` returns a kind contains a match. */
export const SECRET_NAME_FRAGMENT =
  /pass|pwd|secret|token(?!s\b|iz)|key|auth|credential|psk|_pw\b|_pat\b|密码|密钥|口令/i

/** A `password` may be any text, a `token` is machine-generated, and a `possible` secret may also be an identifier. */
export type SecretKind = 'password' | 'token' | 'possible'

/** Converts `name` to snake case, without leading dashes and variant suffixes. */
function normalizeName(name: string): string {
  const words = name.replace(/(?<=[a-z\d])(?=[A-Z])|[.-]/g, '_').toLowerCase()
  return words.slice(-128).replace(/^_+/, '').replace(VARIANT_SUFFIX, '')
}

/** Whether `name` alone shows that a variable holds a secret. */
export function isSecretName(name: string): boolean {
  return SECRET_NAME_FRAGMENT.test(name) && SECRET_ENDING.test(normalizeName(name))
}

export function classifySecretName(name: string): SecretKind | undefined {
  if (!SECRET_NAME_FRAGMENT.test(name)) return undefined
  const words = normalizeName(name)
  if (SWITCH_PREFIX.test(words) || METADATA_SUFFIX.test(words)) return undefined
  if (PASSWORD_ENDING.test(words) || name === '--passwords') return 'password'
  if (SECRET_ENDING.test(words) || TOKEN_ENDING.test(words)) return 'token'
  return SECRET_WORD.test(words) && !PUBLIC_KEY.test(words) ? 'possible' : undefined
}

/** A superset of the above, for callers to which a false positive costs nothing. */
export function mayBeSecretName(name: string): boolean {
  return SECRET_NAME_FRAGMENT.test(name) || /cookie|密/i.test(name)
}
