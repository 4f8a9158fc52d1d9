import type { Authorization } from '../approvals/call-approvals.ts'
import { takeGrantedNotice } from '../approvals/granted-notice.ts'
import type { ApprovalResponse } from '../approvals/messages.ts'
import { CheckpointManager } from '../checkpoints/checkpoint-manager.ts'
import { takeRewindNotices } from '../checkpoints/history-queries.ts'
import { STASH_NOTICE_GATE } from '../checkpoints/recording/git-notices.ts'
import { getCurrentTurn } from '../checkpoints/recording/turns.ts'
import type { CoreSettings } from '../config/core-settings.ts'
import { RELOCATION_GATE } from '../impact/relocations.ts'
import type {
  ChatMessage,
  Finding,
  Gate,
  ResultAmendment,
  ToolCallContext,
  Turn,
  TurnAmendment,
} from '../model/gate.ts'
import type { Session } from '../model/session.ts'
import { Notifier } from '../notifications/notifier.ts'
import { listAllTargets } from '../notifications/target-store.ts'
import { PROJECT_FILE_NOTICE_GATE } from '../policy/project-rule-gate.ts'
import { SqliteSessionStateStore } from '../session/sqlite-session-state-store.ts'
import type { Storage } from '../storage/storage.ts'
import type { Logger } from '../util/logger.ts'
import { getErrorMessage } from '../util/text.ts'
import { notifyLostWork } from './loss-notifications.ts'
import { type CallRequest, PolicyEvaluator } from './policy-evaluator.ts'
import type { ToolAdapter } from './tool-adapter.ts'
import { ToolCallLifecycle, type ToolResult } from './tool-call-lifecycle.ts'
import { TurnMonitor, type TurnResult } from './turn-monitor.ts'

export interface EngineOptions {
  settings: CoreSettings
  tools: ToolAdapter
  storage: Storage
  logger: Logger
  onCheckpointsChange?: () => void
  /** Receives the notices that belong to no call's result, such as a background job's loss. */
  onNotice?: (session: Session, notice: string) => void
}

/** Belay without a host. A call is identified by the `call.id` that `authorizeCall` returns, until `recordResult`. */
export interface Engine {
  /** Holds the gates and tool describers. Its `evaluateCall` stores nothing, so `belay check` uses it directly. */
  readonly evaluator: PolicyEvaluator
  readonly notifier: Notifier
  /** Takes the start and the steps of each turn, and requests to stop one. */
  readonly turns: TurnMonitor
  /** Returns what the model should learn at the start of a turn. Each notice is returned once. */
  takeTurnNotices(session: Session): string[]
  /** Returns a session whose state is stored, and restored if `id` has been opened before. */
  openSession(session: Omit<Session, 'store'>): Session
  /** `hostFindings` are other plugins' requests for approval. They join Belay's prompt, if there is one. */
  authorizeCall(
    request: CallRequest,
    hostFindings?: readonly Finding[],
  ): Promise<{ call: ToolCallContext; authorization: Authorization }>
  /** Resolves an `approval-required` authorization into `allowed` or `refused`. */
  recordApproval(callId: string, response: ApprovalResponse): Authorization
  /** Whether the user has approved the call, in a prompt or with `belay allow`. */
  isApprovedByUser(callId: string): boolean
  /** Call immediately before the tool runs, and again after each approval until it returns `allowed` or `refused`. */
  prepareExecution(callId: string): Promise<Authorization>
  recordResult(callId: string, result: ToolResult): Promise<ResultAmendment[]>
  /** Call when a background job ends. `onNotice` receives what it destroyed. */
  recordJobEnd(jobId: string): Promise<void>
  /**
   * Starts the turn's snapshot after `delayMs`, or earlier for a call that may write, which waits for it. `hostEvent` is
   * the index of the host's event.
   */
  startTurn(session: Session, hostEvent?: number, delayMs?: number): Promise<void>
  /** Returns a notice of each undo or rewind that the agent has not been told about. Call it before each step. */
  takeRewindNotices(session: Session): string[]
  /** Releases the file watchers. Call it before `storage` is closed. */
  close(): void
  handleMessage(session: Session, message: ChatMessage): void
  /** Call when the agent stops. If an amendment has `sendBack`, the turn continues and `endTurn` is called again. */
  endTurn(session: Session, turn: Turn): Promise<TurnAmendment[]>
  /** Call once the turn is over. Returns the time at which it started, if `turns` knows it. */
  closeTurn(session: Session, result: TurnResult): number | undefined
  closeSession(session: Session): void
}

/** The composition root, for DSH and for the CLI. */
export function createEngine({
  settings,
  tools,
  storage,
  logger,
  onCheckpointsChange,
  onNotice,
}: EngineOptions): Engine {
  const { mode, unattended } = settings
  const evaluator = new PolicyEvaluator(tools, settings.rules)
  evaluator.gates.add(PROJECT_FILE_NOTICE_GATE).add(RELOCATION_GATE).add(STASH_NOTICE_GATE)
  const checkpointManager = new CheckpointManager(storage, settings.checkpoints, {
    onChange: onCheckpointsChange,
    onError: logger.warn,
    onGitOperation: (session, description) => turns.recordGitOperation(session, description),
    onNotice(session, notice) {
      notifyLostWork(notifier, session, [notice])
      if (mode === 'enforce') onNotice?.(session, notice)
    },
  })
  const notifier = new Notifier({ listTargets: () => listAllTargets(storage, settings.notify), storage, logger })
  const turns = new TurnMonitor({ settings, storage, notifier })
  const dependencies = { notifier, turns, evaluator, checkpointManager, storage, logger, mode, unattended }
  const store = new SqliteSessionStateStore(storage)
  const activeCalls = new Map<string, ToolCallLifecycle>()

  function getActiveCall(callId: string): ToolCallLifecycle {
    const lifecycle = activeCalls.get(callId)
    if (!lifecycle) throw new Error(`callId "${callId}" is not between authorizeCall and recordResult`)
    return lifecycle
  }

  function notifyGates(callHook: (gate: Gate) => void): void {
    for (const gate of evaluator.gates) {
      try {
        callHook(gate)
      } catch (error) {
        logger.warn(`${gate.name} failed: ${getErrorMessage(error)}`)
      }
    }
  }

  return {
    evaluator,
    notifier,
    turns,
    takeTurnNotices: (session) => (mode === 'enforce' ? [takeGrantedNotice(storage, session) ?? []].flat() : []),
    openSession: (session) => ({ ...session, store }),
    async authorizeCall(request, hostFindings = []) {
      const lifecycle = await ToolCallLifecycle.create(dependencies, request)
      activeCalls.set(lifecycle.call.id, lifecycle)
      return { call: lifecycle.call, authorization: lifecycle.authorize(hostFindings) }
    },
    recordApproval: (callId, response) => getActiveCall(callId).recordApproval(response),
    isApprovedByUser: (callId) => getActiveCall(callId).isApprovedByUser,
    prepareExecution: (callId) => getActiveCall(callId).prepareExecution(),
    recordResult(callId, result) {
      const lifecycle = getActiveCall(callId)
      activeCalls.delete(callId)
      return lifecycle.recordResult(result)
    },
    async recordJobEnd(jobId) {
      await checkpointManager.finalizeJob(jobId).catch((error) => logger.warn(getErrorMessage(error)))
    },
    startTurn: (session, hostEvent, delayMs) => checkpointManager.startTurn(session, hostEvent, delayMs),
    takeRewindNotices: (session) =>
      mode === 'enforce'
        ? (storage.runBestEffort(() => takeRewindNotices(checkpointManager.store, session)) ?? [])
        : [],
    close: () => checkpointManager.close(),
    handleMessage(session, message) {
      turns.recordMessage(session, message)
      const turn = message.from === 'person' && !session.subagent ? getCurrentTurn(session) : undefined
      if (turn) turn.prompt ||= message.text
      // A model wrote a sub-agent's prompt.
      if (message.from === 'agent' || !session.subagent) notifyGates((gate) => gate.heard?.(session, message))
    },
    async endTurn(session, turn) {
      await checkpointManager.recordBackgroundChanges(session)
      const amendments: TurnAmendment[] = []
      for (const gate of evaluator.gates) {
        const amendment = await runTurnStoppingHook(gate, session, turn)
        if (amendment) amendments.push(mode === 'observe' ? { ...amendment, sendBack: undefined } : amendment)
      }
      return amendments
    },
    closeTurn(session, result) {
      checkpointManager.closeTurn(session)
      notifyGates((gate) => gate.turnEnded?.(session, { completed: result.completed }))
      return turns.closeTurn(session, result)
    },
    closeSession(session) {
      void checkpointManager.closeSession(session)
      turns.closeTurn(session, { completed: false })
      notifyGates((gate) => gate.ended?.(session))
    },
  }
}

/** A check that failed must not look like one that passed, so an exception becomes a notice. */
async function runTurnStoppingHook(gate: Gate, session: Session, turn: Turn): Promise<TurnAmendment | undefined> {
  try {
    return await gate.turnStopping?.(session, turn)
  } catch (error) {
    return { notice: `[belay:check-failed] ${gate.name} could not check this answer: ${getErrorMessage(error)}` }
  }
}
