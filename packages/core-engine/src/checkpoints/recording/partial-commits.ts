import type { Repository } from '../../workspace/git/repository.ts'
import { filterChangesInEffect } from '../revert/selection.ts'
import type { CheckpointStore } from '../store/checkpoint-store.ts'
import { type ChangeSet, type FileEntry, listIndexBlobIds, type StoredFileVersion } from '../store/manifest.ts'
import { readStoredVersions } from '../store/stored-files.ts'
import type { Actor } from './actor.ts'
import { hasCommittedUserLines } from './user-lines.ts'

/** Limits the total size of the work tree versions of one file. */
const MAX_COMPARED_BYTES = 16 * 2 ** 20

/** A committed or stashed blob that differs from the work tree's file, as after `git add -p`. */
export interface PartialBlob {
  path: string
  id: string
  /** The blob of `path` in the commit's parent. This and the next two ids are absent if there is no such blob. */
  parentId: string | undefined
  /** The blob in HEAD before the actor ran. */
  headId: string | undefined
  /** The blob in the index before the actor ran, if it differed from HEAD. */
  stagedId: string | undefined
  /** The last version of the file in the work tree. */
  file: StoredFileVersion
  /** The actor's own change to the file. */
  change: Pick<FileEntry, 'before' | 'after'> | undefined
}

/** Attributes the lines of partially staged files to the user or to the session, from the session's checkpoints. */
export class PartialCommitInspector {
  readonly #actor: Actor
  readonly #store: CheckpointStore
  #sessionChanges: ChangeSet[] | undefined

  constructor(actor: Actor, store: CheckpointStore) {
    this.#actor = actor
    this.#store = store
  }

  /** Returns `undefined` if a version is binary, too large or missing. */
  async hasUserLines(repository: Repository, blob: PartialBlob): Promise<boolean | undefined> {
    const { id, parentId, headId, file } = blob
    const edits = this.#listEdits(blob)
    const versions = [file, ...edits.flatMap(({ before, after }) => [before ?? [], after ?? []].flat())]
    if (versions.reduce((sum, { bytes }) => sum + bytes, 0) > MAX_COMPARED_BYTES) return undefined
    const userStagedId = this.#findUserStagedId(blob)
    const ids = [id, parentId, headId, userStagedId].filter((blobId) => blobId !== undefined)
    const [blobs, files] = await Promise.all([repository.readBlobs(ids), readStoredVersions(this.#store, versions)])
    const contents = [...ids.map((blobId) => blobs.get(blobId)), ...versions.map((version) => files.get(version))]
    if (contents.some((content) => !content || content.includes(0))) return undefined
    const getBlobText = (blobId = '') => blobs.get(blobId)?.toString('latin1') ?? ''
    const getFileText = (version?: StoredFileVersion) => (version && files.get(version)?.toString('latin1')) ?? ''
    const history = {
      headText: getBlobText(headId),
      workTreeText: getFileText(file),
      userStagedText: getBlobText(userStagedId ?? headId),
      edits: edits.map(({ before, after, isAuthored }) => ({
        oldText: getFileText(before),
        newText: getFileText(after),
        isAuthored,
      })),
    }
    return hasCommittedUserLines(history, getBlobText(parentId), getBlobText(id))
  }

  #listEdits({ path, change }: PartialBlob) {
    const storedEdits = this.#loadSessionChanges().flatMap(({ files, git }) => {
      const hasChangedStash = git.some(({ type }) => type === 'stash')
      return files
        .filter((entry) => entry.path === path)
        .map(({ before, after, loss }) => ({ before, after, isAuthored: !loss && !hasChangedStash }))
    })
    // A file that the session moved to `path`, or took out of a stash, is not its work.
    return [...storedEdits, ...(change ? [{ ...change, isAuthored: true }] : [])].filter(
      ({ before, after }) =>
        (before && after) || this.#actor.provenance.isSessionContent(path, (before ?? after)?.id ?? ''),
    )
  }

  #findUserStagedId({ path, stagedId }: PartialBlob): string | undefined {
    const entries = this.#loadSessionChanges().flatMap(({ git }) => git.filter(({ name }) => name === path))
    // Follows the session's index updates back to the version that they started from.
    return entries.reduceRight<string | undefined>(
      (id, { before, after }) => (id && after?.includes(id) ? listIndexBlobIds(before)[0] : id),
      stagedId,
    )
  }

  #loadSessionChanges(): ChangeSet[] {
    this.#sessionChanges ??= this.#store
      .queryCheckpoints(
        "root_session = ? AND state IN ('open', 'settled', 'undone') ORDER BY seq",
        this.#actor.header.rootSession ?? '',
      )
      .map((checkpoint) => filterChangesInEffect(this.#store, this.#store.readManifest(checkpoint)))
    return this.#sessionChanges
  }
}
