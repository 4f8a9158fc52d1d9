import { toSummary } from '@dsh-belay/core-engine/internal'
import type { CausalGateStore, SessionFilter } from '../store.ts'
import { createScopeMessage } from './messages.ts'
import { type AuthorizedScope, deserializeScope, formatScope, serializeScope } from './scope.ts'

export interface ScopeDeclaration {
  scope: AuthorizedScope
  /** The interface through which the user declared the scope. */
  via: string
  declaredAt: number
}

/**
 * Stores the scopes declared for a session, a workspace or this process. The newest applicable declaration takes
 * effect.
 */
export class ScopeRegistry {
  readonly #store: CausalGateStore
  #processDeclaration: ScopeDeclaration

  constructor(store: CausalGateStore, configuredScope: AuthorizedScope) {
    this.#store = store
    this.#processDeclaration = { scope: configuredScope, via: 'config', declaredAt: 0 }
  }

  /** Queries the database on every call, so that a revocation by another process applies immediately. */
  getDeclaration({ sessionId, workspace }: SessionFilter): ScopeDeclaration {
    const row = this.#store.existingDatabase?.get<{ scope: string; via: string; at: number }>(
      'SELECT scope, via, at FROM scopes WHERE holder IN (?, ?) ORDER BY at DESC LIMIT 1',
      `session:${sessionId}`,
      `workspace:${workspace}`,
    )
    return row && row.at > this.#processDeclaration.declaredAt
      ? { scope: deserializeScope(row.scope), via: row.via, declaredAt: row.at }
      : this.#processDeclaration
  }

  /** Lists the sessions and workspaces whose own declaration is not empty, newest first. */
  listHolders(limit: number): SessionFilter[] {
    const sql = `SELECT holder FROM scopes
      WHERE json_array_length(scope, '$.paths') + json_array_length(scope, '$.resources') > 0 ORDER BY at DESC LIMIT ?`
    return (this.#store.existingDatabase?.all<{ holder: string }>(sql, limit) ?? []).map(({ holder }) => {
      const name = holder.slice(holder.indexOf(':') + 1)
      return holder.startsWith('session:') ? { sessionId: name } : { workspace: name }
    })
  }

  /** Stores `scope` for `filter` and returns the previous scope. */
  declareScope(filter: SessionFilter, scope: AuthorizedScope, via: string): AuthorizedScope {
    const { sessionId, workspace } = filter
    const previous = this.getDeclaration(filter).scope
    const { database, storage } = this.#store
    const data = {
      ...toSummary(createScopeMessage('scope.summary', { scope: formatScope(scope) })),
      previous: formatScope(previous),
      via,
      labels: { stage: 'scope' },
    }
    storage.ledger.append({ type: 'scope', session: sessionId, workspace, data })
    // Timestamps increase strictly, even within one millisecond or after the clock is set back.
    const latestDeclaredAt = database.get<{ at: number | null }>('SELECT max(at) AS at FROM scopes')?.at ?? 0
    const declaredAt = Math.max(Date.now(), latestDeclaredAt + 1, this.#processDeclaration.declaredAt + 1)
    const holder = sessionId === undefined ? workspace && `workspace:${workspace}` : `session:${sessionId}`
    if (holder)
      database.run(
        'INSERT OR REPLACE INTO scopes VALUES (?, ?, ?, ?)',
        holder,
        JSON.stringify(serializeScope(scope)),
        via,
        declaredAt,
      )
    else this.#processDeclaration = { scope, via, declaredAt }
    return previous
  }
}
