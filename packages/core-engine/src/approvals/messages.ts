import { MAX_REASON_LENGTH } from '../messages/reasons.ts'
import type { Finding, ToolCallContext } from '../model/gate.ts'
import { escapeControlCharacters, truncateText } from '../util/text.ts'

export const MAX_REASONS = 6

/** The response to an approval prompt. The last three kinds mean that no user could be prompted. */
export type ApprovalResponse =
  | { kind: 'once' | 'session' | 'cancelled' }
  | { kind: 'rejected'; comment?: string | undefined }
  | { kind: 'headless' | 'subagent' | 'policy-never' }

const UNAPPROVED_REASONS = {
  rejected: 'The user declined. Do not try it another way.',
  cancelled: 'The question was withdrawn before anyone answered.',
  headless: "It needs the user's approval, and nobody can answer in this run.",
  subagent: "It needs the user's approval, and a sub-agent cannot ask for it.",
  'policy-never': "It needs the user's approval, and this session's approval policy is `never`.",
}

const deduplicateStrings = (texts: readonly (string | undefined)[]) =>
  [...new Set(texts)].filter((text) => text !== undefined)

/** Returns one finding for each pair of rule and reason. */
export function getDistinctFindings(findings: readonly Finding[]): Finding[] {
  return [...new Map(findings.map((finding) => [`${finding.rule}\0${finding.reason}`, finding])).values()]
}

function formatReasonLines(findings: readonly Finding[]): string[] {
  const lines = deduplicateStrings(
    findings.map(
      ({ rule, reason }) => `[belay:${rule}] ${truncateText(escapeControlCharacters(reason), MAX_REASON_LENGTH)}`,
    ),
  )
  return lines.length > MAX_REASONS
    ? [...lines.slice(0, MAX_REASONS), `And ${lines.length - MAX_REASONS} more.`]
    : lines
}

export function formatReasons(findings: readonly Finding[]): string {
  return formatReasonLines(findings).join('\n')
}

function formatRefusal(findings: readonly Finding[], closingLines: readonly string[]): string {
  const alternatives = deduplicateStrings(findings.map((finding) => finding.alternative)).slice(0, 3)
  return [formatReasons(findings), ...alternatives.map((text) => `Instead: ${text}`), ...closingLines].join('\n')
}

export function formatDenial(findings: readonly Finding[]): string {
  const overrideHints = deduplicateStrings(
    findings.map(
      (finding) => finding.overrideHint ?? 'No approval overrides this: only the user can do it, outside the agent.',
    ),
  )
  return formatRefusal(findings, [`Nothing was run. ${overrideHints.join(' ')}`])
}

export function formatUnapprovedMessage(
  call: ToolCallContext,
  findings: readonly Finding[],
  response: ApprovalResponse,
): string {
  const explanation = UNAPPROVED_REASONS[response.kind as keyof typeof UNAPPROVED_REASONS]
  const comment =
    response.kind === 'rejected' && response.comment
      ? ` They said: ${truncateText(response.comment, MAX_REASON_LENGTH)}`
      : ''
  return formatRefusal(findings, [
    `Nothing was run. ${explanation}${comment}`,
    `The user can permit it with \`belay allow ${call.id}\`.`,
  ])
}
