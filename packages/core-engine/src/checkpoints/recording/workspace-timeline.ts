import { ProvenanceTracker } from '../../impact/provenance.ts'
import {
  type SnapshotDelta,
  type SyncRequest,
  type TrackerOptions,
  WorkspaceTracker,
} from '../snapshot/workspace-tracker.ts'
import { type Checkpoint, type CheckpointStore, createHistoryId } from '../store/checkpoint-store.ts'
import { createEmptyChangeSet, filterChangeSet, getLossKind, listChanges } from '../store/manifest.ts'
import { type SnapshotRow, SnapshotStore } from '../store/snapshot-store.ts'
import { type Actor, appendChanges, isOpaque, isPathInSet } from './actor.ts'
import { attributeChanges } from './attribution.ts'
import { type ClassifiedChanges, classifyChanges } from './classify-changes.ts'
import { getCurrentTurn, recordIrreversibleAction, saveCurrentTurn } from './turns.ts'

/** After a kill, the last heartbeat separates the changes of the interrupted call from the user's later ones. */
const HEARTBEAT_INTERVAL_MS = 100
/** On a busy machine, the next heartbeat may have been this much overdue. */
const MAX_HEARTBEAT_DELAY_MS = 1000
/** A change this shortly before a job's end is the job's, even between two turns. */
const JOB_END_PERIOD_MS = 300
const CLOCK_TICK_MS = 20

export interface TimelineOptions extends TrackerOptions {
  /** Receives each checkpoint of a background job or of an unknown actor, with the changes just added to it. */
  onBackgroundChanges?(actor: Actor, classified: ClassifiedChanges, job: Actor | undefined): void
}

interface StoredOptions extends Pick<TrackerOptions, 'directories' | 'limits'> {
  roots: string[]
  workRoots: string[]
}

export interface TimelineStep {
  depth: SyncRequest['depth']
  /** Starts to receive changes after this step's snapshot. */
  starting?: Actor
  /** Receives its last changes in this step. */
  ending?: Actor
  /** The job that `ending` leaves running. */
  successor?: Actor
}

/** Takes a workspace's snapshots one at a time, and records each difference in the checkpoint of its actor. */
export class WorkspaceTimeline {
  tracker: WorkspaceTracker
  /** The running calls and jobs, oldest first. Each has an open checkpoint. */
  readonly actors = new Set<Actor>()
  readonly workRoots = new Set<string>()
  readonly #store: CheckpointStore
  readonly #options: TimelineOptions
  readonly #snapshot: SnapshotStore
  /** The checkpoint to which each job's changes are currently added. */
  #jobSegments = new WeakMap<Actor, Actor>()
  readonly #seenUndoIds = new Set<string>()
  readonly #createdAt = Date.now()
  #queue: Promise<unknown> = Promise.resolve()
  #queueLength = 0
  #endDelay: (() => void) | undefined
  #heartbeatTimer: NodeJS.Timeout | undefined
  #lastOpaqueCall: Actor | undefined
  #lastChangeAt = 0
  /** Set from the start of a step until a snapshot is saved. After a failed save, it outlasts the step. */
  #releaseLease: (() => void) | undefined
  #isLoaded = false
  #isClosed = false

  constructor(store: CheckpointStore, options: TimelineOptions) {
    this.#store = store
    this.#options = options
    this.#snapshot = new SnapshotStore(store, options.directories.workspace)
    this.tracker = new WorkspaceTracker(store, options)
  }

  /** Completes the checkpoints that a killed host left open in the snapshot `row`. */
  static async recoverSnapshot(store: CheckpointStore, row: SnapshotRow): Promise<void> {
    const { directories, limits } = JSON.parse(row.options) as StoredOptions
    const timeline = new WorkspaceTimeline(store, { directories, limits, watch: false })
    await timeline.#load().finally(() => timeline.close())
  }

  /** Whether a process of the agent may be changing files outside any call. */
  get mayHaveBackgroundProcess(): boolean {
    const session = this.#lastOpaqueCall?.call?.session
    const turn = session && getCurrentTurn(session)
    const isTurnRunning =
      turn !== undefined && turn.endedAt === undefined && turn.id === this.#lastOpaqueCall?.header.turn
    return isTurnRunning || this.actors.values().some(({ kind }) => kind === 'job')
  }

  /** Holds the next step for `delayMs`, or until a call starts. Does nothing while a call or a job is running. */
  delayNextStep(delayMs: number): void {
    if (!this.isIdle) return
    this.#queue = new Promise<void>((resolve) => {
      this.#endDelay = resolve
      setTimeout(resolve, delayMs).unref()
    })
  }

  /** Rejects if the snapshot for `step.starting` could not be stored. */
  runStep(step: TimelineStep): Promise<void> {
    if (step.starting) this.#endDelay?.()
    const { mayHaveBackgroundProcess } = this
    // The step may wait in the queue while the next turn starts.
    const turns = new Map([...this.actors].map((actor) => [actor, actor.call && getCurrentTurn(actor.call.session)]))
    const endPeriod = { from: Date.now() - JOB_END_PERIOD_MS, until: Infinity }
    const result = this.#queue.then(async () => {
      if (this.#isClosed) return
      await this.#load()
      this.#resetTrackerIfExpired()
      for (const [actor, turn] of turns) {
        if (actor.kind !== 'job') continue
        if (turn) actor.header.turn = turn.id
        if (actor === step.ending && (!turn || turn.endedAt !== undefined)) actor.activePeriod = endPeriod
        else if (turn) actor.activePeriod = { from: turn.at - CLOCK_TICK_MS, until: turn.endedAt ?? Infinity }
      }
      const template = mayHaveBackgroundProcess ? this.#lastOpaqueCall : undefined
      await this.#recordDelta(step, template)
    })
    this.#queueLength++
    this.#queue = result.catch(() => {}).then(() => this.#queueLength--)
    return result
  }

  get isIdle(): boolean {
    return this.actors.size === 0 && this.#queueLength === 0
  }

  close(): void {
    this.#isClosed = true
    clearInterval(this.#heartbeatTimer)
    this.tracker.close()
    this.#snapshot.releaseSnapshot()
    this.#endLease()
  }

  #endLease(): void {
    this.#releaseLease?.()
    this.#releaseLease = undefined
  }

  async #load(): Promise<void> {
    if (this.#isLoaded) return
    const row = this.#snapshot.adoptSnapshot()
    this.#isLoaded = true
    if (!row) return
    const { roots, workRoots } = JSON.parse(row.options) as StoredOptions
    this.tracker.loadSnapshot(this.#snapshot, roots)
    if (!row.hasOpenCheckpoint) return
    const checkpoints = this.#store.queryCheckpoints("state = 'open' AND snapshot = ? ORDER BY seq", row.id)
    const actors = checkpoints.map((checkpoint) => this.#createInterruptedActor(checkpoint, row.heartbeatAt, workRoots))
    for (const actor of actors) this.actors.add(actor)
    try {
      await this.#recordDelta({ depth: 'all' }, actors.at(-1))
    } finally {
      this.actors.clear()
    }
  }

  /** The blobs of an expired snapshot may have been pruned, so every file must be captured again. */
  #resetTrackerIfExpired(): void {
    if (this.#isClosed || this.actors.size > 0 || !this.#snapshot.hasExpired) return
    this.tracker.close()
    this.tracker = new WorkspaceTracker(this.#store, this.#options)
  }

  #createInterruptedActor(checkpoint: Checkpoint, heartbeatAt: number, workRoots: readonly string[]): Actor {
    const { scope, nestedIds = [], files, directories, git } = this.#store.readManifest(checkpoint)
    const provenance = new ProvenanceTracker()
    provenance.loadStoredRows = () => this.#store.loadProvenance(checkpoint.rootSession ?? '')
    return {
      kind: 'interrupted',
      header: checkpoint,
      scope: {
        targets: new Set(),
        explicitPaths: new Set(scope?.paths),
        directoryTargets: new Set(scope?.directories),
        recursiveRoots: new Set(scope?.isOpaque ? workRoots : []),
      },
      predictedLossPaths: new Set(scope?.predictedLossPaths),
      directories: this.#options.directories,
      provenance,
      startedAt: checkpoint.at,
      activePeriod: { from: 0, until: heartbeatAt + HEARTBEAT_INTERVAL_MS + MAX_HEARTBEAT_DELAY_MS },
      changes: { files, directories, git },
      losses: [],
      nestedIds,
    }
  }

  /** `template` is the call in whose session an unattributed loss is recorded, if a process may have caused it. */
  async #recordDelta({ depth, starting, ending, successor }: TimelineStep, template: Actor | undefined): Promise<void> {
    const scopes = [...this.actors, ...(starting ? [starting] : [])].map(({ scope }) => scope)
    const workRoots = [...new Set([...this.workRoots, ...scopes.flatMap(({ recursiveRoots }) => [...recursiveRoots])])]
    const actors = [...this.actors].reverse().sort((a, b) => Number(b === ending) - Number(a === ending))
    this.#releaseLease ??= this.#store.blobs.acquireLease()
    let delta: SnapshotDelta
    try {
      delta = await this.tracker.synchronize({
        workRoots,
        explicitPaths: scopes.flatMap(({ explicitPaths }) => [...explicitPaths]),
        examinedPaths: scopes.flatMap(({ directoryTargets = [] }) => [...directoryTargets]),
        depth,
        includesGitObjects: scopes.some((scope) => scope.includesGitObjects),
      })
    } finally {
      if (ending) this.actors.delete(ending)
      if (successor) this.actors.add(successor)
    }
    this.#lastChangeAt = Math.max(Date.now(), this.#lastChangeAt + 1)
    const writes: (() => void)[] = []
    for (const [owner, part] of attributeChanges(this.#omitUndoneChanges(delta), actors)) {
      const actor = owner ?? (template && createUnknownActor(template))
      if (!actor) continue
      const classified = await classifyChanges({
        actor,
        delta: part,
        tree: this.tracker.tree,
        store: this.#store,
        at: this.#lastChangeAt,
      })
      const hasEnded = actor === ending && actor.kind === 'call'
      writes.push(this.#addChanges(actor, classified, { isAfterKill: template?.kind === 'interrupted', hasEnded }))
    }
    if (this.#isClosed) return
    if (ending?.kind === 'call' && isOpaque(ending)) this.#lastOpaqueCall = ending
    const endedActors = actors.filter((actor) => actor === ending || actor.kind === 'interrupted')
    const writeAll = () => {
      this.#saveSnapshot(workRoots)
      for (const write of writes) write()
      for (const actor of endedActors) this.#saveActor(actor, 'settled')
      for (const actor of [starting, successor]) if (actor) this.#saveActor(actor, 'open')
    }
    const isDurable = starting?.predictedLossPaths.size || endedActors.some(({ losses }) => losses.length > 0)
    try {
      if (isDurable) this.#store.database.runDurableTransaction(writeAll)
      else this.#store.database.transaction(writeAll)
      this.tracker.markSaved()
      this.#endLease()
    } catch (error) {
      // The stored snapshot and the open checkpoint still hold the data, and a full disk must not suppress a notice.
      if (!ending) throw error
    }
    if (starting && this.tracker.storeError) {
      this.#store.deleteCheckpoint(starting.header.id)
      throw this.tracker.storeError
    }
    if (starting) this.actors.add(starting)
    this.#updateHeartbeatTimer()
  }

  /**
   * Adds `classified` to the checkpoint of `actor`, and returns the function that stores it. The checkpoint of a call
   * that `hasEnded` is left for the caller to store.
   */
  #addChanges(
    actor: Actor,
    classified: ClassifiedChanges,
    { isAfterKill, hasEnded }: { isAfterKill: boolean; hasEnded: boolean },
  ): () => void {
    const { losses, gitOperations } = classified
    const changes =
      actor.kind === 'unknown'
        ? filterChangeSet(classified.changes, ({ loss }) => loss === 'unsaved')
        : classified.changes
    if (actor.kind === 'unknown') {
      changes.git = []
      // The user has probably made these changes, so only an undo by id reverts them.
      if (isAfterKill) for (const file of changes.files) file.loss = undefined
    }
    const target = actor.kind === 'job' ? this.#getJobSegment(actor, losses.length > 0) : actor
    target.changes = appendChanges(target.changes, changes)
    target.losses = target.losses.concat(losses)
    if (actor.kind === 'call') actor.gitOperations = [...(actor.gitOperations ?? []), ...gitOperations]
    const isBackground = actor.kind === 'job' || actor.kind === 'unknown'
    if (isBackground) this.#options.onBackgroundChanges?.(target, classified, actor.kind === 'job' ? actor : undefined)
    return () => {
      if (!hasEnded) this.#saveActor(target, isBackground ? 'settled' : 'open')
      if (actor.kind === 'job' && actor.starter) this.#linkJobSegment(actor.starter, target.header.id)
      for (const { kind, branch } of gitOperations)
        if (kind === 'push' && actor.call)
          recordIrreversibleAction(this.#store, actor.call.session, `push to ${branch} (${actor.header.summary})`)
    }
  }

  /** A job gets one checkpoint for each turn and for each loss. */
  #getJobSegment(job: Actor, hasLoss: boolean): Actor {
    const current = this.#jobSegments.get(job)
    if (current && !hasLoss && current.losses.length === 0 && current.header.turn === job.header.turn) return current
    const segment = {
      ...job,
      header: { ...job.header, id: createHistoryId() },
      changes: createEmptyChangeSet(),
      losses: [],
    }
    this.#jobSegments.set(job, segment)
    return segment
  }

  /** Makes `belay undo` with the id of the call `starter` revert the changes of its job too. */
  #linkJobSegment(starter: Actor, segmentId: string): void {
    const isUndone = this.#store.findCheckpoint(starter.header.id)?.state === 'undone'
    if (isUndone || starter.nestedIds.includes(segmentId)) return
    starter.nestedIds.push(segmentId)
    this.#saveActor(starter, 'settled')
  }

  /** An undo has its own checkpoint, so its changes are not those of a call that runs at the same time. */
  #omitUndoneChanges(delta: SnapshotDelta): SnapshotDelta {
    if (delta.files.length === 0) return delta
    const undos = this.#store
      .queryCheckpoints("state IN ('undo', 'undoing') AND at >= ?", this.#createdAt)
      .filter(({ id }) => !this.#seenUndoIds.has(id))
    if (undos.length === 0) return delta
    this.#jobSegments = new WeakMap()
    for (const { id, state } of undos) if (state === 'undo') this.#seenUndoIds.add(id)
    const manifests = undos.map((undo) => this.#store.readManifest(undo))
    const restoredIds = new Map(manifests.flatMap(({ files }) => files.map(({ path, after }) => [path, after?.id])))
    const directories = new Set(manifests.flatMap((manifest) => manifest.directories.map(({ path }) => path)))
    const roots = new Set(manifests.flatMap(({ git }) => git.map(({ root }) => root)))
    return {
      ...delta,
      files: delta.files.filter(({ path, after }) => !restoredIds.has(path) || restoredIds.get(path) !== after?.id),
      directories: delta.directories.filter(({ path }) => !isPathInSet(path, directories)),
      repositories: delta.repositories.filter(({ root }) => !roots.has(root)),
    }
  }

  #saveSnapshot(workRoots: string[]): void {
    const isNew = !this.#snapshot.updateHeartbeat()
    if (isNew) this.#snapshot.createSnapshot()
    const { directories, limits } = this.#options
    const options: StoredOptions = { directories, limits, roots: [...this.tracker.tree.roots], workRoots }
    this.#snapshot.saveOptions(JSON.stringify(options))
    this.tracker.saveSnapshot(this.#snapshot, isNew)
  }

  #saveActor(actor: Actor, state: 'open' | 'settled'): void {
    const { header, changes, nestedIds, scope, call, losses, predictedLossPaths } = actor
    const store = this.#store
    store.saveProvenance(header.rootSession ?? '', actor.kind === 'unknown' ? [] : actor.provenance.drainPendingRows())
    if (state === 'settled' && listChanges(changes).length + nestedIds.length === 0) {
      store.deleteCheckpoint(header.id)
      return
    }
    if (call && header.turn) saveCurrentTurn(store, call.session)
    const isOpen = state === 'open'
    const storedScope = {
      paths: [...scope.explicitPaths],
      directories: [...(scope.directoryTargets ?? [])],
      isOpaque: isOpaque(actor),
      predictedLossPaths: [...predictedLossPaths],
    }
    const hasUnexpectedLoss = actor.kind !== 'unknown' && losses.some(({ cause }) => cause === 'unexpected')
    store.saveCheckpoint(
      {
        ...header,
        snapshot: this.#snapshot.id,
        state,
        loss: isOpen && predictedLossPaths.size > 0 ? 'unsaved' : getLossKind(changes),
      },
      { ...changes, nestedIds, hasUnexpectedLoss, scope: isOpen ? storedScope : undefined },
    )
  }

  #updateHeartbeatTimer(): void {
    const hasRunningCall = this.actors.values().some(({ kind }) => kind === 'call')
    if (hasRunningCall) {
      this.#heartbeatTimer ??= setInterval(() => {
        try {
          this.#snapshot.updateHeartbeat()
        } catch {
          // An older heartbeat only attributes fewer changes to the call after a kill.
        }
      }, HEARTBEAT_INTERVAL_MS).unref()
    } else {
      clearInterval(this.#heartbeatTimer)
      this.#heartbeatTimer = undefined
    }
  }
}

function createUnknownActor(template: Actor): Actor {
  const { workspace, project, session } = template.header
  return {
    ...template,
    kind: 'unknown',
    header: { id: createHistoryId(), workspace, project, session, summary: 'changed outside any call' },
    call: template.call && { ...template.call, effects: [], invocations: [], impact: { stakes: [], losses: [] } },
    scope: { targets: new Set(), explicitPaths: new Set(), recursiveRoots: new Set() },
    predictedLossPaths: new Set(),
    changes: createEmptyChangeSet(),
    losses: [],
    nestedIds: [],
  }
}
