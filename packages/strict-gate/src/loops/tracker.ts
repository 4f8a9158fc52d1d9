/** The fingerprint of one finished call. */
export interface CallFingerprint {
  /** The digest of the tool name and arguments. */
  callDigest: string
  /** The digest of the output. */
  resultDigest: string
  /** The digest of the failure signature, if the call failed. */
  failureDigest?: string | undefined
  /** A short, redacted description for notices. */
  summary: string
  hasChangedFiles: boolean
  /** The call waits or polls, so an unchanged result is expected. */
  isWaiting: boolean
  /** A Code Mode program made the call. It may poll with timers that no call shows, so only the program counts. */
  isNested: boolean
}

export interface Loop {
  kind: 'failure' | 'cycle'
  /** Fractional in the middle of a cycle. */
  repeatCount: number
  /** The distinct calls that repeat, in order. For a failure, only the last one. */
  summaries: string[]
}

export interface LoopLimits {
  threshold: number
  cooldown: number
  /** The number of identical calls that ends the turn, or 0 for no limit. */
  maxRepeats: number
}

const MAX_CYCLE_LENGTH = 12
/** A streak expires when its failure has not recurred for this many calls. */
const STREAK_EXPIRY_CALLS = 12
const MAX_STREAK_RESULTS = 32

interface FailureStreak {
  failureDigest: string
  repeatCount: number
  lastIndex: number
  lastCallDigest: string
  /** Newest first. */
  resultDigests: string[]
  /** The number of consecutive failures in the streak with the same call and result. */
  identicalCount: number
}

/** The calls of one session in the current turn. Stored as JSON. */
export interface LoopHistory {
  callIndex: number
  lastChangeIndex: number
  streaks: FailureStreak[]
  /** The keys of the latest calls. A key identifies a call together with its result. */
  recentKeys: string[]
  /** The number of consecutive calls whose key was in `recentKeys`. */
  repeatedCallCount: number
  /** The distinct calls among those. */
  cycle: { key: string; summary: string }[]
}

export function createLoopHistory(): LoopHistory {
  return { callIndex: 0, lastChangeIndex: 0, streaks: [], recentKeys: [], repeatedCallCount: 0, cycle: [] }
}

/** Adds `call` to `history`, and returns the loop if it is due for a notice or must end the turn. */
export function recordCall(
  history: LoopHistory,
  call: CallFingerprint,
  limits: LoopLimits,
): { action: 'notify' | 'stop'; loop: Loop } | undefined {
  history.callIndex++
  if (call.hasChangedFiles) history.lastChangeIndex = history.callIndex
  const streak = updateFailureStreaks(history, call)
  const createFailure = (repeatCount: number): Loop => ({ kind: 'failure', repeatCount, summaries: [call.summary] })
  const cycle = call.isNested ? undefined : detectCycle(history, call)
  const { maxRepeats, threshold } = limits
  // A loop must pass `threshold` to be stopped, so that a notice always comes first.
  const shouldStop = (repeatCount: number, callCount: number) =>
    maxRepeats > 0 && callCount >= maxRepeats && repeatCount > threshold
  if (cycle && shouldStop(cycle.repeatCount, history.repeatedCallCount + 1)) return { action: 'stop', loop: cycle }
  if (streak && shouldStop(streak.identicalCount, streak.identicalCount))
    return { action: 'stop', loop: createFailure(streak.identicalCount) }
  const failure = streak && createFailure(streak.repeatCount)
  const candidates = failure && cycle?.summaries.length === 1 ? [failure] : [cycle, failure]
  const loop = candidates.find((candidate) => candidate && isNoticeDue(candidate, limits))
  return loop && { action: 'notify', loop }
}

function isNoticeDue({ repeatCount }: Loop, { threshold, cooldown }: LoopLimits): boolean {
  return repeatCount >= threshold && (repeatCount - threshold) % cooldown === 0
}

function updateFailureStreaks(history: LoopHistory, call: CallFingerprint): FailureStreak | undefined {
  const { callDigest, resultDigest, failureDigest } = call
  history.streaks = history.streaks.filter(({ lastCallDigest, lastIndex }) => {
    const isResolved = failureDigest === undefined && lastCallDigest === callDigest
    return !isResolved && history.callIndex - lastIndex <= STREAK_EXPIRY_CALLS
  })
  if (failureDigest === undefined) return undefined
  const previous = history.streaks.find((streak) => streak.failureDigest === failureDigest)
  // "3 failed" and "2 failed" have the same signature, but a new result after an edit counts as progress.
  const isRepeat =
    previous && (history.lastChangeIndex <= previous.lastIndex || previous.resultDigests.includes(resultDigest))
  const repeatCount = isRepeat ? previous.repeatCount + 1 : 1
  const resultDigests = [...new Set([resultDigest, ...(previous?.resultDigests ?? [])])].slice(0, MAX_STREAK_RESULTS)
  const isIdentical = previous?.lastCallDigest === callDigest && previous.resultDigests[0] === resultDigest
  const identicalCount = isIdentical && !call.isWaiting && !call.isNested ? previous.identicalCount + 1 : 1
  const streak = {
    failureDigest,
    repeatCount,
    identicalCount,
    lastIndex: history.callIndex,
    lastCallDigest: callDigest,
    resultDigests,
  }
  history.streaks = [...history.streaks.filter((other) => other !== previous), streak]
  return streak
}

/** Detects a run of calls that return nothing new. Their order is ignored, because parallel calls finish in any order. */
function detectCycle(
  history: LoopHistory,
  { callDigest, resultDigest, summary, isWaiting }: CallFingerprint,
): Loop | undefined {
  const key = callDigest + resultDigest
  const isRepeat = !isWaiting && history.recentKeys.includes(key)
  history.recentKeys = isWaiting ? [] : [...history.recentKeys, key].slice(-MAX_CYCLE_LENGTH)
  if (!isRepeat) {
    history.repeatedCallCount = 0
    history.cycle = []
    return undefined
  }
  history.repeatedCallCount++
  if (!history.cycle.some((member) => member.key === key)) history.cycle.push({ key, summary })
  const repeatCount = history.repeatedCallCount / history.cycle.length + 1
  return { kind: 'cycle', repeatCount, summaries: history.cycle.map((member) => member.summary) }
}
