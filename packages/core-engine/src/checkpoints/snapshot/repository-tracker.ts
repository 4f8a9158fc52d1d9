import { isWithin, listPathAndAncestors } from '../../paths/paths.ts'
import { isStoreFailure } from '../../storage/database.ts'
import { Repository } from '../../workspace/git/repository.ts'
import type { BlobStore } from '../store/blob-store.ts'
import { getParentPath, type TrackedFile } from './file-tree.ts'
import { diffIndexListings } from './index-listing.ts'
import { captureRepositoryState, diffRefStates, type GitDifference, type RepositoryState } from './repository-state.ts'

/** The paths in a git directory that cannot change refs or the index. */
const IRRELEVANT_GIT_PATH = /\/(?:objects|lfs|hooks)\/|\.lock$|\/(?:FETCH_HEAD|COMMIT_EDITMSG)$/

export interface RepositoryChange {
  root: string
  /** `undefined` if the repository did not exist, or git could not read it. */
  before: RepositoryState | undefined
  after: RepositoryState | undefined
  differences: GitDifference[]
}

/** Returns the root of the innermost of `repositories` that contains `path`. */
export function findRepositoryRoot(repositories: ReadonlyMap<string, unknown>, path: string): string | undefined {
  return listPathAndAncestors(path).find((ancestor) => repositories.has(ancestor))
}

/** Whether `file` has the content of `path` in the HEAD of its repository in `states`. */
export function isCommitted(
  path: string,
  file: TrackedFile | undefined,
  states: ReadonlyMap<string, RepositoryState>,
): boolean {
  const staged = states.get(findRepositoryRoot(states, path) ?? '')?.staged[path]
  return file !== undefined && (staged ? staged[0] === (file.indexId ?? file.id) : file.indexId !== undefined)
}

/** Keeps the HEAD, refs, stash and index of every repository in a snapshot up to date. */
export class RepositoryTracker {
  /** Replaced, never mutated, so that a caller can hold the states from before a refresh. */
  states: ReadonlyMap<string, RepositoryState> = new Map()
  /** The git directory and the common directory of each known work tree, whether or not git can read it. */
  readonly #gitDirectoriesByRoot = new Map<string, string[]>()
  readonly #staleRoots = new Set<string>()
  readonly #blobs: BlobStore
  readonly #maxFileBytes: number

  constructor(blobs: BlobStore, maxFileBytes: number) {
    this.#blobs = blobs
    this.#maxFileBytes = maxFileBytes
  }

  restoreStates(states: ReadonlyMap<string, RepositoryState>): void {
    this.states = states
    for (const [root, { gitDir, commonDir }] of states) this.#gitDirectoriesByRoot.set(root, [gitDir, commonDir])
  }

  hasRoot(root: string): boolean {
    return this.#gitDirectoriesByRoot.has(root)
  }

  /** Registers the work tree `root` for the next refresh, and returns its git directories. */
  addRepository(root: string): string[] {
    const repository = Repository.openAtRoot(root)
    const directories = repository ? [repository.commonDir, repository.gitDir] : []
    if (repository) this.#gitDirectoriesByRoot.set(root, directories)
    this.#staleRoots.add(root)
    return directories
  }

  /** Drops the repositories for which `isObsolete` is true, and returns their roots. */
  removeRepositories(isObsolete: (root: string) => boolean): string[] {
    const roots = [...this.#gitDirectoriesByRoot.keys()].filter(isObsolete)
    for (const root of roots) this.#gitDirectoriesByRoot.delete(root)
    this.states = new Map([...this.states].filter(([root]) => this.#gitDirectoriesByRoot.has(root)))
    return roots
  }

  /** Reads the repositories that were added, or whose git directory contains one of `changedPaths`. */
  async refreshStates(changedPaths: readonly string[]): Promise<RepositoryChange[]> {
    const changedDirectories = new Set<string>()
    const changedIndexDirectories = new Set<string>()
    for (const path of changedPaths) {
      if (IRRELEVANT_GIT_PATH.test(path.slice(Math.max(path.lastIndexOf('.git/'), 0)).replace(/\/refs\/.*/, '')))
        continue
      if (path.endsWith('/index')) changedIndexDirectories.add(getParentPath(path))
      for (let parent = getParentPath(path); !changedDirectories.has(parent); parent = getParentPath(parent))
        changedDirectories.add(parent)
    }
    for (const [root, directories] of this.#gitDirectoriesByRoot)
      if (directories.some((directory) => changedDirectories.has(directory))) this.#staleRoots.add(root)

    const changes: RepositoryChange[] = []
    for (const root of this.#staleRoots) {
      const before = this.states.get(root)
      const repository = Repository.openAtRoot(root)
      const options = {
        blobs: this.#blobs,
        maxFileBytes: this.#maxFileBytes,
        previous: before?.gitDir === repository?.gitDir ? before : undefined,
        hasIndexChanged: changedIndexDirectories.has(before?.gitDir ?? ''),
      }
      const after =
        repository &&
        (await captureRepositoryState(repository, options).catch((error) => {
          // Git may be missing, or reject the repository. Its files are then stored like any others.
          if (isStoreFailure(error)) throw error
          return undefined
        }))
      if (before || after) changes.push({ root, before, after, differences: this.#diffStates(root, before, after) })
    }
    this.#staleRoots.clear()
    const states = new Map(this.states)
    for (const { root, after } of changes) after ? states.set(root, after) : states.delete(root)
    if (changes.length > 0) this.states = states
    return changes
  }

  /** Whether `root` records the refs that it shares with other work trees. The outermost one does. */
  #ownsRefs(root: string, { commonDir, gitDir }: RepositoryState): boolean {
    const sharingRoots = [...this.#gitDirectoriesByRoot].filter(([, directories]) => directories.includes(commonDir))
    const mainRoot = sharingRoots.find(([otherRoot]) => isWithin(commonDir, otherRoot))?.[0]
    return gitDir === commonDir || root === (mainRoot ?? sharingRoots[0]?.[0])
  }

  #diffStates(root: string, before: RepositoryState | undefined, after: RepositoryState | undefined): GitDifference[] {
    const state = after ?? before
    const ownsRefs = state !== undefined && this.#ownsRefs(root, state)
    const isCheckedOutElsewhere = (name: string) => {
      const worktree = after?.worktreeByBranch[name]
      return worktree !== undefined && name !== after?.head && !this.hasRoot(worktree)
    }
    const refDifferences = diffRefStates(before, after).filter(
      ({ type, name }) => (ownsRefs || (type !== 'ref' && type !== 'stash')) && !isCheckedOutElsewhere(name),
    )
    if (!before || !after)
      return [
        { type: 'repository', name: '', before: before?.gitDir ?? null, after: after?.gitDir ?? null },
        ...refDifferences,
      ]
    if (before.indexListing === after.indexListing) return refDifferences
    try {
      const [oldListing, newListing] = [before, after].map(({ indexListing }) => this.#blobs.readBlob(indexListing))
      // An unchanged commit is recorded too, so that an undo can tell whether the entries were committed since.
      const anchor: GitDifference[] =
        before.commit === after.commit ? [{ type: 'commit', name: '', before: after.commit, after: after.commit }] : []
      return oldListing
        ? [...refDifferences, ...anchor, ...diffIndexListings(root, oldListing, newListing)]
        : refDifferences
    } catch {
      // A damaged listing must not block every later call.
      return refDifferences
    }
  }
}
