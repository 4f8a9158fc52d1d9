import type { Currency } from '../config.ts'

/** The first four counts are disjoint. `reasoning` is the part of `output` that the provider reports as reasoning. */
export interface TokenCounts {
  input: number
  cacheRead: number
  cacheWrite: number
  output: number
  reasoning: number
  /** The part of `cacheWrite` that went to Anthropic's one-hour cache. */
  cacheWrite1h?: number
}

export type Money = Record<Currency, number>

export const NO_TOKENS: TokenCounts = { input: 0, cacheRead: 0, cacheWrite: 0, output: 0, reasoning: 0 }
export const ZERO_COST: Readonly<Money> = { USD: 0, CNY: 0 }

export function sumTokens({ input, cacheRead, cacheWrite, output }: TokenCounts): number {
  return input + cacheRead + cacheWrite + output
}
