import { existsSync, readFileSync, statSync } from 'node:fs'
import {
  expandHome,
  isBuildOutputName,
  isWithin,
  readGitLines,
  resolvePath,
  toRelativePath,
  walkDirectory,
} from '@dsh-belay/core-engine/internal'
import type { CheckRun } from '../store/entries.ts'
import { canAffectChecks } from './file-kinds.ts'
import { canAffectRun, MAX_CHANGED_PATHS } from './run-log.ts'

/** Includes ignored files, except installed dependencies. */
const LIST_UNTRACKED_ARGS = ['ls-files', '-z', '--others', '--exclude=node_modules', '--exclude=.venv']
/** Outside git, the workspace can be a whole home directory. */
const MAX_WALKED_ENTRIES = 50_000

/** Reads the current workspace state for one assessment. The file list is loaded at most once. */
export class WorkspaceReader {
  readonly #workspace: string
  readonly #home: string
  #files: Promise<string[] | undefined> | undefined
  #ignored: Promise<string[] | undefined> | undefined
  #modificationTimes: Map<string, number> | undefined

  constructor({ workspace, home }: { workspace: string; home: string }) {
    this.#workspace = workspace
    this.#home = home
  }

  /**
   * Whether a file's path ends with `path`. Ignored files, such as generated reports, are searched last, if
   * `includeIgnored` is set.
   */
  async exists(path: string, { includeIgnored = false } = {}): Promise<boolean | undefined> {
    const absolutePath = resolvePath(this.#workspace, expandHome(path, this.#home))
    if (existsSync(absolutePath)) return true
    // The agent's sandbox has a private /tmp, so the result is unknown.
    if (/^\/(?:var\/)?tmp\//.test(path) && !isWithin(absolutePath, this.#workspace)) return undefined
    const suffix = `/${path.replace(/^(?:\.+\/)+/, '')}`.toLowerCase()
    const matchesSuffix = (file: string) =>
      `/${file}`.toLowerCase().endsWith(suffix) && existsSync(`${this.#workspace}/${file}`)
    const files = await this.#listFiles()
    if (!files) return path.includes('/') ? false : undefined
    if (files.some(matchesSuffix)) return true
    if (!includeIgnored) return false
    this.#ignored ??= readGitLines(this.#workspace, LIST_UNTRACKED_ARGS).catch(() => undefined)
    return (await this.#ignored)?.some(matchesSuffix)
  }

  /** Lists relevant files modified after `run`, including by the user, another session or a background job. */
  async listFilesChangedSince(run: CheckRun): Promise<readonly string[]> {
    if (run.changedSince.length > 0) return run.changedSince
    this.#modificationTimes ??= new Map(
      ((await this.#listFiles()) ?? this.#walkFiles())
        .filter((file) => canAffectChecks(file))
        .map((file) => [file, this.#getModificationTime(file)]),
    )
    const now = Date.now()
    // Ignore future modification times: they come from an archive or another clock, not from an edit.
    const newer = [...this.#modificationTimes].filter(
      ([file, modifiedAt]) => modifiedAt > (run.restoredAt ?? run.at) && modifiedAt <= now && canAffectRun(run, file),
    )
    return newer.slice(0, MAX_CHANGED_PATHS).map(([file]) => file)
  }

  async hasCommit(hash: string): Promise<boolean | undefined> {
    const matches = await readGitLines(this.#workspace, ['rev-parse', `--disambiguate=${hash}`]).catch(() => undefined)
    return matches?.some(Boolean)
  }

  getPackageVersions(name: string): string[] {
    const manifest = this.#readManifest('package.json')
    const isRootPackage = name === manifest.name || /^(?:package(?:\.json)?|project)$/.test(name)
    const declared = { ...manifest.devDependencies, ...manifest.dependencies }[name]
    // In a monorepo, the root manifest does not describe every package.
    if (manifest.workspaces || existsSync(`${this.#workspace}/pnpm-workspace.yaml`)) return []
    const versions = isRootPackage
      ? [manifest.version]
      : declared
        ? [this.#readManifest(`node_modules/${name}/package.json`).version, declared]
        : []
    return versions.flatMap((version) => /\d+\.\d+\.\d+\S*/.exec(String(version))?.[0] ?? [])
  }

  /** Returns `undefined` outside a git repository. */
  #listFiles(): Promise<string[] | undefined> {
    this.#files ??= readGitLines(this.#workspace, [
      'ls-files',
      '-z',
      '--cached',
      '--others',
      '--exclude-standard',
    ]).catch(() => undefined)
    return this.#files
  }

  /** Lists the files of a workspace outside git, nearest first, except in hidden and build output directories. */
  #walkFiles(): string[] {
    return walkDirectory(this.#workspace, (_path, name) => !name.startsWith('.') && !isBuildOutputName(name))
      .take(MAX_WALKED_ENTRIES)
      .filter(({ isDirectory }) => !isDirectory)
      .map(({ path }) => toRelativePath(this.#workspace, path))
      .toArray()
  }

  #getModificationTime(file: string): number {
    try {
      return Math.floor(statSync(`${this.#workspace}/${file}`).mtimeMs)
    } catch {
      return 0
    }
  }

  #readManifest(path: string): PackageManifest {
    try {
      return JSON.parse(new TextDecoder().decode(readFileSync(`${this.#workspace}/${path}`))) ?? {}
    } catch {
      return {}
    }
  }
}

interface PackageManifest {
  name?: unknown
  version?: unknown
  workspaces?: unknown
  dependencies?: Record<string, unknown>
  devDependencies?: Record<string, unknown>
}
