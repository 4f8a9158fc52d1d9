import { getGlobError } from '../paths/globs.ts'
import { coerceConfigValues } from './coerce.ts'
import { formatIssue, getIssueMessage } from './format-issues.ts'
import * as z from './zod.ts'

/** Results from decoding another encoding, such as GBK, as UTF-8. A rule that contained it would never match. */
const REPLACEMENT_CHARACTER = '\ufffd'

export class ConfigError extends Error {
  override name = 'ConfigError'
}

/** A plugin's `Config` export: a Standard Schema for the host, and `parse` for other callers. */
export interface PluginConfig<Settings> {
  parse(input: unknown): Settings
  '~standard': {
    version: 1
    vendor: string
    validate(input: unknown): { value: Settings } | { issues: { message: string }[] }
  }
}

export const globSchema = z.string().superRefine((glob, context) => {
  const message = getGlobError(glob)
  if (message) context.addIssue({ code: 'custom', message: `not a valid glob: ${message}` })
})

/** Errors name `owner`, the field and, unless it may be a secret, the value. A missing config is treated as `{}`. */
export function definePluginConfig<Settings>(owner: string, schema: z.ZodType<Settings>): PluginConfig<Settings> {
  const validate = (input: unknown) => {
    if (JSON.stringify(input ?? {}).includes(REPLACEMENT_CHARACTER))
      return { issues: [{ message: `${owner}: a value is not UTF-8 text. Save the file as UTF-8.` }] }
    const initialResult = schema.safeParse(input ?? {})
    if (initialResult.success) return { value: initialResult.data }
    const coercedInput = coerceConfigValues(input ?? {}, initialResult.error.issues)
    const result = schema.safeParse(coercedInput, { error: getIssueMessage })
    if (result.success) return { value: result.data }
    const messages = result.error.issues.flatMap((issue) => formatIssue(issue, coercedInput))
    return { issues: messages.map((message) => ({ message: `${owner}: ${message}` })) }
  }
  return {
    '~standard': { version: 1, vendor: 'belay', validate },
    parse(input) {
      const result = validate(input)
      if (result.issues) throw new ConfigError(result.issues.map((issue) => issue.message).join('\n'))
      return result.value
    },
  }
}
