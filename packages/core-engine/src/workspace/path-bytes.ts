import { isUtf8 } from 'node:buffer'

/** In a path that is not valid UTF-8, each invalid byte is the lone surrogate U+DC00 + byte, as in PEP 383. */

const SURROGATE_BASE = 0xdc00
const ESCAPED_BYTE = /([\udc80-\udcff])/u

export function decodePath(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString()
  let path = ''
  for (let offset = 0; offset < bytes.length;) {
    const start = offset
    const length = [1, 2, 3, 4].find((candidate) => isUtf8(bytes.subarray(start, start + candidate)))
    path += length
      ? bytes.toString('utf8', start, start + length)
      : String.fromCharCode(SURROGATE_BASE + bytes.readUInt8(start))
    offset += length ?? 1
  }
  return path
}

/** The inverse of `decodePath`. */
export function toPathBytes(path: string): Buffer {
  if (path.isWellFormed()) return Buffer.from(path)
  const parts = path.split(ESCAPED_BYTE)
  return Buffer.concat(
    parts.map((part, index) => (index % 2 ? Buffer.of(part.charCodeAt(0) - SURROGATE_BASE) : Buffer.from(part))),
  )
}

/** Converts `path` into an argument for `node:fs`. */
export function toFsPath(path: string): string | Buffer {
  return path.isWellFormed() ? path : toPathBytes(path)
}
