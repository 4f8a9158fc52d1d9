import type { Belay } from '@dsh-belay/core-engine/api'
import {
  createLocalizedError,
  openViewedSession,
  type PaneRequest,
  type ViewContext,
} from '@dsh-belay/core-engine/internal'
import type { CausalGateState } from '../gates/causal-gate-state.ts'

const MAX_HOLDERS = 50
const WORKSPACE_PREFIX = 'workspace:'

export interface StatusDependencies {
  state: CausalGateState
  belay: Pick<Belay, 'storage' | 'listSessions'>
}

/** A top-level session or, without `sessionId`, every session of a workspace. */
export interface ScopeHolder {
  sessionId?: string | undefined
  workspace: string
}

export function getHolderId({ sessionId, workspace }: ScopeHolder): string {
  return sessionId ?? WORKSPACE_PREFIX + workspace
}

/** Lists the sessions with violations, the viewed session and workspace, the live sessions, then the stored scopes. */
export function listScopeHolders(dependencies: StatusDependencies, viewContext: ViewContext): ScopeHolder[] {
  const { state, belay } = dependencies
  const viewed = openViewedSession(belay, viewContext)
  const { workspace } = viewContext
  const breakers = state.circuitBreaker.listStatuses({}).sort((a, b) => Number(b.open) - Number(a.open))
  const holders: ScopeHolder[] = [
    ...breakers.slice(0, MAX_HOLDERS / 2).map(({ session, workspace }) => ({ sessionId: session, workspace })),
    ...(viewed ? [{ sessionId: viewed.id, workspace: viewed.places.workspace }] : []),
    ...(workspace ? [{ workspace }] : []),
    ...belay
      .listSessions()
      .filter(({ subagent }) => !subagent)
      .map(({ id, places }) => ({ sessionId: id, workspace: places.workspace }))
      .reverse(),
    ...state.scopes.listHolders(MAX_HOLDERS).flatMap((filter) => resolveHolder(dependencies, filter) ?? []),
  ]
  return [...Map.groupBy(holders, getHolderId).values()].flatMap(([first]) => first ?? []).slice(0, MAX_HOLDERS)
}

/** Returns the holder whose id is `request.itemId`. Its session need not be live. */
export function requireHolder(dependencies: StatusDependencies, request: PaneRequest): ScopeHolder {
  const { itemId = '' } = request
  const holder =
    listScopeHolders(dependencies, request).find((each) => getHolderId(each) === itemId) ??
    resolveHolder(dependencies, { sessionId: itemId })
  if (holder) return holder
  throw createLocalizedError({
    en: `Belay has no record of session "${itemId}".`,
    zh: `Belay 没有会话“${itemId}”的记录。`,
  })
}

function resolveHolder({ belay }: StatusDependencies, { sessionId, workspace }: ViewContext): ScopeHolder | undefined {
  if (sessionId === undefined) return workspace === undefined ? undefined : { workspace }
  const session = openViewedSession(belay, {
    sessionId,
    workspace: belay.storage.ledger.list({ session: sessionId }, 1)[0]?.workspace,
  })
  return session && { sessionId: session.id, workspace: session.places.workspace }
}
