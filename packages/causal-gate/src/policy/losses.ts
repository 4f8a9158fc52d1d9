import type { AffectedItem, Finding, Message, ToolCallContext } from '@dsh-belay/core-engine/api'
import { describePath, formatMessage, limitList, recognizePhrase } from '@dsh-belay/core-engine/internal'
import { createPolicyMessage } from './messages.ts'
import { createFinding } from './rules.ts'

const MAX_NAMES_IN_REASON = 8
const MAX_NAMES_IN_DETAIL = 200

const UNSAVED_STATUSES = [
  'edited',
  'staged',
  'untracked',
  'ignored',
  'outside-git',
  'commits',
  'stash',
  'assumed',
] as const

/**
 * Returns one finding per effect, so that rules and the scope can override each separately. The findings of one
 * invocation share their `reason`.
 */
export function evaluateLosses(losses: readonly AffectedItem[], call: ToolCallContext): Finding[] {
  return [...Map.groupBy(losses, (loss) => loss.effect.by).values()].flatMap((invocationLosses) => {
    const distinctLosses = [
      ...new Map(invocationLosses.map((loss) => [`${loss.name}\0${loss.standing}`, loss])).values(),
    ]
    const names = distinctLosses.map((loss) => describeLoss(loss, call))
    const destruction = createPolicyMessage('unsaved-work.destroy', { names: limitList(names, MAX_NAMES_IN_REASON) })
    const consequence = addCaveats(destruction, invocationLosses, call)
    const detail = names.length > MAX_NAMES_IN_REASON ? createDetail(names) : undefined
    return [...Map.groupBy(invocationLosses, (loss) => loss.effect)].map(([effect, effectLosses]) => ({
      ...createFinding('unsaved-work', effect, consequence),
      covers: effectLosses.map((loss) => `${loss.name}\0${loss.fingerprint}`),
      undoable: effectLosses.every((loss) => !loss.exceedsCheckpointLimits && loss.standing !== 'assumed'),
      ...(detail && { detail }),
    }))
  })
}

function createDetail(names: readonly Message[]): NonNullable<Finding['detail']> {
  const count = names.length - MAX_NAMES_IN_DETAIL
  const lines =
    count > 0 ? [...names.slice(0, MAX_NAMES_IN_DETAIL), createPolicyMessage('unsaved-work.more', { count })] : names
  return { format: 'plain', text: lines.map((line) => formatMessage(line)).join('\n'), lines }
}

function describeLoss({ name, standing: recoveryStatus }: AffectedItem, call: ToolCallContext): Message {
  const displayPath = describePath(name, call.session.places)
  const status = UNSAVED_STATUSES.find((candidate) => candidate === recoveryStatus)
  return createPolicyMessage('unsaved-work.item', {
    name: displayPath === '.' ? createPolicyMessage('unsaved-work.workspace') : displayPath,
    status: status ? createPolicyMessage(`unsaved-work.${status}`) : recoveryStatus,
  })
}

function addCaveats(loss: Message, losses: readonly AffectedItem[], call: ToolCallContext): Message {
  const { fallback } = call.impact
  if (fallback !== undefined)
    return createPolicyMessage('unsaved-work.unchecked', { loss, cause: recognizePhrase(fallback) })
  const unrecoverablePaths = losses
    .filter((item) => item.exceedsCheckpointLimits)
    .map((item) => describePath(item.name, call.session.places))
  return unrecoverablePaths.length > 0
    ? createPolicyMessage('unsaved-work.irreversible', { loss, names: limitList(unrecoverablePaths) })
    : loss
}
