import { readFile, stat } from 'node:fs/promises'
import type { SessionDirectories } from '@dsh-belay/core-engine/api'
import { isBuildOutputName, type Storage, sha256, TimeSlicer, walkDirectory } from '@dsh-belay/core-engine/internal'
import { MAX_FILE_BYTES } from '../diff/content.ts'
import { SCHEMA } from '../store.ts'
import type { GovernanceMatcher } from './governance-matcher.ts'

const MAX_SCANNED_DIRECTORIES = 2000
const DRIFT_RETENTION_MS = 7 * 86_400_000

type HashesByPath = Record<string, string>

export interface Drift {
  path: string
  kind: 'added' | 'changed' | 'removed'
  /** The time at which a session first detected the drift. Absent if none has. */
  at?: number
}

/** Stores hashes of the governance files of a workspace, so that unapproved changes can be reported. */
export class DriftMonitor {
  readonly #storage: Storage
  readonly #directories: SessionDirectories
  readonly #governance: GovernanceMatcher

  constructor(storage: Storage, directories: SessionDirectories, governance: GovernanceMatcher) {
    this.#storage = storage
    this.#directories = directories
    this.#governance = governance
  }

  /**
   * Records the drift since the previous session, and stores the current hashes as the baseline. Call it at session
   * start.
   */
  async refreshBaseline(): Promise<void> {
    const hashes = await this.#scanGovernanceFiles()
    const database = this.#storage.open(SCHEMA)
    const { workspace } = this.#directories
    database.transaction(() => {
      database.run('DELETE FROM drift WHERE at < ?', Date.now() - DRIFT_RETENTION_MS)
      for (const { path, kind } of compareHashes(this.#readBaseline() ?? hashes, hashes)) {
        database.run('INSERT OR REPLACE INTO drift VALUES (?, ?, ?, ?)', workspace, path, kind, Date.now())
      }
      this.#writeBaseline(hashes)
    })
  }

  /** Updates the baseline for `paths` after an approved change. */
  async acceptChanges(paths: readonly string[]): Promise<void> {
    const hashes = await hashFiles(paths)
    this.#storage.open(SCHEMA).transaction(() => {
      const otherEntries = Object.entries(this.#readBaseline() ?? {}).filter(([path]) => !paths.includes(path))
      this.#writeBaseline({ ...Object.fromEntries(otherEntries), ...hashes })
    })
  }

  /**
   * Returns the current drift and the drift recorded within `DRIFT_RETENTION_MS`, or `undefined` if there is no
   * baseline.
   */
  async listDrift(): Promise<Drift[] | undefined> {
    const baseline = this.#readBaseline()
    if (!baseline) return undefined
    const currentDrift = compareHashes(baseline, await this.#scanGovernanceFiles())
    const sql = 'SELECT path, kind, at FROM drift WHERE workspace = ? AND at > ? ORDER BY path'
    const recordedDrift = this.#storage
      .open(SCHEMA)
      .all<Drift>(sql, this.#directories.workspace, Date.now() - DRIFT_RETENTION_MS)
    return [
      ...currentDrift,
      ...recordedDrift.filter((recorded) => !currentDrift.some(({ path }) => path === recorded.path)),
    ]
  }

  /**
   * Hashes the files of the baseline, and those found by a breadth-first scan of up to `MAX_SCANNED_DIRECTORIES`
   * directories.
   */
  async #scanGovernanceFiles(): Promise<HashesByPath> {
    const { workspace, dshHome } = this.#directories
    const bases = this.#governance.globs.map((glob) => glob.base)
    const paths = new Set([...Object.keys(this.#readBaseline() ?? {}), ...bases])
    const slicer = new TimeSlicer()
    let directoryCount = 0
    for (const root of new Set([dshHome, workspace, ...bases])) {
      const shouldDescend = (_path: string, name: string) =>
        root !== dshHome && name !== '.git' && !isBuildOutputName(name) && ++directoryCount < MAX_SCANNED_DIRECTORIES
      for (const { path, isDirectory } of walkDirectory(root, shouldDescend)) {
        if (!isDirectory && this.#governance.matchesPath(path)) paths.add(path)
        if (isDirectory && slicer.shouldYield) await slicer.yieldToEventLoop()
      }
    }
    return hashFiles([...paths])
  }

  #readBaseline(): HashesByPath | undefined {
    if (!this.#storage.has(SCHEMA)) return undefined
    const sql = 'SELECT hashes FROM baselines WHERE workspace = ?'
    const row = this.#storage.open(SCHEMA).get<{ hashes: string }>(sql, this.#directories.workspace)
    return row && JSON.parse(row.hashes)
  }

  #writeBaseline(hashes: HashesByPath): void {
    const sql = 'INSERT OR REPLACE INTO baselines VALUES (?, ?)'
    this.#storage.open(SCHEMA).run(sql, this.#directories.workspace, JSON.stringify(hashes))
  }
}

/** Ignores a BOM and CRLF line endings, which change no rule and are not drift. */
async function hashFiles(paths: readonly string[]): Promise<HashesByPath> {
  const hashes: HashesByPath = {}
  for (const path of paths) {
    const stats = await stat(path).catch(() => undefined)
    if (!stats?.isFile()) continue
    const bytes = stats.size > MAX_FILE_BYTES ? undefined : await readFile(path).catch(() => undefined)
    const text = bytes?.toString('latin1').replace(/^\xef\xbb\xbf|\r(?=\n)/g, '')
    hashes[path] = sha256(text ?? `${stats.size} ${stats.mtimeMs}`)
  }
  return hashes
}

function compareHashes(before: HashesByPath, after: HashesByPath): Drift[] {
  return Object.keys({ ...before, ...after })
    .filter((path) => before[path] !== after[path])
    .sort()
    .map((path) => ({ path, kind: !before[path] ? 'added' : after[path] ? 'changed' : 'removed' }))
}
