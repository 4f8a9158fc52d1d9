import type { IncomingMessage } from 'node:http'
import type { Agent } from '@deepseek-ai/dsh-agent'
import type { UserMessage } from '@deepseek-ai/dsh-session'
import type { Decision, Gate, ToolDescriber } from '../../model/gate.ts'
import type { Language } from '../../model/message.ts'
import type { Notification } from '../../model/notification.ts'
import type { Report, ReportSource, StopRequest } from '../../model/report.ts'
import type { Rule } from '../../model/rule.ts'
import type { Session } from '../../model/session.ts'
import type { LocalizedText } from '../../model/status.ts'
import type { ReportRequest } from '../../report/build-report.ts'
import type { StatusRegistry } from '../../status/status-registry.ts'
import type { Storage } from '../../storage/storage.ts'
import type { Logger } from '../../util/logger.ts'
import type { SandboxRequest, SandboxResult } from './shell.ts'
import type { WebAccess } from './web-access.ts'

/** A tool for the model. */
export interface BelayTool {
  name: string
  description: string
  /** JSON Schema properties, in the subset that the host accepts. */
  parameters?: Readonly<Record<string, object>>
  required?: readonly string[]
  /** Omit for a read-only tool. */
  effects?: ToolDescriber
  /** `args` is not validated. A thrown error becomes the tool's error. */
  run(args: Readonly<Record<string, unknown>>, session: Session, signal: AbortSignal): string | Promise<string>
}

/** A subcommand of `/belay`. Only the user can invoke it. */
export interface Subcommand {
  name: string
  usage: string
  /** `input` is the trimmed remainder of the line. A thrown error is displayed as an error result. */
  run(input: string, session: Session): LocalizedText | Promise<LocalizedText>
}

export interface CredentialOptions {
  /** Ignores a value from the project's `.env`, which a cloned repository or the agent may have written. */
  excludeProjectEnv?: boolean
  /** On a host without a credential store, first reads the file that the store of the web profile writes. */
  includeStoreFile?: boolean
}

/** The parts of the host that differ between its versions. */
export interface Host {
  /** Whether the user follows the session in the DSH web UI rather than in a terminal. */
  readonly hasWebUi: boolean
  /** The language chosen in DSH's settings, or else that of the page that reported last, or else English. */
  getLanguage(): Language
  /** DSH does not tell the host the language of a page that follows its browser, so the panel reports it. */
  setPageLanguage(language: Language): void
  getSession(agent: Pick<Agent, 'session'>): Session
  /** Creates a message from `plugin` for `agent.steer`, `agent.inject` or a step. The user sees it as a notice. */
  message(session: Session, plugin: string, text: string): UserMessage
  /** Queues a notice for the agent's next step, and prints it if there is no web UI. */
  notify(session: Session, plugin: string, text: string): void
  /** Prints `text` to stderr for the user if there is no web UI. The model does not see it. */
  printNotice(text: string): void
  /** Shows a notice below the current turn once it has ended, or at once between turns. It causes no model request. */
  appendNotice(session: Session, plugin: string, text: string): void
  /** Whether an approval prompt can reach the user. False for sub-agents and under the approval policy `never`. */
  canRequestApproval(session: Session): boolean
  /** Classifies a `request` to a plugin's own web route. The host does not authenticate such routes. */
  getWebAccess(request: IncomingMessage): WebAccess
  /** Calls `listener` with the name of each stored credential that changes. Returns its disposer. */
  onCredentialChange(listener: (name: string) => void): () => void
  /** The value of the credential `name`, from the credential store or, on a host without one, the launch environment. */
  resolveCredential(name: string, options?: CredentialOptions): Promise<string | undefined>
  /** The current value at `path` in the settings of the host plugin `namespace`. */
  readSetting(namespace: string, path: readonly string[]): unknown
  /** Calls `listener` after the host has booted and after each change of settings. Returns its disposer. */
  onSettingsChange(listener: () => void): () => void
  /** Calls `listener` when a route or its list of models changes. Returns its disposer. */
  onModelsChange(listener: () => void): () => void
  /** Until the disposer is called, agents that start a turn get the individual tools instead of `run_code`. */
  disableCodeMode(): Promise<() => void>
  /** Runs a command to completion in the host's local sandbox. Without a sandbox it runs nothing and returns `undefined`. */
  runSandboxed(request: SandboxRequest): Promise<SandboxResult | undefined>
}

/** The Cordis service `belay`. Each `add…` returns its disposer, so wrap it in `ctx.effect`. */
export interface Belay {
  /** In `observe` mode, decisions are recorded but not enforced. */
  readonly mode: 'enforce' | 'observe'
  readonly storage: Storage
  readonly logger: Logger
  readonly status: StatusRegistry
  readonly host: Host
  addGate(gate: Gate): () => void
  addTool(tool: BelayTool): () => void
  addSubcommand(subcommand: Subcommand): () => void
  /** Registers `describe` for a tool that another plugin provides. */
  describeTool(name: string, describe: ToolDescriber): () => void
  /** Returns the describer that a plugin registered for the tool `name`. Built-in tools have none. */
  getToolDescriber(name: string): ToolDescriber | undefined
  /** Adds a part to `/belay report`, to the `turn-end` notification, and to a headless run's report and exit code. */
  addReportSource(source: ReportSource): () => void
  /** Builds the report of `session` with its sub-agents. Returns `undefined` before its first turn. */
  buildReport(session: Session, language?: Language): Promise<Report | undefined>
  /** Builds the report of stored sessions, which need not be live. Returns `undefined` if none matches `query`. */
  queryReport(query: Omit<ReportRequest, 'sources'>): Promise<Report<LocalizedText> | undefined>
  /** Queues `notification` for the targets of `notify`. Never blocks or throws. */
  sendNotification(notification: Notification): void
  /** Posts `payload` as JSON, with the retries, the flush on exit and the failure log of a notification. */
  postWebhook(url: string, payload: object): void
  /** Ends the current turn of `session`, and tells the user why. In observe mode it only writes an audit record. */
  stopTurn(session: Session, request: StopRequest): void
  listSessions(): readonly Session[]
  /** Returns the user's rules that apply in `session`: those of the config, then those of the project. */
  loadRules(session: Session): Promise<readonly Rule[]>
  /** Evaluates `command` with the installed gates, assuming the worst case and a new session. Does not run it. */
  checkCommand(command: string, workspace: string, shell?: 'bash' | 'pwsh'): Promise<Decision>
}
