import type { BelayTool, Session } from '@dsh-belay/core-engine/api'
import { formatList } from '@dsh-belay/core-engine/internal'
import { formatClaim } from '../claims/claim.ts'
import { extractClaims } from '../claims/extract.ts'
import { describeRun } from '../evidence/check-runs.ts'
import type { ClaimGate } from '../gates/claim-gate.ts'

const MAX_LINES = 12
const MAX_ENTITIES_SHOWN = 6

/** Formats the check runs of `session`, one per line, newest first. */
export function formatSessionRuns(gate: ClaimGate, session: Session): string[] {
  return gate
    .getSessionEvidence(session)
    .runLog.runs.map(
      (run) =>
        describeRun(run) + (run.changedSince.length ? `; stale, since ${formatList(run.changedSince, 3)} changed` : ''),
    )
    .reverse()
}

async function queryEvidence(gate: ClaimGate, session: Session, query: string): Promise<string[]> {
  const claims = extractClaims(query)
  if (claims.length > 0) return (await gate.reviewClaims(session, claims)).map(formatClaim)
  const words = query.toLowerCase().split(/\s+/).filter(Boolean)
  const matchesQuery = (text: string) => words.every((word) => text.toLowerCase().includes(word))
  const records = gate.getSessionEvidence(session).records.flatMap(({ source, exitCode, entities, keywords }) => {
    const values = entities.map(({ value, about = [] }) => [...about, value].join(' '))
    if (!matchesQuery(`${source} ${values.join(' ')} ${keywords.join(' ')}`)) return []
    const shown = [...values.filter(matchesQuery), ...values.filter((value) => !matchesQuery(value))].slice(
      0,
      MAX_ENTITIES_SHOWN,
    )
    return `${source}${exitCode === undefined ? '' : ` (exit ${exitCode})`}: ${shown.join('; ') || 'no paths, URLs, versions or measurements'}`
  })
  return [...formatSessionRuns(gate, session).filter(matchesQuery), ...records]
}

export function createQueryTool(gate: ClaimGate): BelayTool {
  return {
    name: 'evidence_query',
    description: "Check a claim or keywords against this session's tool results.",
    parameters: { query: { type: 'string' } },
    async run({ query = '' }, session) {
      if (typeof query !== 'string') throw new Error(`query must be a string, received ${typeof query}`)
      const lines = await queryEvidence(gate, session, query)
      return lines.slice(0, MAX_LINES).join('\n') || 'No evidence for that in this session.'
    },
  }
}
