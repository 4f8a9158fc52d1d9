import { readFileSync } from 'node:fs'
import { posix } from 'node:path'
import { LRUCache } from 'lru-cache'
import { listPathAndAncestors, resolvePath, toRelativePath } from '../../paths/paths.ts'
import { getOrCreate } from '../../util/maps.ts'
import { decodePath } from '../path-bytes.ts'
import { type FileVersion, getStatKey, type HashAlgorithm, tryLstat } from '../scan/file-version.ts'
import { type GitIndex, IndexEntry, parseIndex } from './git-index.ts'
import { readGitLines, runGit, runGitSync } from './run-git.ts'

const MAX_CACHED_REPOSITORIES = 256
/** The content of the `HEAD` file in a repository whose refs are in a reftable. */
export const REFTABLE_HEAD = 'ref: refs/heads/.invalid'

const MAX_CACHED_PATHS = 100_000

/** Git compares stat data in parallel, but below this many tracked files, spawning it is slower than comparing here. */
export const MIN_FILES_FOR_GIT_DIFF = 5000

const DEBUG_ENTRY_PATTERN = /(\S) (\d+) (\w+) (\d)\t([^\0]*)\0(?:.*\n)*? {2}size: (\d+).*\n/g

/** An index entry in the form that `git update-index` accepts. */
export type StagedEntry = Pick<FileVersion, 'id' | 'mode'>

/** A snapshot of a repository's index. */
export interface IndexSnapshot extends GitIndex {
  repository: Repository
  statKey: string
  writtenMs: number
}

/** A git working tree. Query results are cached until the files that they depend on change. */
export class Repository {
  static readonly #cache = new LRUCache<string, Repository>({ max: MAX_CACHED_REPOSITORIES })

  readonly root: string
  readonly gitDir: string
  readonly hash: HashAlgorithm
  /** The directory of refs and objects, which linked worktrees share. */
  readonly commonDir: string
  readonly #ignoreCache = new LRUCache<string, { rules: string; isIgnored: boolean }>({
    maxSize: MAX_CACHED_PATHS,
    sizeCalculation: () => 1,
  })
  #cachedHead: { tables: string; name: string } | undefined
  #cachedIndex: IndexSnapshot | undefined
  #cachedStagedChanges: { statKey: string; value: ReadonlyMap<string, StagedEntry | undefined> } | undefined
  #cachedFilterOverrides: { statKey: string; value: [string, string][] } | undefined

  private constructor(root: string, gitDir: string) {
    this.root = root
    this.gitDir = gitDir
    this.commonDir = resolvePath(gitDir, readTextOrEmpty(`${gitDir}/commondir`) || '.')
    this.hash = /^\s*objectformat\s*=\s*sha256/im.test(readTextOrEmpty(`${this.commonDir}/config`)) ? 'sha256' : 'sha1'
  }

  /** Returns the repository whose top-level directory is `root`, if any. */
  static openAtRoot(root: string): Repository | undefined {
    const dotGit = resolvePath(root, '.git')
    const stats = tryLstat(dotGit)
    if (!stats) return undefined
    const gitDir = stats.isFile() ? resolvePath(root, readTextOrEmpty(dotGit).replace(/^gitdir: /, '')) : dotGit
    if (!tryLstat(`${gitDir}/HEAD`)) return undefined
    const key = `${root}\0${gitDir}\0${stats.ino}`
    const cache = Repository.#cache
    const repository = cache.get(key) ?? new Repository(root, gitDir)
    cache.set(key, repository)
    return repository
  }

  /** Returns the innermost repository that contains `directory`. */
  static findEnclosing(directory: string): Repository | undefined {
    for (const root of listPathAndAncestors(directory)) {
      const repository = Repository.openAtRoot(root)
      if (repository) return repository
    }
    return undefined
  }

  get exists(): boolean {
    return Repository.openAtRoot(this.root) === this
  }

  /** The full name of the current branch, or `HEAD` if detached. */
  get head(): string {
    const text = readTextOrEmpty(`${this.gitDir}/HEAD`)
    if (text !== REFTABLE_HEAD) return /^ref: (.+)/.exec(text)?.[1] ?? 'HEAD'
    // Every ref update adds a table with a new name to this list.
    const tables = readTextOrEmpty(`${this.gitDir}/reftable/tables.list`)
    if (this.#cachedHead?.tables !== tables)
      this.#cachedHead = { tables, name: runGitSync(this.root, ['symbolic-ref', '--quiet', 'HEAD']) || 'HEAD' }
    return this.#cachedHead.name
  }

  async readIndex(signal?: AbortSignal): Promise<IndexSnapshot> {
    const stats = tryLstat(`${this.gitDir}/index`)
    const statKey = getStatKey(stats)
    if (this.#cachedIndex?.statKey === statKey) return this.#cachedIndex
    const index: GitIndex = stats
      ? (parseIndex(readFileSync(`${this.gitDir}/index`), this.root, this.hash === 'sha1' ? 20 : 32) ??
        (await this.#listIndex(signal)))
      : { entries: new Map(), unmonitoredPaths: new Set() }
    this.#cachedIndex = { ...index, repository: this, statKey, writtenMs: stats?.mtimeMs ?? 0 }
    return this.#cachedIndex
  }

  /** Maps each path whose index entry differs from HEAD to its entry in HEAD, if any. */
  async getStagedChanges(signal?: AbortSignal): Promise<ReadonlyMap<string, StagedEntry | undefined>> {
    const shared = [this.head, 'packed-refs', 'reftable/tables.list'].map((name) => `${this.commonDir}/${name}`)
    const statKey = getCombinedStatKey([
      `${this.gitDir}/index`,
      `${this.gitDir}/HEAD`,
      `${this.gitDir}/reftable/tables.list`,
      ...shared,
    ])
    if (this.#cachedStagedChanges?.statKey === statKey) return this.#cachedStagedChanges.value
    const value = await this.diffIndexAgainst('HEAD', signal).catch(async (error) => {
      if (await this.resolveRevision('HEAD', signal)) throw error
      const { entries } = await this.readIndex(signal)
      return new Map([...entries.keys()].map((path) => [path, undefined]))
    })
    this.#cachedStagedChanges = { statKey, value }
    return value
  }

  /** Maps each path whose index entry differs from `revision` to its entry in `revision`, if any. */
  async diffIndexAgainst(revision: string, signal?: AbortSignal): Promise<Map<string, StagedEntry | undefined>> {
    const args = ['diff-index', '--cached', '-z', '--no-renames', '--ignore-submodules', '--end-of-options']
    const fields = await readGitLines(this.root, [...args, revision, '--'], { signal })
    const differences = new Map<string, StagedEntry | undefined>()
    for (let index = 0; index < fields.length; index += 2) {
      const [octal = '', , id = ''] = fields[index]?.slice(1).split(' ') ?? []
      const mode = Number.parseInt(octal, 8)
      differences.set(this.toAbsolutePath(fields[index + 1] ?? ''), mode ? { id, mode } : undefined)
    }
    return differences
  }

  /** Lists the tracked paths whose working files may differ from the index. Always includes submodules. */
  async listPossiblyModifiedPaths(signal?: AbortSignal): Promise<string[]> {
    const { entries, unmonitoredPaths } = await this.readIndex(signal)
    if (entries.size < MIN_FILES_FOR_GIT_DIFF) return [...entries.keys()]
    const settings = [
      ...(await this.getFilterOverrides(signal)),
      ['core.checkStat', 'default'] as const,
      ['core.trustctime', 'true'] as const,
    ]
    const args = ['diff-files', '-z', '--name-only', '--no-renames', '--ignore-submodules']
    return [
      ...unmonitoredPaths,
      ...(await readGitLines(this.root, args, { signal, settings })).map((name) => this.toAbsolutePath(name)),
    ]
  }

  /** Returns the subset of the untracked `paths` that git ignores. */
  async findIgnoredPaths(paths: readonly string[], signal?: AbortSignal): Promise<Set<string>> {
    const rulesKeyByDirectory = new Map<string, string>()
    const getRulesKey = (path: string): string => {
      if (path.length <= this.root.length) return getCombinedStatKey([`${this.commonDir}/info/exclude`])
      const directory = posix.dirname(path)
      return getOrCreate(
        rulesKeyByDirectory,
        directory,
        () => getRulesKey(directory) + getCombinedStatKey([`${directory}/.gitignore`]),
      )
    }
    const uncachedPaths = paths.filter((path) => this.#ignoreCache.get(path)?.rules !== getRulesKey(path))
    const uncachedPathSet = new Set(uncachedPaths)
    const ignored = new Set(
      paths.filter((path) => !uncachedPathSet.has(path) && this.#ignoreCache.get(path)?.isIgnored),
    )
    if (uncachedPaths.length > 0) {
      const input = uncachedPaths.map((path) => `./${toRelativePath(this.root, path)}\0`).join('')
      const args = ['check-ignore', '--no-index', '--stdin', '-z']
      const names = await readGitLines(this.root, args, { input, signal, allowNoMatch: true })
      for (const name of names) ignored.add(this.toAbsolutePath(name))
      for (const path of uncachedPaths)
        this.#ignoreCache.set(path, { rules: getRulesKey(path), isIgnored: ignored.has(path) })
    }
    return ignored
  }

  /** Returns the object id of `revision`, or `undefined` if it does not resolve. */
  async resolveRevision(revision: string, signal?: AbortSignal): Promise<string | undefined> {
    const args = ['rev-parse', '--quiet', '--verify', '--end-of-options', revision]
    return (await readGitLines(this.root, args, { signal, allowNoMatch: true }))[0]
  }

  /** Reads the blobs `ids` from the object database, omitting missing ones. */
  async readBlobs(ids: readonly string[]): Promise<Map<string, Buffer>> {
    const output = await runGit(this.root, ['cat-file', '--batch'], { input: ids.map((id) => `${id}\n`).join('') })
    const blobs = new Map<string, Buffer>()
    for (let offset = 0; offset < output.length;) {
      const start = output.indexOf('\n', offset) + 1
      const [id = '', , size] = output.toString('latin1', offset, start - 1).split(' ')
      if (size !== undefined) blobs.set(id, output.subarray(start, start + Number(size)))
      offset = size === undefined ? start : start + Number(size) + 1
    }
    return blobs
  }

  /** Returns the subset of `ids` that the object database lacks. */
  async findMissingObjects(ids: readonly string[]): Promise<Set<string>> {
    const isLoose = (id: string) => tryLstat(`${this.commonDir}/objects/${id.slice(0, 2)}/${id.slice(2)}`)
    const input = ids.flatMap((id) => (isLoose(id) ? [] : `${id}\n`)).join('')
    const output = input && (await runGit(this.root, ['cat-file', '--batch-check'], { input }))
    return new Set(output.toString().match(/^\w+(?= missing$)/gm))
  }

  toAbsolutePath(name: string): string {
    return resolvePath(this.root, `./${name}`)
  }

  async #listIndex(signal?: AbortSignal): Promise<GitIndex> {
    const index: GitIndex = { entries: new Map(), unmonitoredPaths: new Set() }
    const output = decodePath(await runGit(this.root, ['ls-files', '-z', '--stage', '-v', '--debug'], { signal }))
    for (const [, tag, mode = '', id = '', stage, name = '', bytes] of output.matchAll(DEBUG_ENTRY_PATTERN)) {
      const path = this.toAbsolutePath(name)
      index.entries.set(
        path,
        stage === '0' ? IndexEntry.createWithoutTimes(Number.parseInt(mode, 8), id, Number(bytes)) : null,
      )
      if (tag !== 'H' || mode === '160000') index.unmonitoredPaths.add(path)
    }
    return index
  }

  /** Returns the `settings` for `runGit` that disable this repository's filters. */
  async getFilterOverrides(signal?: AbortSignal): Promise<[string, string][]> {
    const files = [`${this.commonDir}/config`, `${this.gitDir}/config.worktree`]
    const statKey = getCombinedStatKey(files)
    if (this.#cachedFilterOverrides?.statKey === statKey) return this.#cachedFilterOverrides.value
    const args = ['config', '-z', '--name-only', '--get-regexp', String.raw`^filter\.`]
    const keys = await readGitLines(this.root, args, { signal, allowNoMatch: true })
    const value = keys.map((key): [string, string] => [key, ''])
    // Do not cache if the config has includes: an included file can add a filter without changing `statKey`.
    this.#cachedFilterOverrides = files.some((file) => /include/i.test(readTextOrEmpty(file)))
      ? undefined
      : { statKey, value }
    return value
  }
}

function getCombinedStatKey(paths: readonly string[]): string {
  return paths.map((path) => `${getStatKey(tryLstat(path))};`).join('')
}

function readTextOrEmpty(path: string): string {
  try {
    return readFileSync(path, 'utf8').trim()
  } catch {
    return ''
  }
}
