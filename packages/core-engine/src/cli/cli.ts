import type { Command } from 'commander'
import type { Gate } from '../model/gate.ts'
import type { ReportSource } from '../model/report.ts'
import type { SessionDirectories } from '../model/session.ts'
import type { Severity, StatusField } from '../model/status.ts'
import type { Storage } from '../storage/storage.ts'

/** Invalid usage or input: the command exits with 2. Any other error exits with 1. Only the message is printed. */
export class UsageError extends Error {
  override name = 'UsageError'
}

/** The context that `belay` passes to each package. Read it inside an action, after the options are parsed. */
export interface CliContext {
  /** The workspace directory is the value of `--cwd`. */
  readonly directories: SessionDirectories
  readonly storage: Storage
  readonly json: boolean
  /** The DSH profile whose settings apply. */
  readonly profile: string
  /** Loads the profile's unvalidated `config` for the row `belay-<name>`, or `undefined` if it has none. */
  loadSettings(name: string): Promise<unknown>
  /** Loads the report sources of the plugins that have stored data, whichever profile they are in. */
  loadReportSources(): Promise<ReportSource[]>
  /** Prints `data` under `--json`, and otherwise the lines of `formatText()` with control characters escaped. */
  printReport(data: unknown, formatText: () => string | readonly string[]): void
  /** Writes `line` to stdout unescaped, respecting backpressure. */
  writeLine(line: string): Promise<void>
  /** Colors `text` for `printReport` if stdout is a terminal. */
  colorize(severity: Severity, text: string): string
  /** Aligns `rows` for `printReport`, counting Chinese characters as two columns. */
  formatTable(rows: readonly (readonly string[])[]): string[]
  /** Shows progress on stderr if it is a terminal. */
  showProgress(text: string): void
  /**
   * Calls `handleInput` for each JSON line of stdin and prints one result line, in order, adding `micros`.
   * Prints `{ error }` if the line is not an object or `handleInput` throws a `UsageError`. `onChunk` is called when
   * input has arrived, before its lines are handled.
   */
  runBatch(
    handleInput: (input: Readonly<Record<string, unknown>>) => object | Promise<object>,
    onChunk?: () => void,
  ): Promise<void>
}

export interface Diagnostic {
  level: 'ok' | 'warning' | 'problem'
  text: string
  fix?: string
}

/** The exports of a package's `./commands` entry. */
export interface CliEntry {
  /** Adds the package's commands. `--json`, `--cwd` and `--profile` are already defined. */
  registerCommands?(program: Command, cli: CliContext): void
  /** Creates the gates that `belay check` evaluates. */
  createGates?(cli: CliContext): Promise<readonly Gate[]>
  /** If true, those gates affect the verdict only in a profile that enables the plugin. */
  hasOptInGates?: boolean
  /** Returns the fields for `belay status`, from stored data only. */
  getStatus?(cli: CliContext): Promise<readonly StatusField[]>
  /** Returns optional settings that suit the current workspace, one sentence each, for `belay init`. */
  listSuggestions?(cli: CliContext): Promise<readonly string[]>
  /** Creates the package's source for `belay report`. */
  createReportSource?(cli: CliContext): ReportSource
  /** Sends a test message to each notification target, for `belay doctor --notify`. */
  testNotifications?(cli: CliContext): Promise<readonly Diagnostic[]>
  /** Runs the package's checks for `belay doctor`. */
  runDiagnostics?(cli: CliContext): Promise<readonly Diagnostic[]>
  /** Runs the checks that read all of the package's stored data. The profiles share it, so they run once. */
  runStoreDiagnostics?(cli: CliContext): Promise<readonly Diagnostic[]>
}
