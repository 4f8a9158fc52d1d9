import { posix } from 'node:path'
import type { FileProvenance } from '../../impact/provenance.ts'
import { type AffectedItem, isUnsaved } from '../../model/impact.ts'
import { listPathAndAncestors } from '../../paths/paths.ts'
import { getPathZone } from '../../paths/session-directories.ts'
import { Repository } from '../../workspace/git/repository.ts'
import { tryLstat, wasRead } from '../../workspace/scan/file-version.ts'
import { isInGitDirectory } from '../../workspace/scan/workspace-scanner.ts'
import type { TrackedFile } from '../snapshot/file-tree.ts'
import { findRepositoryRoot, isCommitted } from '../snapshot/repository-tracker.ts'
import type { FileDifference, SnapshotDelta } from '../snapshot/workspace-tracker.ts'
import type { CheckpointStore } from '../store/checkpoint-store.ts'
import type { FileEntry, LossKind } from '../store/manifest.ts'
import { readStoredVersions } from '../store/stored-files.ts'
import { type Actor, isPathInSet, type Loss, listGitInvocations } from './actor.ts'
import { hasDroppedUnsavedLines, wasReplacedWholesale, wasTruncated } from './content-loss.ts'
import { matchMoves } from './moves.ts'
import { findOutputFiles, type OutputFiles } from './output-files.ts'

const CLOCK_TICK_MS = 20
const MAX_COMPARED_BYTES = 2 ** 20

export interface FileClassifierInput {
  actor: Actor
  delta: SnapshotDelta
  store: CheckpointStore
  at: number
  /** The blobs that the actor committed or stashed. */
  preservedIds: ReadonlySet<string>
}

/** Classifies each file change of an actor: its kind of loss, and the provenance of the new content. */
export class FileClassifier {
  readonly #input: FileClassifierInput
  readonly #predictedItems: Map<string, AffectedItem>
  readonly #destinationBySource: Map<FileDifference, FileDifference>
  readonly #changesByOldId = new Map<string, FileDifference>()
  readonly #mispredictedPaths = new Set<string>()
  readonly #moveDestinations: Set<string>
  readonly #hasMovedUserFiles: boolean
  /** Arguments of `git stash` invocations. Stashing and unstashing is neither a loss nor the session's work. */
  readonly #stashArgs: readonly string[]
  #output: OutputFiles = { outputPaths: new Set(), ignoredSourcePaths: new Set() }

  constructor(input: FileClassifierInput) {
    const { actor, delta } = input
    this.#input = input
    this.#predictedItems = new Map(actor.call?.impact.stakes.map((item) => [item.name, item]))
    this.#destinationBySource = matchMoves(delta.files)
    for (const change of delta.files)
      if (change.before?.bytes && change.before.id !== change.after?.id)
        this.#changesByOldId.set(change.before.id, change)
    const moves = actor.call?.effects.filter((effect) => effect.kind === 'move') ?? []
    this.#moveDestinations = new Set(moves.flatMap(({ to }) => (to.kind === 'unknown' ? [] : to.path)))
    this.#hasMovedUserFiles =
      moves.length > 0 && delta.files.some((change) => !change.after && !this.#wasMadeBySession(change))
    this.#stashArgs = listGitInvocations(actor)
      .filter((args) => args.includes('stash') && !args.includes('list') && !args.includes('show'))
      .flat()
  }

  /** Also records the provenance of what a foreground call wrote. */
  async classifyFiles(): Promise<{ entries: FileEntry[]; losses: Loss[] }> {
    const { actor, delta, at } = this.#input
    const paths = delta.files.flatMap(({ path }) => (actor.provenance.relocatedPaths.has(path) ? [] : path))
    this.#output = await findOutputFiles(paths, delta, actor.directories.workspace)
    this.#findMispredictedPaths()
    const overwrittenFiles = await this.#findOverwrittenFiles()
    const lostMoveSources = findLostMoveSources(actor)
    const losses: Loss[] = []
    const classified = delta.files.map((change) => {
      const { path, before } = change
      const loss = this.#classifyLoss(change, overwrittenFiles.has(change))
      const cause = loss && this.#getLossCause(change, loss, isPathInSet(path, lostMoveSources))
      if (cause && before) losses.push({ name: path, cause, isCovered: wasRead(before) })
      return { change, loss, provenance: actor.kind === 'call' ? this.#classifyProvenance(change, loss) : undefined }
    })
    const lostPaths = new Set(classified.flatMap(({ change, loss }) => (loss ? change.path : [])))
    const entries = classified.map(({ change, loss, provenance }): FileEntry => {
      const { path, before, after } = change
      if (provenance) this.#recordProvenance(change, provenance)
      const isEdit = actor.kind === 'call' && !loss && actor.scope.targets.has(path)
      if (isEdit && before && after) actor.provenance.recordEdit(path, before.id, after.id)
      // A file that was moved over a lost file is restored with it.
      const hasReplacedLoss = lostPaths.has(this.#destinationBySource.get(change)?.path ?? '')
      return {
        path,
        before,
        after,
        at,
        loss: loss ?? (hasReplacedLoss ? 'replaceable' : undefined),
        category: this.#getCategory(change),
      }
    })
    return { entries, losses }
  }

  #getCategory({ path, before, after }: FileDifference): FileEntry['category'] {
    const { repositoriesBefore, repositoriesAfter } = this.#input.delta
    if (isInGitDirectory(path)) return 'git'
    if (this.#output.outputPaths.has(path) && !this.#input.actor.scope.targets.has(path)) return 'output'
    const root = findRepositoryRoot(repositoriesAfter, path) ?? ''
    const hasMovedHead =
      repositoriesBefore.has(root) && repositoriesBefore.get(root)?.commit !== repositoriesAfter.get(root)?.commit
    const isCleanThroughout =
      (!before || isCommitted(path, before, repositoriesBefore)) &&
      (!after || isCommitted(path, after, repositoriesAfter))
    return hasMovedHead && isCleanThroughout ? 'checkout' : undefined
  }

  /** The impact assessment takes a file with a clean filter for committed, and ignored source code for build output. */
  #findMispredictedPaths(): void {
    const { delta, preservedIds } = this.#input
    for (const { path, before, after } of delta.files) {
      if (!before || after) continue
      const item = this.#findPredictedItem(path)
      const isFiltered =
        item?.standing === 'in-git' &&
        item.effect.kind === 'delete' &&
        preservedIds.size === 0 &&
        wasRead(before) &&
        !isCommitted(path, before, delta.repositoriesBefore)
      const isSource = item?.standing === 'build-output' && this.#output.ignoredSourcePaths.has(path)
      if (isSource || (isFiltered && item.name === path)) this.#mispredictedPaths.add(path)
    }
  }

  /** The item of a directory stands for its committed files, or for build output. */
  #findPredictedItem(path: string): AffectedItem | undefined {
    if (this.#predictedItems.size === 0 || this.#mispredictedPaths.has(path)) return undefined
    return listPathAndAncestors(path)
      .map((ancestor) => this.#predictedItems.get(ancestor))
      .find(Boolean)
  }

  /** Distinguishes an edit or a reformatting of unsaved work, which is no loss, from its replacement. */
  async #findOverwrittenFiles(): Promise<Set<FileDifference>> {
    const { actor, delta, store } = this.#input
    const overwrittenFiles = new Set<FileDifference>()
    for (const change of delta.files) {
      const { path, before, after } = change
      if (!before || !after || before.id === after.id || this.#predictedItems.has(path) || !this.#wasUnsaved(change))
        continue
      const root = findRepositoryRoot(delta.repositoriesBefore, path)
      const [headId, indexId] = delta.repositoriesBefore.get(root ?? '')?.staged[path] ?? []
      const isReverted = isCommitted(path, after, delta.repositoriesAfter) && !this.#hasCommitted(root)
      if (
        after.bytes === 0 ||
        isReverted ||
        after.id === headId ||
        after.id === indexId ||
        actor.predictedLossPaths.has(path)
      ) {
        overwrittenFiles.add(change)
        continue
      }
      // After a kill, the user may have edited the file, so only its destruction is certain.
      if (actor.kind === 'interrupted' && !actor.scope.explicitPaths.has(path)) continue
      const isComparable = Math.max(before.bytes, after.bytes) <= MAX_COMPARED_BYTES
      const contents = isComparable ? await readStoredVersions(store, [before, after]) : undefined
      const [oldText, newText] = [contents?.get(before)?.toString(), contents?.get(after)?.toString()]
      const isOverwritten =
        oldText === undefined || newText === undefined || oldText.includes('\0')
          ? wasTruncated(before.bytes, after.bytes)
          : await this.#hasLostText({ path, root, headId }, oldText, newText)
      if (isOverwritten) overwrittenFiles.add(change)
    }
    return overwrittenFiles
  }

  async #hasLostText(
    { path, root, headId }: { path: string; root: string | undefined; headId: string | null | undefined },
    oldText: string,
    newText: string,
  ): Promise<boolean> {
    if (newText.includes(oldText)) return false
    if (wasReplacedWholesale(oldText, newText)) return true
    if (this.#input.actor.kind === 'unknown') return false
    const repository = root === undefined ? undefined : Repository.openAtRoot(root)
    try {
      const id = headId === undefined ? (await repository?.readIndex())?.entries.get(path)?.id : headId
      const committedText = id ? (await repository?.readBlobs([id]))?.get(id)?.toString() : undefined
      return hasDroppedUnsavedLines(committedText ?? '', oldText, newText)
    } catch {
      return hasDroppedUnsavedLines('', oldText, newText)
    }
  }

  #hasCommitted(root = ''): boolean {
    const { delta, preservedIds } = this.#input
    return preservedIds.has(delta.repositoriesAfter.get(root)?.commit ?? '')
  }

  #classifyLoss(change: FileDifference, isOverwritten: boolean): LossKind | undefined {
    const { path, before, after } = change
    const { actor, preservedIds } = this.#input
    if (!before || before.id === after?.id || isInGitDirectory(path) || this.#destinationBySource.get(change))
      return undefined
    const item = this.#predictedItems.get(path)
    if (!item && (this.#wasStashed(change) || preservedIds.has(before.indexId ?? before.id))) return undefined
    if (after && !item && !isOverwritten) return undefined
    const wasReported =
      after && actor.provenance.getProvenance(path, before.id) === 'replaced' && item?.how !== 'discard'
    return this.#wasUnsaved(change) && !wasReported && !this.#revertsEdits(change) ? 'unsaved' : 'replaceable'
  }

  /** Restoring a backup returns the user's content, so it is neither a loss nor the session's work. */
  #revertsEdits({ path, before, after }: FileDifference): boolean {
    return !!before && !!after && this.#input.actor.provenance.revertsEdits(path, before.id, after.id)
  }

  #getLossCause(
    { path, before, after }: FileDifference,
    loss: LossKind,
    isMovedAway: boolean,
  ): Loss['cause'] | undefined {
    const { actor } = this.#input
    const item = this.#predictedItems.get(path)
    if (loss === 'replaceable') {
      const effect = item?.effect
      const isSweep =
        effect?.kind === 'git-discard' &&
        'pathspecs' in effect &&
        !effect.pathspecs.some((pathspec) => posix.basename(pathspec) === posix.basename(path))
      return isSweep && item?.standing === 'session-made' && actor.provenance.isAmbiguous(path, before?.id ?? '')
        ? 'ambiguous'
        : undefined
    }
    if (this.#mispredictedPaths.has(path)) return 'unexpected'
    if (item) return item.how === 'replace' ? 'replaced' : 'predicted'
    if (!isPathInSet(path, actor.scope.targets) || isMovedAway) return 'unexpected'
    if (after) return 'replaced'
    // The source of a move, whose content the call then changed.
    return this.#moveDestinations.size > 0 ? undefined : 'predicted'
  }

  #classifyProvenance(change: FileDifference, loss: LossKind | undefined): FileProvenance | undefined {
    const { path, before, after } = change
    const { actor, delta } = this.#input
    if (
      !after ||
      this.#stashArgs.length > 0 ||
      this.#revertsEdits(change) ||
      isInGitDirectory(path) ||
      isCommitted(path, after, delta.repositoriesAfter)
    )
      return undefined
    const source = this.#changesByOldId.get(after.id)
    if (source && (this.#wasMadeBySession(source) || isCommitted(source.path, source.before, delta.repositoriesBefore)))
      return 'made'
    if (source) return this.#wasUnsaved(source) && this.#isDisposableLocation(path) ? 'carried' : undefined
    if (this.#output.outputPaths.has(path) || this.#hasExternalOrigin(change, after)) return undefined
    if (!before || !this.#wasUnsaved(change)) return 'made'
    return loss ? 'replaced' : actor.provenance.getProvenance(path, before.id)
  }

  #recordProvenance({ path, before, after }: FileDifference, provenance: FileProvenance): void {
    const { actor } = this.#input
    const isOnlyGit = actor.call?.invocations.every(({ program }) => program === 'git')
    const isAmbiguous =
      (!isPathInSet(path, actor.scope.targets) && !isOnlyGit) ||
      (before !== undefined && actor.provenance.isAmbiguous(path, before.id))
    for (const id of new Set([after?.id, after?.indexId]))
      if (id) actor.provenance.recordFile(path, id, provenance, { isAmbiguous })
  }

  #hasExternalOrigin({ path, before }: FileDifference, { birthtimeMs }: TrackedFile): boolean {
    if (this.#hasMovedUserFiles && isPathInSet(path, this.#moveDestinations)) return true
    const wasBornEarlier = birthtimeMs > 0 && birthtimeMs < this.#input.actor.startedAt - CLOCK_TICK_MS
    return wasBornEarlier && birthtimeMs !== before?.birthtimeMs
  }

  /** A stash of a file with converted line endings is not in `preservedIds`. */
  #wasStashed({ after }: FileDifference): boolean {
    return this.#stashArgs.some((arg) => after?.indexId !== undefined || /^-[a-z]*[ua]|^--(?:include|all)/.test(arg))
  }

  #wasMadeBySession({ path, before }: FileDifference): boolean {
    return before !== undefined && this.#input.actor.provenance.isSessionContent(path, before.id)
  }

  #isDisposableLocation(path: string): boolean {
    const isScratch =
      getPathZone(path, this.#input.actor.directories) === 'temp' && !Repository.findEnclosing(posix.dirname(path))
    return this.#output.outputPaths.has(path) || isScratch
  }

  #wasUnsaved({ path, before }: FileDifference): boolean {
    const { actor, delta } = this.#input
    if (!before || isInGitDirectory(path) || isCommitted(path, before, delta.repositoriesBefore)) return false
    const provenance = actor.provenance.getProvenance(path, before.id)
    if (provenance === 'made' || provenance === 'carried') return provenance === 'carried'
    const item = this.#findPredictedItem(path)
    if (item && (item.name === path || !isUnsaved(item.standing))) return isUnsaved(item.standing)
    return !this.#isDisposableLocation(path)
  }
}

/** Returns the sources of moves whose destination does not exist afterwards, such as the sandbox's private `/tmp`. */
function findLostMoveSources({ call }: Actor): Set<string> {
  const sources = new Set<string>()
  const laterMoveSources = new Set<string>()
  for (const effect of call?.effects.toReversed() ?? []) {
    if (effect.kind !== 'move' || effect.target.kind !== 'path' || effect.to.kind !== 'path') continue
    if (!tryLstat(effect.to.path) && !isPathInSet(effect.to.path, laterMoveSources)) sources.add(effect.target.path)
    laterMoveSources.add(effect.target.path)
  }
  return sources
}
