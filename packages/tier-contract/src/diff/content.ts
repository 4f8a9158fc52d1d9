import { isUtf8 } from 'node:buffer'
import { getGitMode, getStatKey, readContent, sha256, tryLstat } from '@dsh-belay/core-engine/internal'

/** A larger file is never read; its summary needs only one `stat` call. */
export const MAX_FILE_BYTES = 4 * 2 ** 20
const MAX_CALL_BYTES = 16 * 2 ** 20
const REGULAR_FILE_MODE = 0o100644

/** The mode, size and content of a file. */
export type FileContent = { mode: number; bytes: number } & (
  | { kind: 'text'; text: string }
  /** `id` changes whenever the content changes. */
  | { kind: 'binary' | 'large'; id: string }
)

export function createTextContent(text: string, mode = REGULAR_FILE_MODE): FileContent {
  const bytes = Buffer.byteLength(text)
  if (bytes > MAX_FILE_BYTES) return { kind: 'large', mode, bytes, id: sha256(text) }
  if (text.includes('\0')) return { kind: 'binary', mode, bytes, id: sha256(text) }
  return { kind: 'text', mode, bytes, text: text.toWellFormed() }
}

export function createBufferContent(buffer: Buffer, mode = REGULAR_FILE_MODE): FileContent {
  const bytes = buffer.length
  if (bytes > MAX_FILE_BYTES) return { kind: 'large', mode, bytes, id: sha256(buffer) }
  if (buffer.includes(0) || !isUtf8(buffer)) return { kind: 'binary', mode, bytes, id: sha256(buffer) }
  return { kind: 'text', mode, bytes, text: buffer.toString() }
}

/** Returns a key that is equal for equal content. */
export function getContentKey(content: FileContent | undefined): string | undefined {
  return content?.kind === 'text' ? content.text : content && `\0${content.id}`
}

/** Reads the files of one call, up to `MAX_CALL_BYTES` in total. */
export class ContentReader {
  #remainingBytes = MAX_CALL_BYTES

  /** Returns `undefined` if `path` is not a file or symlink. Throws if it is one but cannot be read. */
  readContent(path: string): FileContent | undefined {
    const stats = tryLstat(path)
    if (!stats?.isFile() && !stats?.isSymbolicLink()) return undefined
    const [mode, bytes] = [getGitMode(stats), stats.size]
    if (bytes > Math.min(MAX_FILE_BYTES, this.#remainingBytes))
      return { kind: 'large', mode, bytes, id: getStatKey(stats) }
    this.#remainingBytes -= bytes
    // Kernel pseudo-files report a size of 0, and reading them may block.
    return bytes === 0 ? createTextContent('', mode) : createBufferContent(readContent(path, stats), mode)
  }
}
