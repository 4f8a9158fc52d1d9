import type * as z from './zod.ts'

type Parent = Record<PropertyKey, unknown>

export function getValueAtPath(input: unknown, path: readonly PropertyKey[]): unknown {
  return path.reduce<unknown>((parent, key) => (parent as Parent | null)?.[key], input)
}

/**
 * Returns a copy of the invalid config `input`, with each unambiguous value coerced to the type that the schema
 * expects.
 */
export function coerceConfigValues(input: unknown, issues: readonly z.core.$ZodIssue[]): unknown {
  const copy: unknown = JSON.parse(JSON.stringify(input))
  for (const issue of issues) {
    const key = issue.path.at(-1)
    const parent = getValueAtPath(copy, issue.path.slice(0, -1)) as Parent | null | undefined
    if (key === undefined || typeof parent !== 'object' || !parent) continue
    const value = parent[key]
    // Drop an empty key such as `privatePaths:`, except in a list entry, where dropping a condition would widen a rule.
    if (value === null && issue.path.every((segment) => typeof segment === 'string')) delete parent[key]
    else if (typeof value === 'string') parent[key] = coerceString(value.trim(), issue) ?? value
  }
  return copy
}

function coerceString(text: string, issue: z.core.$ZodIssue): unknown {
  const lowercaseText = text.toLowerCase()
  const findOption = (options: readonly unknown[]) =>
    options.find((option) => String(option).toLowerCase() === lowercaseText)
  if (issue.code === 'invalid_value') return findOption(issue.values)
  if (issue.code !== 'invalid_type') return undefined
  if (issue.expected === 'boolean') return findOption([true, false])
  // Text with a space or comma is ambiguous: it could be one entry or several.
  if (issue.expected === 'array') return /^[^\s,，、;；]+$/.test(text) ? [text] : undefined
  // Text with a dot is not coerced, because "1.000" means one thousand in many locales.
  return issue.expected === 'number' && /^\d+$/.test(lowercaseText) ? Number(lowercaseText) : undefined
}
