import {
  chmodSync,
  closeSync,
  mkdirSync,
  openSync,
  renameSync,
  rmdirSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs'
import { posix } from 'node:path'
import { createLocalizedError } from '../../messages/errors.ts'
import { getErrorMessage } from '../../util/text.ts'
import { TimeSlicer } from '../../util/time-slicer.ts'
import { readRefState } from '../../workspace/git/ref-state.ts'
import { Repository } from '../../workspace/git/repository.ts'
import { runGit } from '../../workspace/git/run-git.ts'
import { toFsPath } from '../../workspace/path-bytes.ts'
import { getHashAlgorithm, isSymlink, readContent, tryLstat } from '../../workspace/scan/file-version.ts'
import { copyGitBlobs, listAllTipIds, listTipIds, savePack } from '../snapshot/repository-state.ts'
import type { CheckpointStore } from '../store/checkpoint-store.ts'
import { MAX_CHUNK_BYTES } from '../store/chunker.ts'
import type { FileEntry, GitEntry, StoredFileVersion } from '../store/manifest.ts'
import { readStoredVersions } from '../store/stored-files.ts'
import { walkDescendants } from './file-plan.ts'
import { applyEntries } from './git-plan.ts'
import { createRevertMessage, formatRevertText } from './messages.ts'
import type { RevertPlan, UndoError } from './plan.ts'
import { restoreGitState } from './restore-git.ts'

const PERMISSION_MASK = 0o7777
const BATCH_BYTES = 32 * 2 ** 20
/** A killed process leaves this file, and the next run reuses its name. */
const TEMPORARY_NAME = '.belay-undo'

/** Stores everything that `plan` overwrites, so that the undo can itself be undone. */
export async function saveOverwrittenState(plan: RevertPlan, { blobs }: CheckpointStore): Promise<void> {
  for (const [id, content] of plan.mergedContents) blobs.putBlob(content, getHashAlgorithm(id))
  for (const { path, before } of plan.files) {
    if (!before) continue
    const algorithm = getHashAlgorithm(before.id)
    const id =
      before.bytes > MAX_CHUNK_BYTES
        ? await blobs.putLargeFile(path, { bytes: before.bytes, algorithm })
        : blobs.putBlob(readContent(path, before), algorithm)
    if (id !== before.id) throw createLocalizedError(createRevertMessage('undo.outdated-plan', { path }))
  }
  for (const [root, steps] of Map.groupBy(plan.git, (step) => step.root)) {
    const repository = Repository.openAtRoot(root)
    if (!repository || steps.some(({ type }) => type === 'repository')) continue
    const indexSteps = steps.filter(({ type }) => type === 'index')
    const stagedPaths = indexSteps.length > 0 ? await repository.getStagedChanges() : undefined
    const stagedValues = indexSteps.flatMap(({ name, before }) => (stagedPaths?.has(name) ? [before] : []))
    await copyGitBlobs(repository, stagedValues, blobs)
    const refSteps = steps.filter(({ type }) => type !== 'index')
    if (refSteps.length === 0) continue
    const retainedIds = new Set(listAllTipIds(applyEntries(await readRefState(repository), refSteps, 'after')))
    const tips = refSteps.flatMap(({ before }) => listTipIds(before)).filter((id) => !retainedIds.has(id))
    if (tips.length === 0) continue
    const missingIds = await repository.findMissingObjects(refSteps.flatMap(({ after }) => listTipIds(after)))
    const pack = await savePack(blobs, { root, tips, excludedIds: [...retainedIds.difference(missingIds)] })
    for (const step of refSteps) step.pack = pack
  }
}

/** Applies `plan`, after `saveOverwrittenState`. `sources` hold the packs. A failure on one path does not stop the others. */
export async function applyRevertPlan(
  plan: RevertPlan,
  store: CheckpointStore,
  sources: readonly GitEntry[],
): Promise<UndoError[]> {
  const errors: UndoError[] = []
  const timeSlicer = new TimeSlicer()
  const runStep = async (path: string, step: () => unknown) => {
    if (timeSlicer.shouldYield) await timeSlicer.yieldToEventLoop()
    try {
      await step()
    } catch (error) {
      errors.push({ path, reason: getErrorMessage(error) })
    }
  }
  for (const { path, after } of plan.files)
    if (!after) await runStep(path, () => rmSync(toFsPath(path), { force: true }))
  for (const { path, beforeMode, afterMode } of plan.directories.toReversed()) {
    if (afterMode !== undefined && beforeMode === undefined)
      await runStep(path, () => mkdirSync(toFsPath(path), { recursive: true, mode: 0o700 }))
  }
  // Files from the store come first, because they may include the git directory that contains the others.
  const { stored = [], inGit = [] } = Object.groupBy(
    plan.files.flatMap(({ path, after }) => (after ? { path, after } : [])),
    ({ after }) => (!after.repository && store.blobs.hasBlob(after.id) ? 'stored' : 'inGit'),
  )
  for (const { path, after } of stored)
    await runStep(path, () =>
      restoreFile(path, after, store.packLinks.readChunks(path, after.id) ?? store.blobs.readChunks(after.id)),
    )
  for (const [pack, root] of new Map(sources.flatMap(({ pack, root }) => (pack ? [[pack, root] as const] : [])))) {
    if (Repository.openAtRoot(root))
      await runStep(root, () => runGit(root, ['unpack-objects', '-q'], { input: store.blobs.readBlob(pack) ?? '' }))
  }
  for (const batch of splitIntoBatches(inGit)) {
    const contents = await readStoredVersions(
      store,
      batch.map(({ after }) => after),
    )
    for (const { path, after } of batch) {
      const content = contents.get(after)
      if (content) await runStep(path, () => restoreFile(path, after, [content]))
      else errors.push({ path, reason: formatRevertText('conflict.missing-blob') })
    }
  }
  for (const { path, afterMode } of plan.directories)
    await runStep(path, () =>
      afterMode === undefined ? removeIfEmpty(path) : chmodSync(toFsPath(path), afterMode & PERMISSION_MASK),
    )
  for (const [root, entries] of Map.groupBy(plan.git, (step) => step.root)) {
    // The entries that accompany a `repository` entry describe a git directory that the file steps have handled.
    const lifecycleAt = entries.findLast(({ type }) => type === 'repository')?.at ?? 0
    const steps = entries.filter(({ at }) => at > lifecycleAt)
    if (steps.length > 0) await runStep(root, () => restoreGitState(root, steps, store.blobs))
  }
  return errors
}

function* splitIntoBatches<Step extends Required<Pick<FileEntry, 'after'>>>(steps: readonly Step[]): Generator<Step[]> {
  let batch: Step[] = []
  let bytes = 0
  for (const step of steps) {
    batch.push(step)
    bytes += step.after?.bytes ?? 0
    if (bytes < BATCH_BYTES) continue
    yield batch
    batch = []
    bytes = 0
  }
  yield batch
}

/** Writes the file atomically, and not at all if `chunks` throws. */
function restoreFile(path: string, version: StoredFileVersion, chunks: Iterable<Uint8Array>): void {
  const temporaryPath = toFsPath(`${posix.dirname(path)}/${TEMPORARY_NAME}`)
  mkdirSync(toFsPath(posix.dirname(path)), { recursive: true })
  rmSync(temporaryPath, { force: true })
  try {
    if (isSymlink(version)) symlinkSync(Buffer.concat([...chunks]), temporaryPath)
    else {
      const descriptor = openSync(temporaryPath, 'wx', 0o600)
      try {
        for (const chunk of chunks) writeFileSync(descriptor, chunk)
      } finally {
        closeSync(descriptor)
      }
      chmodSync(temporaryPath, version.mode & PERMISSION_MASK)
    }
    // The plan has already saved and removed every file in this directory.
    if (tryLstat(path)?.isDirectory())
      for (const entry of [...walkDescendants(path), { path }]) rmdirSync(toFsPath(entry.path))
    renameSync(temporaryPath, toFsPath(path))
  } finally {
    rmSync(temporaryPath, { force: true })
  }
}

function removeIfEmpty(path: string): void {
  try {
    rmdirSync(toFsPath(path))
  } catch {
    // A restored file has replaced the directory, or is inside it.
  }
}
