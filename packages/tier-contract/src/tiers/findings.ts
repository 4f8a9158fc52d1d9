import { type Effect, type Finding, type ToolCallContext, toReason } from '@dsh-belay/core-engine/api'
import {
  createEffectMessage,
  describePath,
  describeTarget,
  limitList,
  type MessageText,
  recognizeMessage,
  recognizePhrase,
} from '@dsh-belay/core-engine/internal'
import { createTierMessage } from '../messages.ts'
import type { Classification } from './classifier.ts'
import { isNonDisposable, MEMORY_HARD_LIMIT_TOKENS, type TierCCause } from './effect-tier.ts'

const MAX_NAMES_IN_REASON = 6

const ALTERNATIVES: Record<TierCCause, string> = {
  delete: 'Leave the deletion to the user, and go on with the rest.',
  replace: 'If only part of a file must change, use `edit`, which is Tier B.',
  governance: 'Propose the change in your answer.',
  service: "Read the service's status and logs, and report what you found.",
  memory: 'Store a shorter note.',
  outbound: 'Put a draft in your answer.',
  irreversible: 'Leave this step to the user, and go on with the rest.',
  override: 'Go on with the rest.',
}

/** Returns one finding per cause of Tier C, or a single `allow` finding that labels a Tier A or Tier B call. */
export function createTierFindings({ tier, reasons }: Classification, call: ToolCallContext): readonly Finding[] {
  if (tier !== 'C')
    return [
      { verdict: 'allow', rule: `tier-${tier.toLowerCase()}`, reason: `This call is Tier ${tier}.`, labels: { tier } },
    ]
  return [...Map.groupBy(reasons, ({ cause }) => cause)].map(([cause, causeReasons]) => {
    const subjects = listSubjects(
      cause,
      causeReasons.flatMap(({ effect }) => effect ?? []),
      call,
    )
    const params = { subjects: limitList(subjects, MAX_NAMES_IN_REASON) }
    const message =
      cause === 'memory'
        ? createTierMessage('tier-c-memory.reason', { ...params, limit: MEMORY_HARD_LIMIT_TOKENS })
        : createTierMessage(`tier-c-${cause}.reason`, params)
    return {
      verdict: 'review',
      rule: `tier-c-${cause}`,
      ...toReason(message),
      alternative: ALTERNATIVES[cause],
      explicit: true,
      labels: { tier },
    }
  })
}

function listSubjects(cause: TierCCause, effects: readonly Effect[], call: ToolCallContext): MessageText[] {
  const { places: directories } = call.session
  if (effects.length === 0) return [call.summary]
  if (cause !== 'delete' && cause !== 'replace') {
    const isGovernanceCause = cause === 'governance'
    return effects.map((effect) =>
      isGovernanceCause && effect.kind === 'write'
        ? describeTarget(effect.target, directories)
        : createEffectMessage(effect, directories),
    )
  }
  const effectSet = new Set(effects)
  const paths = new Set(
    call.impact.stakes.flatMap((item) => (effectSet.has(item.effect) && isNonDisposable(item) ? item.name : [])),
  )
  const remoteHosts = new Set(effects.flatMap(({ on }) => on ?? []))
  return [
    ...[...paths].map((path) =>
      path === directories.workspace ? createTierMessage('tier.workspace') : describePath(path, directories),
    ),
    ...[...remoteHosts].map((host) => createTierMessage('tier.remote-files', { host })),
  ]
}

export function createDiffRequiredFinding(error: string): Finding {
  const cause = error.startsWith('cannot ') ? recognizeMessage(error, 'diff-error.') : recognizePhrase(error)
  return {
    verdict: 'deny',
    rule: 'diff-required',
    ...toReason(createTierMessage('diff-required.reason', { cause })),
    alternative: 'Read the file again, and quote its text exactly and uniquely.',
    overrideHint: 'A corrected call needs no permission.',
    labels: { tier: 'B' },
  }
}

export const ANALYSIS_ONLY_FINDING: Finding = {
  verdict: 'review',
  rule: 'analysis-only',
  ...toReason(createTierMessage('analysis-only.reason')),
  alternative: 'Answer the question, and propose the change.',
  explicit: true,
  labels: { tier: 'B' },
}

export const MISCLASSIFIED_FINDING: Finding = {
  verdict: 'deny',
  rule: 'tier-misclassified',
  ...toReason(createTierMessage('tier-misclassified.reason')),
  alternative: 'Make the call. Belay records its diff, and asks the user itself if it is Tier C.',
  overrideHint: 'There is nothing to permit.',
  labels: { tier: 'A' },
}
