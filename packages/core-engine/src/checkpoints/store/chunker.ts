import { hash } from 'node:crypto'

/** Content-defined chunking with a gear hash: an insertion changes the chunks around it, and not all later ones. */

const MIN_CHUNK_BYTES = 2 ** 16
export const MAX_CHUNK_BYTES = 2 ** 20
/** A boundary follows the minimum size after 64 KB on average. */
const BOUNDARY_SHIFT = 16
const GEAR = Int32Array.from({ length: 256 }, (_, byte) => hash('sha1', Uint8Array.of(byte), 'buffer').readInt32BE())

/** Returns the length of the first chunk of `data`, which must have `MAX_CHUNK_BYTES` unless the content ends there. */
export function findChunkLength(data: Uint8Array): number {
  const end = Math.min(data.length, MAX_CHUNK_BYTES)
  let fingerprint = 0
  for (let offset = MIN_CHUNK_BYTES; offset < end; offset++) {
    fingerprint = ((fingerprint << 1) + (GEAR[data[offset] as number] as number)) | 0
    if (fingerprint >>> BOUNDARY_SHIFT === 0) return offset + 1
  }
  return end
}
