import {
  type Belay,
  type Finding,
  type Gate,
  type Outcome,
  perCall,
  type ResultAmendment,
  type Session,
  type ToolCallContext,
  toReason,
} from '@dsh-belay/core-engine/api'
import {
  getOrCreate,
  getRootSession,
  localizeRecognizedText,
  recognizeMessage,
  toSummary,
} from '@dsh-belay/core-engine/internal'
import { assessClaims, type Evidence } from '../claims/assess-claim.ts'
import { type Claim, listChallenges, type ReviewedClaim, toReviewedClaim } from '../claims/claim.ts'
import { extractWrittenClaims } from '../claims/written-claims.ts'
import { type EvidenceProofConfig, PACKAGE_NAME } from '../config.ts'
import { SessionEvidence } from '../evidence/session-evidence.ts'
import { editsInTurn, editsWhileFailing, takeTestEditWarning } from '../evidence/test-edits.ts'
import { WorkspaceReader } from '../evidence/workspace-reader.ts'
import { createEvidenceMessage } from '../messages.ts'
import { EvidenceStore } from '../store/evidence-store.ts'

/** The area of the catalog that the `summary` of each rule's audit record comes from. */
const SUMMARY_KEY_PREFIXES = {
  'unproven-claim': 'challenges.',
  'tests-changed': 'tests-changed.reason',
  'done-when': 'done-when-problem.',
}

const REMEDY = 'Run the check again and report what it shows, or correct the statement.'

interface ReviewedText {
  origin: string
  claims: ReviewedClaim[]
}

/** Assessments from `judge`. They cannot be recomputed in `after`, when the file already has the text. */
const getCallState = perCall(() => ({ written: [] as ReviewedText[] }))

/** Collects evidence from every call, and checks the claims in commit messages and documents against it. */
export class ClaimGate implements Gate {
  readonly name = PACKAGE_NAME
  readonly store: EvidenceStore
  readonly #belay: Pick<Belay, 'storage' | 'status'>
  readonly #settings: EvidenceProofConfig
  readonly #evidenceBySession = new WeakMap<Session, SessionEvidence>()

  constructor(belay: Pick<Belay, 'storage' | 'status'>, settings: EvidenceProofConfig) {
    this.#belay = belay
    this.#settings = settings
    this.store = new EvidenceStore(belay.storage)
  }

  /** Returns the evidence of the root session. Subagents share it, because they work on the same files. */
  getSessionEvidence(session: Session): SessionEvidence {
    return getOrCreate(
      this.#evidenceBySession,
      getRootSession(session),
      (root) => new SessionEvidence(root, this.store, this.#settings.maxRecords),
    )
  }

  async judge(call: ToolCallContext): Promise<Finding[]> {
    const writtenClaims = call.assumeUnsaved ? [] : extractWrittenClaims(call)
    const written = await Promise.all(
      writtenClaims.map(async ({ origin, claims }) => ({
        origin,
        claims: await this.reviewClaims(call.session, claims, call.remote !== undefined),
      })),
    )
    getCallState(call).written = written
    return this.#settings.mode === 'observe' ? [] : written.flatMap((text) => this.#createFindings(text))
  }

  async after(call: ToolCallContext, outcome: Outcome): Promise<ResultAmendment | undefined> {
    const { written } = getCallState(call)
    for (const { origin, claims } of written) this.storeClaims(call.session, origin, claims)
    const warning = await this.#recordCall(call, outcome)
    const challenges = outcome.status === 'refused' ? [] : listChallenges(written.flatMap(({ claims }) => claims))
    if (warning) this.appendAuditEntry(call.session, 'tests-changed', warning)
    if (!warning && challenges.length === 0) return undefined
    return {
      ...(warning && { notice: `[belay:tests-changed] ${warning}` }),
      ...(challenges.length > 0 && {
        append: `[belay:unproven-claim] The evidence does not support the text that you wrote:\n${formatBullets(challenges)}\n${REMEDY}`,
      }),
    }
  }

  ended(session: Session): void {
    this.#evidenceBySession.delete(session)
  }

  /** Reviews claims outside an answer. A document may describe checks that ran elsewhere, so `challengeUnrun` is opt-in. */
  async reviewClaims(session: Session, claims: readonly Claim[], isRemoteCall = false): Promise<ReviewedClaim[]> {
    const assessments = await assessClaims(claims, this.createEvidence(session, isRemoteCall))
    return assessments.map((assessment) => toReviewedClaim(assessment, this.#settings.challengeUnrun ?? false))
  }

  /** Creates the evidence for one review. It lists the workspace's files at most once. */
  createEvidence(session: Session, isRemoteCall = false): Evidence {
    const root = getRootSession(session)
    const { records, runLog } = this.getSessionEvidence(root)
    // The local disk can neither confirm nor refute a claim about work that may be on another machine.
    const isRemote = isRemoteCall || records.some(({ host }) => host !== undefined)
    const workspaceReader = new WorkspaceReader(session.places)
    return {
      records,
      runLog,
      findEarlierRecord: (value) => this.store.findEarlierRecord(root, value),
      listEarlierRuns: (kind) => this.store.listEarlierRuns(root, kind),
      listFilesChangedSince: async (run) =>
        run.host === undefined ? workspaceReader.listFilesChangedSince(run) : run.changedSince,
      exists: async (path, options) => (isRemote ? undefined : workspaceReader.exists(path, options)),
      hasCommit: async (hash) => (isRemote ? undefined : workspaceReader.hasCommit(hash)),
      getPackageVersions: (name) => (isRemote ? [] : workspaceReader.getPackageVersions(name)),
    }
  }

  storeClaims(session: Session, origin: string, claims: readonly ReviewedClaim[]): void {
    if (claims.length === 0) return
    this.store.addClaims(getRootSession(session), origin, claims)
    this.#belay.storage.counters.add(`${PACKAGE_NAME}.claims`, claims.length)
    this.#belay.storage.counters.add(`${PACKAGE_NAME}.challenged`, claims.filter((claim) => claim.isChallenged).length)
    this.#belay.status.changed(PACKAGE_NAME)
  }

  appendAuditEntry({ id, places }: Session, rule: keyof typeof SUMMARY_KEY_PREFIXES, summary: string): void {
    const data = toSummary(recognizeMessage(summary, SUMMARY_KEY_PREFIXES[rule]))
    const entry = { type: 'challenge', rule, session: id, workspace: places.workspace, data }
    const { storage } = this.#belay
    storage.runBestEffort(() => storage.ledger.append(entry, { durable: false }))
  }

  /** Returns a warning if failing tests now pass after the test files changed. */
  async #recordCall(call: ToolCallContext, outcome: Outcome): Promise<string | undefined> {
    const root = getRootSession(call.session)
    const evidence = this.getSessionEvidence(root)
    const failedRuns = evidence.runLog.runs.filter(({ kind, result }) => kind === 'tests' && result === 'failed')
    const { runs, edits } = evidence.recordCall(call, outcome)
    if (this.#settings.doneWhen) await editsInTurn.recordChanges(root, edits)
    if (failedRuns.length > 0) await editsWhileFailing.recordChanges(root, edits)
    else editsWhileFailing.clear(root)
    const passedRun = runs.find(
      ({ kind, result, isBaseline }) => kind === 'tests' && result === 'passed' && !isBaseline,
    )
    return passedRun && takeTestEditWarning(root, { failedRuns, passedRun, history: evidence.runLog.history })
  }

  #createFindings({ origin, claims }: ReviewedText): Finding[] {
    const challenges = listChallenges(claims)
    if (challenges.length === 0) return []
    const zh = challenges.map((challenge) => localizeRecognizedText(challenge, 'challenge.').zh).join('')
    const params = { challenges: { en: challenges.join(' '), zh } }
    const message =
      origin === 'commit message'
        ? createEvidenceMessage('unproven-claim.commit', params)
        : createEvidenceMessage('unproven-claim.document', { ...params, path: origin })
    return [
      {
        verdict: this.#settings.mode === 'ask' ? 'review' : 'deny',
        rule: 'unproven-claim',
        ...toReason(message),
        alternative: REMEDY,
        overrideHint: "The user can set this plugin's `mode` to `ask` or `observe`.",
      },
    ]
  }
}

export function formatBullets(lines: readonly string[]): string {
  return lines.map((line) => `- ${line}`).join('\n')
}
