import type { Invocation } from '../model/effect.ts'
import type { Rule } from '../model/rule.ts'

export function matchesInvocation(rule: Pick<Rule, 'program' | 'args'>, { program, args }: Invocation): boolean {
  if (rule.program !== undefined && !matchesWildcard(rule.program.toLowerCase(), program.toLowerCase())) return false
  let nextIndex = 0
  return (rule.args ?? []).every((pattern) => {
    const startIndex = nextIndex
    nextIndex = args.findIndex((arg, index) => index >= startIndex && matchesWildcard(pattern, arg)) + 1
    return nextIndex > 0
  })
}

/**
 * Avoids regular expressions, so that a `pattern` from an untrusted repository cannot cause catastrophic backtracking.
 */
export function matchesWildcard(pattern: string, text: string): boolean {
  const [first = '', ...rest] = pattern.split('*')
  const last = rest.pop()
  if (last === undefined) return text === pattern
  if (!text.startsWith(first)) return false
  let offset = first.length
  for (const part of rest) {
    const matchIndex = text.indexOf(part, offset)
    if (matchIndex < 0) return false
    offset = matchIndex + part.length
  }
  return text.length - offset >= last.length && text.endsWith(last)
}
