import { maskKeyLikeWords, quoteConfigValue } from '../util/safe-quoting.ts'
import { getValueAtPath } from './coerce.ts'
import * as z from './zod.ts'

const MAPPING_DESCRIPTION = 'settings, each as "name: value" with an ASCII colon and a space'
const TYPE_DESCRIPTIONS: Readonly<Record<string, string>> = {
  array: 'a list, such as [a, b]',
  boolean: 'true or false',
  int: 'a whole number',
  number: 'a number, with no quotes or unit',
  object: MAPPING_DESCRIPTION,
  record: MAPPING_DESCRIPTION,
  string: 'text',
}

/** Describes `issue` in YAML terms. A schema's custom message takes precedence, and zod's is the fallback. */
export function getIssueMessage(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === 'invalid_type') return `expected ${TYPE_DESCRIPTIONS[issue.expected] ?? issue.expected}`
  if (issue.code !== 'unrecognized_keys') return undefined
  return `there is no such setting. There are: ${Object.keys((issue.inst as z.ZodObject).shape).join(', ')}`
}

/** Returns one line for each invalid field of `issue`. */
export function formatIssue(issue: z.core.$ZodIssue, input: unknown): string[] {
  const isUnknown = issue.code === 'unrecognized_keys'
  // Mask a string in the position of a mapping like the value of an unknown setting: `routes: { work: KEY }`.
  const isMisplaced = issue.code === 'invalid_type' && TYPE_DESCRIPTIONS[issue.expected] === MAPPING_DESCRIPTION
  const paths = isUnknown ? issue.keys.map((key) => [...issue.path, key]) : [issue.path]
  return paths.map((path) => {
    const field = z.toDotPath(
      path.map((segment) => (typeof segment === 'string' ? maskKeyLikeWords(segment) : segment)),
    )
    const value = getValueAtPath(input, path)
    const formattedValue =
      value === undefined ? 'missing' : quoteConfigValue(String(path.at(-1)), value, !isUnknown && !isMisplaced)
    return `${field || 'the config'} is ${formattedValue}: ${issue.message}`
  })
}
