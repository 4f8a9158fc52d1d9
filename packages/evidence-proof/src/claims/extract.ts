import { toSingleLine } from '@dsh-belay/core-engine/internal'
import { extractCheckAssertions } from './check-claims.ts'
import type { Claim } from './claim.ts'
import { splitClauses } from './clauses.ts'
import { extractDetailAssertions } from './detail-claims.ts'

/** Extracts the distinct checkable claims from English or Chinese `prose`. */
export function extractClaims(prose: string): Claim[] {
  const clauses = [...splitClauses(prose)]
  const claims = new Map<string, Claim>()
  for (const [index, { words, sentence, isAsserted }] of clauses.entries()) {
    const previousWords = clauses[index - 1]?.words
    const assertions = [
      ...extractCheckAssertions(words, previousWords),
      ...extractDetailAssertions(words, previousWords),
    ]
    if (assertions.length === 0 || !isAsserted()) continue
    for (const assertion of assertions) {
      const key = JSON.stringify(assertion)
      if (!claims.has(key)) claims.set(key, { ...assertion, text: toSingleLine(sentence, 200) })
    }
  }
  return [...claims.values()]
}
