/** The `./internal` entry point: what Belay's own packages share. It changes without notice, and loads without DSH. */

export { createEffectMessage, describeEffect, describePath, describeTarget } from './analysis/describe-effect.ts'
export { applyTextEdit } from './analysis/edits.ts'
export { createAuditEntry } from './approvals/audit-entry.ts'
export { formatReasons } from './approvals/messages.ts'
export { CheckpointManager } from './checkpoints/checkpoint-manager.ts'
export { type CliContext, type CliEntry, type Diagnostic, UsageError } from './cli/cli.ts'
export { parseTime } from './cli/time-option.ts'
export { diagnoseUnmatchedGlobs } from './cli/unmatched-globs.ts'
export { readBootFailures, readBootRecord } from './hosts/dsh/boot-record.ts'
export { readCompactionHistory } from './hosts/dsh/compaction-history.ts'
export { normalizeFailureCode } from './hosts/dsh/failures.ts'
export { readServiceRequirements } from './hosts/dsh/load-guard/host-apis.ts'
export { type FlatMessage, flattenMessages, getMessageOrigin, isUserMessage } from './hosts/dsh/request-messages.ts'
export { createEvaluator, DSH_TOOLS } from './hosts/dsh/tools/adapter.ts'
export { getToolKind, isKnownTool } from './hosts/dsh/tools/catalog.ts'
export type { WebAccess } from './hosts/dsh/web-access.ts'
export { expandGitRemovals, isGitRemoval } from './impact/git-removals.ts'
export { type Choice, listOverriddenValues, overridesChoice, parseChoice } from './instructions/choices.ts'
export { extractRequiredActions, extractRestrictions } from './instructions/directive.ts'
export { parseRestrictions, type Restriction } from './instructions/restriction.ts'
export { splitProse } from './instructions/sentences.ts'
export { extractTypedText } from './instructions/typed-text.ts'
export { parseUserMessage, type UserInstruction, type UserPermission } from './instructions/user-message.ts'
export { findViolation, isRestrictedPath, isWithinRestriction } from './instructions/violations.ts'
export { formatMessage, formatNotice, limitList, localizeMessage } from './messages/catalog.ts'
export { recognizePhrase } from './messages/effect-messages.ts'
export { createLocalizedError, localizeError } from './messages/errors.ts'
export { toSummary } from './messages/reasons.ts'
export { localizeRecognizedText, recognizeMessage } from './messages/recognize.ts'
export { omitCosmeticArguments } from './model/call-arguments.ts'
export { getChangedTargets, getReferencedTargets, isReadOnly, isSamePath, type TextEdit } from './model/effect.ts'
export { NO_IMPACT, type RecoveryStatus } from './model/impact.ts'
export type { MessageText, Translations } from './model/message.ts'
export type { Report, ReportFile, ReportPart, ReportScope, ReportSource } from './model/report.ts'
export { cacheDuringDryRun, createStandaloneSession, getRootSession, perWorkspace } from './model/session.ts'
export {
  type ActionPreview,
  type ActionResult,
  type Chart,
  type DetailBlock,
  type FormField,
  getEnglishText,
  type LocalizedText,
  type OpenItem,
  type Pane,
  type PaneAction,
  type PaneItem,
  type PaneLink,
  type PanePage,
  type PaneRequest,
  type Severity,
  type StatusField,
  type ViewContext,
} from './model/status.ts'
export { isFileEditKind } from './model/tool.ts'
export { isBuildOutputName } from './paths/build-output.ts'
export { isCredential } from './paths/credentials.ts'
export { compileGlob, getGlobError, PathGlob } from './paths/globs.ts'
export { isLoopback, LOOPBACK_HOST } from './paths/loopback.ts'
export { expandHome, isWithin, resolvePath, resolveRealPath, toRelativePath } from './paths/paths.ts'
export { getPathZone, listGlobBases, resolveSessionDirectories } from './paths/session-directories.ts'
export { getTargetDirectory, isSystemDirectory } from './paths/system-directories.ts'
export { hasGlobMatch, walkDirectory } from './paths/walk.ts'
export { createEngine } from './pipeline/engine.ts'
export type { Evaluation, PolicyEvaluator } from './pipeline/policy-evaluator.ts'
export { getBlockingFindings } from './policy/decision.ts'
export { PROJECT_FILE } from './policy/project-file.ts'
export { matchesInvocation, matchesWildcard } from './policy/rule-matching.ts'
export { eraseMatchingText } from './report/erase-turn-text.ts'
export { type TurnStatus, turnVerificationState } from './session/turn-verification.ts'
export { parseForm, type ValidatedField } from './status/form.ts'
export { SessionTurns, type TurnPeriod } from './status/session-turns.ts'
export { StatusRegistry } from './status/status-registry.ts'
export { formatStatusFields } from './status/status-text.ts'
export { createTotalsScopeField, openSessionForUpdate, openViewedSession } from './status/viewed-session.ts'
export type { AuditEntry, AuditLog } from './storage/audit-log.ts'
export { Database, NewerSchemaError } from './storage/database.ts'
export { Storage } from './storage/storage.ts'
export { createLogger } from './util/logger.ts'
export { getOrCreate } from './util/maps.ts'
export { REDACTION_MASK, redactSecrets, registerSecret, toRedactedJson } from './util/redact.ts'
export { formatYamlError, maskKeyLikeWords } from './util/safe-quoting.ts'
export {
  escapeControlCharacters,
  estimateTokens,
  excerptText,
  formatCodeBlock,
  formatCount,
  formatInteger,
  formatList,
  getErrorMessage,
  sha256,
  toPrintableJson,
  toSingleLine,
  truncateText,
} from './util/text.ts'
export { TimeSlicer } from './util/time-slicer.ts'
export { Repository } from './workspace/git/repository.ts'
export { readGitLines, runGit } from './workspace/git/run-git.ts'
export { expandTarget } from './workspace/scan/expand-target.ts'
export { computeContentId, getGitMode, getStatKey, readContent, tryLstat } from './workspace/scan/file-version.ts'
