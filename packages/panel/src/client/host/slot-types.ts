/** The parts of the host's page that the panel uses. Its own declarations import a package that is not published. */
import type { ComponentType } from 'react'

type Selector<State> = <Selected>(select: (state: State) => Selected) => Selected

export interface HostSession {
  id: string
  displayTitle: string
  cwd?: string
  /** True if the session has no messages. */
  blank: boolean
  updatedAt: number
  /** On 0.4, the open session is the one that the main view retains. */
  retainedBy?: { mainView?: number }
}

export interface SessionList {
  /** The open session on 0.1.0-rc.8. */
  current?: string
  byId: Record<string, HostSession>
}

/** The props that every slot receives. */
export interface SlotProps {
  useSessions: Selector<SessionList>
  useWorkspaces: Selector<{ items: readonly { workspaceId: string; path: string }[]; recentWorkspaceId?: string }>
  /** Set in a slot that belongs to one session. */
  sessionId?: string
}

export interface HostTurn {
  /** Absent if the event is outside the loaded part of the session log. `time` is in epoch milliseconds. */
  start?: { time: number }
  end?: { time: number }
}

export interface HostCommand {
  name: string | null
  args: string | null
  /** `null` while the command runs. */
  outcome: { kind: 'success' | 'error'; text?: string } | null
}

export type ChatSelector = Selector<{
  order: readonly string[]
  nodes: { get(key: string): { kind: string; data: unknown } | undefined }
}>

export interface SlotRegistration {
  name: string
  /** Identifies an entry of a list slot. */
  id?: string
  /** Selects the case of a keyed slot. */
  key?: string
  order?: number
  label?: string
}

export interface ClientContext {
  effect(start: () => () => void): void
  get(name: 'layout'): { selectPanel(id: string): void } | undefined
  locale: { getSnapshot(): { active: string }; subscribe(listener: () => void): () => void }
  slots: {
    /** Calls `register` once the host declares `slot`, and never on a host that lacks it. */
    inject(slot: string, register: () => () => void): () => void
    register<Props>(registration: SlotRegistration, component: ComponentType<Props>): () => void
  }
}
