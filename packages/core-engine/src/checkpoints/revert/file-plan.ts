import { readdirSync } from 'node:fs'
import { posix } from 'node:path'
import { isWithin, listPathAndAncestors } from '../../paths/paths.ts'
import { TimeSlicer } from '../../util/time-slicer.ts'
import { decodePath, toFsPath } from '../../workspace/path-bytes.ts'
import {
  computeBlobId,
  createUnreadId,
  getHashAlgorithm,
  isSymlink,
  readContent,
  tryLstat,
  wasRead,
} from '../../workspace/scan/file-version.ts'
import { MAX_CHUNK_BYTES } from '../store/chunker.ts'
import {
  type DirectoryEntry,
  type FileEntry,
  isGitObject,
  type StoredFileVersion,
  UNKNOWN_VALUE,
} from '../store/manifest.ts'
import { readStoredVersion } from '../store/stored-files.ts'
import { MAX_MERGED_BYTES, mergeLines } from './merge-lines.ts'
import { formatForceableConflict, formatRevertText } from './messages.ts'
import { groupChronologically, type PlanContext } from './plan.ts'

/** An undo copies each file that it overwrites, up to this size. */
const MAX_SAVED_BYTES = 2 ** 30
const CONFLICT = Symbol('conflict')

type Version = StoredFileVersion | undefined

const isSameVersion = (a: Version, b: Version) => a?.id === b?.id && a?.mode === b?.mode

/** Returns the file or symlink that occupies the path of `directory` or of one of its ancestors. */
function findBlockingPath(directory: string): string | undefined {
  return listPathAndAncestors(directory).findLast((path) => tryLstat(path)?.isDirectory() === false)
}

/** Yields the descendants of `directory`, children first. */
export function* walkDescendants(directory: string): Generator<{ path: string; isDirectory: boolean }> {
  for (const entry of readdirSync(toFsPath(directory), { withFileTypes: true, encoding: 'buffer' })) {
    const path = `${directory}/${decodePath(entry.name)}`
    if (entry.isDirectory()) yield* walkDescendants(path)
    yield { path, isDirectory: entry.isDirectory() }
  }
}

async function readCurrentVersion({ store }: PlanContext, path: string, referenceId = ''): Promise<Version> {
  const stats = findBlockingPath(posix.dirname(path)) ? undefined : tryLstat(path)
  if (!stats || stats.isDirectory()) return undefined
  const algorithm = getHashAlgorithm(referenceId)
  let id: string | undefined
  try {
    if ((stats.isFile() || stats.isSymbolicLink()) && stats.size <= MAX_SAVED_BYTES) {
      id =
        stats.size <= MAX_CHUNK_BYTES
          ? computeBlobId(readContent(path, stats), algorithm)
          : await store.blobs.putLargeFile(path, { bytes: stats.size, algorithm, hashOnly: true })
    }
  } catch {
    // The file is unreadable, which the placeholder id records.
  }
  return { id: id ?? createUnreadId(stats), mode: stats.mode, bytes: stats.size }
}

/** Joins the consecutive changes of one file that no other writer came between. */
function joinConsecutiveChanges(changes: readonly FileEntry[]): FileEntry[] {
  const joined: FileEntry[] = []
  for (const change of changes) {
    const previous = joined.at(-1)
    if (previous && isSameVersion(previous.after, change.before))
      joined[joined.length - 1] = { ...previous, after: change.after }
    else joined.push(change)
  }
  return joined
}

/** Removes one change from `version` by a three-way merge. `readVersion` returns the content of `version`. */
async function revertChange(
  { store, plan }: Pick<PlanContext, 'store' | 'plan'>,
  { path, before, after }: FileEntry,
  version: Version,
  readVersion: () => Promise<Buffer | undefined>,
): Promise<Version | typeof CONFLICT> {
  const isUnchangedUncoveredFile = after && version && after.id === createUnreadId(tryLstat(path))
  if (after?.id === UNKNOWN_VALUE || isUnchangedUncoveredFile || isSameVersion(version, after)) return before
  if (isSameVersion(before, after) || (!before && !version)) return version
  if (!before && version?.id === after?.id) return undefined
  if (!before || !version) return CONFLICT
  const mode = version.mode === after?.mode ? before.mode : version.mode
  if (version.id === before.id) return { ...version, mode }
  if (!after || [before, after, version].some(isSymlink)) return CONFLICT
  if (version.id === after.id) return { ...before, mode }
  if (before.id === after.id) return { ...version, mode }
  if ([before, after, version].some(({ bytes }) => bytes > MAX_MERGED_BYTES)) return CONFLICT
  const [base, earlier] = await Promise.all([after, before].map((stored) => readStoredVersion(store, stored)))
  const present = plan.mergedContents.get(version.id) ?? (await readVersion())
  const merged = base && earlier && present && mergeLines(base, earlier, present)
  if (!merged) return CONFLICT
  const id = computeBlobId(merged, getHashAlgorithm(version.id))
  plan.mergedContents.set(id, merged)
  return { id, mode, bytes: merged.length }
}

/** Returns the version that the file would have after `changes`, had only other writers changed it. */
export async function findBaseVersion(
  context: Pick<PlanContext, 'store' | 'plan'>,
  changes: readonly FileEntry[],
): Promise<Version> {
  let version = changes.at(-1)?.after
  for (const change of joinConsecutiveChanges(changes).reverse()) {
    const reverted = await revertChange(context, change, version, () => readStoredVersion(context.store, version))
    version = reverted === CONFLICT ? change.before : reverted
  }
  return version
}

function addFileStep(
  { plan, at, store }: PlanContext,
  step: Pick<FileEntry, 'path' | 'before' | 'after' | 'category'>,
): void {
  const { path, before, after } = step
  if (isSameVersion(before, after)) return
  if (after && !wasRead(after)) plan.errors.push({ path, reason: formatRevertText('conflict.not-covered') })
  else if (before && !wasRead(before)) plan.errors.push({ path, reason: formatRevertText('conflict.unreadable') })
  else {
    // A version that was derived from the present file has no other copy yet.
    const isPresentContent = after && before?.id === after.id && !store.blobs.hasBlob(after.id)
    plan.files.push({ ...step, at, after: isPresentContent ? { ...after, repository: undefined } : after })
  }
}

export async function planFileRemoval(
  context: PlanContext,
  path: string,
  category?: FileEntry['category'],
): Promise<void> {
  addFileStep(context, { path, before: await readCurrentVersion(context, path), category })
}

/**
 * Makes `gitDir` equal to the state before `files`, which list all of it. Present objects stay. Each file gets a step,
 * even if it is unchanged, so that the plan lists all of the present state too.
 */
export async function planGitDirectory(
  context: PlanContext,
  gitDir: string,
  files: readonly FileEntry[],
): Promise<void> {
  const targets = new Map(
    [...groupChronologically(files, ({ path }) => path)].map(([path, [first]]) => [path, first?.before]),
  )
  for (const { path, isDirectory } of tryLstat(gitDir)?.isDirectory() ? walkDescendants(gitDir) : [])
    if (!isDirectory && !targets.has(path)) targets.set(path, undefined)
  for (const [path, after] of targets) {
    const step = { path, after, category: 'git' as const, at: context.at }
    if (isGitObject(step) && tryLstat(path)) continue
    const before = await readCurrentVersion(context, path, after?.id)
    if (before && isSameVersion(before, after)) context.plan.files.push({ ...step, before })
    else addFileStep(context, { ...step, before })
  }
}

/** Plans the reversal of `files`. `getConflict` returns a reason to leave a file alone even if it merges. */
export async function planFiles(
  context: PlanContext,
  files: readonly FileEntry[],
  getConflict: (changes: readonly FileEntry[]) => string | undefined,
): Promise<void> {
  const { plan, force, interrupted, store } = context
  const interruptedSteps = new Map(interrupted?.files.map((step) => [step.path, step]))
  const timeSlicer = new TimeSlicer()
  for (const [path, changes] of groupChronologically(files, (file) => file.path)) {
    if (timeSlicer.shouldYield) await timeSlicer.yieldToEventLoop()
    const { before: oldest, after: firstAfter, category } = changes[0] as FileEntry
    const current = await readCurrentVersion(context, path, (oldest ?? firstAfter)?.id)
    const interruptedStep = interruptedSteps.get(path)
    if (isSameVersion(current, oldest) || (interruptedStep && isSameVersion(current, interruptedStep.after))) continue
    let target = current
    let conflict = force ? undefined : getConflict(changes)
    for (const change of joinConsecutiveChanges(changes).reverse()) {
      const readVersion = async () =>
        current && target?.id === current.id ? readContent(path, current) : readStoredVersion(store, target)
      const reverted = await revertChange(context, change, target, readVersion)
      if (reverted === CONFLICT && !force)
        conflict ??= formatRevertText(current ? 'conflict.changed' : 'conflict.deleted')
      target = reverted === CONFLICT ? change.before : reverted
    }
    if (conflict) plan.errors.push({ path, reason: formatRevertText('conflict.forceable', { reason: conflict }) })
    else addFileStep(context, { path, before: current, after: target, category })
  }
  await resolveObstacles(context)
}

/** A file cannot be restored where a directory is, or below a file, unless the plan removes that. */
async function resolveObstacles(context: PlanContext): Promise<void> {
  const { plan, force } = context
  const removedPaths = new Set(plan.files.flatMap(({ path, after }) => (after ? [] : path)))
  const blockedPaths = new Set<string>()
  for (const { path } of plan.files.filter(({ before }) => !before)) {
    const blockingPath = findBlockingPath(posix.dirname(path))
    const descendants = !blockingPath && tryLstat(path) ? [...walkDescendants(path)] : []
    const occupants = blockingPath
      ? [blockingPath]
      : descendants.flatMap((entry) => (entry.isDirectory ? [] : entry.path))
    const errorCount = plan.errors.length
    const obstacles = occupants.filter((occupant) => !removedPaths.has(occupant))
    for (const obstacle of force ? obstacles : []) await planFileRemoval(context, obstacle)
    if (obstacles.length > 0 && !force)
      plan.errors.push({ path, reason: formatForceableConflict('conflict.obstructed', { path: String(obstacles[0]) }) })
    if (plan.errors.length > errorCount) blockedPaths.add(path)
    else for (const obstacle of obstacles) removedPaths.add(obstacle)
  }
  plan.files = plan.files.filter(({ path }) => !blockedPaths.has(path))
}

/** Call after the files are planned. A created directory is removed only if the plan leaves no file in it. */
export async function planDirectories(context: PlanContext, directories: readonly DirectoryEntry[]): Promise<void> {
  const { plan, at, force } = context
  const removedPaths = new Set(plan.files.flatMap(({ path, after }) => (after ? [] : path)))
  const groups = [...groupChronologically(directories, ({ path }) => path)].sort(([a], [b]) => b.length - a.length)
  for (const [path, changes] of groups) {
    const [targetMode, lastMode] = [changes[0]?.beforeMode, changes.at(-1)?.afterMode]
    const blockingPath = findBlockingPath(path)
    const currentMode = blockingPath ? undefined : tryLstat(path)?.mode
    if (currentMode === targetMode) continue
    if (blockingPath && !removedPaths.has(blockingPath)) {
      if (lastMode !== undefined || plan.errors.some((error) => isWithin(error.path, blockingPath))) continue
      const errorCount = plan.errors.length
      if (force) await planFileRemoval(context, blockingPath)
      else plan.errors.push({ path, reason: formatForceableConflict('conflict.obstructed', { path: blockingPath }) })
      if (plan.errors.length > errorCount) continue
      removedPaths.add(blockingPath)
    }
    if (targetMode === undefined) {
      const names = readdirSync(toFsPath(path), 'buffer').map(decodePath)
      if (!names.every((name) => removedPaths.has(`${path}/${name}`))) continue
      removedPaths.add(path)
    } else if (lastMode !== undefined && currentMode !== lastMode) continue
    plan.directories.push({ path, at, beforeMode: currentMode, afterMode: targetMode })
  }
}
