import { LRUCache } from 'lru-cache'
import type { CheckpointSettings } from '../config/checkpoints-schema.ts'
import { getProvenanceTracker } from '../impact/provenance.ts'
import type { ToolCallContext } from '../model/gate.ts'
import type { FileChange } from '../model/impact.ts'
import { getRootSession, perSession, type Session } from '../model/session.ts'
import { isBuildOutputName } from '../paths/build-output.ts'
import { toRelativePath } from '../paths/paths.ts'
import { listWorkspaceRoots } from '../paths/session-directories.ts'
import type { Storage } from '../storage/storage.ts'
import { getOrCreate } from '../util/maps.ts'
import { getErrorMessage } from '../util/text.ts'
import { wasRead } from '../workspace/scan/file-version.ts'
import { type Actor, type GitOperation, isOpaque, isPathInSet } from './recording/actor.ts'
import { leavesProcessRunning, recordJobLogProvenance } from './recording/background-jobs.ts'
import { changesFiles, computeCaptureScope } from './recording/capture-scope.ts'
import { formatGitOperation, reportUserWork } from './recording/git-notices.ts'
import { formatLimits, formatLossNotices, formatPaths, formatUncoveredNotice } from './recording/notices.ts'
import { beginTurn, getCurrentTurn } from './recording/turns.ts'
import { WorkspaceTimeline } from './recording/workspace-timeline.ts'
import type { SnapshotLimits } from './snapshot/file-capture.ts'
import { CheckpointStore, createHistoryId } from './store/checkpoint-store.ts'
import { createEmptyChangeSet, type FileEntry, getChangeKind, listChanges } from './store/manifest.ts'
import { pruneCheckpoints } from './store/retention.ts'
import { readStoredVersion } from './store/stored-files.ts'

const MAX_ENDED_JOBS = 1000
const MAX_REPORTED_GIT_OPERATIONS = 100
const MAX_IDLE_TIMELINES = 4
const PRUNE_INTERVAL_MS = 3_600_000
/** The fraction of `keepMegabytes` by which the store may grow before it is pruned again. */
const PRUNE_GROWTH_RATIO = 0.05
/** While a job runs, snapshots are this far apart at least, and take a twentieth of the time at most. */
const MIN_JOB_POLL_INTERVAL_MS = 200
const JOB_POLL_IDLE_RATIO = 20

export interface CheckpointResult {
  changes: FileChange[]
  /** The id with which `belay undo` reverts all of `changes`, if it can. */
  undoId: string | undefined
  /** Messages for the model and the user. */
  notices: string[]
  /** Whether `onGitOperation` has received commits of the call. */
  hasNewCommits?: boolean
}

export interface PendingCheckpoint {
  /** Describes the unsaved work that the call would destroy and that no snapshot covers, if there is any. */
  uncoveredLoss: string | undefined
  /** Call after the tool has run, whatever its status. With `jobId`, later changes are attributed to that job. */
  finalize(jobId?: string, options?: { isApproved: boolean }): Promise<CheckpointResult>
}

export interface CheckpointListeners {
  /** Called when the list of checkpoints changes. */
  onChange?: (() => void) | undefined
  /** Receives the notices that do not belong to a call's result. */
  onNotice?: ((session: Session, notice: string) => void) | undefined
  /** Receives a description of each commit and stash, and of each push that a script made. */
  onGitOperation?: ((session: Session, description: string) => void) | undefined
  onError?: ((message: string) => void) | undefined
  /** Set to false to rescan instead of watching. */
  watch?: boolean | undefined
}

const getReportedUncoveredPaths = perSession(() => new Set<string>())

/** Records each workspace's history: a snapshot at each turn's start and around each call that may write. */
export class CheckpointManager {
  readonly store: CheckpointStore
  readonly #settings: CheckpointSettings
  readonly #limits: SnapshotLimits
  readonly #listeners: CheckpointListeners
  /** By workspace, least recently used first. */
  readonly #timelines = new Map<string, WorkspaceTimeline>()
  readonly #jobs = new Map<string, { actor: Actor; timeline: WorkspaceTimeline }>()
  readonly #jobFiles = new WeakMap<Actor, Map<string, FileEntry>>()
  /** Includes jobs that ended before the call that started them returned their id. */
  readonly #endedJobs = new LRUCache<string, Promise<CheckpointResult | undefined>>({ max: MAX_ENDED_JOBS })
  #pollTimer: NodeJS.Timeout | undefined
  #prunedAt = 0

  constructor(storage: Storage, settings: CheckpointSettings, listeners: CheckpointListeners = {}) {
    this.store = new CheckpointStore(storage)
    this.#settings = settings
    this.#listeners = listeners
    const { maxFileMegabytes, maxFiles, maxMegabytes } = settings
    this.#limits = { maxFileBytes: maxFileMegabytes * 2 ** 20, maxFiles, maxBytes: maxMegabytes * 2 ** 20 }
  }

  /** Registers a lazy loader for the stored file provenance of `session`. The database opens on the first lookup. */
  attachSession(session: Session): void {
    getProvenanceTracker(session).loadStoredRows ??= () => {
      try {
        return this.store.loadProvenance(getRootSession(session).id)
      } catch {
        // Without stored provenance, earlier files count as the user's, which only causes more reviews.
        return []
      }
    }
  }

  /** Rescans the workspace, whatever the watcher reported. A call that may write waits for the returned promise. */
  async startTurn(session: Session, hostEvent?: number, delayMs?: number): Promise<void> {
    if (session.parent) return
    const timeline = this.#getTimeline(session)
    if (delayMs) timeline.delayNextStep(delayMs)
    const snapshot = timeline.runStep({ depth: 'all' })
    beginTurn(session, hostEvent)
    await this.#runInBackground(snapshot)
  }

  /** Records what background processes have changed since the last call. */
  async recordBackgroundChanges(session: Session): Promise<void> {
    const timeline = this.#timelines.get(session.places.workspace)
    if (timeline?.mayHaveBackgroundProcess) await this.#runInBackground(timeline.runStep({ depth: 'changed' }))
  }

  closeTurn(session: Session): void {
    const turn = session.parent ? undefined : getCurrentTurn(session)
    if (turn) turn.endedAt = Date.now()
  }

  /** Returns `undefined` if `call` changes no files. Rejects if saving fails. */
  async openCheckpoint(call: ToolCallContext): Promise<PendingCheckpoint | undefined> {
    if (!call.effects.some(changesFiles)) return undefined
    const actor = await createCallActor(call)
    const timeline = this.#getTimeline(call.session)
    const depth = isOpaque(actor) ? 'changed' : 'explicit'
    await recordJobLogProvenance(call)
    await timeline.runStep({ depth, starting: actor })
    this.#reportUncoveredPaths(call.session, timeline)
    return {
      uncoveredLoss: this.#describeUncoveredLoss(actor, timeline),
      finalize: async (jobId, { isApproved } = { isApproved: false }) => {
        const isJobRunning = jobId === undefined ? await leavesProcessRunning(call) : !this.#endedJobs.has(jobId)
        const job = isJobRunning ? createJobActor(actor) : undefined
        if (job) this.#jobs.set(jobId ?? job.header.id, { actor: job, timeline })
        await timeline.runStep({ depth, ending: actor, ...(job && { successor: job }) })
        if (job) this.#schedulePoll(0)
        return this.#finishCall(actor, timeline, isApproved)
      },
    }
  }

  /** Call when the job `jobId` has ended. Returns all its changes; `onNotice` has received its losses. */
  finalizeJob(jobId: string): Promise<CheckpointResult | undefined> {
    const result = this.#endedJobs.get(jobId) ?? this.#endJob(jobId)
    this.#endedJobs.set(jobId, result)
    return result
  }

  /** Stops attributing changes to the processes that `session` left running. */
  async closeSession(session: Session): Promise<void> {
    for (const [jobId, { actor }] of this.#jobs)
      if (actor.call?.session === session) await this.#runInBackground(this.finalizeJob(jobId))
  }

  /** Releases the watchers. A checkpoint that is still open is completed by the next process that needs it. */
  close(): void {
    clearTimeout(this.#pollTimer)
    this.#jobs.clear()
    for (const timeline of this.#timelines.values()) this.#closeTimeline(timeline)
    this.#timelines.clear()
  }

  #closeTimeline(timeline: WorkspaceTimeline): void {
    try {
      timeline.close()
    } catch {
      // The snapshot is released when this process exits.
    }
  }

  #getTimeline({ places: directories }: Session): WorkspaceTimeline {
    const timeline = getOrCreate(
      this.#timelines,
      directories.workspace,
      () =>
        new WorkspaceTimeline(this.store, {
          directories,
          limits: this.#limits,
          watch: this.#listeners.watch,
          onBackgroundChanges: (actor, { changes, losses, gitOperations }, job) => {
            if (job)
              addNetChanges(
                getOrCreate(this.#jobFiles, job, () => new Map()),
                changes.files,
              )
            const session = actor.call && getRootSession(actor.call.session)
            if (session)
              for (const notice of [
                ...formatLossNotices({ ...actor, losses }, job?.isApproved ?? false),
                ...this.#reportGitOperations(actor, gitOperations),
              ])
                this.#listeners.onNotice?.(session, notice)
            if (listChanges(actor.changes).length > 0) this.#listeners.onChange?.()
          },
        }),
    )
    for (const root of listWorkspaceRoots(directories)) timeline.workRoots.add(root)
    this.#timelines.delete(directories.workspace)
    const idleTimelines = [...this.#timelines].filter(([, other]) => other.isIdle)
    for (const [workspace, other] of idleTimelines.slice(0, -MAX_IDLE_TIMELINES)) {
      this.#timelines.delete(workspace)
      this.#closeTimeline(other)
    }
    this.#timelines.set(directories.workspace, timeline)
    return timeline
  }

  #finishCall(actor: Actor, timeline: WorkspaceTimeline, isApproved: boolean): CheckpointResult {
    const hasChanges = listChanges(actor.changes).length + actor.nestedIds.length > 0
    for (const other of timeline.actors) {
      if (other.kind === 'job' && other.call === actor.call) other.isApproved = isApproved
      const isEnclosing =
        other.kind === 'call' && other.call?.session === actor.call?.session && other.startedAt <= actor.startedAt
      if (hasChanges && isEnclosing && isOpaque(other)) other.nestedIds.push(actor.header.id)
    }
    this.#pruneIfDue()
    if (hasChanges) this.#listeners.onChange?.()
    const files = addNetChanges(new Map(), actor.changes.files)
    const { gitOperations = [] } = actor
    const hasNewCommits = gitOperations.some(({ kind }) => kind === 'commit')
    const notices = [...formatLossNotices(actor, isApproved), ...this.#reportGitOperations(actor, gitOperations)]
    return { ...this.#toResult(files, hasChanges ? actor : undefined), notices, hasNewCommits }
  }

  /** Returns the notices for the model and the user. */
  #reportGitOperations(actor: Actor, operations: readonly GitOperation[]): string[] {
    for (const operation of operations.slice(-MAX_REPORTED_GIT_OPERATIONS))
      if (actor.call)
        this.#listeners.onGitOperation?.(actor.call.session, formatGitOperation(actor.header.workspace, operation))
    return reportUserWork(actor, operations)
  }

  async #endJob(jobId: string): Promise<CheckpointResult | undefined> {
    const job = this.#jobs.get(jobId)
    if (!job) return undefined
    this.#jobs.delete(jobId)
    await job.timeline.runStep({ depth: 'changed', ending: job.actor })
    this.#listeners.onChange?.()
    const files = this.#jobFiles.get(job.actor)
    return { ...this.#toResult(files ?? new Map(), files && job.actor.starter), notices: [] }
  }

  /** `owner` is the call whose checkpoint holds `files`, if it has one. */
  #toResult(files: ReadonlyMap<string, FileEntry>, owner: Actor | undefined): Omit<CheckpointResult, 'notices'> {
    const entries = [...files.values()]
    return {
      changes: entries.map((file) => ({
        path: file.path,
        kind: getChangeKind(file),
        before: () => readStoredVersion(this.store, file.before),
      })),
      undoId: entries.every(({ before }) => !before || wasRead(before)) ? owner?.header.id : undefined,
    }
  }

  /** A job may delete a file that was written after it began, so the newest version must already be stored. */
  #schedulePoll(lastDurationMs: number): void {
    clearTimeout(this.#pollTimer)
    if (this.#jobs.size === 0) return
    const pollTimelines = async () => {
      const startedAt = performance.now()
      for (const timeline of new Set(this.#jobs.values().map((job) => job.timeline))) {
        // A snapshot in the middle of a program would record its intermediate states.
        const isProgramRunning = timeline.actors.values().some((actor) => actor.kind === 'call')
        if (!isProgramRunning) await this.#runInBackground(timeline.runStep({ depth: 'changed' }))
      }
      this.#schedulePoll(performance.now() - startedAt)
    }
    this.#pollTimer = setTimeout(
      pollTimelines,
      Math.max(MIN_JOB_POLL_INTERVAL_MS, lastDurationMs * JOB_POLL_IDLE_RATIO),
    ).unref()
  }

  async #runInBackground(operation: Promise<unknown>): Promise<void> {
    try {
      await operation
      if (this.#timelines.size > 0) this.#pruneIfDue()
    } catch (error) {
      if (this.#timelines.size > 0) this.#listeners.onError?.(`could not take a snapshot: ${getErrorMessage(error)}`)
    }
  }

  /** Reports each uncovered path that may hold the user's work, once per session. */
  #reportUncoveredPaths(session: Session, { tracker }: WorkspaceTimeline): void {
    const { workspace } = session.places
    const reportedPaths = getReportedUncoveredPaths(getRootSession(session))
    const paths = [...tracker.uncoveredPaths.difference(reportedPaths)]
    for (const path of paths) reportedPaths.add(path)
    const unsavedPaths = paths.filter((path) => {
      const file = tracker.tree.files.get(path)
      const isRecoverable = file && (file.indexId || getProvenanceTracker(session).isSessionContent(path, file.id))
      return !isRecoverable && !isBuildOutputName(toRelativePath(workspace, path))
    })
    if (unsavedPaths.length > 0)
      this.#listeners.onNotice?.(session, formatUncoveredNotice(workspace, unsavedPaths, this.#limits))
  }

  #describeUncoveredLoss(
    { predictedLossPaths, directories }: Actor,
    { tracker }: WorkspaceTimeline,
  ): string | undefined {
    const paths = predictedLossPaths.size > 0 ? [...tracker.uncoveredPaths] : []
    const lostPaths = paths.filter((path) => isPathInSet(path, predictedLossPaths))
    return lostPaths.length > 0
      ? `${formatPaths(directories.workspace, lostPaths)} (${formatLimits(this.#limits)})`
      : undefined
  }

  #pruneIfDue(): void {
    const hasGrown = this.store.blobs.addedBytes > this.#settings.keepMegabytes * 2 ** 20 * PRUNE_GROWTH_RATIO
    if (!hasGrown && Date.now() - this.#prunedAt < PRUNE_INTERVAL_MS) return
    this.#prunedAt = Date.now()
    try {
      pruneCheckpoints(this.store, this.#settings)
    } catch (error) {
      this.#listeners.onError?.(`could not prune checkpoints: ${getErrorMessage(error)}`)
    }
  }
}

async function createCallActor(call: ToolCallContext): Promise<Actor> {
  const { id, session, summary, impact } = call
  const { workspace, project } = session.places
  return {
    kind: 'call',
    header: {
      id,
      summary,
      workspace,
      project,
      session: session.id,
      rootSession: getRootSession(session).id,
      turn: getCurrentTurn(session)?.id,
    },
    call,
    startedAt: Date.now(),
    scope: await computeCaptureScope(call),
    predictedLossPaths: new Set(impact.losses.map(({ name }) => name)),
    directories: session.places,
    provenance: getProvenanceTracker(session),
    changes: createEmptyChangeSet(),
    losses: [],
    nestedIds: [],
  }
}

function createJobActor(actor: Actor): Actor {
  return {
    ...actor,
    kind: 'job',
    starter: actor,
    header: { ...actor.header, id: createHistoryId() },
    changes: createEmptyChangeSet(),
    losses: [],
    nestedIds: [],
  }
}

/** Adds `entries` to the net change of each path, without build output and git's own files. */
function addNetChanges(netChanges: Map<string, FileEntry>, entries: readonly FileEntry[]): Map<string, FileEntry> {
  for (const entry of entries) {
    if (entry.category === 'git' || entry.category === 'output') continue
    const { before } = netChanges.get(entry.path) ?? entry
    if (before || entry.after) netChanges.set(entry.path, { ...entry, before })
    else netChanges.delete(entry.path)
  }
  return netChanges
}
