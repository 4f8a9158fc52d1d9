import { type Finding, perCall, type Session, type ToolCallContext } from '@dsh-belay/core-engine/api'
import {
  computeContentId,
  expandGitRemovals,
  getChangedTargets,
  getStatKey,
  isFileEditKind,
  isGitRemoval,
  omitCosmeticArguments,
  resolvePath,
  sha256,
  toRedactedJson,
  tryLstat,
} from '@dsh-belay/core-engine/internal'
import { exceedsAnalysisOnly } from '../conversation/analysis-only.ts'
import { isTierBApprovalRequest } from '../conversation/approval-requests.ts'
import { canCorrectAgent, isAnalysisOnly } from '../conversation/conversation-state.ts'
import { getContentKey, MAX_FILE_BYTES } from '../diff/content.ts'
import { formatPatch } from '../diff/patch.ts'
import { type PredictedDiff, type PredictionOptions, predictDiff } from '../diff/predicted-diff.ts'
import type { Classification, TierClassifier } from '../tiers/classifier.ts'
import { classifyOnDisk } from '../tiers/classify-on-disk.ts'
import {
  ANALYSIS_ONLY_FINDING,
  createDiffRequiredFinding,
  createTierFindings,
  MISCLASSIFIED_FINDING,
} from '../tiers/findings.ts'

const MAX_PROMPT_DIFF_CHARS = 100_000

type Findings = readonly Finding[]

const getCallState = perCall((): { prediction?: Promise<PredictedDiff> | undefined } => ({}))

/** Determines what the tier of a call requires: nothing, a recorded diff, or the user's approval of a diff. */
export class TierPolicy {
  readonly #classifier: TierClassifier

  constructor(classifier: TierClassifier) {
    this.#classifier = classifier
  }

  async judge(call: ToolCallContext): Promise<Findings> {
    getCallState(call).prediction = undefined
    const expandedCall = call.effects.some(isGitRemoval) ? await expandGitRemovals(call) : call
    return this.#applyTierRequirements(expandedCall, await classifyOnDisk(expandedCall, this.#classifier))
  }

  /** Cached per evaluation of `call`, so that the recorded diff is the one that was evaluated. */
  getPredictedDiff(call: ToolCallContext, options?: PredictionOptions): Promise<PredictedDiff> {
    const state = getCallState(call)
    state.prediction ??= predictDiff(call, options)
    return state.prediction
  }

  isMisclassification(session: Session, text: string): boolean {
    if (!text.includes('APPROVED') || !canCorrectAgent(session)) return false
    const governance = this.#classifier.getGovernanceMatcher(session.places)
    return isTierBApprovalRequest(text, (name) => governance.matchesPath(resolvePath(session.places.workspace, name)))
  }

  async #applyTierRequirements(call: ToolCallContext, classification: Classification): Promise<Findings> {
    const { tier } = classification
    const findings = createTierFindings(classification, call)
    if (call.assumeUnsaved) return findings
    if (tier === 'A') return this.#isUnnecessaryApprovalRequest(call) ? [MISCLASSIFIED_FINDING] : findings
    if (tier === 'C') return this.#attachDiff(call, findings, classification)
    if (isAnalysisOnly(call.session) && exceedsAnalysisOnly(call)) {
      return this.#attachDiff(call, [ANALYSIS_ONLY_FINDING], classification)
    }
    if (!isFileEditKind(call.kind)) return findings
    const unresolved = call.effects.find((effect) => effect.kind === 'unresolved')
    if (unresolved) return [createDiffRequiredFinding(unresolved.why)]
    // The re-evaluation directly precedes execution, so only then is the predicted diff current.
    if (!call.recheck) return findings
    const { error } = await this.getPredictedDiff(call)
    return error ? [createDiffRequiredFinding(error)] : findings
  }

  async #attachDiff(call: ToolCallContext, findings: Findings, { reasons }: Classification): Promise<Findings> {
    const prediction = await this.getPredictedDiff(call, { shouldRunSed: true })
    if (prediction.error && isFileEditKind(call.kind)) return [createDiffRequiredFinding(prediction.error)]
    // The call writes identical content, or writes only to empty files.
    const replacesNothing = prediction.exact && prediction.deltas.every(({ before }) => !before?.bytes)
    if (
      replacesNothing &&
      !isAnalysisOnly(call.session) &&
      reasons.length > 0 &&
      reasons.every(({ cause }) => cause === 'replace')
    ) {
      return createTierFindings({ tier: 'B', reasons: [] }, call)
    }
    const covers = [computeFingerprint(call, prediction)]
    const detail = buildFindingDetail(call, prediction)
    return findings.map((finding, index) => ({ ...finding, covers, ...(index === 0 && detail && { detail }) }))
  }

  #isUnnecessaryApprovalRequest({ kind, args, session }: ToolCallContext): boolean {
    if (kind !== 'question') return false
    const text = JSON.stringify(args) ?? ''
    return this.isMisclassification(session, text.replaceAll('"label":"APPROVED', 'Choose APPROVED'))
  }
}

/**
 * Returns the diff for the approval prompt, or the redacted arguments of a tool that changes no file, such as mail or
 * memory.
 */
function buildFindingDetail({ kind, args, session }: ToolCallContext, prediction: PredictedDiff): Finding['detail'] {
  if (prediction.deltas.length === 0 && !isFileEditKind(kind) && kind !== 'shell' && kind !== 'code') {
    return { format: 'plain', text: JSON.stringify(JSON.parse(toRedactedJson(args ?? {})), undefined, 2) }
  }
  const text = formatPatch(prediction, session.places, MAX_PROMPT_DIFF_CHARS)
  return text === '' ? undefined : { format: 'diff', text }
}

/** Hashes the call and all content that it would change, including content that the diff omits. */
function computeFingerprint({ tool, args, effects, impact }: ToolCallContext, { deltas }: PredictedDiff): string {
  const files = deltas.map(({ path, before, after }) => [
    path,
    ...[before, after].map((content) => content && sha256(getContentKey(content) ?? '')),
  ])
  const affectedItems = impact.stakes.map(({ name, fingerprint }) => `${name}\0${fingerprint}`).sort()
  // The result of `sed -i` may be unpredictable, but the approval must still be bound to the current file version.
  const fileVersions = effects
    .flatMap(getChangedTargets)
    .map((target) => target.kind === 'path' && getFileVersion(target.path))
  return sha256(JSON.stringify([tool, omitCosmeticArguments(args), files, affectedItems, fileVersions]))
}

function getFileVersion(path: string): string {
  const stats = tryLstat(path)
  if (!stats?.isFile()) return path
  return `${path}\0${stats.size > MAX_FILE_BYTES ? getStatKey(stats) : computeContentId(path, stats, 'sha1')}`
}
