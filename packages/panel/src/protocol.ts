/** The HTTP protocol between the panel's client and server. */
import type {
  ActionPreview,
  ActionResult,
  DetailBlock,
  LocalizedText,
  OpenItem,
  Pane,
  PaneAction,
  PanePage,
  PaneRequest,
  ReportFile,
  StatusField,
  TurnPeriod,
  ViewContext,
} from '@dsh-belay/core-engine/internal'

export const ROUTE = '/belay'
export const EVENTS_ROUTE = 'events'
export const KEY_HEADER = 'x-belay-key'
/** HTTP status that makes the client prompt for the pairing code, which the host has just printed. */
export const NOT_PAIRED_STATUS = 428
/** Wildcard section id: any section may have changed. */
export const ALL_SECTIONS = '*'

export interface ActionDescriptor extends Omit<PaneAction, 'run' | 'preview'> {
  hasPreview: boolean
}

export interface PaneDescriptor extends Omit<Pane, 'load' | 'detail' | 'actions'> {
  actions: readonly ActionDescriptor[]
  hasDetail: boolean
}

export interface SectionDescriptor {
  id: string
  title: LocalizedText
  description?: LocalizedText | undefined
  panes: readonly PaneDescriptor[]
}

export interface PaneAddress extends PaneRequest {
  section: string
  pane: string
}

/** Calls are guarded only if `mode` is `enforce` and `inactiveGates` is empty. */
export interface GuardStatus {
  mode: 'enforce' | 'observe'
  /** Names of the gate plugins that should be running and are not. */
  inactiveGates: readonly string[]
}

/** An item of a report that needs the user. `command` is what to run in a terminal, if it has no `links`. */
export interface ReportItem extends OpenItem {
  command?: string | undefined
}

/** The report of a session, without its turns. */
export interface SessionReport {
  /** The open session, or else the last session of the workspace. Absent if there is neither. */
  sessionId?: string | undefined
  /** What needs the user because of the session's records, the most severe first. */
  items: readonly ReportItem[]
  /** What needs the user because of the plugins' current state. */
  stateItems: readonly OpenItem[]
  facts: readonly StatusField[]
  sections: readonly { title: LocalizedText; lines: readonly LocalizedText[] }[]
  turnCount: number
  /** Whether any turn has a checkpoint. */
  hasHistory: boolean
  /** Changes when the report of an earlier turn may have changed. */
  version: string
}

export interface TurnReport extends TurnPeriod {
  /** How the turn ended, such as `completed`. */
  ending: string | undefined
  /** What the recorded checks show, such as `verified`. */
  status: string | undefined
  cost: LocalizedText | undefined
  items: readonly ReportItem[]
  /** Truncated if the turn changed very many files. `fileCount` counts all of them. */
  files: readonly ReportFile[]
  fileCount: number
  changeState: 'in-effect' | 'rewound' | undefined
}

/** Selects a turn by its `number`, or as the turn that started within the period from `since` to `until`. */
export type TurnAddress = { sessionId: string } & ({ number: number } | { since: number; until: number })

/** Each is a POST of JSON to `ROUTE/<name>`. A failure is `{ error }`, with a `LocalizedText`. */
export interface PanelApi {
  sections(input: object): SectionDescriptor[]
  guard(input: object): GuardStatus
  report(input: ViewContext): SessionReport
  /** `null` if Belay has no record of the turn. */
  turn(input: TurnAddress & { omitFiles?: boolean }): TurnReport | null
  /** The unified diff of the file `path` in a turn. */
  diff(input: TurnAddress & { path: string }): string
  glance(input: ViewContext): readonly StatusField[]
  /** The section's headline, or else its summary. */
  summary(input: ViewContext & { section: string }): readonly StatusField[]
  page(input: PaneAddress): PanePage
  detail(input: PaneAddress): readonly DetailBlock[]
  preview(input: PaneAddress & { action: string }): ActionPreview
  act(input: PaneAddress & { action: string }): ActionResult
  /** Tells the host the language of the page in use. */
  language(input: { language: 'en' | 'zh' }): void
  /** Exchanges the `code` printed in the host's terminal for a browser key. */
  pair(input: { code: string }): string
}

export type InputOf<Name extends keyof PanelApi> = Parameters<PanelApi[Name]>[0]
export type OutputOf<Name extends keyof PanelApi> = ReturnType<PanelApi[Name]>

/** The server's implementation of the calls `Name`. Each validates its own `input`. */
export type Handlers<Name extends keyof PanelApi> = {
  [Key in Name]: (input: unknown) => OutputOf<Key> | Promise<OutputOf<Key>>
}
