import type { Schema, Session } from '@dsh-belay/core-engine/api'
import { getOrCreate, getRootSession, perWorkspace, runGit, type Storage } from '@dsh-belay/core-engine/internal'

const SCHEMA: Schema = {
  name: 'strict-gate',
  migrations: [
    `CREATE TABLE baselines (session TEXT PRIMARY KEY, commit_id TEXT NOT NULL) WITHOUT ROWID;
     CREATE TABLE approvals (
       workspace TEXT NOT NULL, spec TEXT NOT NULL, committed TEXT NOT NULL, statements TEXT NOT NULL,
       at INTEGER NOT NULL, PRIMARY KEY (workspace, spec)
     );`,
  ],
}

/** A digest for each theorem, or for each file of a command's specification. */
export type StatementDigests = Readonly<Record<string, string>>

export interface SpecApproval {
  spec: string
  /** The digest of the committed specification. The approval expires when the user commits a different one. */
  committed: string
  statements: StatementDigests
}

/** Returns the names in `trusted` that are missing or different in `current`. */
export function findChangedStatements(trusted: StatementDigests, current: StatementDigests): string[] {
  return Object.keys(trusted).filter((name) => current[name] !== trusted[name])
}

/** Returns `undefined` if git fails. Callers treat a missing repository, commit or file as not committed. */
function tryRunGit(workspace: string, args: readonly string[]): Promise<Buffer | undefined> {
  return runGit(workspace, ['--no-replace-objects', ...args]).catch(() => undefined)
}

/** The specifications that the user trusts: those in the session's baseline commit, and those approved since. */
export class SpecApprovalStore {
  readonly #storage: Storage
  readonly #commits = new WeakMap<Session, Promise<string>>()
  readonly #getGitCache = perWorkspace(() => new Map<string, Buffer | undefined>())

  constructor(storage: Storage) {
    this.#storage = storage
  }

  /**
   * Returns the commit from before the session's first call. It is stored, so the agent's commits never count, even
   * after a resume.
   */
  getBaselineCommit(session: Session): Promise<string> {
    const root = getRootSession(session)
    const commit = getOrCreate(this.#commits, root, () => this.#initializeBaseline(root))
    commit.catch(() => this.#commits.delete(root))
    return commit
  }

  /** `name` is relative to the workspace. */
  readCommittedFile(session: Session, name: string): Promise<Buffer | undefined> {
    return this.#queryBaseline(session, (commit) => ['cat-file', 'blob', `${commit}:./${name}`])
  }

  async listCommittedPaths(session: Session): Promise<string[]> {
    const list = await this.#queryBaseline(session, (commit) => ['ls-tree', '-rz', '--name-only', commit])
    return list?.toString().split('\0').slice(0, -1) ?? []
  }

  getApprovedStatements(
    workspace: string,
    { spec, committed }: Omit<SpecApproval, 'statements'>,
  ): StatementDigests | undefined {
    const row = this.#storage
      .open(SCHEMA)
      .get<{ statements: string }>(
        'SELECT statements FROM approvals WHERE workspace = ? AND spec = ? AND committed = ?',
        workspace,
        spec,
        committed,
      )
    return row && JSON.parse(row.statements)
  }

  saveApproval(workspace: string, { spec, committed, statements }: SpecApproval): void {
    this.#storage
      .open(SCHEMA)
      .run(
        'REPLACE INTO approvals VALUES (?, ?, ?, ?, ?)',
        workspace,
        spec,
        committed,
        JSON.stringify(statements),
        Date.now(),
      )
  }

  async #queryBaseline(session: Session, buildArgs: (commit: string) => string[]): Promise<Buffer | undefined> {
    const commit = await this.getBaselineCommit(session)
    if (!commit) return undefined
    const [cache, args] = [this.#getGitCache(session), buildArgs(commit)]
    const key = args.join(' ')
    if (!cache.has(key)) cache.set(key, await tryRunGit(session.places.workspace, args))
    return cache.get(key)
  }

  async #initializeBaseline({ id, startedAt, places }: Session): Promise<string> {
    const database = this.#storage.open(SCHEMA)
    const stored = database.get<{ commit_id: string }>('SELECT commit_id FROM baselines WHERE session = ?', id)
    if (stored) return stored.commit_id
    // Filter by start time, because the plugin may be loaded into a running session.
    const before = `--before=@${Math.floor(startedAt / 1000)} +0000`
    const commit =
      (await tryRunGit(places.workspace, ['rev-list', '-1', '--first-parent', before, 'HEAD', '--']))
        ?.toString()
        .trim() ?? ''
    database.run('INSERT OR IGNORE INTO baselines VALUES (?, ?)', id, commit)
    return commit
  }
}
