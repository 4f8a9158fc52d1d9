import {
  type Belay,
  type ChatMessage,
  defineSessionState,
  type Gate,
  perSession,
  type Session,
  type Turn,
  type TurnAmendment,
} from '@dsh-belay/core-engine/api'
import { dependsOnFileContents } from '@dsh-belay/core-engine/checks'
import { formatList, formatNotice, redactSecrets, turnVerificationState } from '@dsh-belay/core-engine/internal'
import { listChallenges } from '../claims/claim.ts'
import { type EvidenceProofConfig, PLUGIN_NAME } from '../config.ts'
import { hasResult } from '../evidence/check-runs.ts'
import { markChanged } from '../evidence/run-log.ts'
import { editsInTurn } from '../evidence/test-edits.ts'
import { createEvidenceMessage, formatEvidenceText } from '../messages.ts'
import { resolveDoneWhen, runDoneWhen } from '../turns/done-when.ts'
import { reviewAnswer } from '../turns/review-answer.ts'
import { deriveTurnStatus } from '../turns/turn-status.ts'
import { type ClaimGate, formatBullets } from './claim-gate.ts'

type TurnGateServices = Pick<Belay, 'mode' | 'status'> & { host: Pick<Belay['host'], 'appendNotice' | 'runSandboxed'> }

const createTurnState = () => ({
  wasSentBack: false,
  doneWhenRetryCount: 0,
  /** Why the last `doneWhen` run did not pass. Empty if it passed or did not run. */
  doneWhenProblem: '',
  /** The challenged claims of the latest answer. */
  challenges: [] as string[],
})
const turnState = defineSessionState('evidence-proof.turn', createTurnState)
const getConversation = perSession(() => ({ answer: '' }))

/** At each turn's end, runs `doneWhen`, checks the answer and shows the turn's status. */
export class TurnGate implements Gate {
  readonly name = 'turn-status'
  readonly #belay: TurnGateServices
  readonly #claimGate: ClaimGate
  readonly #settings: EvidenceProofConfig

  constructor(belay: TurnGateServices, claimGate: ClaimGate, settings: EvidenceProofConfig) {
    this.#belay = belay
    this.#claimGate = claimGate
    this.#settings = settings
  }

  heard(session: Session, { from, text }: ChatMessage): void {
    if (from === 'agent') getConversation(session).answer = text
  }

  async turnStopping(session: Session, turn: Turn): Promise<TurnAmendment | undefined> {
    const retryMessage = session.subagent ? undefined : await this.#checkDoneWhen(session, turn)
    if (retryMessage) return { plugin: PLUGIN_NAME, sendBack: retryMessage }

    const challenges = await this.#reviewAnswer(session)
    const { wasSentBack, doneWhenProblem } = turnState.update(session, (state) => Object.assign(state, { challenges }))
    if (challenges.length === 0) return undefined
    const list = formatBullets(challenges)
    this.#claimGate.appendAuditEntry(session, 'unproven-claim', list)
    // A failing `doneWhen` has its own limit of retries.
    if (wasSentBack || doneWhenProblem || this.#belay.mode === 'observe') return undefined
    turnState.update(session, (state) => Object.assign(state, { wasSentBack: true }))
    return {
      plugin: PLUGIN_NAME,
      sendBack: formatNotice(createEvidenceMessage('unproven-claim.reason-answer', { challenges: list })),
    }
  }

  turnEnded(session: Session): void {
    const { challenges, doneWhenProblem } = { ...turnState.get(session) }
    turnState.update(session, (state) => Object.assign(state, createTurnState()))
    const showNotice = (text: string) => this.#belay.host.appendNotice(session, PLUGIN_NAME, redactSecrets(text))
    if (challenges.length > 0 && this.#belay.mode !== 'observe')
      showNotice(
        formatNotice(createEvidenceMessage('unproven-claim.reason-final', { challenges: formatBullets(challenges) })),
      )
    if (session.subagent) return

    const { runLog } = this.#claimGate.getSessionEvidence(session)
    const { status, summary } = deriveTurnStatus(runLog)
    const weakenedTests = resolveDoneWhen(this.#settings, session.places) ? editsInTurn.listWeakened(session) : []
    const testsProblem =
      weakenedTests.length > 0 &&
      formatEvidenceText('tests-changed.reason-weakened', { edits: formatList(weakenedTests) })
    if (testsProblem) {
      this.#claimGate.appendAuditEntry(session, 'tests-changed', testsProblem)
      showNotice(`[belay:tests-changed] ${testsProblem}`)
    }
    if (doneWhenProblem)
      showNotice(formatNotice(createEvidenceMessage('done-when.reason', { problem: doneWhenProblem })))
    showNotice(formatNotice(createEvidenceMessage('turn-status.reason', { status, summary })))

    const problems = [
      ...challenges.map((challenge) => formatEvidenceText('turn-problem.claim', { challenge })),
      ...(doneWhenProblem ? [formatEvidenceText('turn-problem.done-when', { problem: doneWhenProblem })] : []),
    ]
    this.#claimGate.store.addTurn(session, {
      status,
      summary: testsProblem ? `${summary}; ${formatList(weakenedTests)}` : summary,
      problems,
    })
    turnVerificationState.update(session, (state) => Object.assign(state, { status, summary }))
    this.#belay.status.changed(this.#claimGate.name)
    runLog.startNextTurn()
    editsInTurn.clear(session)
  }

  /** Runs the user's command if the turn changed files. Returns the message that sends the agent back, if it should. */
  async #checkDoneWhen(session: Session, { signal }: Turn): Promise<string | undefined> {
    const { runLog } = this.#claimGate.getSessionEvidence(session)
    const command = resolveDoneWhen(this.#settings, session.places)
    if (!command || !runLog.progress.hasChanges) return undefined
    const timeoutMs = this.#settings.doneWhenTimeoutSeconds * 1000
    const {
      run,
      problem = '',
      output,
    } = await runDoneWhen(this.#belay.host, { command, workspace: session.places.workspace, timeoutMs, signal })
    if (run) runLog.addRun(run)
    const { doneWhenRetryCount } = turnState.update(session, (state) =>
      Object.assign(state, { doneWhenProblem: problem }),
    )
    if (problem) this.#claimGate.appendAuditEntry(session, 'done-when', problem)
    const mayRetry = doneWhenRetryCount < this.#settings.doneWhenRetries && this.#belay.mode !== 'observe'
    if (!problem || !run || !mayRetry) return undefined
    turnState.update(session, (state) => state.doneWhenRetryCount++)
    return `[belay:done-when] The user's command must pass before the work is done, and ${problem}\n${output}\nFix the cause. Do not skip, weaken or delete tests. If you cannot fix it, say so.`
  }

  /** Returns the challenged claims of the latest answer. */
  async #reviewAnswer(session: Session): Promise<string[]> {
    const conversation = getConversation(session)
    const { answer } = conversation
    conversation.answer = ''
    const evidence = this.#claimGate.createEvidence(session)
    const { runLog } = evidence
    // The user, another session or a background job may have changed a file after a run.
    const mayBeStale = !session.subagent && deriveTurnStatus(runLog).status !== 'unchanged'
    for (const run of mayBeStale ? runLog.runs : []) {
      if (hasResult(run) && dependsOnFileContents(run.kind)) markChanged(run, await evidence.listFilesChangedSince(run))
    }
    const { status, summary, failedRuns } = deriveTurnStatus(runLog)
    const claims = await reviewAnswer(answer, evidence, {
      status,
      failedRuns: session.subagent ? [] : failedRuns,
      challengeUnrun: this.#settings.challengeUnrun ?? true,
    })
    this.#claimGate.storeClaims(session, 'answer', claims)
    const challenges = listChallenges(claims)
    turnVerificationState.update(session, (state) =>
      Object.assign(state, { status, summary, isAnswerRefuted: challenges.length > 0 }),
    )
    return challenges
  }
}
