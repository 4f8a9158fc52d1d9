import type { Outcome } from '@dsh-belay/core-engine/api'
import { formatList, formatMessage } from '@dsh-belay/core-engine/internal'
import { createStrictMessage } from '../messages.ts'
import { classifyFailure, REFUSED_CATEGORY } from './categories.ts'
import { isFailure } from './fingerprint.ts'
import type { Loop } from './tracker.ts'

const MAX_LISTED_CALLS = 6
const STOP_RETRYING_ADVICE =
  'Change course: do not try it again as it is. If you see no other way, tell the user what blocks you.'

function formatCalls({ summaries }: Loop): string {
  return formatList(
    summaries.map((summary) => `\`${summary}\``),
    MAX_LISTED_CALLS,
  )
}

/** The reason that the user sees for a stopped turn. */
export function formatStopReason(loop: Loop): string {
  const result = loop.kind === 'failure' ? 'failure' : 'result'
  return formatMessage(
    createStrictMessage(`loop.reason-${result}`, { calls: formatCalls(loop), count: Math.floor(loop.repeatCount) }),
  )
}

export function formatLoopNotice(loop: Loop, outcome: Outcome): string {
  const category =
    outcome.status === 'refused' ? REFUSED_CATEGORY : classifyFailure(`${outcome.errorCode ?? ''}\n${outcome.text}`)
  const advice = isFailure(outcome)
    ? `Category: ${category.name}. ${category.remedy}`
    : 'Another repeat will show nothing new. To wait for something, sleep between checks.'
  const description =
    loop.kind === 'cycle'
      ? `[belay:loop] You have run ${formatCalls(loop)}${loop.summaries.length > 1 ? ' in turn' : ''} ${loop.repeatCount} times, with the same results.`
      : `[belay:repeated-failure] The same failure has come ${loop.repeatCount} times, last from ${formatCalls(loop)}.`
  return `${description} ${advice} ${STOP_RETRYING_ADVICE}`
}
