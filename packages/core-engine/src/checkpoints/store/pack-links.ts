import { createHash } from 'node:crypto'
import {
  closeSync,
  existsSync,
  linkSync,
  mkdirSync,
  openSync,
  readdirSync,
  readSync,
  rmSync,
  type Stats,
} from 'node:fs'
import { posix } from 'node:path'
import { toFsPath } from '../../workspace/path-bytes.ts'
import { getHashAlgorithm, tryLstat } from '../../workspace/scan/file-version.ts'
import { type BlobStore, DamagedBlobError } from './blob-store.ts'

/** The immutable files of `gitformat-pack(5)`. Each ends with a hash of its other bytes. */
const PACK_FILE_PATH = /\/\.git\/(?:.+\/)?objects\/pack\/pack-[0-9a-f]{40,}\.(?:pack|idx|rev|bitmap)$/
const DESCRIPTOR_PATTERN = /^\0linked pack-([0-9a-f]+)\.\w+ (\d+) \d+$/
const READ_BUFFER_BYTES = 4 * 2 ** 20

/**
 * Keeps git's pack files by hard links, which cost no time, and no space until the repository deletes them.
 * A small descriptor blob stands for each pack in checkpoints, and the link is named by that blob's id.
 */
export class PackLinks {
  readonly #directory: string
  readonly #blobs: BlobStore

  constructor(directory: string, blobs: BlobStore) {
    this.#directory = directory
    this.#blobs = blobs
  }

  /** Whether `directory` is on the file system of the store. */
  canLinkFrom(directory: string): boolean {
    return tryLstat(directory)?.dev === tryLstat(`${posix.dirname(this.#directory)}/.`)?.dev
  }

  /** Returns the descriptor's id, or `undefined` if `path` is no pack file or cannot be linked. */
  linkPack(path: string, { size, ino }: Stats): string | undefined {
    if (!PACK_FILE_PATH.test(path)) return undefined
    const id = this.#blobs.putBlob(Buffer.from(`\0linked ${posix.basename(path)} ${size} ${ino}`))
    try {
      mkdirSync(this.#directory, { recursive: true, mode: 0o700 })
      linkSync(toFsPath(path), `${this.#directory}/${id}`)
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EEXIST') return undefined
    }
    return id
  }

  hasLink(id: string): boolean {
    return existsSync(`${this.#directory}/${id}`)
  }

  /** Returns the content of the pack that `id` stands for at `path`, or `undefined` if `id` is an ordinary blob. */
  readChunks(path: string, id: string): Iterable<Uint8Array> | undefined {
    const descriptor = PACK_FILE_PATH.test(path) ? this.#blobs.readUnverifiedBlob(id)?.toString() : undefined
    const [, packId, bytes] = DESCRIPTOR_PATTERN.exec(descriptor ?? '') ?? []
    return packId === undefined ? undefined : this.#readVerifiedChunks(id, packId, Number(bytes))
  }

  /** Returns the size that each link adds to the store: 0 while the repository still has the pack. */
  measureLinks(): Map<string, number> {
    const ids = existsSync(this.#directory) ? readdirSync(this.#directory) : []
    return new Map(
      ids.map((id) => {
        const stats = tryLstat(`${this.#directory}/${id}`)
        return [id, stats?.nlink === 1 ? stats.size : 0]
      }),
    )
  }

  /** Deletes the links whose descriptor has been pruned. */
  deleteUnusedLinks(): void {
    for (const id of this.measureLinks().keys())
      if (!this.#blobs.hasBlob(id)) rmSync(`${this.#directory}/${id}`, { force: true })
  }

  *#readVerifiedChunks(id: string, packId: string, bytes: number): Generator<Uint8Array> {
    const path = `${this.#directory}/${id}`
    if (tryLstat(path)?.size !== bytes) throw new DamagedBlobError(id)
    const hash = createHash(getHashAlgorithm(packId))
    const trailerOffset = bytes - packId.length / 2
    const descriptor = openSync(path, 'r')
    const readRange = (start: number, end: number) => {
      const chunk = Buffer.alloc(end - start)
      readSync(descriptor, chunk, 0, chunk.length, start)
      return chunk
    }
    try {
      for (let offset = 0; offset < trailerOffset; offset += READ_BUFFER_BYTES) {
        const chunk = readRange(offset, Math.min(offset + READ_BUFFER_BYTES, trailerOffset))
        hash.update(chunk)
        yield chunk
      }
      const trailer = readRange(trailerOffset, bytes)
      if (!hash.digest().equals(trailer)) throw new DamagedBlobError(id)
      yield trailer
    } finally {
      closeSync(descriptor)
    }
  }
}
