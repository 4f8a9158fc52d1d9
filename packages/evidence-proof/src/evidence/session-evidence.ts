import type { FileChange, Outcome, Session, ToolCallContext } from '@dsh-belay/core-engine/api'
import { formatCommandLine, identifyChecks, runsTests } from '@dsh-belay/core-engine/checks'
import { getChangedTargets, getReferencedTargets, isWithin, toRelativePath } from '@dsh-belay/core-engine/internal'
import type { CheckRun, EvidenceRecord } from '../store/entries.ts'
import type { EvidenceStore } from '../store/evidence-store.ts'
import { extractCheckRuns, type FinishedShellCall, resolveRunFromLog } from './check-runs.ts'
import { isDisposableFile, recordDisposableFiles } from './disposable-files.ts'
import { extractSteps, listUnknownPrograms } from './project-runners.ts'
import { createEvidenceRecord, isAgentAuthored, stripEchoedOutput } from './record.ts'
import { markChanged, RunLog } from './run-log.ts'
import { getStashOperation } from './stash.ts'

const MAX_JOBS = 50
const MAX_JOB_OUTPUT_LENGTH = 64_000
const MENTIONS_TESTS = /(?<![a-z])(?:(?:py|unit|doc)?tests?|specs?|assert\w*)(?![a-z])/i

export type CallResult = Pick<Outcome, 'status' | 'text' | 'exitCode' | 'jobId' | 'changes'>

/** A call that may continue in the background. Its output is kept in memory only until it ends. */
interface Job {
  call: ToolCallContext
  output: string
  changed: Set<string>
}

/** A program can catch the failure of a command that it starts, so its own success says nothing about that command. */
function getRunStatus({ kind, interactive }: ToolCallContext, { status }: CallResult): FinishedShellCall['status'] {
  if (kind === 'code') return 'indirect'
  if (status === 'unknown') return kind === 'shell' && !interactive ? 'unknown' : 'indirect'
  return status === 'succeeded' ? 'succeeded' : 'failed'
}

/** Turns the calls of one session and its subagents into evidence records and check runs. It reads no file. */
export class SessionEvidence {
  /** Newest first. */
  readonly records: EvidenceRecord[]
  /** Separate from `records`, so that many read calls cannot evict a failed run. */
  readonly runLog: RunLog
  readonly #session: Session
  readonly #store: EvidenceStore | undefined
  readonly #maxRecords: number
  readonly #jobs = new Map<string, Job>()
  /** The last test run whose output was redirected to `paths` and whose result is unknown. */
  #redirectedRun: { run: CheckRun; paths: string[] } | undefined

  constructor(session: Session, store: EvidenceStore | undefined, maxRecords: number) {
    this.#session = session
    this.#store = store
    this.#maxRecords = maxRecords
    this.records = store?.listRecords(session, maxRecords) ?? []
    this.runLog = new RunLog(session, store)
  }

  /** Records a finished call. Returns its check runs, and its changes in the workspace that no test run made. */
  recordCall(call: ToolCallContext, result: CallResult): { runs: CheckRun[]; edits: FileChange[] } {
    const hasNoEffect = result.status === 'refused' || (result.status === 'crashed' && result.changes.length === 0)
    if (hasNoEffect || isAgentAuthored(call)) return { runs: [], edits: [] }
    const earlierJob = result.jobId === undefined ? undefined : this.#jobs.get(result.jobId)
    const job: Job = earlierJob ?? { call, output: '', changed: new Set() }
    job.output += stripEchoedOutput(result.text, job.call.source ?? job.call.summary, job.call)
    this.#addRecord(createEvidenceRecord(job.call, result, job.output))

    // A sub-agent may work in another directory than its parent.
    const roots = [this.#session.places.workspace, call.session.places.workspace]
    const changes = result.changes.filter(({ path }) => roots.some((root) => isWithin(path, root)))
    const steps = extractSteps(job.call, job.output)
    recordDisposableFiles(this.#session, { call: job.call, steps, changes })
    const hasRelevantChange = this.#recordChanges(call, changes)
    if (call.remote && !earlierJob) this.#recordRemoteChanges(call, call.remote)

    this.#readRedirectedOutput(call, job.output)
    const isRunning = result.status === 'started'
    if (result.jobId !== undefined) this.#trackJob(result.jobId, isRunning ? job : undefined)
    const runs = isRunning
      ? []
      : this.#finishJob(job, { steps, status: getRunStatus(job.call, result) }, hasRelevantChange)
    // A test run may create files, such as a first snapshot.
    const isTestRun = call.invocations.some(runsTests)
    return { runs, edits: changes.filter(({ kind }) => !(isTestRun && kind === 'created')) }
  }

  #finishJob(
    { call, output, changed }: Job,
    { steps, status }: Pick<FinishedShellCall, 'steps' | 'status'>,
    hasRelevantChange: boolean,
  ): CheckRun[] {
    const command = call.source ?? call.summary
    const runs = extractCheckRuns({ command, steps, status, output, at: Date.now() })
    for (const run of runs) {
      run.host = call.remote?.id
      markChanged(run, [...changed, ...this.#listEditsAfterRun(run, call)])
      this.runLog.addRun(run)
      if (run.kind === 'tests' && run.result === 'hidden' && !run.isBaseline)
        this.#redirectedRun = { run, paths: listTargetPaths(call, getChangedTargets) }
    }
    const programs = call.kind === 'shell' || call.kind === 'code' ? listUnknownPrograms(steps) : []
    if (programs.length > 0 && status !== 'failed' && !hasRelevantChange) {
      const programText = command.includes('<<') ? command : programs.map(formatCommandLine).join('\n')
      const hasTestRun = runs.some(({ kind }) => kind === 'tests')
      this.runLog.recordUnknownProgram({ mentionsTests: !hasTestRun && MENTIONS_TESTS.test(programText) })
    }
    return runs
  }

  #readRedirectedOutput(call: ToolCallContext, output: string): void {
    if (!this.#redirectedRun) return
    const { run, paths } = this.#redirectedRun
    const isLog = (path: string) => paths.includes(path)
    const namedPaths = listTargetPaths(call, getReferencedTargets)
    if (listTargetPaths(call, getChangedTargets).some(isLog)) this.#redirectedRun = undefined
    else if (namedPaths.length > 0 && namedPaths.every(isLog)) {
      const resolvedRun = resolveRunFromLog(run, { invocations: call.invocations, output })
      const isUpToDate = this.runLog.runs.includes(run) || run.revision === this.runLog.progress.revision
      if (resolvedRun === run || !isUpToDate) return
      this.#redirectedRun = undefined
      this.runLog.addRun(resolvedRun)
    }
  }

  #addRecord(record: EvidenceRecord): void {
    this.records.unshift(record)
    this.records.splice(this.#maxRecords)
    this.#store?.addRecord(this.#session, record)
  }

  #trackJob(jobId: string, job: Job | undefined): void {
    this.#jobs.delete(jobId)
    if (job?.call.kind !== 'shell') return
    if (this.#jobs.size >= MAX_JOBS) this.#jobs.delete(this.#jobs.keys().next().value ?? '')
    this.#jobs.set(jobId, { ...job, output: `${job.output.slice(-MAX_JOB_OUTPUT_LENGTH)}\n` })
  }

  /** Returns whether a relevant file changed. A stash and its restoration cancel out. */
  #recordChanges({ invocations }: ToolCallContext, changes: readonly FileChange[]): boolean {
    const stashOperations = invocations.flatMap((invocation) => getStashOperation(invocation) ?? [])
    const isRestored = stashOperations[0] === 'restore' && this.runLog.restoreAfterStash()
    if (stashOperations.includes('restore')) this.runLog.markFilesRestored()
    if (isRestored) return false
    if (stashOperations.at(-1) === 'push') this.runLog.saveBeforeStash()

    const pathChanges = changes.map(({ path, kind }) => ({
      path: this.#toRelativePath(path),
      kind,
      isDisposable: isDisposableFile(this.#session, path),
    }))
    for (const job of this.#jobs.values()) for (const { path } of pathChanges) job.changed.add(path)
    const hasRelevantChange = this.runLog.recordChanges(pathChanges)
    if (hasRelevantChange && stashOperations.length === 0) this.runLog.discardStashState()
    return hasRelevantChange
  }

  /** No file is compared on a remote host, so the changes that the call names stand in for the observed ones. */
  #recordRemoteChanges(call: ToolCallContext, { id, cwd = '/' }: NonNullable<ToolCallContext['remote']>): void {
    const paths = listTargetPaths(call, getChangedTargets).filter((path) => isWithin(path, cwd))
    this.runLog.recordChanges(
      paths.map((path) => ({ path: toRelativePath(cwd, path), kind: 'modified' })),
      id,
    )
  }

  /** Lists the files that the same call writes after `run`, as in `npm test && sed -i …`. They were not tested. */
  #listEditsAfterRun(run: CheckRun, { invocations, effects }: ToolCallContext): string[] {
    const checkIndex = invocations.findLastIndex((invocation) =>
      identifyChecks(invocation).some(({ kind }) => kind === run.kind),
    )
    if (checkIndex < 0) return []
    const laterCommands = invocations
      .slice(checkIndex + 1)
      .filter(({ program }) => program !== 'tee')
      .map(formatCommandLine)
    return effects
      .filter(({ kind, by }) => kind === 'write' && laterCommands.includes(formatCommandLine(by)))
      .flatMap(getChangedTargets)
      .flatMap((target) =>
        target.kind === 'path' && isWithin(target.path, this.#session.places.workspace)
          ? [this.#toRelativePath(target.path)]
          : [],
      )
  }

  #toRelativePath(path: string): string {
    return toRelativePath(this.#session.places.workspace, path)
  }
}

function listTargetPaths({ effects }: ToolCallContext, getTargets: typeof getReferencedTargets): string[] {
  return effects.flatMap(getTargets).flatMap((target) => (target.kind === 'path' ? [target.path] : []))
}
