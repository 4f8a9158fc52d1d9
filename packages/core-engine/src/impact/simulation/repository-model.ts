import { getOrCreate } from '../../util/maps.ts'
import { listStashes, shortenRefName } from '../../workspace/git/refs.ts'
import type { Repository } from '../../workspace/git/repository.ts'
import { listStatusEntries, listTreeBlobs } from '../../workspace/git/status.ts'
import {
  createBlobVersion,
  getBlobId,
  type Origin,
  RemovalLog,
  type Tree,
  UNKNOWN_VERSION,
  type Version,
} from './versions.ts'

/** A ref during the call: the revision `base` of the actual repository, followed by the call's own `commits`. */
export interface ModelRef {
  base: string
  commits: readonly Tree[]
}

export interface ModelStash {
  /** `undefined` is a deletion. A stash from before the call has no files until it is applied. */
  files: Map<string, Version | undefined>
  /** Stands for the whole content of a stash from before the call. */
  origin?: Extract<Origin, { kind: 'stash' }>
}

interface RepositorySource {
  repository: Repository
  signal: AbortSignal
}

const REVISION_PATTERN = /^(?<name>.*?)(?<ancestry>(?:~\d{0,4}|\^)*)$/s

/** The working tree, index, refs and stashes of one repository, as the effects of a call change them. */
export class RepositoryModel {
  readonly root: string
  readonly gitDir: string
  /** Absent if the content is assumed, in which case the simulation reads nothing. */
  readonly source: RepositorySource | undefined
  /** Replaces the ignore rules of an assumed repository. */
  assumedIgnoredPaths = new Set<string>()
  readonly removals = new RemovalLog()
  workTree: Tree = new Map()
  index: Tree = new Map()
  /** Newest first. */
  stashes: ModelStash[] = []
  /** The refs that the call has set, by short name. A detached HEAD is `HEAD`. */
  readonly refs = new Map<string, ModelRef>()
  branch: string
  previousBranch: string | undefined
  #treeCache = new Map<string, Promise<Tree | undefined>>()

  private constructor(root: string, source?: RepositorySource) {
    this.root = root
    this.gitDir = source?.repository.gitDir ?? `${root}/.git`
    this.source = source
    this.branch = this.#initialBranch
  }

  get #initialBranch(): string {
    return shortenRefName(this.source?.repository.head ?? 'HEAD')
  }

  /** Returns an empty model in which every revision has the files `head`. */
  static assume(root: string, head: Tree): RepositoryModel {
    const model = new RepositoryModel(root)
    model.#treeCache.set(model.#initialBranch, Promise.resolve(head))
    return model
  }

  static async load(repository: Repository, signal: AbortSignal): Promise<RepositoryModel> {
    const model = new RepositoryModel(repository.root, { repository, signal })
    const [head, { entries }, status, stashes] = await Promise.all([
      model.readTree('HEAD'),
      repository.readIndex(signal),
      listStatusEntries(repository, signal),
      listStashes(repository, signal),
    ])
    for (const [path, entry] of entries) {
      const committed = head.get(path)
      const id = entry?.id
      if (id === undefined) model.index.set(path, UNKNOWN_VERSION)
      else if (committed && getBlobId(committed) === id) model.index.set(path, committed)
      else model.index.set(path, createBlobVersion(id, entry?.isSubmodule ? [] : [{ kind: 'index', path, id }]))
    }
    model.workTree = new Map(model.index)
    for (const { path, state, isDirectory } of status) {
      const directory = isDirectory ? (state === 'ignored' ? 'ignored' : 'repository') : undefined
      if (state === 'deleted') model.workTree.delete(path)
      else if (state !== 'staged')
        model.workTree.set(path, { origins: [{ kind: 'file', path }], parts: [{ path }], directory })
    }
    model.stashes = stashes.map((stash) => ({ files: new Map(), origin: { kind: 'stash', stash } }))
    return model
  }

  /** Copies a model to which no effect has been applied. */
  clone(): RepositoryModel {
    const copy = new RepositoryModel(this.root, this.source)
    copy.assumedIgnoredPaths = this.assumedIgnoredPaths
    copy.workTree = new Map(this.workTree)
    copy.index = new Map(this.index)
    copy.stashes = [...this.stashes]
    copy.#treeCache = this.#treeCache
    return copy
  }

  resolveRef(revision: string): ModelRef {
    const { name = '', ancestry = '' } = REVISION_PATTERN.exec(revision)?.groups ?? {}
    const refName = name === 'HEAD' || name === '@' ? this.branch : shortenRefName(name)
    const { base, commits } = this.refs.get(refName) ?? { base: refName, commits: [] }
    const distance = (ancestry.match(/~\d*|\^/g) ?? []).reduce((sum, step) => sum + Number(step.slice(1) || 1), 0)
    if (distance > commits.length) return { base: `${base}~${distance - commits.length}`, commits: [] }
    return { base, commits: commits.slice(0, commits.length - distance) }
  }

  /** A revision that does not resolve yet, for example before a fetch, is assumed to equal the original HEAD. */
  async readTree(revision: string): Promise<ReadonlyMap<string, Version>> {
    const { base, commits } = this.resolveRef(revision)
    return commits.at(-1) ?? (await this.#loadTree(base)) ?? (await this.#loadTree(this.#initialBranch)) ?? new Map()
  }

  /** The versions that a commit or a stash contains. */
  *listStoredVersions(): Generator<Version | undefined> {
    for (const tree of new Set([...this.refs.values()].flatMap(({ commits }) => commits))) yield* tree.values()
    for (const stash of this.stashes) yield* listStashVersions(stash)
  }

  #loadTree(revision: string): Promise<Tree | undefined> {
    return getOrCreate(this.#treeCache, revision, async () => {
      const blobs = this.source && (await listTreeBlobs(this.source.repository, revision, this.source.signal))
      return blobs && new Map([...blobs].map(([path, id]) => [path, createBlobVersion(id)]))
    })
  }
}

export function listStashVersions({ files, origin }: ModelStash): (Version | undefined)[] {
  return origin ? [{ origins: [origin] }] : [...files.values()]
}
