import { type Finding, type Message, toReason } from '@dsh-belay/core-engine/api'
import { formatMessage, formatNotice, limitList, recognizeMessage, sha256 } from '@dsh-belay/core-engine/internal'
import { createStrictMessage } from '../messages.ts'
import { truncateLines } from '../syntax/diagnostic.ts'
import type { CriticalPathRule } from './protected-paths.ts'
import type { VerificationStatus } from './verifier.ts'

export const CRITICAL_PATH_RULE_ID = 'critical-path'
const OVERRIDE_HINT = 'The user can make the change themselves, or take the glob out of criticalPaths.'

const getVerifierName = ({ command }: CriticalPathRule) => (command ? `\`${command}\`` : 'Lean')

export function describeRule(rule: CriticalPathRule): string {
  return `${rule.glob}, verified by ${getVerifierName(rule)}`
}

/** Formats `status` as one clause, followed by up to `maxDiagnostics` diagnostics on separate lines. */
export function formatVerificationStatus(status: VerificationStatus, maxDiagnostics: number): string {
  return formatMessage(describeStatus(status, maxDiagnostics))
}

function describeStatus(status: VerificationStatus, maxDiagnostics: number): Message {
  switch (status.kind) {
    case 'accepted':
      return createStrictMessage('spec-status.accepted', { spec: status.spec })
    case 'missing':
      return createStrictMessage('spec-status.missing', { names: limitList(status.candidates) })
    case 'rejected': {
      const diagnostics = [...truncateLines(status.diagnostics, maxDiagnostics), ''].join('\n')
      return createStrictMessage('spec-status.rejected', { spec: status.spec, diagnostics })
    }
    default:
      return createStrictMessage(`spec-status.${status.kind}`, {
        spec: status.spec,
        reason: recognizeMessage(status.reason, 'spec-cause.'),
      })
  }
}

const ALTERNATIVES = {
  missing: 'Write one, with named theorems about what the file must do; the user is then asked to approve them.',
  unchecked: 'Work on other files, and tell the user that the verifier cannot run.',
  rejected: 'Make it pass without weakening what it states; strict_check runs it on request.',
  unapproved: 'If the specification was committed, restore what it stated.',
}

export function createFinding(
  { name, rule }: { name: string; rule: CriticalPathRule },
  status: Exclude<VerificationStatus, { kind: 'accepted' }>,
  maxDiagnostics: number,
): Finding {
  const finding = {
    ...toReason(
      createStrictMessage('critical-path.status', {
        name,
        glob: rule.glob,
        status: describeStatus(status, maxDiagnostics),
      }),
    ),
    alternative: ALTERNATIVES[status.kind],
  }
  if (status.kind !== 'unapproved')
    return { ...finding, verdict: 'deny', rule: CRITICAL_PATH_RULE_ID, overrideHint: OVERRIDE_HINT }
  const { spec, statements } = status.approval
  return {
    ...finding,
    verdict: 'review',
    rule: `${CRITICAL_PATH_RULE_ID}-approval`,
    explicit: true,
    covers: [`spec ${spec} ${sha256(JSON.stringify(Object.entries(statements).sort()))}`],
    detail: { format: 'plain', text: status.text },
  }
}

export function createUnverifiedFinding(name: string, rule: CriticalPathRule): Finding {
  const message = createStrictMessage('critical-path.unverified', {
    name,
    glob: rule.glob,
    verifier: getVerifierName(rule),
  })
  return { verdict: 'deny', rule: CRITICAL_PATH_RULE_ID, ...toReason(message), overrideHint: OVERRIDE_HINT }
}

export function formatViolationNotice(names: readonly string[], undoId: string | undefined): string {
  const hint = undoId
    ? createStrictMessage('restore-hint.undo', { id: undoId })
    : createStrictMessage('restore-hint.none')
  return formatNotice(createStrictMessage('critical-path-changed.reason', { names: limitList(names), hint }))
}
