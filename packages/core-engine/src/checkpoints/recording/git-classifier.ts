import { isBuildOutputName } from '../../paths/build-output.ts'
import { isWithin, resolvePath, toRelativePath } from '../../paths/paths.ts'
import { formatRevisionRange, listRevisions, REMOTE_REF, shortenRefName } from '../../workspace/git/refs.ts'
import { readGitLines } from '../../workspace/git/run-git.ts'
import { wasRead } from '../../workspace/scan/file-version.ts'
import { isInGitDirectory } from '../../workspace/scan/workspace-scanner.ts'
import type { FileTree } from '../snapshot/file-tree.ts'
import { listAllTipIds, listTipIds, type RepositoryState, savePack } from '../snapshot/repository-state.ts'
import type { RepositoryChange } from '../snapshot/repository-tracker.ts'
import type { SnapshotDelta } from '../snapshot/workspace-tracker.ts'
import type { CheckpointStore } from '../store/checkpoint-store.ts'
import { type GitEntry, listIndexBlobIds } from '../store/manifest.ts'
import { type Actor, type GitOperation, isPathInSet, type Loss, listGitInvocations } from './actor.ts'
import { CommitClassifier, type ExistingRepository } from './commit-classifier.ts'

/** Commands that replace commits or stashes as their ordinary work. */
const REWRITE_ARGUMENT = /^(?:--amend|rebase|pull|pop|branch|tag)$/
const MAX_CHECKED_REMOTE_REFS = 5
/** Stands in for a content id in the provenance of a repository. */
const REPOSITORY_ID = 'repository'

export interface GitClassifierInput {
  actor: Actor
  delta: SnapshotDelta
  tree: FileTree
  store: CheckpointStore
  at: number
}

/** Classifies the changes to refs, stashes and indexes, and stores the commits that became unreachable. */
export class GitClassifier {
  readonly entries: GitEntry[] = []
  readonly losses: Loss[] = []
  /** The objects that the actor committed or stashed. */
  readonly preservedIds: ReadonlySet<string>
  readonly operations: GitOperation[] = []
  readonly #input: GitClassifierInput
  readonly #gitArgs: readonly string[]
  readonly #commits: CommitClassifier

  constructor(input: GitClassifierInput) {
    this.#input = input
    this.#gitArgs = listGitInvocations(input.actor).flat()
    this.#commits = new CommitClassifier(input)
    this.preservedIds = this.#commits.preservedIds
  }

  async classifyRepositories(): Promise<void> {
    const { actor, delta, at } = this.#input
    for (const change of delta.repositories) {
      const { root, before, after, differences } = change
      // A rewind leaves a remote-tracking ref, since the remote has not changed back.
      const entries: GitEntry[] = differences.flatMap((difference) =>
        REMOTE_REF.test(difference.name) ? [] : { ...difference, root, at },
      )
      if (before && after) {
        const repository = { root, before, after }
        for (const operation of await this.#commits.findOperations(repository)) this.operations.push(operation)
        await this.#classifyDroppedCommits(repository, entries)
        await this.#findPushes(change)
        for (const entry of entries) if (entry.type === 'index') this.#classifyIndexEntry(repository, entry)
      } else if (before) await this.#classifyDeletedRepository(root, before, entries)
      else actor.provenance.recordFile(root, REPOSITORY_ID, 'made')
      for (const entry of entries) this.entries.push(entry)
    }
  }

  #addLoss(name: string, isPredicted: boolean, isCovered = true): void {
    this.losses.push({ name, cause: isPredicted ? 'predicted' : 'unexpected', isCovered })
  }

  async #classifyDeletedRepository(root: string, before: RepositoryState, entries: GitEntry[]): Promise<void> {
    const { actor, delta } = this.#input
    if (delta.repositories.some((other) => !other.before && other.after?.commit === before.commit)) return
    const isNamed = isPathInSet(`${root}/.git`, actor.scope.explicitPaths)
    const isDisposable =
      before.gitDir !== before.commonDir ||
      actor.provenance.isSessionContent(root, REPOSITORY_ID) ||
      isBuildOutputName(toRelativePath(actor.directories.workspace, root))
    const isUnsaved = isNamed && actor.call ? actor.call.impact.losses.length > 0 : !isDisposable
    for (const entry of entries) entry.loss = isUnsaved ? 'unsaved' : 'replaceable'
    const isCovered = delta.files.every(
      (file) => !file.before || wasRead(file.before) || !isWithin(file.path, before.gitDir),
    )
    if (isUnsaved) this.#addLoss(`${root}/.git`, isNamed, isCovered)
    if (before.gitDir !== before.commonDir && before.head === before.commit)
      await this.#classifyDetachedCommits(root, before, entries)
  }

  /** The commits of a removed worktree's detached HEAD are on no branch, so `git gc` will delete them. */
  async #classifyDetachedCommits(root: string, before: RepositoryState, entries: GitEntry[]): Promise<void> {
    const { actor, delta, store } = this.#input
    const { commonDir, head } = before
    const sharingStates = [...delta.repositoriesAfter.values()].filter((state) => state.commonDir === commonDir)
    const excludedIds = sharingStates.length > 0 ? sharingStates.flatMap(listAllTipIds) : Object.values(before.refs)
    const droppedIds = (await listRevisions(commonDir, formatRevisionRange([head], excludedIds))) ?? []
    if (droppedIds.length === 0) return
    const pack = await savePack(store.blobs, { root: commonDir, tips: [head], excludedIds }).catch(() => undefined)
    const isUnsaved = droppedIds.some((id) => !actor.provenance.isSessionCommit(id))
    for (const entry of entries) Object.assign(entry, { pack }, isUnsaved && { loss: 'unsaved' })
    const isPredicted = actor.call?.impact.losses.some(({ standing }) => standing === 'commits') ?? false
    if (isUnsaved)
      this.#addLoss(`commits of the worktree ${toRelativePath(actor.directories.workspace, root)}`, isPredicted)
  }

  async #classifyDroppedCommits(
    { root, before, after }: ExistingRepository,
    entries: readonly GitEntry[],
  ): Promise<void> {
    const { actor, delta, store } = this.#input
    const retainedIds = listAllTipIds(after)
    const refEntries = entries.filter(({ type }) => type === 'ref' || type === 'stash' || type === 'head')
    const tips = refEntries.flatMap(({ before }) => listTipIds(before)).filter((id) => !retainedIds.includes(id))
    if (tips.length === 0) return
    // Git fails if the call has already pruned a tip. The deleted object files are then among the file changes.
    const droppedIds = (await listRevisions(root, formatRevisionRange(tips, retainedIds))) ?? tips
    if (droppedIds.length === 0) return
    const newHead = this.operations.find(({ kind, id }) => kind === 'commit' && id === after.commit)
    if (newHead && before.head === after.head) newHead.replacedId = droppedIds.find((id) => id === before.commit)
    const pack = await savePack(store.blobs, { root, tips, excludedIds: retainedIds }).catch(() => undefined)
    const discards = actor.call?.effects.filter((effect) => effect.kind === 'git-discard') ?? []
    const isPredicted = discards.some(({ what }) => what === 'ref' || what === 'stash')
    // After a squash or a soft reset of the session's commits, the work tree still has the user's lines in them.
    const isSquash =
      tips.every((id) => id === before.commit) &&
      droppedIds.every((id) => actor.provenance.isSessionCommit(id) || actor.provenance.getProvenance(root, id)) &&
      delta.files.every(({ path, before }) => !before || isInGitDirectory(path))
    if (!isPredicted && (isSquash || this.#gitArgs.some((arg) => REWRITE_ARGUMENT.test(arg)))) {
      for (const entry of refEntries) entry.pack = pack
      return
    }
    for (const entry of refEntries) {
      const droppedTips = listTipIds(entry.before).filter((id) => droppedIds.includes(id))
      if (droppedTips.length === 0) continue
      const isUnsaved = isPredicted
        ? (actor.call?.impact.losses.length ?? 0) > 0
        : entry.type === 'stash'
          ? !(await this.#areStashesApplied(root, droppedTips))
          : droppedIds.some((id) => !actor.provenance.isSessionCommit(id))
      Object.assign(entry, { pack, loss: isUnsaved ? 'unsaved' : 'replaceable' })
      if (isUnsaved)
        this.#addLoss(
          entry.type === 'stash' ? 'the git stash' : `commits of ${shortenRefName(entry.name) || 'HEAD'}`,
          isPredicted,
        )
    }
  }

  /** Whether the work tree has the content of every tracked file that the stashes `ids` changed. */
  async #areStashesApplied(root: string, ids: readonly string[]): Promise<boolean> {
    for (const id of ids) {
      const fields = await readGitLines(root, ['diff-tree', '-r', '-z', '--no-renames', `${id}^`, id]).catch(() => [])
      if (fields.length === 0) return false
      for (let index = 0; index < fields.length; index += 2) {
        const stashedId = fields[index]?.split(' ')[3] ?? ''
        const file = this.#input.tree.files.get(resolvePath(root, `./${fields[index + 1]}`))
        if (file ? file.id !== stashedId : !/^0+$/.test(stashedId)) return false
      }
    }
    return true
  }

  /** Detects the loss of content that was only in the index. */
  #classifyIndexEntry({ before }: ExistingRepository, entry: GitEntry): void {
    const { actor, tree } = this.#input
    const path = entry.name
    const [headId, stagedId] = before.staged[path] ?? []
    const [newId] = listIndexBlobIds(entry.after)
    if (!stagedId || stagedId === newId || stagedId === headId || this.preservedIds.has(stagedId)) return
    const [oldFile, file] = [this.#commits.getOldFile(path), tree.files.get(path)]
    const isRestaged = newId !== undefined && newId !== headId && newId === file?.indexId
    const wasInWorkTree = file !== oldFile && oldFile?.indexId === stagedId
    if (isRestaged || wasInWorkTree || file?.id === stagedId || entry.before?.startsWith('160000')) return
    entry.loss = actor.provenance.isSessionContent(path, stagedId) ? 'replaceable' : 'unsaved'
    if (entry.loss === 'unsaved') this.#addLoss(`${path} (staged)`, actor.predictedLossPaths.has(path))
  }

  async #findPushes({ root, differences }: RepositoryChange): Promise<void> {
    const remoteRefs = differences.filter(({ name, after }) => REMOTE_REF.test(name) && after)
    for (const { name, after } of this.#gitArgs.includes('push') ? [] : remoteRefs.slice(0, MAX_CHECKED_REMOTE_REFS)) {
      const args = ['log', '--walk-reflogs', '--no-show-signature', '-1', '--format=%gs', name, '--']
      const [message] = await readGitLines(root, args).catch(() => [])
      const branch = name.replace(REMOTE_REF, '')
      if (message === 'update by push')
        this.operations.push({ kind: 'push', root, id: after ?? '', branch, subject: '', userPaths: [] })
    }
  }
}
