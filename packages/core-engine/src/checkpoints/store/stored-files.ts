import { Repository } from '../../workspace/git/repository.ts'
import { computeBlobId, getHashAlgorithm } from '../../workspace/scan/file-version.ts'
import type { CheckpointStore } from './checkpoint-store.ts'
import type { StoredFileVersion } from './manifest.ts'

/** Reads each of `versions` that is intact in `store` or in git. Runs git once per repository. */
export async function readStoredVersions(
  store: CheckpointStore,
  versions: readonly StoredFileVersion[],
): Promise<Map<StoredFileVersion, Buffer>> {
  const blobs = new Map(versions.map(({ id }) => [id, tryReadBlob(store, id)]))
  const missing = versions.filter(({ id }) => !blobs.get(id))
  for (const [root, group] of Map.groupBy(missing, (version) => version.repository)) {
    const repository = root === undefined ? undefined : Repository.openAtRoot(root)
    const gitBlobs = await repository?.readBlobs(group.map(({ id }) => id)).catch(() => undefined)
    for (const [id, blob] of gitBlobs ?? []) if (computeBlobId(blob, getHashAlgorithm(id)) === id) blobs.set(id, blob)
  }
  const contents = new Map<StoredFileVersion, Buffer>()
  for (const version of versions) {
    const blob = blobs.get(version.id)
    const content = blob && toWorkingTreeBytes(blob, version)
    if (content) contents.set(version, content)
  }
  return contents
}

export async function readStoredVersion(
  store: CheckpointStore,
  version: StoredFileVersion | undefined,
): Promise<Buffer | undefined> {
  return version && (await readStoredVersions(store, [version])).get(version)
}

function tryReadBlob(store: CheckpointStore, id: string): Buffer | undefined {
  try {
    return store.blobs.readBlob(id)
  } catch {
    return undefined
  }
}

/** Version 0.1.0 stored git's LF blob for a CRLF file. Reapplies that conversion if the result has the size `bytes`. */
function toWorkingTreeBytes(blob: Buffer, { bytes }: StoredFileVersion): Buffer | undefined {
  if (blob.length === bytes || bytes === 0) return blob
  const converted = Buffer.from(blob.toString('latin1').replace(/(?<!\r)\n/g, '\r\n'), 'latin1')
  return converted.length === bytes ? converted : undefined
}
