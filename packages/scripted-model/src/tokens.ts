const CHARACTERS_PER_TOKEN = 4

/** Estimates the token count of `value` at four JSON characters per token. */
export function estimateJsonTokens(value: unknown): number {
  return Math.ceil(JSON.stringify(value).length / CHARACTERS_PER_TOKEN)
}
