/** The simulation follows unsaved content symbolically: it reads no file except the ignore files. */

import type { Effect } from '../../model/effect.ts'
import type { Stash } from '../../workspace/git/refs.ts'

/** Where a piece of unsaved content is before the call. Origins are compared by identity. */
export type Origin =
  { kind: 'file'; path: string } | { kind: 'index'; path: string; id: string } | { kind: 'stash'; stash: Stash }

/** The content of one path at one step of the call. */
export interface Version {
  /** The unsaved content that this version contains. */
  origins: readonly Origin[]
  /** The parts of the content, in order. Absent if the content is unknown. */
  parts?: readonly ContentPart[] | undefined
  /** Set for a directory that the simulation treats as one item. Git cannot store a nested `repository`. */
  directory?: 'ignored' | 'repository' | undefined
}

export type ContentPart = { blobId: string } | { path: string } | { text: string }

/** Versions by absolute path: a working tree, an index or a commit. */
export type Tree = Map<string, Version>

export const UNKNOWN_VERSION: Version = { origins: [] }

export function createBlobVersion(blobId: string, origins: readonly Origin[] = []): Version {
  return { origins, parts: [{ blobId }] }
}

export function getBlobId(version: Version | undefined): string | undefined {
  const [part, nextPart] = version?.parts ?? []
  return part && !nextPart && 'blobId' in part ? part.blobId : undefined
}

export function isSameVersion(first: Version | undefined, second: Version | undefined): boolean {
  return first === second || (getBlobId(first) !== undefined && getBlobId(first) === getBlobId(second))
}

/** Returns `version` with the origins of `other` added, for an operation that merges or supersedes `other`. */
export function inheritOrigins(version: Version, other: Version | undefined): Version {
  const missing = other?.origins.filter((origin) => !version.origins.includes(origin)) ?? []
  return missing.length > 0 ? { ...version, origins: [...version.origins, ...missing] } : version
}

/** Records the last effect that removed a copy of each origin. */
export class RemovalLog {
  readonly effectsByOrigin = new Map<Origin, Effect>()

  recordRemoval(versions: Iterable<Version | undefined>, effect: Effect): void {
    for (const version of versions)
      for (const origin of version?.origins ?? []) this.effectsByOrigin.set(origin, effect)
  }

  /** Sets `path` in `tree` to `version`, or deletes it if `version` is `undefined`. */
  overwrite(tree: Tree, path: string, version: Version | undefined, effect: Effect): void {
    this.recordRemoval([tree.get(path)], effect)
    if (version) tree.set(path, version)
    else tree.delete(path)
  }
}
