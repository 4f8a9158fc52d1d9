/** DSH 0.4 has separate codes for the route of a signed-in DeepSeek account. */
const ACCOUNT_CODES = new Map([
  ['ACCOUNT_QUOTA', 'QUOTA'],
  ['ACCOUNT_SIGN_IN_REQUIRED', 'MISSING_CREDENTIAL'],
  ['ACCOUNT_TOKEN_INVALID', 'AUTH'],
])

/** Maps the `code` of a model failure to its provider-neutral code. */
export function normalizeFailureCode(code: string): string {
  return ACCOUNT_CODES.get(code) ?? code
}
