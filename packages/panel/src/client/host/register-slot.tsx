import type { ViewContext } from '@dsh-belay/core-engine/internal'
import { type ComponentType, useMemo, useSyncExternalStore } from 'react'
import { HostContext, type HostContextValue } from './host-context.ts'
import { getPageLanguage } from './page-language.ts'
import type { ClientContext, HostSession, SessionList, SlotProps, SlotRegistration } from './slot-types.ts'

/** Renders `Content` in a slot of the host, inside a `HostContext`. Returns the disposer. */
export function registerSlot<Props extends object>(
  ctx: ClientContext,
  registration: SlotRegistration,
  Content: ComponentType<Props>,
): () => void {
  const subscribeToLocale = (listener: () => void) => ctx.locale.subscribe(listener)
  function SlotRoot(props: Props & SlotProps) {
    const language = useSyncExternalStore(subscribeToLocale, () => getPageLanguage(ctx))
    const { sessionId, workspace } = useViewContext(props)
    const { useSessions } = props
    const hostContext = useMemo<HostContextValue>(
      () => ({ language, viewContext: { sessionId, workspace }, useSessions }),
      [language, sessionId, workspace, useSessions],
    )
    return (
      <HostContext.Provider value={hostContext}>
        <Content {...props} />
      </HostContext.Provider>
    )
  }
  return ctx.slots.inject(registration.name, () => ctx.slots.register(registration, SlotRoot))
}

function findSession({ current, byId }: SessionList, slotSessionId: string | undefined): HostSession | undefined {
  const id = slotSessionId ?? current
  return id === undefined ? Object.values(byId).find(({ retainedBy }) => retainedBy?.mainView) : byId[id]
}

function findLatestSession({ byId }: SessionList): HostSession | undefined {
  return Object.values(byId).sort((a, b) => b.updatedAt - a.updatedAt)[0]
}

/**
 * With no session open, 0.1.0-rc.8 names a recent workspace. 0.4 names none, which happens if the user opens the page
 * before the host has opened a blank session. The workspace is then that of the latest session.
 */
function useViewContext({ useSessions, useWorkspaces, sessionId: slotSessionId }: SlotProps): ViewContext {
  const sessionId = useSessions((list) => findSession(list, slotSessionId)?.id)
  const cwd = useSessions((list) => findSession(list, slotSessionId)?.cwd)
  const latestCwd = useSessions((list) => (cwd ? undefined : findLatestSession(list)?.cwd))
  const recentPath = useWorkspaces(
    ({ items, recentWorkspaceId }) => items.find(({ workspaceId }) => workspaceId === recentWorkspaceId)?.path,
  )
  return { sessionId, workspace: cwd ?? recentPath ?? latestCwd }
}
