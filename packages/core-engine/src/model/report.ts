import type { MessageText } from './message.ts'
import type { PaneLink, Severity } from './status.ts'

/** What a report covers: the records of `sessionIds` from `since` to `until`, both in epoch milliseconds. */
export interface ReportScope {
  workspace: string
  /** Includes sub-agents. */
  sessionIds: readonly string[]
  since: number
  until: number
  /** Whether `files` need their `diff`. */
  includeDiffs: boolean
  /** If true, the report needs no `files`, which are the slowest part to compute. */
  omitFiles?: boolean | undefined
  /** If set, the report needs only the `files` whose `path` it accepts. */
  fileFilter?: ((path: string) => boolean) | undefined
}

/** In the order in which a report lists them. */
export const ATTENTION_KINDS = ['loss', 'approval', 'status', 'stop', 'budget', 'other'] as const

/** Something that needs the user. */
export interface AttentionItem<Text = MessageText> {
  kind: (typeof ATTENTION_KINDS)[number]
  text: Text
  command?: string | undefined
  /** The web UI's buttons, which replace `command` there. */
  links?: readonly PaneLink[] | undefined
  /** If true, a headless run exits with 1, except in observe mode. */
  failsRun?: boolean | undefined
  /** The session and the end time of the turn that the item describes. Rewinding that turn resolves the item. */
  turn?: { session: string; at: number } | undefined
}

export interface ReportFile {
  /** Relative to the workspace. */
  path: string
  kind: 'created' | 'modified' | 'deleted'
  /** Absent for a binary file, and for one whose content is not stored. */
  addedLines?: number | undefined
  removedLines?: number | undefined
  /** A unified diff. */
  diff?: string | undefined
}

export interface ReportEvent {
  at: number
  text: string
  severity?: Severity | undefined
}

export interface ReportSection<Text> {
  title: Text
  lines: readonly Text[]
}

/** One plugin's contribution to a report. Every string is rendered as plain text. */
export interface ReportPart<Text = MessageText> {
  attention?: readonly AttentionItem<Text>[]
  /** The status of the last turn, such as `verified`. */
  status?: string | undefined
  facts?: readonly { label: Text; value: Text }[]
  sections?: readonly ReportSection<Text>[]
  files?: readonly ReportFile[]
  events?: readonly ReportEvent[]
}

/** Reads stored data only, so that it gives the same result in the host and in the CLI. */
export type ReportSource = (scope: ReportScope) => Promise<ReportPart>

/** `Text` is a string in one language, or `LocalizedText` for the web UI. */
export interface Report<Text = string> extends Required<ReportPart<Text>> {
  scope: ReportScope
  /** The top-level sessions, oldest first. */
  rootSessionIds: readonly string[]
  /** The first prompt. */
  task: string | undefined
  /** The last prompt, which `answer` replies to, if it is not `task`. */
  lastTask?: string | undefined
  /** How the last turn ended. */
  ending: string | undefined
  /** The start of the agent's last answer. */
  answer: string | undefined
  resumeCommand: string | undefined
}

/** Why Belay ends a turn. */
export interface StopRequest {
  rule: string
  /** One sentence, for the user and the model. */
  reason: string
}
