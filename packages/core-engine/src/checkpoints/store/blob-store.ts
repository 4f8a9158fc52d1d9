import { createHash, randomUUID } from 'node:crypto'
import { open } from 'node:fs/promises'
import type { Database } from '../../storage/database.ts'
import { toFsPath } from '../../workspace/path-bytes.ts'
import { computeBlobId, getHashAlgorithm, type HashAlgorithm } from '../../workspace/scan/file-version.ts'
import { findChunkLength, MAX_CHUNK_BYTES } from './chunker.ts'

const READ_BUFFER_BYTES = 4 * MAX_CHUNK_BYTES
const INSERT_BLOB_SQL = 'INSERT OR IGNORE INTO blobs (id, bytes, used_at, is_chunked) VALUES (?, ?, ?, ?)'
const REPLACE_BLOB_SQL = 'INSERT OR REPLACE INTO blobs (id, bytes, used_at, is_chunked) VALUES (?, ?, ?, ?)'

export class DamagedBlobError extends Error {
  override name = 'DamagedBlobError'

  constructor(id: string) {
    super(`the stored copy is damaged: blob ${id} does not match its hash`)
  }
}

interface BlobRow {
  content: Uint8Array
  is_chunked: number
}

/** Content by git blob id. Content above `MAX_CHUNK_BYTES` is stored as a JSON list of chunk ids. */
export class BlobStore {
  /** Bytes added since the last pruning. */
  addedBytes = 0
  readonly #getDatabase: () => Database
  readonly #leaseOwner = randomUUID()
  #leaseDepth = 0
  #hasLeaseRow = false

  constructor(getDatabase: () => Database) {
    this.#getDatabase = getDatabase
  }

  /**
   * No process prunes a blob that is written from now until the returned function is called. A caller that writes a
   * blob within its own transaction must store the reference in that transaction.
   */
  acquireLease(): () => void {
    const database = this.#getDatabase()
    this.#leaseDepth++
    return () => {
      if (--this.#leaseDepth === 0 && this.#hasLeaseRow) this.#deleteLeaseRow(database)
    }
  }

  /** Holds a lease during `operation`, which must store a reference to each blob that it writes. */
  async runWithLease<Result>(operation: () => Promise<Result>): Promise<Result> {
    const releaseLease = this.acquireLease()
    try {
      return await operation()
    } finally {
      releaseLease()
    }
  }

  hasBlob(id: string): boolean {
    return this.#getDatabase().get('SELECT 1 FROM blobs WHERE id = ?', id) !== undefined
  }

  putBlob(content: Uint8Array, algorithm?: HashAlgorithm, id = computeBlobId(content, algorithm)): string {
    this.#runTransaction(() => {
      if (content.length <= MAX_CHUNK_BYTES) return this.#writeRow(id, content, false)
      const chunkIds: string[] = []
      this.#putChunks(content, chunkIds, true)
      this.#writeRow(id, Buffer.from(JSON.stringify(chunkIds)), true)
    })
    return id
  }

  /** Stores all of `blobs` in one transaction, or none of them. */
  putBlobs(blobs: readonly { id: string; content: Uint8Array }[]): void {
    this.#runTransaction(() => {
      for (const { id, content } of blobs) this.putBlob(content, getHashAlgorithm(id), id)
    })
  }

  /** Streams the first `bytes` bytes of a file. Returns their id, or `undefined` if they cannot be read. */
  async putLargeFile(
    path: string,
    { bytes, algorithm, hashOnly }: { bytes: number; algorithm: HashAlgorithm; hashOnly?: boolean },
  ): Promise<string | undefined> {
    await using file = await open(toFsPath(path)).catch(() => undefined)
    const hash = createHash(algorithm).update(`blob ${bytes}\0`)
    const buffer = Buffer.allocUnsafe(READ_BUFFER_BYTES)
    const chunkIds: string[] = []
    for (let position = 0, bufferedBytes = 0; position < bytes;) {
      const length = Math.min(buffer.length - bufferedBytes, bytes - position)
      const result = await file?.read(buffer, bufferedBytes, length, position).catch(() => undefined)
      if (!result?.bytesRead) return undefined
      position += result.bytesRead
      const data = buffer.subarray(0, bufferedBytes + result.bytesRead)
      hash.update(data.subarray(bufferedBytes))
      if (hashOnly) continue
      const storedBytes = this.#runTransaction(() => this.#putChunks(data, chunkIds, position === bytes))
      bufferedBytes = data.copy(buffer, 0, storedBytes)
    }
    const id = hash.digest('hex')
    if (!hashOnly) this.#runTransaction(() => this.#writeRow(id, Buffer.from(JSON.stringify(chunkIds)), true))
    return id
  }

  /** Returns `undefined` if the blob is not stored. Throws `DamagedBlobError` unless it matches `id`. */
  readBlob(id: string): Buffer | undefined {
    return this.hasBlob(id) ? Buffer.concat([...this.readChunks(id)]) : undefined
  }

  /** Yields the content of a blob in order. Throws `DamagedBlobError`, at the latest after the last chunk. */
  *readChunks(id: string): Generator<Uint8Array> {
    const row = this.#readRow(id)
    if (!row) throw new DamagedBlobError(id)
    if (!row.is_chunked) {
      if (computeBlobId(row.content, getHashAlgorithm(id)) !== id) throw new DamagedBlobError(id)
      return yield row.content
    }
    const chunkIds = this.listChunkIds(id)
    const sql = 'SELECT total(bytes) AS bytes FROM json_each(?) JOIN blobs ON blobs.id = value'
    const bytes = this.#getDatabase().get<{ bytes: number }>(sql, JSON.stringify(chunkIds))?.bytes
    const hash = createHash(getHashAlgorithm(id)).update(`blob ${bytes}\0`)
    for (const chunkId of chunkIds) {
      const chunk = this.#readRow(chunkId)?.content ?? new Uint8Array()
      hash.update(chunk)
      yield chunk
    }
    if (hash.digest('hex') !== id) throw new DamagedBlobError(id)
  }

  /** Reads a blob that is not chunked, without checking its hash. */
  readUnverifiedBlob(id: string): Buffer | undefined {
    const row = this.#readRow(id)
    return row && !row.is_chunked ? Buffer.from(row.content) : undefined
  }

  /** Returns the chunks of the chunked blob `id`. */
  listChunkIds(id: string): string[] {
    return (
      Buffer.from(this.#readRow(id)?.content ?? [])
        .toString()
        .match(/[0-9a-f]{40}/g) ?? []
    )
  }

  /** The lease is stored together with the blobs that it protects, so an operation that writes none costs nothing. */
  #runTransaction<Result>(writeBlobs: () => Result): Result {
    const database = this.#getDatabase()
    if (database.sqlite.isTransaction) return writeBlobs()
    return database.transaction(() => {
      if (this.#leaseDepth > 0) {
        database.run('INSERT OR IGNORE INTO blob_leases VALUES (?, ?, ?)', this.#leaseOwner, process.pid, Date.now())
        this.#hasLeaseRow = true
      }
      return writeBlobs()
    })
  }

  #deleteLeaseRow(database: Database): void {
    try {
      database.run('DELETE FROM blob_leases WHERE owner = ?', this.#leaseOwner)
      this.#hasLeaseRow = false
    } catch {
      // A stale lease only delays pruning.
    }
  }

  /** Stores the complete chunks of `data`, appends their ids to `chunkIds`, and returns their total length. */
  #putChunks(data: Uint8Array, chunkIds: string[], isEnd: boolean): number {
    let offset = 0
    while (data.length - offset >= (isEnd ? 1 : MAX_CHUNK_BYTES)) {
      const chunk = data.subarray(offset, offset + findChunkLength(data.subarray(offset)))
      chunkIds.push(this.putBlob(chunk))
      offset += chunk.length
    }
    return offset
  }

  #readRow(id: string): BlobRow | undefined {
    const sql = 'SELECT content, is_chunked FROM blobs JOIN blob_contents ON blob = blobs.seq WHERE id = ?'
    return this.#getDatabase().get(sql, id)
  }

  /** Repairs an existing row whose content differs, since a new checkpoint is about to depend on it. */
  #writeRow(id: string, content: Uint8Array, isChunked: boolean): void {
    const database = this.#getDatabase()
    const values = [id, content.length, Date.now(), Number(isChunked)]
    if (database.run(INSERT_BLOB_SQL, ...values) === 0) {
      const existing = this.#readRow(id)
      if (existing && Buffer.compare(existing.content, content) === 0) {
        database.run('UPDATE blobs SET used_at = ? WHERE id = ?', Date.now(), id)
        return
      }
      database.run(REPLACE_BLOB_SQL, ...values)
    }
    database.run("INSERT OR REPLACE INTO blob_contents VALUES (last_insert_rowid(), coalesce(?, x''))", content)
    this.addedBytes += content.length
  }
}
