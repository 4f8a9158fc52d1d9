import { listStashBlobs } from '../../impact/stash-contents.ts'
import { formatRevisionRange, listRevisions, REMOTE_REF, shortenRefName } from '../../workspace/git/refs.ts'
import { Repository } from '../../workspace/git/repository.ts'
import type { FileTree, TrackedFile } from '../snapshot/file-tree.ts'
import { listAllTipIds, type RepositoryState } from '../snapshot/repository-state.ts'
import { isCommitted } from '../snapshot/repository-tracker.ts'
import type { FileDifference, SnapshotDelta } from '../snapshot/workspace-tracker.ts'
import type { CheckpointStore } from '../store/checkpoint-store.ts'
import { listIndexBlobIds } from '../store/manifest.ts'
import { type Actor, type GitOperation, listGitInvocations } from './actor.ts'
import { type CommittedBlob, listNewCommits, type NewCommit } from './new-commits.ts'
import { PartialCommitInspector } from './partial-commits.ts'

const IMPORT_ARGUMENT = /^(?:stash|reset|rebase|merge|cherry-pick|checkout|restore)$/
const NULL_ID = /^0+$/

export interface ExistingRepository {
  root: string
  before: RepositoryState
  after: RepositoryState
}

/** Finds the commits and stashes that an actor made, by a git command or by a script, and the user's work in them. */
export class CommitClassifier {
  /** The objects that the actor committed or stashed. */
  readonly preservedIds = new Set<string>()
  readonly #actor: Actor
  readonly #delta: SnapshotDelta
  readonly #tree: FileTree
  readonly #changesByPath: Map<string, FileDifference>
  readonly #oldIndexValues: Map<string, string | null>
  readonly #partialCommits: PartialCommitInspector

  constructor({
    actor,
    delta,
    tree,
    store,
  }: { actor: Actor; delta: SnapshotDelta; tree: FileTree; store: CheckpointStore }) {
    this.#partialCommits = new PartialCommitInspector(actor, store)
    this.#actor = actor
    this.#delta = delta
    this.#tree = tree
    this.#changesByPath = new Map(delta.files.map((change) => [change.path, change]))
    const differences = delta.repositories.flatMap((change) => change.differences)
    this.#oldIndexValues = new Map(differences.map(({ name, before }) => [name, before]))
  }

  /** Returns the version of `path` from before the actor's changes. */
  getOldFile(path: string): TrackedFile | undefined {
    return this.#changesByPath.has(path) ? this.#changesByPath.get(path)?.before : this.#tree.files.get(path)
  }

  /** Returns the new commits and the added or removed stashes, oldest first. Records the provenance of the commits. */
  async findOperations({ root, before, after }: ExistingRepository): Promise<GitOperation[]> {
    const [oldStashes, newStashes] = [new Set(before.stash?.split('\n')), new Set(after.stash?.split('\n'))]
    const toStashOperation = (line: string, kind: 'stash' | 'unstash'): GitOperation => {
      const [id = '', ...words] = line.split(' ')
      return { kind, root, id, branch: '', subject: words.join(' '), userPaths: [] }
    }
    const operations = [...oldStashes.symmetricDifference(newStashes)].map((line) =>
      toStashOperation(line, newStashes.has(line) ? 'stash' : 'unstash'),
    )
    const remoteIds = Object.entries(after.refs).flatMap(([name, id]) =>
      REMOTE_REF.test(name) && id !== after.commit ? id : [],
    )
    const excludedIds = new Set([...listAllTipIds(before), ...remoteIds])
    const newIds = listAllTipIds(after).filter((id) => !excludedIds.has(id))
    const repository = Repository.openAtRoot(root)
    if (newIds.length === 0 || !repository) return operations
    const lines = (await listRevisions(root, formatRevisionRange(newIds, excludedIds), ['--objects'])) ?? []
    for (const line of lines) this.preservedIds.add(line.split(' ', 1)[0] ?? '')
    if (lines.length === 0 || this.#actor.kind === 'unknown') return operations

    for (const stash of operations.filter(({ kind }) => kind === 'stash')) {
      const blobs = await listStashBlobs(stash.id, repository).catch(() => [])
      stash.userPaths = await this.#listUserPaths(repository, before, blobs)
    }
    const tips = newIds.filter((id) => !after.stash?.includes(id))
    if (tips.length === 0) return operations
    const commits = await listNewCommits(repository, { tips, excludedIds, since: this.#actor.startedAt }).catch(
      () => [],
    )
    this.#recordProvenance({ root, before, after }, commits)
    const branchByTip = new Map(
      [
        ...Object.entries(after.refs).filter(([name]) => name.startsWith('refs/heads/')),
        [after.head, after.commit],
      ].map(([name, id]) => [id, name === id ? 'HEAD' : shortenRefName(name ?? '')]),
    )
    for (const { id, subject, tip, blobs } of commits.toReversed()) {
      const userPaths = await this.#listUserPaths(repository, before, blobs)
      operations.push({ kind: 'commit', root, id, branch: branchByTip.get(tip) ?? 'HEAD', subject, userPaths })
    }
    return operations
  }

  /** A commit is `made` if it holds only the session's work, and `replaced` if it may hold the user's. */
  #recordProvenance({ root, before }: ExistingRepository, commits: readonly NewCommit[]): void {
    const { kind, provenance } = this.#actor
    const gitArgs = listGitInvocations(this.#actor).flat()
    const isAmend = gitArgs.some((arg) => arg.startsWith('--am'))
    const isOwn =
      kind === 'call' &&
      gitArgs.includes('commit') &&
      !gitArgs.some((arg) => IMPORT_ARGUMENT.test(arg)) &&
      (!isAmend || provenance.isSessionCommit(before.commit ?? '')) &&
      !commits.some(({ blobs }) => blobs.some(({ path }) => this.#wasUncommitted(path, ['made'])))
    for (const { id } of commits) {
      if (isOwn) provenance.recordCommit(id)
      else if (!isAmend || provenance.getProvenance(root, before.commit ?? ''))
        provenance.recordFile(root, id, 'replaced')
    }
  }

  /** Returns the paths of the `blobs` that contain unsaved work of the user's. */
  async #listUserPaths(repository: Repository, before: RepositoryState, blobs: CommittedBlob[]): Promise<string[]> {
    const paths = new Set<string>()
    for (const blob of blobs)
      if (this.#wasUncommitted(blob.path, ['made', 'replaced']) && (await this.#hasUserWork(repository, before, blob)))
        paths.add(blob.path)
    return [...paths]
  }

  async #hasUserWork(repository: Repository, before: RepositoryState, blob: CommittedBlob): Promise<boolean> {
    const { path, id } = blob
    const [oldFile, newFile] = [this.getOldFile(path), this.#tree.files.get(path)]
    if ([oldFile, newFile].some((file) => file?.id === id || file?.indexId === id)) return true
    const hasUserLines = await this.#hasUserLines(repository, before, blob).catch(() => undefined)
    // An amended or rebased commit also has files whose unsaved edits it leaves out.
    return hasUserLines ?? (this.#changesByPath.has(path) || before.staged[path]?.[1] === id)
  }

  /** Returns `undefined` if the lines of `blob` cannot be compared. */
  async #hasUserLines(repository: Repository, before: RepositoryState, blob: CommittedBlob) {
    const { path, id } = blob
    const change = this.#changesByPath.get(path)
    const file = change?.after ?? this.getOldFile(path)
    const headId = await this.#findOldHeadId(repository, before, path)
    if (id === headId) return false
    const parentId = NULL_ID.test(blob.parentId ?? '') ? undefined : (blob.parentId ?? headId)
    const stagedId = before.staged[path]?.[1] ?? undefined
    return file && this.#partialCommits.hasUserLines(repository, { path, id, parentId, headId, stagedId, file, change })
  }

  async #findOldHeadId(repository: Repository, { staged }: RepositoryState, path: string) {
    if (staged[path]) return staged[path][0] ?? undefined
    const oldIndexValue = this.#oldIndexValues.get(path)
    if (oldIndexValue !== undefined) return listIndexBlobIds(oldIndexValue)[0]
    return (await repository.readIndex()).entries.get(path)?.id
  }

  #wasUncommitted(path: string, exceptProvenances: readonly (string | undefined)[]): boolean {
    const file = this.getOldFile(path)
    if (!file) return false
    // The `indexId` of an unchanged file refers to the new index.
    const oldIndexValue = this.#changesByPath.has(path) ? undefined : this.#oldIndexValues.get(path)
    const id = file.indexId ?? file.id
    const indexId = oldIndexValue === undefined ? file.indexId : oldIndexValue?.includes(id) ? id : undefined
    return (
      !isCommitted(path, { ...file, id, indexId }, this.#delta.repositoriesBefore) &&
      !exceptProvenances.includes(this.#actor.provenance.getProvenance(path, file.id))
    )
  }
}
