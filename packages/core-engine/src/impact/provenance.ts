import { getRootSession, perSession, type Session } from '../model/session.ts'

/**
 * `made`: the session created the content.
 * `replaced`: it overwrote the user's unsaved work and may retain some of it, but that loss has been reported.
 * `carried`: the user's unsaved work, moved to a temp or build directory where it would appear disposable.
 */
export type FileProvenance = 'made' | 'replaced' | 'carried'

/** `subject` is a commit id, or a content id followed by a path. */
export interface ProvenanceRow {
  subject: string
  claim: FileProvenance
}

const ANY_CONTENT = '*'
const AMBIGUOUS_PREFIX = '?'
const NO_PATHS = new Set<string>()

/**
 * Tracks the content that a session and its sub-agents wrote, by path.
 * Provenance is keyed by content id, so it no longer applies once another writer changes the file.
 */
export class ProvenanceTracker {
  /** Loads the rows stored before the session was resumed. Called once, on the first lookup. */
  loadStoredRows: (() => readonly ProvenanceRow[]) | undefined
  #cache: Map<string, FileProvenance> | undefined
  readonly #relocatedPaths = new Set<string>()
  /** For each content that the session's edits produced, the content ids that the path had before them. Not stored. */
  readonly #earlierIds = new Map<string, readonly string[]>()
  readonly #pendingRows: ProvenanceRow[] = []

  recordFile(path: string, id: string, provenance: FileProvenance, { isAmbiguous = false } = {}): void {
    this.#addRow(`${id} ${path}`, provenance)
    if (isAmbiguous) this.#addRow(`${AMBIGUOUS_PREFIX}${id} ${path}`, provenance)
  }

  /** Whether the content appeared while an opaque program ran, so that the user may have written it. */
  isAmbiguous(path: string, id: string): boolean {
    return this.#provenanceBySubject.has(`${AMBIGUOUS_PREFIX}${id} ${path}`)
  }

  recordEdit(path: string, beforeId: string, afterId: string): void {
    const earlierIds = this.#earlierIds.get(`${beforeId} ${path}`) ?? []
    this.#earlierIds.delete(`${beforeId} ${path}`)
    this.#earlierIds.set(`${afterId} ${path}`, [...earlierIds, beforeId])
  }

  /** Whether a change of `path` from `beforeId` to `afterId` only reverts the session's own edits. */
  revertsEdits(path: string, beforeId: string, afterId: string): boolean {
    return this.#earlierIds.get(`${beforeId} ${path}`)?.includes(afterId) ?? false
  }

  recordLogFile(path: string): void {
    this.recordFile(path, ANY_CONTENT, 'made')
  }

  getProvenance(path: string, id: string): FileProvenance | undefined {
    return this.#provenanceBySubject.get(`${id} ${path}`) ?? this.#provenanceBySubject.get(`${ANY_CONTENT} ${path}`)
  }

  isSessionContent(path: string, id: string): boolean {
    return this.getProvenance(path, id) === 'made'
  }

  /** Every path that has had the provenance `carried`. */
  get relocatedPaths(): ReadonlySet<string> {
    return this.#provenanceBySubject.size > 0 ? this.#relocatedPaths : NO_PATHS
  }

  recordCommit(id: string): void {
    this.#addRow(id, 'made')
  }

  isSessionCommit(id: string): boolean {
    return this.#provenanceBySubject.has(id)
  }

  /** Returns and clears the rows that were added since the previous call. */
  drainPendingRows(): ProvenanceRow[] {
    return this.#pendingRows.splice(0)
  }

  get #provenanceBySubject(): Map<string, FileProvenance> {
    if (!this.#cache) {
      this.#cache = new Map()
      for (const row of this.loadStoredRows?.() ?? []) this.#cacheRow(row)
    }
    return this.#cache
  }

  #cacheRow({ subject, claim: provenance }: ProvenanceRow): void {
    this.#provenanceBySubject.set(subject, provenance)
    if (provenance === 'carried') this.#relocatedPaths.add(subject.slice(subject.indexOf(' ') + 1))
  }

  #addRow(subject: string, provenance: FileProvenance): void {
    this.#cacheRow({ subject, claim: provenance })
    this.#pendingRows.push({ subject, claim: provenance })
  }
}

const getTrackerByRootSession = perSession(() => new ProvenanceTracker())

export function getProvenanceTracker(session: Session): ProvenanceTracker {
  return getTrackerByRootSession(getRootSession(session))
}
