/** What a tool does, independent of the name that a host gives it. */
export type ToolKind =
  /** Runs command text. */
  | 'shell'
  /** Runs a program that can call other tools. */
  | 'code'
  | 'read'
  | 'write'
  | 'edit'
  | 'patch'
  | 'search'
  | 'fetch'
  /** Asks the user a question. */
  | 'question'
  /** Replaces the agent's task list. */
  | 'todo'
  /** Polls or waits for a sub-agent or a terminal. */
  | 'wait'
  | 'other'

/** The host-independent description of one tool call. */
export interface CallDescription {
  kind: ToolKind
  /** A one-line description: the command line, or the tool and its path. */
  summary: string
  /** The full text of the command, program or patch that the call carries. */
  source?: string | undefined
  /** Set if `source` is typed into a terminal, whose result states no exit status. */
  interactive?: boolean | undefined
}

/** Whether a tool of `kind` modifies files, with arguments that fully determine the change. */
export function isFileEditKind(kind: ToolKind | undefined): boolean {
  return kind === 'write' || kind === 'edit' || kind === 'patch'
}
