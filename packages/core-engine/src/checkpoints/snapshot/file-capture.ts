import type { Stats } from 'node:fs'
import { homedir } from 'node:os'
import { getOrCreate } from '../../util/maps.ts'
import { TimeSlicer } from '../../util/time-slicer.ts'
import type { IndexSnapshot } from '../../workspace/git/repository.ts'
import { readGitLines } from '../../workspace/git/run-git.ts'
import {
  computeBlobId,
  createUnreadId,
  getStatKey,
  readContent,
  tryLstat,
  wasRead,
} from '../../workspace/scan/file-version.ts'
import { isInGitDirectory } from '../../workspace/scan/workspace-scanner.ts'
import type { CheckpointStore } from '../store/checkpoint-store.ts'
import { MAX_CHUNK_BYTES } from '../store/chunker.ts'
import type { TrackedFile } from './file-tree.ts'

/** Ranks a file in a crowded directory, such as a data set, after a file of the same size in a small one. */
const SIBLING_WEIGHT_BYTES = 64
/** Small files that appear after the first snapshot may exceed the totals by this factor. */
const SMALL_FILE_ALLOWANCE = 2
/** Hashing up to this many bytes is faster than asking git whether it converts them. Each file adds an overhead. */
const MAX_BYTES_WITHOUT_SETTINGS = 2 ** 20
const FILE_OVERHEAD_BYTES = 2 ** 14
/** Each commit rewrites much of the index of blob ids, so a batch is as large as the event loop tolerates. */
const MAX_BATCH_FILES = 1000
const MAX_BATCH_BYTES = 2 ** 21

export interface SnapshotLimits {
  maxFileBytes: number
  maxFiles: number
  maxBytes: number
}

export interface CaptureRequest {
  path: string
  stats: Stats
  siblingCount: number
  /** A blob that the stored snapshot holds for `path`, and that need not be written again. */
  storedId: string | undefined
  /** `mayConvert` is `undefined` if the settings were not read. */
  git: (IndexSnapshot & { mayConvert: boolean | undefined; usesLfs: boolean }) | undefined
}

interface PendingBlob {
  request: CaptureRequest
  id: string
  content: Buffer
}

/** A setting affects an index entry only when git writes the index, so git is asked once for each index. */
const conversionSettingsByIndex = new WeakMap<IndexSnapshot, Promise<string[]>>()

/** Whether git may change bytes between a work tree and its blobs. `hasAttributes` is for `.gitattributes` files. */
export async function describeConversion(
  index: IndexSnapshot,
  { hasAttributes, requests }: { hasAttributes: boolean; requests: readonly CaptureRequest[] },
): Promise<CaptureRequest['git']> {
  const { repository } = index
  const { commonDir } = repository
  const attributeFiles = [
    `${repository.root}/.gitattributes`,
    `${commonDir}/info/attributes`,
    `${process.env.XDG_CONFIG_HOME || `${homedir()}/.config`}/git/attributes`,
  ]
  const readSettings = () =>
    readGitLines(repository.root, ['config', '--get-regexp', '^core.(autocrlf|attributesfile|symlinks)$'], {
      allowNoMatch: true,
    }).catch(() => ['unknown'])
  const hashedBytes = requests.reduce((sum, { stats }) => sum + stats.size + FILE_OVERHEAD_BYTES, 0)
  const needsSettings =
    hashedBytes > MAX_BYTES_WITHOUT_SETTINGS &&
    requests.some(({ path, stats }) => index.entries.get(path)?.matchesStat(stats, index.writtenMs))
  const mayConvert =
    hasAttributes ||
    attributeFiles.some(tryLstat) ||
    (needsSettings ? (await getOrCreate(conversionSettingsByIndex, index, readSettings)).length > 0 : undefined)
  return { ...index, mayConvert, usesLfs: tryLstat(`${commonDir}/lfs`) !== undefined }
}

/** Identifies file contents, and stores those that git cannot return byte for byte, within `limits`. */
export class FileCapture {
  /** The first failure of the store since this was last cleared. */
  storeError: unknown
  readonly #store: CheckpointStore
  readonly #limits: SnapshotLimits
  /** Git directories have their own totals, so that history never displaces a working file. */
  readonly #usage = { workTree: { files: 0, bytes: 0 }, git: { files: 0, bytes: 0 } }

  constructor(store: CheckpointStore, limits: SnapshotLimits) {
    this.#store = store
    this.#limits = limits
  }

  /** Adds `file` to the totals, or subtracts it if `sign` is -1. */
  countFile(path: string, file: TrackedFile | undefined, sign: 1 | -1): void {
    if (!file || file.repository || !wasRead(file)) return
    if (file.bytes > MAX_CHUNK_BYTES && this.#store.packLinks.hasLink(file.id)) return
    const usage = this.#getUsage(path)
    usage.files += sign
    usage.bytes += sign * file.bytes
  }

  /** Captures small files first, and counts each result toward the totals. */
  async captureFiles(requests: readonly CaptureRequest[], isBaseline: boolean): Promise<Map<string, TrackedFile>> {
    const results = new Map<string, TrackedFile>()
    const addResult = ({ path }: CaptureRequest, file: TrackedFile) => {
      results.set(path, file)
      this.countFile(path, file, 1)
    }
    const queue = requests.filter((request) => {
      const { path, stats, git } = request
      const entry = git?.mayConvert === false ? git.entries.get(path) : undefined
      if (!git || !entry?.matchesStat(stats, git.writtenMs)) return true
      addResult(request, createTrackedFile(request, entry.id, entry.id))
      return false
    })
    const getRank = ({ stats, siblingCount }: CaptureRequest) => stats.size + siblingCount * SIBLING_WEIGHT_BYTES
    queue.sort((a, b) => getRank(a) - getRank(b))
    const { smallFiles = [], largeFiles = [] } = Object.groupBy(queue, ({ stats }) =>
      stats.size > MAX_CHUNK_BYTES ? 'largeFiles' : 'smallFiles',
    )
    const allowance = isBaseline ? 1 : SMALL_FILE_ALLOWANCE
    let batch: PendingBlob[] = []
    let batchBytes = 0
    const storeBatch = () => {
      try {
        if (batch.length > 0) this.#store.blobs.putBlobs(batch)
      } catch (error) {
        this.storeError = error
        for (const { request } of batch) {
          this.countFile(request.path, results.get(request.path), -1)
          addResult(request, identifySmallFile(request, false).file)
        }
      }
      batch = []
      batchBytes = 0
    }
    const timeSlicer = new TimeSlicer()
    for (const request of smallFiles) {
      if (timeSlicer.shouldYield) await timeSlicer.yieldToEventLoop()
      const { file, content } = identifySmallFile(request, !this.storeError && this.#isWithinLimits(request, allowance))
      addResult(request, file)
      if (!content) continue
      batch.push({ request, id: file.id, content })
      batchBytes += content.length
      if (batch.length >= MAX_BATCH_FILES || batchBytes >= MAX_BATCH_BYTES) storeBatch()
    }
    storeBatch()
    for (const request of largeFiles) addResult(request, await this.#captureLargeFile(request))
    return results
  }

  async #captureLargeFile(request: CaptureRequest): Promise<TrackedFile> {
    const { path, stats, git } = request
    const entry = git?.entries.get(path)
    const { blobs } = this.#store
    const options = { bytes: stats.size, algorithm: git?.repository.hash ?? 'sha1' }
    if (entry?.bytes === stats.size && (await blobs.putLargeFile(path, { ...options, hashOnly: true })) === entry.id)
      return createTrackedFile(request, entry.id, entry.id)
    let id: string | undefined
    try {
      id = this.#store.packLinks.linkPack(path, stats)
      if (id === undefined && this.#isWithinLimits(request, 1)) id = await blobs.putLargeFile(path, options)
    } catch (error) {
      this.storeError ??= error
    }
    return createTrackedFile(request, id, getLfsIndexId(request))
  }

  #getUsage(path: string): { files: number; bytes: number } {
    return isInGitDirectory(path) ? this.#usage.git : this.#usage.workTree
  }

  #isWithinLimits({ path, stats: { size } }: CaptureRequest, allowance: number): boolean {
    const { maxFileBytes, maxFiles, maxBytes } = this.#limits
    const usage = this.#getUsage(path)
    return size <= maxFileBytes && usage.files < maxFiles * allowance && usage.bytes + size <= maxBytes * allowance
  }
}

/** Returns `content` if the caller must store it. Without `canStore`, only content that git holds is covered. */
function identifySmallFile(request: CaptureRequest, canStore: boolean): { file: TrackedFile; content?: Buffer } {
  const { path, stats, git, storedId } = request
  const entry = git?.entries.get(path)
  const content = entry || canStore ? tryReadContent(path, stats) : undefined
  if (!content) return { file: createTrackedFile(request, undefined) }
  const algorithm = git?.repository.hash
  const id = computeBlobId(content, algorithm)
  if (id === entry?.id) return { file: createTrackedFile(request, id, id, content.length) }
  const normalizeLineEndings = () => Buffer.from(content.toString('latin1').replaceAll('\r\n', '\n'), 'latin1')
  // Git records the size of the converted file.
  const isConverted = entry && (git?.mayConvert ?? entry.bytes === content.length)
  const isIndexed = isConverted && computeBlobId(normalizeLineEndings(), algorithm) === entry.id
  const indexId = isIndexed ? entry.id : getLfsIndexId(request)
  const file = createTrackedFile(request, canStore ? id : undefined, indexId, content.length)
  return canStore && id !== storedId ? { file, content } : { file }
}

/** `id` is `undefined` if the content is not covered. */
function createTrackedFile(
  { stats, git }: CaptureRequest,
  id: string | undefined,
  indexId?: string,
  bytes = stats.size,
): TrackedFile {
  return {
    id: id ?? createUnreadId(stats),
    mode: stats.mode,
    bytes,
    repository: id !== undefined && id === indexId ? git?.repository.root : undefined,
    statKey: getStatKey(stats),
    birthtimeMs: stats.birthtimeMs,
    indexId,
  }
}

/** Git LFS returns an unmodified file exactly. Another filter, such as one that strips a notebook's output, may not. */
function getLfsIndexId({ path, stats, git }: CaptureRequest): string | undefined {
  const entry = git?.usesLfs ? git.entries.get(path) : undefined
  return git && entry?.matchesStat(stats, git.writtenMs) ? entry.id : undefined
}

function tryReadContent(path: string, stats: Stats): Buffer | undefined {
  try {
    // Kernel pseudo-files report size 0, and reading one may block.
    return stats.size === 0 ? Buffer.alloc(0) : readContent(path, stats)
  } catch {
    return undefined
  }
}
