import { defineSessionState, type Session } from '@dsh-belay/core-engine/api'
import { dependsOnFileContents } from '@dsh-belay/core-engine/checks'
import type { CheckRun } from '../store/entries.ts'
import type { EvidenceStore } from '../store/evidence-store.ts'
import { canAffectChecks, isAuxiliaryFile, isScratchFile, isTestFile } from './file-kinds.ts'
import { mergeRun } from './supersession.ts'

const MAX_RUNS = 50
const MAX_HISTORY_LENGTH = 300
export const MAX_CHANGED_PATHS = 20

/** A change to a file, by its path relative to the workspace. */
export interface PathChange {
  path: string
  kind: 'created' | 'modified' | 'deleted'
  /** Whether the file is a check's report or a one-off script of this session. */
  isDisposable?: boolean
}

const createProgress = () => ({
  /** Counts the session's turns. */
  turn: 0,
  /** Counts the calls that changed a relevant file. */
  revision: 0,
  /** The relevant files that changed in this turn. */
  changedPaths: [] as string[],
  /** Whether any file changed in this turn, relevant or not. */
  hasChanges: false,
  /** The `revision` at which a program last succeeded that may have been a check which Belay does not know. */
  unknownProgramRevision: -1,
  /** The same, for a program whose command mentions tests. */
  unknownTestsRevision: -1,
})
const progressState = defineSessionState('evidence-proof.progress', createProgress)

type Progress = Readonly<ReturnType<typeof createProgress>>

/** The check runs of one session, and the changes between them. Without a `store` it keeps them in memory. */
export class RunLog {
  /** The runs that no later run supersedes, oldest first. */
  runs: CheckRun[]
  /** Every run, including baselines, oldest first. */
  readonly history: CheckRun[]
  readonly #session: Session
  readonly #store: EvidenceStore | undefined
  /** For each run, the files created after it. */
  readonly #filesCreatedAfter = new WeakMap<CheckRun, string[]>()
  /** The state before a `git stash`, until another call changes a relevant file. */
  #beforeStash: { runs: CheckRun[]; history: CheckRun[]; progress: Progress } | undefined

  constructor(session: Session, store: EvidenceStore | undefined) {
    this.#session = session
    this.#store = store
    this.runs = store?.listRuns(session) ?? []
    this.history = store?.listRunHistory({ sessionIds: [session.id], limit: MAX_HISTORY_LENGTH }).reverse() ?? []
  }

  get progress(): Progress {
    return progressState.get(this.#session)
  }

  addRun(run: CheckRun): void {
    Object.assign(run, { turn: this.progress.turn, revision: this.progress.revision })
    if (dependsOnFileContents(run.kind)) {
      this.history.push(run)
      this.history.splice(0, this.history.length - MAX_HISTORY_LENGTH)
      this.#store?.appendRunHistory(this.#session, run)
    }
    if (run.isBaseline) return
    this.runs = mergeRun(this.runs, run).slice(-MAX_RUNS)
    this.#saveRuns()
  }

  /** Records changes on the remote `host`, or else local ones. Returns whether any of them is relevant. */
  recordChanges(changes: readonly PathChange[], host?: string): boolean {
    if (changes.length === 0) return false
    for (const run of this.runs) if (host === undefined || run.host === host) this.#applyChanges(run, changes)
    this.#saveRuns()
    const relevantPaths = listRelevantPaths(changes)
    progressState.update(this.#session, (progress) => {
      progress.hasChanges = true
      progress.changedPaths = [...new Set([...progress.changedPaths, ...relevantPaths])].slice(0, MAX_CHANGED_PATHS)
      if (relevantPaths.length > 0) progress.revision++
    })
    return relevantPaths.length > 0
  }

  recordUnknownProgram({ mentionsTests }: { mentionsTests: boolean }): void {
    progressState.update(this.#session, (progress) => {
      progress.unknownProgramRevision = progress.revision
      if (mentionsTests) progress.unknownTestsRevision = progress.revision
    })
  }

  /** Call before recording the changes of a `git stash`. */
  saveBeforeStash(): void {
    const { runs, progress } = structuredClone({ runs: this.runs, progress: this.progress })
    this.#beforeStash = { runs, progress, history: [...this.history] }
  }

  discardStashState(): void {
    this.#beforeStash = undefined
  }

  /** Returns to the state before the stash, if it is saved. The runs since then become baselines. */
  restoreAfterStash(): boolean {
    if (!this.#beforeStash) return false
    const { runs, history, progress } = this.#beforeStash
    for (const run of this.history) run.isBaseline ||= !history.includes(run)
    this.runs = runs
    progressState.update(this.#session, (state) => Object.assign(state, progress))
    this.discardStashState()
    return true
  }

  /** Call after files were rewritten with the same content, so that their modification times make no run stale. */
  markFilesRestored(): void {
    for (const run of this.runs) run.restoredAt = Date.now()
    this.#saveRuns()
  }

  startNextTurn(): void {
    this.discardStashState()
    progressState.update(this.#session, (progress) =>
      Object.assign(progress, { turn: progress.turn + 1, changedPaths: [], hasChanges: false }),
    )
  }

  #applyChanges(run: CheckRun, changes: readonly PathChange[]): void {
    const previousCount = run.changedSince.length
    markChanged(run, listRelevantPaths(changes))
    const kinds = new Map(changes.map(({ path, kind }) => [path, kind]))
    const createdPaths = run.changedSince.slice(previousCount).filter((path) => kinds.get(path) === 'created')
    const temporaryPaths = [...(this.#filesCreatedAfter.get(run) ?? []), ...createdPaths]
    this.#filesCreatedAfter.set(run, temporaryPaths)
    // A file created and deleted after the run does not make it stale. A full list may omit other changes.
    if (run.changedSince.length < MAX_CHANGED_PATHS)
      run.changedSince = run.changedSince.filter(
        (path) => kinds.get(path) !== 'deleted' || !temporaryPaths.includes(path),
      )
  }

  #saveRuns(): void {
    if (this.runs.length > 0) this.#store?.saveRuns(this.#session, this.runs)
  }
}

function listRelevantPaths(changes: readonly PathChange[]): string[] {
  return changes.flatMap(({ path, kind, isDisposable }) =>
    canAffectChecks(path) && !(kind === 'deleted' && (isDisposable || isScratchFile(path))) ? [path] : [],
  )
}

export function canAffectRun({ kind, language, command }: CheckRun, path: string): boolean {
  const isOutsideTests =
    kind === 'tests' &&
    isAuxiliaryFile(path) &&
    !isTestFile(path) &&
    !command.includes(path.slice(0, path.indexOf('/') + 1))
  return !isOutsideTests && canAffectChecks(path, language)
}

export function markChanged(run: CheckRun, paths: readonly string[]): void {
  if (!dependsOnFileContents(run.kind) || run.changedSince.length >= MAX_CHANGED_PATHS) return
  const relevantPaths = paths.filter((path) => canAffectRun(run, path))
  run.changedSince = [...new Set([...run.changedSince, ...relevantPaths])].slice(0, MAX_CHANGED_PATHS)
}
