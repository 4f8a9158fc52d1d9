import type { ProvenanceTracker } from '../../impact/provenance.ts'
import type { ToolCallContext } from '../../model/gate.ts'
import type { SessionDirectories } from '../../model/session.ts'
import { listPathAndAncestors } from '../../paths/paths.ts'
import type { CheckpointHeader } from '../store/checkpoint-store.ts'
import type { ChangeSet, FileEntry } from '../store/manifest.ts'
import type { CaptureScope } from './capture-scope.ts'

/** Something that was lost, for a notice. */
export interface Loss {
  /** An absolute path, or the description of a ref or stash. */
  name: string
  /**
   * `replaced`: a call overwrote a file that it named. `predicted`: the impact assessment listed the loss.
   * `unexpected`: it did not. `ambiguous`: the content appeared while an opaque program ran, so it may be the user's.
   */
  cause: 'replaced' | 'predicted' | 'unexpected' | 'ambiguous'
  isCovered: boolean
}

/** A commit, a stash or a push that two snapshots reveal, whether a git command or a script made it. */
export interface GitOperation {
  /** `unstash` removes a stash. */
  kind: 'commit' | 'stash' | 'unstash' | 'push'
  root: string
  id: string
  /** The short name of the local or remote-tracking branch. Empty for a stash. */
  branch: string
  subject: string
  /** The files whose unsaved work of the user's is in the commit or the stash. */
  userPaths: string[]
  /** For the last commit of an amend, a squash or a rebase: the former tip of the branch. */
  replacedId?: string | undefined
}

/** What the changes between two snapshots are attributed to. */
export interface Actor {
  /** `interrupted` is a call of a host that was killed. `unknown` is no call at all. */
  kind: 'call' | 'job' | 'interrupted' | 'unknown'
  header: Omit<CheckpointHeader, 'state' | 'loss'>
  /** Absent for an `interrupted` actor. */
  call?: ToolCallContext | undefined
  scope: CaptureScope
  predictedLossPaths: ReadonlySet<string>
  directories: SessionDirectories
  provenance: ProvenanceTracker
  startedAt: number
  /** Outside this period, a change may be the user's, and is attributed only if it destroys content. */
  activePeriod?: { from: number; until: number } | undefined
  /** For a job: whether the user approved the call that started it. */
  isApproved?: boolean
  changes: ChangeSet
  losses: Loss[]
  gitOperations?: GitOperation[]
  nestedIds: string[]
  /** For a job: the call that started it. */
  starter?: Actor
}

export function isPathInSet(path: string, directories: ReadonlySet<string>): boolean {
  return directories.size > 0 && listPathAndAncestors(path).some((ancestor) => directories.has(ancestor))
}

export function isOpaque({ scope }: Actor): boolean {
  return scope.recursiveRoots.size > 0
}

/** Returns the arguments of each git invocation of the actor's call. */
export function listGitInvocations({ call }: Actor): (readonly string[])[] {
  return call?.invocations.flatMap(({ program, args }) => (program === 'git' ? [args] : [])) ?? []
}

/** Appends `added` to `changes`. Consecutive changes to a file become one, unless either is a loss. */
export function appendChanges(changes: ChangeSet, added: ChangeSet): ChangeSet {
  const lastEntryByPath = new Map(changes.files.map((file) => [file.path, file]))
  const supersededEntries = new Set<FileEntry>()
  const addedFiles = added.files.flatMap((file) => {
    const last = lastEntryByPath.get(file.path)
    if (!last || last.loss || file.loss || last.after?.id !== file.before?.id) return file
    supersededEntries.add(last)
    return last.before || file.after ? { ...file, before: last.before } : []
  })
  return {
    files: [...changes.files.filter((file) => !supersededEntries.has(file)), ...addedFiles],
    directories: [...changes.directories, ...added.directories],
    git: [...changes.git, ...added.git],
  }
}
