import { describeEffect } from '../analysis/describe-effect.ts'
import { toStoredReason } from '../messages/reasons.ts'
import type { Decision, ToolCallContext } from '../model/gate.ts'
import { getBlockingFindings } from '../policy/decision.ts'
import type { AuditEntry } from '../storage/audit-log.ts'
import { truncateText } from '../util/text.ts'
import { formatReasons, getDistinctFindings, MAX_REASONS } from './messages.ts'

const MAX_EFFECTS = 40
const MAX_DETAIL_LENGTH = 1_000_000

/** Creates the audit entry for `call`, with the details of `decision` that the timeline shows. */
export function createAuditEntry(
  type: string,
  call: ToolCallContext,
  decision: Decision,
  extraData: object = {},
): AuditEntry {
  const findings = getBlockingFindings(decision)
  const detail = (format: string) =>
    truncateText(
      findings.flatMap(({ detail }) => (detail?.format === format ? [detail.text] : [])).join('\n'),
      MAX_DETAIL_LENGTH,
    )
  const [diff, plain] = [detail('diff'), detail('plain')]
  const { places: directories } = call.session
  return {
    type,
    session: call.session.id,
    workspace: directories.workspace,
    call: call.id,
    verdict: decision.verdict,
    rule: findings[0]?.rule,
    data: {
      summary: call.summary,
      tool: call.tool,
      reason: formatReasons(findings),
      ...(findings.length > 0 && { findings: getDistinctFindings(findings).slice(0, MAX_REASONS).map(toStoredReason) }),
      effects: call.effects.slice(0, MAX_EFFECTS).map((effect) => describeEffect(effect, directories)),
      labels: decision.labels,
      ...(diff && { diff }),
      ...(plain && { detail: plain }),
      ...extraData,
    },
  }
}
