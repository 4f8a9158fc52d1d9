/** Arguments of DSH's tools that do not change what a call does. */
const COSMETIC_ARGUMENTS = new Set(['description', 'justification', 'timeoutMs'])

/** Returns `args` without the cosmetic arguments, for deciding whether two calls are the same. */
export function omitCosmeticArguments(args: unknown): Record<string, unknown> {
  return Object.fromEntries(Object.entries(args ?? {}).filter(([name]) => !COSMETIC_ARGUMENTS.has(name)))
}
