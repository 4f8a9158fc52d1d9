import { toReason } from '../messages/catalog.ts'
import { recognizePhrase } from '../messages/effect-messages.ts'
import { createRuleMessage } from '../messages/rule-messages.ts'
import type { Decision, Finding, ToolCallContext, Verdict } from '../model/gate.ts'

const STRICTNESS: Record<Verdict, number> = { allow: 0, review: 1, deny: 2 }

/** Returns the decision of the strictest finding. `overridden` findings contribute only their labels. */
export function mergeFindings(findings: readonly Finding[], overridden: readonly Finding[] = []): Decision {
  if (findings.length === 0) return { verdict: 'allow', findings, labels: {} }
  const sorted = findings.toSorted((a, b) => STRICTNESS[b.verdict] - STRICTNESS[a.verdict])
  const overriddenSet = new Set(overridden)
  const activeFindings = sorted.filter((finding) => !overriddenSet.has(finding))
  const labels: Record<string, string> = {}
  for (const finding of sorted.toReversed()) Object.assign(labels, finding.labels)
  return { verdict: activeFindings[0]?.verdict ?? 'allow', findings: activeFindings, labels }
}

/** Returns the findings that caused a `review` or `deny` verdict. */
export function getBlockingFindings(decision: Decision): readonly Finding[] {
  return decision.verdict === 'allow' ? [] : decision.findings.filter((finding) => finding.verdict === decision.verdict)
}

/** A call that cannot be analyzed goes to review, regardless of the installed gates. */
export function createUnresolvedFindings(call: ToolCallContext): Finding[] {
  const findings: Finding[] = []
  for (const effect of call.effects) {
    if (effect.kind !== 'unresolved') continue
    findings.push({
      verdict: 'review',
      rule: effect.malformed ? 'malformed-call' : 'unresolved',
      ...toReason(createRuleMessage('unresolved.reason', { cause: recognizePhrase(effect.why) })),
      alternative: effect.malformed
        ? 'Call the tool again with the arguments that its schema asks for.'
        : 'Write it as short, plain commands with literal names.',
      effect,
    })
  }
  return findings
}
