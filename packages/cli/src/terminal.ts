import { once } from 'node:events'
import { existsSync, statSync } from 'node:fs'
import { createRequire } from 'node:module'
import { styleText } from 'node:util'
import type { SessionDirectories } from '@dsh-belay/core-engine/api'
import type { ReportSource } from '@dsh-belay/core-engine/internal'
import {
  type CliContext,
  escapeControlCharacters,
  resolveSessionDirectories,
  type Severity,
  Storage,
  toPrintableJson,
  toSingleLine,
  UsageError,
} from '@dsh-belay/core-engine/internal'
import { processBatch } from './batch.ts'
import { PACKAGES } from './packages.ts'
import { Profile } from './profile/profile.ts'
import { findGuardedProfileName } from './profile/selection.ts'

export interface GlobalOptions {
  json?: boolean
  cwd?: string
  profile?: string
}

const require = createRequire(import.meta.url)
const COLORS = { good: 'green', warning: 'yellow', danger: 'red', muted: 'dim' } as const
const CLEAR_LINE = '\r\u001b[K'

/** The `CliContext` that every package's commands print through. */
export class Terminal implements CliContext {
  readonly #options: () => GlobalOptions
  /** A random delimiter for colored text. Only `printReport` converts it to escape codes, so data cannot inject colors. */
  readonly #marker = `\ue000${Math.random().toString(36).slice(2)}`
  readonly #markedText = new RegExp(`${this.#marker}(\\w+):(.*?)${this.#marker}`, 'gs')
  #directories: SessionDirectories | undefined
  #defaultProfile: string | undefined
  #storage: Storage | undefined
  #showsProgress = false

  constructor(options: () => GlobalOptions) {
    this.#options = options
  }

  get json(): boolean {
    return this.#options().json ?? false
  }

  get profile(): string {
    const { profile } = this.#options()
    if (profile !== undefined) return profile
    this.#defaultProfile ??= findGuardedProfileName(this.directories.dshHome)
    return this.#defaultProfile
  }

  get hasProfileOption(): boolean {
    return this.#options().profile !== undefined
  }

  /** A terminal with the same options, for another profile. The caller closes it. */
  forProfile(profile: string): Terminal {
    return new Terminal(() => ({ ...this.#options(), profile }))
  }

  get dshProfile(): Profile {
    return new Profile(this.directories.dshHome, this.profile)
  }

  get directories(): SessionDirectories {
    if (this.#directories) return this.#directories
    const { cwd = '.' } = this.#options()
    if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory())
      throw new UsageError(`--cwd: ${cwd} is not a directory`)
    this.#directories = resolveSessionDirectories(cwd)
    return this.#directories
  }

  get storage(): Storage {
    this.#storage ??= new Storage(this.directories.store)
    return this.#storage
  }

  loadSettings(name: string): Promise<unknown> {
    return this.dshProfile.readSettings(name)
  }

  async loadReportSources(): Promise<ReportSource[]> {
    const packages = PACKAGES.filter(
      ({ name, hasReportSource }) => hasReportSource && existsSync(`${this.storage.root}/${name}.db`),
    )
    const entries = await Promise.all(packages.map(({ load }) => load()))
    return entries.flatMap((entry) => entry.createReportSource?.(this) ?? [])
  }

  printReport(data: unknown, formatText: () => string | readonly string[]): void {
    this.#clearProgress()
    const output = this.json
      ? toPrintableJson(data)
      : this.#applyColors(escapeControlCharacters([formatText()].flat().join('\n')))
    if (output !== '') process.stdout.write(`${output}\n`)
  }

  async writeLine(line: string): Promise<void> {
    this.#clearProgress()
    if (!process.stdout.write(`${line}\n`)) await once(process.stdout, 'drain')
  }

  colorize(severity: Severity, text: string): string {
    return process.stdout.isTTY ? `${this.#marker}${severity}:${text}${this.#marker}` : text
  }

  formatTable(rows: readonly (readonly string[])[]): string[] {
    const getDisplayWidth = (cell: string) => measureWidth(cell.replace(this.#markedText, '$2'))
    const widths: number[] = []
    for (const row of rows) {
      for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, getDisplayWidth(cell))
    }
    const padCell = (cell: string, column: number) => cell + ' '.repeat((widths[column] ?? 0) - getDisplayWidth(cell))
    return rows.map((row) => row.map(padCell).join('  ').trimEnd())
  }

  showProgress(text: string): void {
    if (!process.stderr.isTTY) return
    this.#showsProgress = true
    process.stderr.write(CLEAR_LINE + toSingleLine(text, (process.stderr.columns || 80) - 1))
  }

  runBatch(...[handleLine, onChunk]: Parameters<CliContext['runBatch']>): Promise<void> {
    return processBatch(process.stdin, { handleLine, onChunk, write: (lines) => this.writeLine(lines) })
  }

  close(): void {
    this.#clearProgress()
    this.#storage?.close()
  }

  #applyColors(text: string): string {
    return text.replace(this.#markedText, (_marked, severity: Severity, inner: string) =>
      styleText(COLORS[severity], inner),
    )
  }

  #clearProgress(): void {
    if (this.#showsProgress) process.stderr.write(CLEAR_LINE)
    this.#showsProgress = false
  }
}

/** Loads string-width only for non-ASCII `text`, because its Unicode tables take tens of milliseconds to set up. */
function measureWidth(text: string): number {
  if (/^[ -~]*$/.test(text)) return text.length
  return (require('string-width') as typeof import('string-width')).default(text)
}
