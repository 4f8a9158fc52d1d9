import type { CoreSettings } from '../config/core-settings.ts'
import { formatMessage } from '../messages/catalog.ts'
import { toSummary } from '../messages/reasons.ts'
import { recognizeMessage } from '../messages/recognize.ts'
import { createRuleMessage } from '../messages/rule-messages.ts'
import type { ChatMessage, Outcome, ToolCallContext } from '../model/gate.ts'
import type { StopRequest } from '../model/report.ts'
import { getRootSession, type Session } from '../model/session.ts'
import type { Notifier } from '../notifications/notifier.ts'
import { RunLog, type TurnEnding } from '../session/run-log.ts'
import type { Storage } from '../storage/storage.ts'
import { summarizeGitOperations } from './git-operations.ts'

interface TurnMonitorDependencies {
  settings: Pick<CoreSettings, 'mode' | 'limits'>
  storage: Storage
  notifier: Notifier
}

/** How the host says that a turn ended. */
export interface TurnResult {
  completed: boolean
  /** Set if the turn failed. A turn that is neither completed nor failed was cancelled. */
  error?: string | undefined
}

interface ActiveTurn {
  id: number | undefined
  startedAt: number
  stepCount: number
  timer: NodeJS.Timeout | undefined
  answer?: string
  /** Set once a stop was requested, also in observe mode, where it is not enforced. */
  stopMessage?: string
}

type StopListener = (session: Session, message: string) => void

/** Records each turn for reports, and stops one that exceeds `limits` or that a plugin asks to stop. */
export class TurnMonitor {
  readonly #dependencies: TurnMonitorDependencies
  readonly #runLog: RunLog
  readonly #activeTurns = new Map<Session, ActiveTurn>()
  readonly #stopListeners = new Set<StopListener>()

  constructor(dependencies: TurnMonitorDependencies) {
    this.#dependencies = dependencies
    this.#runLog = new RunLog(dependencies.storage)
  }

  /** The host's `listener` must end the turn of the session that it receives. */
  onStop(listener: StopListener): void {
    this.#stopListeners.add(listener)
  }

  startTurn(session: Session, { resumeCommand }: { resumeCommand?: string | undefined } = {}): void {
    const { minutes } = this.#dependencies.settings.limits
    const stopAtTimeLimit = (limit: number) =>
      this.stopTurn(session, {
        rule: 'time-limit',
        reason: formatMessage(createRuleMessage('time-limit.reason', { limit })),
      })
    clearTimeout(this.#activeTurns.get(session)?.timer)
    this.#activeTurns.set(session, {
      startedAt: Date.now(),
      id: this.#runLog.recordTurnStart(session, resumeCommand),
      stepCount: 0,
      timer: minutes === undefined ? undefined : setTimeout(stopAtTimeLimit, minutes * 60_000, minutes).unref(),
    })
  }

  /** Call before each model request. Returns the stop message if the request must not be made. */
  startStep(session: Session): string | undefined {
    const { limits, mode } = this.#dependencies.settings
    // A sub-agent's steps also count for its ancestors.
    const lineage = listLineage(session).flatMap((member) => {
      const turn = this.#activeTurns.get(member)
      return turn ? { member, turn } : []
    })
    for (const { member, turn } of lineage) {
      if (limits.steps === undefined || turn.stepCount < limits.steps) continue
      const reason = formatMessage(createRuleMessage('step-limit.reason', { limit: limits.steps }))
      this.stopTurn(member, { rule: 'step-limit', reason })
    }
    const stopMessage = lineage.map(({ turn }) => turn.stopMessage).find(Boolean)
    if (stopMessage && mode === 'enforce') return stopMessage
    for (const { turn } of lineage) turn.stepCount++
    return undefined
  }

  /** Stops the turn of `session` and those of its sub-agents. Does nothing if it has none, or is already stopping. */
  stopTurn(session: Session, { rule, reason }: StopRequest): void {
    const { settings, storage, notifier } = this.#dependencies
    const turn = this.#activeTurns.get(session)
    if (!turn || turn.stopMessage) return
    const message = `[belay:${rule}] ${reason}`
    turn.stopMessage = message
    const type = settings.mode === 'observe' ? 'observe' : 'stop'
    const entry = {
      type,
      session: session.id,
      workspace: session.places.workspace,
      rule,
      data: toSummary(recognizeMessage(reason, `${rule}.reason`)),
    }
    storage.runBestEffort(() => storage.ledger.append(entry))
    if (settings.mode === 'observe') return
    const text = session.subagent ? `A sub-agent was stopped: ${message}` : message
    notifier.send({ event: 'stopped', session, text, command: `belay report --session ${getRootSession(session).id}` })
    for (const [member, memberTurn] of this.#activeTurns) {
      if (!listLineage(member).includes(session)) continue
      memberTurn.stopMessage ??= message
      for (const listener of this.#stopListeners) listener(member, message)
    }
  }

  recordMessage(session: Session, { from, text }: ChatMessage): void {
    const turn = this.#activeTurns.get(session)
    if (turn?.id === undefined || session.subagent) return
    if (from === 'person') this.#runLog.recordPrompt(turn.id, text)
    else if (text) turn.answer = text
  }

  /** With `hasNewCommits`, the snapshots have shown the call's commits, so they are not read from its output. */
  recordCall(call: ToolCallContext, outcome: Outcome, hasNewCommits = false): void {
    for (const summary of summarizeGitOperations(call, outcome, hasNewCommits))
      this.recordGitOperation(call.session, summary)
  }

  recordGitOperation(session: Session, summary: string): void {
    this.#runLog.recordGitOperation(session, summary)
  }

  /** Returns the time at which the turn started, or `undefined` if `startTurn` was not called for it. */
  closeTurn(session: Session, { completed, error }: TurnResult): number | undefined {
    const turn = this.#activeTurns.get(session)
    if (!turn) return undefined
    this.#activeTurns.delete(session)
    clearTimeout(turn.timer)
    const stopMessage = this.#dependencies.settings.mode === 'enforce' ? turn.stopMessage : undefined
    const hostOutcome: TurnEnding['outcome'] = completed ? 'completed' : error ? 'failed' : 'cancelled'
    const ending = { outcome: stopMessage ? 'stopped' : hostOutcome, detail: stopMessage ?? error } as const
    const { id, stepCount, answer } = turn
    if (id !== undefined) this.#runLog.recordTurnEnd(id, { ...ending, stepCount, answer })
    return turn.startedAt
  }
}

/** Returns `session` and its ancestors, nearest first. */
function listLineage(session: Session): Session[] {
  return session.parent ? [session, ...listLineage(session.parent)] : [session]
}
