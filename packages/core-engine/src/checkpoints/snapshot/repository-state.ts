import { type RefState, readRefState } from '../../workspace/git/ref-state.ts'
import { formatRevisionRange } from '../../workspace/git/refs.ts'
import type { Repository } from '../../workspace/git/repository.ts'
import { runGit } from '../../workspace/git/run-git.ts'
import type { BlobStore } from '../store/blob-store.ts'
import { type GitEntry, listIndexBlobIds } from '../store/manifest.ts'
import { readIndexListing } from './index-listing.ts'

const PACK_OBJECT_COUNT_OFFSET = 8
const BLOB_BATCH_BYTES = 128 * 2 ** 20

/** Stored as JSON in a snapshot, so the property names are a stored format. */
export interface RepositoryState extends RefState {
  gitDir: string
  commonDir: string
  /** Id of the blob that holds the output of `readIndexListing`. */
  indexListing: string
  /** For each path whose index entry differs from HEAD: its blob ids in HEAD and in the index. */
  staged: Record<string, [headId: string | null, indexId: string | null]>
}

export type GitDifference = Pick<GitEntry, 'type' | 'name' | 'before' | 'after'>

interface CaptureOptions {
  blobs: BlobStore
  maxFileBytes: number
  /** The previous state of the same git directory. */
  previous: RepositoryState | undefined
  hasIndexChanged: boolean
}

/** Reads the state of `repository`, and stores its index and its staged blobs, which `git gc` could delete. */
export async function captureRepositoryState(
  repository: Repository,
  options: CaptureOptions,
): Promise<RepositoryState> {
  const { blobs, previous, hasIndexChanged } = options
  const refState = await readRefState(repository)
  const indexListing =
    previous && !hasIndexChanged ? previous.indexListing : blobs.putBlob(await readIndexListing(repository))
  const isStagedUnchanged = previous?.commit === refState.commit && previous.indexListing === indexListing
  const staged = isStagedUnchanged ? previous.staged : await captureStagedChanges(repository, options)
  return { ...refState, gitDir: repository.gitDir, commonDir: repository.commonDir, indexListing, staged }
}

async function captureStagedChanges(
  repository: Repository,
  { blobs, maxFileBytes }: CaptureOptions,
): Promise<RepositoryState['staged']> {
  const [stagedChanges, { entries }] = await Promise.all([repository.getStagedChanges(), repository.readIndex()])
  const staged: RepositoryState['staged'] = {}
  const batches: string[][] = []
  let batchBytes = Infinity
  for (const [path, headEntry] of stagedChanges) {
    const entry = entries.get(path)
    staged[path] = [headEntry?.id ?? null, entry?.id ?? null]
    if (!entry || entry.isSubmodule || entry.bytes > maxFileBytes || blobs.hasBlob(entry.id)) continue
    if (batchBytes + entry.bytes > BLOB_BATCH_BYTES) {
      batches.push([])
      batchBytes = 0
    }
    batches.at(-1)?.push(entry.id)
    batchBytes += entry.bytes
  }
  for (const batch of batches) await copyGitBlobs(repository, batch, blobs)
  return staged
}

/** Copies the blobs of the `index` values `values` that `blobs` lacks. */
export async function copyGitBlobs(
  repository: Repository,
  values: readonly (string | null)[],
  blobs: BlobStore,
): Promise<void> {
  const ids = values.flatMap(listIndexBlobIds).filter((id) => !blobs.hasBlob(id))
  for (const blob of ids.length > 0 ? (await repository.readBlobs(ids)).values() : [])
    blobs.putBlob(blob, repository.hash)
}

/** `undefined` is a repository that does not exist. */
export function diffRefStates(before: RefState | undefined, after: RefState | undefined): GitDifference[] {
  const refNames = Object.keys({ ...before?.refs, ...after?.refs })
  return [
    ...(['head', 'commit', 'stash'] as const).map((type) => ({
      type,
      name: '',
      before: before?.[type] ?? null,
      after: after?.[type] ?? null,
    })),
    ...refNames.map((name) => ({
      type: 'ref' as const,
      name,
      before: before?.refs[name] ?? null,
      after: after?.refs[name] ?? null,
    })),
  ].filter((difference) => difference.before !== difference.after)
}

/** Stores the objects that are reachable from `tips` but not from `excludedIds`, if any. Returns the pack's blob id. */
export async function savePack(
  blobs: BlobStore,
  { root, tips, excludedIds }: { root: string; tips: readonly string[]; excludedIds: readonly string[] },
): Promise<string | undefined> {
  const input = formatRevisionRange(tips, excludedIds)
  const pack = await runGit(root, ['pack-objects', '--revs', '--stdout', '--quiet'], { input })
  return pack.readUInt32BE(PACK_OBJECT_COUNT_OFFSET) > 0 ? blobs.putBlob(pack) : undefined
}

/** Returns the object ids in the value of a `head`, `commit`, `ref` or `stash` entry. */
export function listTipIds(value: string | null): string[] {
  return value?.match(/^[0-9a-f]{40,}\b/gm) ?? []
}

export function listAllTipIds(state: RefState | undefined): string[] {
  return state ? [...Object.values(state.refs), ...listTipIds(state.commit), ...listTipIds(state.stash)] : []
}
