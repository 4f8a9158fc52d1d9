import type { Outcome, Session, ToolCallContext } from '@dsh-belay/core-engine/api'
import {
  formatStatusFields,
  getErrorMessage,
  isWithin,
  redactSecrets,
  type StatusField,
  sha256,
  toRelativePath,
} from '@dsh-belay/core-engine/internal'
import { applyPatch, rollBackInterrupted } from './case/apply-patch.ts'
import { Case } from './case/case.ts'
import { type CaseState, describeChange } from './case/replay.ts'
import { exportCase } from './delivery/export.ts'
import { getCaseField, getWorkOrderFields } from './reporting/status-fields.ts'
import type { CheckRun } from './store/entries.ts'
import { hasVerifier, requestTestRun } from './verifier/requests.ts'

const MAX_OBSERVED_PATHS = 200

interface CaseListener {
  onChange(): void
  /** Reports a verifier run, which is evidence for the agent's claims. */
  onTestRun(session: Session, run: CheckRun): void
}

/** Case operations inside the host. Opens the case on first use, and retries after a failure. */
export class CaseService {
  readonly directory: string
  /** The last state read, or the error message if reading failed. Status lines need it synchronously. */
  cachedState: CaseState | string = 'not opened yet'
  readonly #listener: CaseListener
  #casePromise: Promise<Case> | undefined

  constructor(directory: string, listener: CaseListener) {
    this.directory = directory
    this.#listener = listener
  }

  /** Rolls back a patch that the previous host process did not finish. */
  async recoverInterruptedPatch(): Promise<void> {
    await this.#refreshState()
    await rollBackInterrupted(await this.#openCase())
  }

  /** Appends a signed observation of the call. It contains digests of the arguments and output, not their text. */
  async recordObservation(
    { id, tool, args, session }: ToolCallContext,
    { status, text, changes }: Outcome,
  ): Promise<void> {
    const proofCase = await this.#openCase()
    const { workspace } = proofCase.paths
    if (!isWithin(session.places.workspace, workspace)) return
    proofCase.append('observation', {
      at: Date.now(),
      session: session.id,
      call: id,
      tool,
      arguments: sha256(JSON.stringify(args) ?? ''),
      status,
      result: sha256(text),
      changed: changes.slice(0, MAX_OBSERVED_PATHS).map(({ path }) => redactSecrets(toRelativePath(workspace, path))),
    })
    await this.#refreshState()
    this.#listener.onChange()
  }

  async applyPatch(args: unknown, session: Session): Promise<string> {
    const changes = await this.#openCaseForSession(session)
      .then((proofCase) => applyPatch(proofCase, args, session.id))
      .catch((error) => {
        throw new Error(`[belay:proof-patch] Nothing was changed: ${getErrorMessage(error)}`)
      })
    await this.#refreshState()
    return `Applied, with a receipt: ${changes.map((change) => `${describeChange(change)} ${change.path}`).join(', ')}.`
  }

  async runTests(session: Session, signal: AbortSignal): Promise<string> {
    const proofCase = await this.#openCaseForSession(session)
    const at = Date.now()
    const output = await requestTestRun(proofCase, signal)
    if (output === undefined) {
      return `UNKNOWN: no verifier is running. The user can start one: belay proof run-tests --watch ${this.directory}`
    }
    // The response in the request queue is unsigned, so read the verdict from the log.
    const { outcome, lastVerdict, order } = await this.#refreshState()
    this.#listener.onChange()
    const tests = lastVerdict?.tests
    const run: CheckRun | undefined = tests && {
      kind: 'tests',
      command: order.tests.command.join(' '),
      cwd: proofCase.paths.workspace,
      at,
      result: tests.exitCode !== 0 || tests.failed > 0 ? 'failed' : tests.passed > 0 ? 'passed' : 'empty',
      counts: { passed: tests.passed, failed: tests.failed, skipped: tests.skipped },
      scope: [],
      subtotals: [],
      failedTests: [],
      failureKeywords: [],
      changedSince: [],
    }
    if (run) this.#listener.onTestRun(session, run)
    return `${outcome.verdict}: ${outcome.reason}.${output && `\n\nEnd of the tests' output:\n${output}`}`
  }

  /** Runs `/proof status`, `/proof verify` or `/proof export` and returns the output. */
  async runSubcommand(
    subcommand: 'status' | 'verify' | 'export',
    session: Session,
    signal: AbortSignal,
  ): Promise<string> {
    if (subcommand === 'status') return [this.directory, ...formatStatusFields(await this.getStatusFields())].join('\n')
    if (subcommand === 'verify') return this.runTests(session, signal)
    const { delivery, verdict, reason } = await exportCase(await this.#openCase())
    return `Exported to ${delivery}\n${verdict}: ${reason}.`
  }

  async getStatusFields(): Promise<StatusField[]> {
    const state = await this.#refreshState()
    const verifier = hasVerifier(await this.#openCase())
      ? { en: 'running', zh: '运行中' }
      : { en: 'not running', zh: '未运行' }
    return [
      getCaseField(state),
      ...getWorkOrderFields(state),
      { label: { en: 'Verifier', zh: '验证进程' }, value: verifier },
    ]
  }

  async close(): Promise<void> {
    const proofCase = await this.#casePromise?.catch(() => undefined)
    proofCase?.close()
  }

  #openCase(): Promise<Case> {
    this.#casePromise ??= Case.open(this.directory).catch((error) => {
      this.#casePromise = undefined
      throw error
    })
    return this.#casePromise
  }

  async #openCaseForSession({ places }: Session): Promise<Case> {
    const proofCase = await this.#openCase()
    const { workspace } = proofCase.paths
    if (places.workspace !== workspace)
      throw new Error(`the case is for ${workspace}, and this session is in ${places.workspace}`)
    return proofCase
  }

  async #refreshState(): Promise<CaseState> {
    try {
      this.cachedState = await (await this.#openCase()).getState()
      return this.cachedState
    } catch (error) {
      this.cachedState = getErrorMessage(error)
      throw error
    }
  }
}
