import type { Stats } from 'node:fs'
import { decodePath } from '../path-bytes.ts'
import type { FileVersion } from '../scan/file-version.ts'

/** Parses `.git/index` as specified in `gitformat-index(5)`, which is much faster than running git for a few paths. */

const HEADER_BYTES = 12
const FIELD_OFFSETS = { ctime: 0, mtime: 8, mode: 24, size: 36, id: 40 }
const ASSUME_UNCHANGED = 0x8000
const EXTENDED = 0x4000
const STAGE = 0x3000
const SKIP_WORKTREE = 0x4000
const INTENT_TO_ADD = 0x2000
const SUBMODULE = 0o160000

/** A tracked file whose content is in git. Fields are decoded lazily, since most entries are never read. */
export class IndexEntry implements FileVersion {
  readonly #data: Buffer
  readonly #offset: number
  readonly #idBytes: number

  constructor(data: Buffer, offset: number, idBytes: number) {
    this.#data = data
    this.#offset = offset
    this.#idBytes = idBytes
  }

  /** Creates an entry whose stat data never matches, which forces a content comparison. */
  static createWithoutTimes(mode: number, id: string, bytes: number): IndexEntry {
    const data = Buffer.concat([Buffer.alloc(FIELD_OFFSETS.id), Buffer.from(id, 'hex')])
    data.writeUInt32BE(mode, FIELD_OFFSETS.mode)
    data.writeUInt32BE(bytes, FIELD_OFFSETS.size)
    return new IndexEntry(data, 0, id.length / 2)
  }

  get id(): string {
    return this.#data.toString('hex', this.#offset + FIELD_OFFSETS.id, this.#offset + FIELD_OFFSETS.id + this.#idBytes)
  }

  get mode(): number {
    return this.#readField(FIELD_OFFSETS.mode)
  }

  /** The working file's size as recorded in the index. It differs from the blob's size if a filter applies. */
  get bytes(): number {
    return this.#readField(FIELD_OFFSETS.size)
  }

  get isSubmodule(): boolean {
    return this.mode === SUBMODULE
  }

  /** Git's stat check for an unmodified file. A file that is not older than the index is racy and never matches. */
  matchesStat(stats: Stats, indexWrittenMs: number): boolean {
    return (
      stats.size === this.bytes &&
      stats.mtimeMs === this.#readTimeMs(FIELD_OFFSETS.mtime) &&
      stats.mtimeMs < indexWrittenMs &&
      (stats.ctimeMs === this.#readTimeMs(FIELD_OFFSETS.ctime) || process.platform === 'win32') &&
      stats.size > 0
    )
  }

  #readField(fieldOffset: number): number {
    return this.#data.readUInt32BE(this.#offset + fieldOffset)
  }

  #readTimeMs(fieldOffset: number): number {
    return this.#readField(fieldOffset) * 1000 + this.#readField(fieldOffset + 4) / 1e6
  }
}

export interface GitIndex {
  /** Entries by absolute path. The value is `null` for a conflicted or intent-to-add file, which has no single blob. */
  entries: Map<string, IndexEntry | null>
  /** Paths whose changes git does not report: submodules, and files marked assume-unchanged or skip-worktree. */
  unmonitoredPaths: Set<string>
}

/** Returns `undefined` for a split index, whose entries are in another file. */
export function parseIndex(data: Buffer, root: string, idBytes: number): GitIndex | undefined {
  const version = data.length >= HEADER_BYTES && data.toString('latin1', 0, 4) === 'DIRC' ? data.readUInt32BE(4) : 0
  if (version < 2 || version > 4) throw new Error(`the git index of ${root} is corrupt or has an unknown version`)
  const index: GitIndex = { entries: new Map(), unmonitoredPaths: new Set() }
  const prefix = root.endsWith('/') ? root : `${root}/`
  let offset = HEADER_BYTES
  let previousName: Buffer = Buffer.alloc(0)
  for (let remainingCount = data.readUInt32BE(8); remainingCount > 0; remainingCount--) {
    const entry = new IndexEntry(data, offset, idBytes)
    const flagsOffset = offset + FIELD_OFFSETS.id + idBytes
    const flags = data.readUInt16BE(flagsOffset)
    const extendedFlags = flags & EXTENDED ? data.readUInt16BE(flagsOffset + 2) : 0
    const nameOffset = flagsOffset + (flags & EXTENDED ? 4 : 2)
    let path: string
    if (version === 4) {
      const [strippedLength, suffixOffset] = readVarint(data, nameOffset)
      offset = findNameEnd(data, suffixOffset) + 1
      previousName = Buffer.concat([
        previousName.subarray(0, previousName.length - strippedLength),
        data.subarray(suffixOffset, offset - 1),
      ])
      path = prefix + decodePath(previousName)
    } else {
      const end = findNameEnd(data, nameOffset)
      const name = data.toString('utf8', nameOffset, end)
      path = prefix + (name.includes('\ufffd') ? decodePath(data.subarray(nameOffset, end)) : name)
      offset += (end - offset + 8) & ~7
    }
    index.entries.set(path, flags & STAGE || extendedFlags & INTENT_TO_ADD ? null : entry)
    if (flags & ASSUME_UNCHANGED || extendedFlags & SKIP_WORKTREE || entry.isSubmodule) index.unmonitoredPaths.add(path)
  }
  return isSplitIndex(data, offset, idBytes) ? undefined : index
}

function isSplitIndex(data: Buffer, extensionsOffset: number, idBytes: number): boolean {
  for (
    let offset = extensionsOffset;
    offset + 8 <= data.length - idBytes;
    offset += 8 + data.readUInt32BE(offset + 4)
  ) {
    if (data.toString('latin1', offset, offset + 4) === 'link') return true
  }
  return false
}

function findNameEnd(data: Buffer, startOffset: number): number {
  const end = data.indexOf(0, startOffset)
  if (end < 0) throw new Error('the git index is truncated')
  return end
}

function readVarint(data: Buffer, startOffset: number): [value: number, next: number] {
  let offset = startOffset
  let value = -1
  do value = (value + 1) * 128 + (data.readUInt8(offset) & 127)
  while (data.readUInt8(offset++) & 128)
  return [value, offset]
}
