import {
  type Belay,
  type Decision,
  type Gate,
  type Outcome,
  perCall,
  type ResultAmendment,
  type Session,
  type ToolCallContext,
  type TurnAmendment,
} from '@dsh-belay/core-engine/api'
import {
  type AuditEntry,
  createAuditEntry,
  describePath,
  formatList,
  formatNotice,
  getChangedTargets,
  getErrorMessage,
  getRootSession,
  isFileEditKind,
  perWorkspace,
  toSummary,
} from '@dsh-belay/core-engine/internal'
import type { Settings } from '../config.ts'
import { allowApprovalRequest, getLastAnswer, recordMessage } from '../conversation/conversation-state.ts'
import { computeActualDiff, matchesPrediction, readWriteTargets } from '../diff/actual-diff.ts'
import { type ChangeSet, formatPatch } from '../diff/patch.ts'
import type { PredictedDiff } from '../diff/predicted-diff.ts'
import { DriftMonitor } from '../governance/drift-monitor.ts'
import { createTierMessage } from '../messages.ts'
import { TierClassifier } from '../tiers/classifier.ts'
import { MISCLASSIFIED_FINDING } from '../tiers/findings.ts'
import { TierPolicy } from './tier-policy.ts'

const MAX_RECORDED_CHARS = 1_000_000
const MAX_PRINTED_CHARS = 20_000
/** Notices are also sent to the model, so their length costs tokens. */
const MAX_NOTICE_CHARS = 1500
/** The baseline scan should run while the model responds, and not while the host prepares the request. */
const BASELINE_DELAY_MS = 300

const getCallState = perCall(
  (): { recordedPrediction?: PredictedDiff; originals?: ReturnType<typeof readWriteTargets> } => ({}),
)

/** The gate that applies `TierPolicy`, records each diff, and monitors the governance files. */
export class TierGate implements Gate {
  readonly name = 'tier-contract'
  readonly #belay: Belay
  readonly #classifier: TierClassifier
  readonly #policy: TierPolicy
  readonly #ensureBaseline = perWorkspace((session) =>
    this.#createDriftMonitor(session)
      .refreshBaseline()
      .catch((error) => this.#reportBaselineError(error)),
  )

  constructor(belay: Belay, settings: Settings) {
    this.#belay = belay
    this.#classifier = new TierClassifier(settings)
    this.#policy = new TierPolicy(this.#classifier)
  }

  judge: TierPolicy['judge'] = (call) => this.#policy.judge(call)

  heard: NonNullable<Gate['heard']> = (session, message) => {
    recordMessage(session, message)
    if (message.from !== 'person') return
    this.#classifier.evictGovernanceMatcher(session.places)
    setTimeout(() => this.#ensureBaseline(session), BASELINE_DELAY_MS).unref()
  }

  async before(call: ToolCallContext, decision: Decision): Promise<void> {
    const { tier } = decision.labels
    if (tier === 'A') return
    // No change may be written before the baseline is complete.
    await this.#ensureBaseline(getRootSession(call.session))
    const prediction = await this.#policy.getPredictedDiff(call)
    const patch = formatPatch(prediction, call.session.places, MAX_RECORDED_CHARS)
    if (prediction.exact) this.#appendAuditEntry(createAuditEntry('diff', call, decision, { diff: patch }))
    else this.#appendAuditEntry(createAuditEntry('forecast', call, decision, { detail: patch }))
    getCallState(call).recordedPrediction = prediction
    if (!prediction.exact) getCallState(call).originals = readWriteTargets(call)
    if (prediction.deltas.length === 0) return
    const displayedPatch =
      patch.length > MAX_PRINTED_CHARS ? formatPatch(prediction, call.session.places, MAX_PRINTED_CHARS) : patch
    this.#belay.host.printNotice(
      `[belay:tier-${tier?.toLowerCase()}] ${call.tool} call ${call.id}:\n${displayedPatch.trimEnd()}`,
    )
  }

  async after(call: ToolCallContext, outcome: Outcome): Promise<ResultAmendment | undefined> {
    const { tier } = outcome.decision.labels
    if (tier) this.#belay.storage.counters.add(`tier-contract.${tier}`)
    if (outcome.status === 'refused' && !outcome.decision.findings.some(({ rule }) => rule === 'diff-required')) {
      allowApprovalRequest(call.session)
    }
    const prediction = getCallState(call).recordedPrediction
    // The changes of a background job are reported with the call that observes its exit.
    if (outcome.changes.length === 0 && (!prediction || outcome.status === 'started')) return undefined
    const notices = [
      await this.#checkGovernanceChanges(call, outcome),
      await this.#recordActualDiff(call, outcome, prediction),
    ]
    const hasFailed = (outcome.status === 'failed' || outcome.status === 'crashed') && outcome.changes.length === 0
    if (hasFailed && call.effects.flatMap(getChangedTargets).length > 0)
      this.#tryAppendAuditEntry(createAuditEntry('diff-failed', call, outcome.decision))
    const notice = notices.filter(Boolean).join('\n')
    return notice ? { notice } : undefined
  }

  /** Returns the correction for an agent that stopped to wait for an unnecessary approval, at most once per prompt. */
  async turnStopping(session: Session): Promise<TurnAmendment | undefined> {
    // A one-shot host exits after the turn.
    await this.#ensureBaseline(getRootSession(session))
    if (!this.#policy.isMisclassification(session, getLastAnswer(session))) return undefined
    allowApprovalRequest(session)
    const { rule, reason, alternative } = MISCLASSIFIED_FINDING
    const { id, places: directories } = session
    const type = this.#belay.mode === 'observe' ? 'observe' : 'correction'
    this.#tryAppendAuditEntry({
      type,
      rule,
      session: id,
      workspace: directories.workspace,
      data: toSummary(createTierMessage('tier-misclassified.reason')),
    })
    return { sendBack: `[belay:${rule}] ${reason} ${alternative}`, plugin: 'belay-tier-contract' }
  }

  async #recordActualDiff(
    call: ToolCallContext,
    outcome: Outcome,
    prediction: PredictedDiff | undefined,
  ): Promise<string | undefined> {
    const { changes, decision } = outcome
    const isTierB = decision.labels.tier === 'B'
    if (prediction && matchesPrediction(prediction, changes)) {
      // The diff was already printed to the terminal, and the web UI shows the diff of a file tool in that tool's card.
      const needsNotice = isTierB && this.#belay.host.hasWebUi && !isFileEditKind(call.kind)
      return needsNotice ? formatDiffNotice(call, prediction) : undefined
    }
    const { places: directories } = call.session
    const actualDiff = await computeActualDiff(call, changes, getCallState(call).originals)
    const diff = formatPatch(actualDiff, directories, MAX_RECORDED_CHARS)
    if (prediction?.exact) {
      const amended = `# The disk does not hold the diff recorded for call ${call.id}. It changed only this:\n${diff || '# nothing\n'}`
      this.#tryAppendAuditEntry(createAuditEntry('amendment', call, decision, { diff: amended }))
    } else if (diff !== '') this.#tryAppendAuditEntry(createAuditEntry('diff', call, decision, { diff }))
    return isTierB || outcome.jobId !== undefined ? formatDiffNotice(call, actualDiff) : undefined
  }

  async #checkGovernanceChanges(
    call: ToolCallContext,
    { changes, decision, undoId }: Outcome,
  ): Promise<string | undefined> {
    const { places: directories } = call.session
    const governance = this.#classifier.getGovernanceMatcher(directories)
    const paths = changes.map((change) => change.path).filter((path) => governance.matchesPath(path))
    if (paths.length === 0) return undefined
    this.#classifier.evictGovernanceMatcher(directories)
    const targetPaths = new Set(
      call.effects.flatMap(getChangedTargets).flatMap((target) => (target.kind === 'path' ? target.path : [])),
    )
    const allApproved = decision.labels.tier === 'C' && call.effects.every((effect) => effect.kind !== 'opaque')
    const unapprovedPaths = allApproved ? [] : paths.filter((path) => !targetPaths.has(path))
    await this.#ensureBaseline(getRootSession(call.session))
    // If this fails, the approved paths appear as drift; the unapproved paths must still be reported.
    await this.#createDriftMonitor(call.session)
      .acceptChanges(paths.filter((path) => !unapprovedPaths.includes(path)))
      .catch((error) => this.#reportBaselineError(error))
    if (unapprovedPaths.length === 0) return undefined
    const names = formatList(unapprovedPaths.map((path) => describePath(path, directories)))
    return formatNotice(
      undoId
        ? createTierMessage('governance-changed.reason-undoable', { names, id: undoId })
        : createTierMessage('governance-changed.reason', { names }),
    )
  }

  #reportBaselineError(error: unknown): void {
    this.#belay.logger.warn(`governance files could not be recorded: ${getErrorMessage(error)}`)
  }

  #createDriftMonitor({ places: directories }: Session): DriftMonitor {
    return new DriftMonitor(this.#belay.storage, directories, this.#classifier.getGovernanceMatcher(directories))
  }

  #appendAuditEntry(entry: AuditEntry): void {
    this.#belay.storage.ledger.append(entry, { durable: false })
  }

  /** Ignores audit log errors, so that a completed change is still reported. */
  #tryAppendAuditEntry(entry: AuditEntry): void {
    this.#belay.storage.runBestEffort(() => this.#appendAuditEntry(entry))
  }
}

function formatDiffNotice({ id, session }: ToolCallContext, changes: ChangeSet): string | undefined {
  const displayedPatch = formatPatch(changes, session.places, MAX_NOTICE_CHARS)
  if (displayedPatch === '') return undefined
  const truncatedPatch =
    displayedPatch.length > MAX_NOTICE_CHARS
      ? `${displayedPatch.slice(0, displayedPatch.lastIndexOf('\n', MAX_NOTICE_CHARS))}\n…`
      : displayedPatch
  return formatNotice(createTierMessage('tier-b.reason', { id, diff: truncatedPatch.trimEnd() }))
}
