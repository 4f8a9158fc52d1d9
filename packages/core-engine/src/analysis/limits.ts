/** Maximum length of a command or script. */
export const MAX_SOURCE_CHARS = 1024 * 1024
/** Maximum nesting depth of compound commands, substitutions, functions, wrappers and scripts. */
export const MAX_DEPTH = 100
/** Maximum number of commands, words and effects in one call, counting every loop iteration. */
export const MAX_STEPS = 50_000
/** Maximum number of steps for one script on disk. A script that exceeds it is opaque. */
export const MAX_SCRIPT_STEPS = 5000
/** Maximum path length; Linux's `PATH_MAX`. */
export const MAX_PATH_CHARS = 4096
/** A glob with more matches is left unexpanded. */
export const MAX_GLOB_MATCHES = 1000

/** Aborts the analysis of a call. Its message becomes the `why` field of an `unresolved` effect. */
export class LimitError extends Error {}

export const createStepLimitError = () =>
  new LimitError(`the command expands to more than ${MAX_STEPS} commands and words`)

/** Approximates a bash or PowerShell token. A here-document, here-string, quoted string or comment is one token. */
const TOKEN =
  /<<-?[ \t]*['"\\]?([\w-]+)[\s\S]*?(?:\n\t*\1(?![^\r\n])|$)|@(['"])\r?\n[\s\S]*?(?:\n\2@|$)|'[^']*'?|"[^"\\]*(?:\\[\s\S][^"\\]*)*"?|#.*|[^\s;&|()<>{}'"$`]+/g

/** Throws `LimitError` if `text` has more than `MAX_STEPS` tokens. Runs before parsing, which is much slower. */
export function assertTokenLimit(text: string): void {
  if (text.length < 2 * MAX_STEPS) return
  let tokenCount = 0
  for (const _ of text.matchAll(TOKEN)) if (++tokenCount > MAX_STEPS) throw createStepLimitError()
}
