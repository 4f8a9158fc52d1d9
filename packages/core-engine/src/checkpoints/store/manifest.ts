import type { FileChange } from '../../model/impact.ts'
import type { FileVersion } from '../../workspace/scan/file-version.ts'

/** `unsaved` is the user's only copy; `replaceable` content is in git or was created by the session. */
export type LossKind = 'unsaved' | 'replaceable'

export interface StoredFileVersion extends FileVersion {
  /** Root of the repository that contains the blob, if the checkpoint store does not. */
  repository?: string | undefined
}

export interface Change {
  /** When the change was observed. It orders the changes of overlapping calls. */
  at: number
  /** Set if `belay undo` without an id reverts this change. */
  loss?: LossKind | undefined
  /** The undo or rewind that reverted this change. */
  undoneBy?: string | undefined
}

/** A version that no snapshot covers has a placeholder id: see `wasRead`. */
export interface FileEntry extends Change {
  path: string
  before?: StoredFileVersion | undefined
  after?: StoredFileVersion | undefined
  /** `output` is build output, `git` is inside a git directory, and `checkout` is committed before and after. */
  category?: 'output' | 'git' | 'checkout' | undefined
}

/** A mode is absent if the directory did not exist. */
export interface DirectoryEntry extends Change {
  path: string
  beforeMode?: number | undefined
  afterMode?: number | undefined
}

/** A change to one part of a repository. `null` means that the item did not exist. */
export interface GitEntry extends Change {
  root: string
  type: 'repository' | 'head' | 'commit' | 'ref' | 'stash' | 'index'
  /** The full name of a ref, or the absolute path of an index entry. Empty for the other types. */
  name: string
  /**
   * `repository`: the git directory. `head`: a branch's full name or a commit id. `commit`: what HEAD resolves to.
   * `ref`: an object id. `stash`: lines of `ID MESSAGE`, oldest first. `index`: lines of `MODE ID STAGE`.
   */
  before: string | null
  after: string | null
  /** Id of a blob in git's pack format, with the objects that were reachable only from `before`. */
  pack?: string | undefined
}

/** What a running call may change, so that its changes can be attributed after the host was killed. */
export interface StoredScope {
  paths: string[]
  /** The directories whose mode may change. */
  directories?: string[] | undefined
  isOpaque: boolean
  predictedLossPaths: string[]
}

export interface ChangeSet {
  files: FileEntry[]
  directories: DirectoryEntry[]
  git: GitEntry[]
}

export interface CheckpointManifest extends ChangeSet {
  /** The checkpoints that are reverted with this one: the inner calls of a program, or an interrupted undo. */
  nestedIds?: string[] | undefined
  scope?: StoredScope | undefined
  /** Whether the checkpoint has a loss that no review could have predicted. */
  hasUnexpectedLoss?: boolean | undefined
  /** When an undo last left a conflict in this checkpoint. */
  conflictAt?: number | undefined
}

/** The `after` of a change that version 0.1.0 stored, which recorded only `before`. */
export const UNKNOWN_VALUE = 'unknown'

export function createEmptyChangeSet(): ChangeSet {
  return { files: [], directories: [], git: [] }
}

export function mergeChangeSets(changeSets: readonly ChangeSet[]): ChangeSet {
  return {
    files: changeSets.flatMap(({ files }) => files),
    directories: changeSets.flatMap(({ directories }) => directories),
    git: changeSets.flatMap(({ git }) => git),
  }
}

export function filterChangeSet(
  { files, directories, git }: ChangeSet,
  predicate: (change: FileEntry | DirectoryEntry | GitEntry) => unknown,
): ChangeSet {
  return { files: files.filter(predicate), directories: directories.filter(predicate), git: git.filter(predicate) }
}

export function listChanges({ files, directories, git }: ChangeSet): (FileEntry | DirectoryEntry | GitEntry)[] {
  return [...files, ...directories, ...git]
}

export function getChangeKind({ before, after }: Pick<FileEntry, 'before' | 'after'>): FileChange['kind'] {
  return !before ? 'created' : after ? 'modified' : 'deleted'
}

/** Whether `file` is in the object database of a repository or a submodule. */
export function isGitObject({ path, category }: FileEntry): boolean {
  return category === 'git' && /\/objects\/(?:[0-9a-f]{2}|pack|info)\/(?!.*\.git\/)/.test(path)
}

export function getLossKind(changes: ChangeSet): LossKind | null {
  const losses = new Set(listChanges(changes).map(({ loss }) => loss))
  return losses.has('unsaved') ? 'unsaved' : losses.has('replaceable') ? 'replaceable' : null
}

/** Returns the blob ids in the value of an `index` entry. */
export function listIndexBlobIds(value: string | null): string[] {
  return value?.match(/[0-9a-f]{40,}/g) ?? []
}

export function listBlobIds({ files, git }: ChangeSet): string[] {
  return [
    ...files.flatMap(({ before, after }) => [before?.id, after?.id]),
    ...git.flatMap(({ type, before, pack }) => (type === 'index' ? listIndexBlobIds(before) : pack)),
  ].filter((id) => id !== undefined)
}
