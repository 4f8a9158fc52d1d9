import { randomUUID } from 'node:crypto'
import { chmodSync, lstatSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { resolveRealPath, sha256 } from '@dsh-belay/core-engine/internal'
import type { FileState } from './patch-request.ts'

/** Reads and writes single files below a root directory, without following symlinks. */

const MAX_FILE_BYTES = 64_000_000

function resolveRegularFile(root: string, path: string) {
  const absolute = `${root}/${path}`
  const stats = lstatSync(absolute, { throwIfNoEntry: false })
  if (stats?.isSymbolicLink() || resolveRealPath(absolute) !== absolute)
    throw new Error(`${path} is a symbolic link, or lies below one`)
  if (stats && !stats.isFile()) throw new Error(`${path} is not a regular file`)
  return { absolute, stats }
}

export function readFileState(root: string, path: string): FileState | undefined {
  const { absolute, stats } = resolveRegularFile(root, path)
  if (stats && stats.size > MAX_FILE_BYTES) throw new Error(`${path} is larger than ${MAX_FILE_BYTES / 1e6} MB`)
  return stats && { content: readFileSync(absolute), executable: (stats.mode & 0o100) !== 0 }
}

/** Replaces the file atomically, or deletes it if `state` is `undefined`. */
export function writeFileState(root: string, path: string, state: FileState | undefined): void {
  const { absolute, stats } = resolveRegularFile(root, path)
  if (!state) {
    rmSync(absolute, { force: true })
    return
  }
  mkdirSync(dirname(absolute), { recursive: true })
  const tempPath = `${dirname(absolute)}/.belay-${randomUUID()}`
  try {
    writeFileSync(tempPath, state.content, { mode: state.executable ? 0o777 : 0o666 })
    if (stats) chmodSync(tempPath, stats.mode)
    renameSync(tempPath, absolute)
  } finally {
    rmSync(tempPath, { force: true })
  }
}

export function hashFileState(state: FileState | undefined): string | null {
  return state ? sha256(state.content) : null
}

/** Returns the file's digest, `null` if it does not exist, or `undefined` if it is not a readable regular file. */
export function tryHashFile(root: string, path: string): string | null | undefined {
  try {
    return hashFileState(readFileState(root, path))
  } catch {
    return undefined
  }
}
