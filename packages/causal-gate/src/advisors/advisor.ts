import type { ToolCallContext } from '@dsh-belay/core-engine/api'
import { getErrorMessage } from '@dsh-belay/core-engine/internal'

export interface Opinion {
  stance: 'support' | 'object' | 'abstain'
  reason: string
}

/**
 * Evaluates calls that are not read-only. Its result affects the verdict only if `advisors.blocking` lists its `name`.
 */
export interface Advisor {
  name: string
  /** `signal` aborts after `advisors.timeoutMs`. */
  advise(call: ToolCallContext, signal: AbortSignal): Opinion | Promise<Opinion>
}

export interface Advice {
  advisor: string
  /** `silent` means that the advisor threw, timed out or returned an invalid stance. */
  stance: Opinion['stance'] | 'silent'
  reason: string
}

const STANCES = ['support', 'object', 'abstain']

/** Queries `advisors` concurrently. An advisor can neither delay `call` beyond `timeoutMs` nor make it fail. */
export async function queryAdvisors(
  advisors: Iterable<Advisor>,
  call: ToolCallContext,
  timeoutMs: number,
): Promise<Advice[]> {
  const controller = new AbortController()
  const timeout = Promise.withResolvers<never>()
  const timer = setTimeout(() => {
    controller.abort()
    timeout.reject(new Error(`timed out after ${timeoutMs} ms`))
  }, timeoutMs)
  const queryAdvisor = async (advisor: Advisor): Promise<Advice> => {
    try {
      const { stance, reason } = await Promise.race([advisor.advise(call, controller.signal), timeout.promise])
      if (!STANCES.includes(stance))
        throw new Error(`invalid stance ${JSON.stringify(stance)}; expected one of: ${STANCES.join(', ')}`)
      return { advisor: advisor.name, stance, reason: String(reason) }
    } catch (error) {
      return { advisor: advisor.name, stance: 'silent', reason: getErrorMessage(error) }
    }
  }
  try {
    return await Promise.all([...advisors].map(queryAdvisor))
  } finally {
    clearTimeout(timer)
  }
}

/** Evaluates the k-of-n quorum: the stance is `object` if at least `requiredCount` advisors object. */
export function evaluateQuorum(advice: readonly Advice[], requiredCount: number): Advice {
  const objections = advice.filter(({ stance }) => stance === 'object')
  const summary = `${objections.length} of ${advice.length} advisors object, and the quorum is ${requiredCount}`
  if (objections.length < requiredCount) return { advisor: 'mp-rcp', stance: 'support', reason: summary }
  return {
    advisor: 'mp-rcp',
    stance: 'object',
    reason: `${summary}: ${objections.map(({ reason }) => reason).join('; ')}`,
  }
}
