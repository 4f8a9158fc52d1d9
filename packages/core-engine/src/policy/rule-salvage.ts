import type { Rule } from '../model/rule.ts'
import { parseProjectFile } from './project-file.ts'

/** The first line of a rule in a block sequence, as opposed to an element of `args`. */
const RULE_START_PATTERN = /^-\s*(?:\{|[a-z]+\s*:(?:\s|$))/i
const RESTRICTION_PATTERN = /deny|review|verdict|path|program|\0/i

export interface SalvagedRules {
  rules: Rule[]
  /** Whether `rules` includes every restriction that the text could contain. */
  isComplete: boolean
}

/** Recovers rules from an invalid project file, by parsing each list item on its own and without its indentation. */
export function salvageRules(text: string): SalvagedRules {
  const preamble: string[] = []
  const items: string[][] = []
  for (const line of text.split(/\r\n?|\n/).map((rawLine) => rawLine.replaceAll('\t', ' ').trim())) {
    if (RULE_START_PATTERN.test(line)) items.push([line.slice(1).trim()])
    else if (!line.startsWith('#')) (items.at(-1) ?? preamble).push(line)
  }
  const parsedItems = items.map(parseItem)
  return {
    rules: parsedItems.flatMap((rules) => rules ?? []),
    isComplete: parsedItems.every(Boolean) && !RESTRICTION_PATTERN.test(preamble.join('\n')),
  }
}

function parseItem(lines: readonly string[]): Rule[] | undefined {
  try {
    return parseProjectFile(`rules:\n  - ${lines.join('\n    ')}`)
  } catch {
    return undefined
  }
}
