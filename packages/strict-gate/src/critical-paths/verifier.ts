import type { Session } from '@dsh-belay/core-engine/api'
import {
  formatMessage,
  getErrorMessage,
  limitList,
  perWorkspace,
  sha256,
  toRelativePath,
  toSingleLine,
} from '@dsh-belay/core-engine/internal'
import { createStrictMessage } from '../messages.ts'
import type { IncrementCounter } from '../store/counters.ts'
import {
  findChangedStatements,
  type SpecApproval,
  type SpecApprovalStore,
  type StatementDigests,
} from '../store/spec-approval-store.ts'
import { decodeText, readText } from '../syntax/check.ts'
import { formatDiagnostics } from '../syntax/diagnostic.ts'
import { formatFailureLines, loadSpecFiles } from './command-spec.ts'
import { auditLeanSource, getProofDiagnostics, getTheoremDigests, type LeanOptions, type LeanReport } from './lean.ts'
import {
  type CriticalPathRule,
  findLeanSpec,
  listLeanSpecCandidates,
  type ProtectedFile,
  type ProtectedPaths,
} from './protected-paths.ts'

export type VerificationStatus =
  | { kind: 'accepted'; spec: string }
  | { kind: 'missing'; candidates: string[] }
  | { kind: 'unchecked'; spec: string; reason: string }
  | { kind: 'rejected'; spec: string; diagnostics: string[] }
  /** The specification passes, but the user has neither committed nor approved its statements. */
  | { kind: 'unapproved'; spec: string; reason: string; text: string; approval: SpecApproval }

export interface VerificationRequest {
  session: Session
  protectedPaths: ProtectedPaths
  /** The same for the evaluation and the re-evaluation of a call. */
  callId: string
  signal?: AbortSignal | undefined
}

/** Determines whether the specification of a protected file is accepted. */
export class SpecVerifier {
  readonly #lean: LeanOptions
  readonly #approvalStore: SpecApprovalStore
  readonly #incrementCounter: IncrementCounter
  /** Caches Lean reports by source digest, and the digest of the last passing specification for each command rule. */
  readonly #getSessionCache = perWorkspace(() => ({
    reports: new Map<string, LeanReport>(),
    accepted: new Map<CriticalPathRule, string>(),
  }))

  constructor({
    lean,
    approvalStore,
    incrementCounter,
  }: { lean: LeanOptions; approvalStore: SpecApprovalStore; incrementCounter: IncrementCounter }) {
    this.#lean = lean
    this.#approvalStore = approvalStore
    this.#incrementCounter = incrementCounter
  }

  async verifyFile({ path, rule }: ProtectedFile, request: VerificationRequest): Promise<VerificationStatus> {
    if (!rule.isInWorkspace) {
      const reason = formatMessage(createStrictMessage('spec-cause.worktree'))
      return { kind: 'unchecked', spec: rule.command ? `\`${rule.command}\`` : 'its specification', reason }
    }
    if (rule.command)
      return catchAsUnchecked(`\`${rule.command}\``, (spec) => this.#verifyWithCommand(spec, rule, request))
    const { workspace } = request.session.places
    const spec = findLeanSpec(path, workspace)
    if (spec) return this.verifyLeanSpec(spec, request)
    return {
      kind: 'missing',
      candidates: listLeanSpecCandidates(path, workspace).map((candidate) => toRelativePath(workspace, candidate)),
    }
  }

  verifyLeanSpec(path: string, request: VerificationRequest): Promise<VerificationStatus> {
    return catchAsUnchecked(toRelativePath(request.session.places.workspace, path), async (spec) => {
      const text = readText(path)
      if (typeof text !== 'string') throw new Error(text.reason)
      const report = await this.#getLeanReport(text, request)
      const diagnostics = formatDiagnostics(spec, getProofDiagnostics(report))
      if (diagnostics.length > 0) return { kind: 'rejected', spec, diagnostics }

      const committedText = await this.#readCommittedText(request.session, spec)
      const committed = committedText ? getTheoremDigests(await this.#getLeanReport(committedText, request)) : {}
      const statements = getTheoremDigests(report)
      // Additional lemmas only strengthen the specification, so they are not changes.
      const findChanges = (trusted: StatementDigests) => findChangedStatements(trusted, statements)
      return this.#checkApproval({ spec, text, statements, committed, findChanges }, request)
    })
  }

  async #readCommittedText(session: Session, name: string): Promise<string | undefined> {
    const bytes = await this.#approvalStore.readCommittedFile(session, name)
    return bytes && decodeText(bytes)
  }

  async #getLeanReport(source: string, { session, signal }: VerificationRequest): Promise<LeanReport> {
    const { reports } = this.#getSessionCache(session)
    const cached = reports.get(sha256(source))
    if (cached) return cached
    this.#incrementCounter(session, 'specChecks')
    const report = await auditLeanSource(source, this.#lean, { workspace: session.places.workspace, signal })
    // Do not cache an empty report: a missing import may be built before the next attempt.
    if (report.declarations.length > 0) reports.set(sha256(source), report)
    return report
  }

  async #verifyWithCommand(
    spec: string,
    rule: CriticalPathRule,
    request: VerificationRequest,
  ): Promise<VerificationStatus> {
    const { session, signal } = request
    const { workspace } = session.places
    const { texts, names, isCacheable } = await loadSpecFiles(rule, request, this.#approvalStore)
    const statements = Object.fromEntries([...texts].map(([name, text]) => [name, sha256(text)]))

    // Without specification files to key on, a pass is cached for one call only.
    const digest = sha256(JSON.stringify([statements, isCacheable ? '' : request.callId]))
    const { accepted } = this.#getSessionCache(session)
    if (accepted.get(rule) !== digest) {
      accepted.delete(rule)
      this.#incrementCounter(session, 'specChecks')
      const { command = '', mayWriteWorkspace } = rule
      const { exitCode, stdout, stderr } = await this.#lean.run({ command, workspace, mayWriteWorkspace, signal })
      if (exitCode !== 0)
        return { kind: 'rejected', spec, diagnostics: formatFailureLines(`${stderr}\n${stdout}`, exitCode) }
      accepted.set(rule, digest)
    }

    const committed: Record<string, string> = {}
    for (const name of names) {
      const text = await this.#readCommittedText(session, name)
      if (text !== undefined) committed[name] = sha256(text)
    }
    // A new file can disable tests, so it counts as a change.
    const findChanges = (trusted: StatementDigests) => [
      ...new Set([...findChangedStatements(trusted, statements), ...findChangedStatements(statements, trusted)]),
    ]
    if (findChanges(committed).length === 0) return { kind: 'accepted', spec }
    const text = findChanges(committed)
      .map((name) => `==> ${name} <==\n${texts.get(name) ?? '(deleted)'}`)
      .join('\n')
    return this.#checkApproval({ spec, text, statements, committed, findChanges }, request)
  }

  #checkApproval(verifiedSpec: VerifiedSpec, { session }: VerificationRequest): VerificationStatus {
    const { spec, text, statements, committed, findChanges } = verifiedSpec
    const matchesTrusted = (trusted: StatementDigests = {}) =>
      Object.keys(trusted).length > 0 && findChanges(trusted).length === 0
    const approval = { spec, statements, committed: sha256(JSON.stringify(Object.entries(committed).sort())) }
    const approved = this.#approvalStore.getApprovedStatements(session.places.workspace, approval)
    if (matchesTrusted(committed) || matchesTrusted(approved)) return { kind: 'accepted', spec }
    const changedNames = findChanges(approved ?? committed)
    const reason = formatMessage(
      Object.keys(approved ?? committed).length > 0
        ? createStrictMessage(approved ? 'spec-cause.approved' : 'spec-cause.committed', {
            names: limitList(changedNames),
          })
        : createStrictMessage('spec-cause.new'),
    )
    return { kind: 'unapproved', spec, reason, text, approval }
  }
}

interface VerifiedSpec {
  spec: string
  text: string
  statements: StatementDigests
  committed: StatementDigests
  /** Returns the names of the statements that differ from `trusted`. */
  findChanges(trusted: StatementDigests): string[]
}

async function catchAsUnchecked(
  spec: string,
  check: (spec: string) => Promise<VerificationStatus>,
): Promise<VerificationStatus> {
  return check(spec).catch((error) => ({ kind: 'unchecked', spec, reason: toSingleLine(getErrorMessage(error), 400) }))
}
