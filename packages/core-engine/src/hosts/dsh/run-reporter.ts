import type { Context } from '@deepseek-ai/cordis'
import type { Language } from '../../model/message.ts'
import type { Report, ReportSource } from '../../model/report.ts'
import { getRootSession, type Session } from '../../model/session.ts'
import type { LocalizedText } from '../../model/status.ts'
import type { Notifier } from '../../notifications/notifier.ts'
import { buildLocalizedReport, buildReport, type ReportRequest } from '../../report/build-report.ts'
import { createCoreReportSources } from '../../report/core-sources.ts'
import { formatShortReport } from '../../report/text-report.ts'
import type { Storage } from '../../storage/storage.ts'
import type { Logger } from '../../util/logger.ts'
import { escapeControlCharacters, getErrorMessage, toSingleLine } from '../../util/text.ts'
import { isHeadlessRun } from './headless.ts'

interface RunReporterDependencies {
  mode: 'enforce' | 'observe'
  storage: Storage
  notifier: Notifier
  logger: Logger
}

/** Builds reports in the host: for `/belay report`, for the `turn-end` notification, and for a headless run's end. */
export class RunReporter {
  readonly sources: Set<ReportSource>
  readonly #ctx: Context
  readonly #dependencies: RunReporterDependencies
  readonly #pendingReports = new Set<Promise<unknown>>()
  #headlessRun: { startedAt: number; report: Promise<Report | undefined> } | undefined

  constructor(ctx: Context, dependencies: RunReporterDependencies) {
    this.#ctx = ctx
    this.#dependencies = dependencies
    this.sources = new Set(createCoreReportSources(dependencies.storage))
  }

  buildReport(
    session: Session,
    { since, language }: { since?: number; language?: Language | undefined } = {},
  ): Promise<Report | undefined> {
    const request = { directory: session.places.workspace, sessionId: getRootSession(session).id, since }
    return buildReport(this.#dependencies.storage, { ...request, sources: this.sources }, language)
  }

  queryReport(query: Omit<ReportRequest, 'sources'>): Promise<Report<LocalizedText> | undefined> {
    return buildLocalizedReport(this.#dependencies.storage, { ...query, sources: this.sources })
  }

  /** Call when a turn ends. It reads the sources at once, because a headless host unloads their plugins next. */
  reportTurn(session: Session, turnStartedAt: number): void {
    const { notifier, logger } = this.#dependencies
    const isHeadless = isHeadlessRun(this.#ctx)
    if (!isHeadless && !notifier.hasTarget('turn-end')) return
    // A headless run can have several turns, and its report covers all of them.
    const startedAt = this.#headlessRun?.startedAt ?? turnStartedAt
    const report = this.buildReport(session, { since: startedAt }).catch((error) => {
      logger.warn(`the report could not be built: ${getErrorMessage(error)}`)
      return undefined
    })
    if (isHeadless) this.#headlessRun = { startedAt, report }
    const pending = report.then((built) => {
      this.#pendingReports.delete(pending)
      const text = built ? formatShortReport(built) : 'No report is available.'
      notifier.send({ event: 'turn-end', session, text, command: `belay report --session ${session.id}` })
    })
    this.#pendingReports.add(pending)
  }

  /** Waits for the reports in progress. After a headless run, prints its report and sets the exit code. */
  async close(): Promise<void> {
    await Promise.all(this.#pendingReports)
    const report = await this.#headlessRun?.report
    if (!report) return
    const failure = this.#dependencies.mode === 'enforce' && report.attention.find(({ failsRun }) => failsRun)
    const lines = [
      `Belay report: ${formatShortReport(report)}`,
      `Details: belay report --session ${report.rootSessionIds[0]}`,
      ...(failure ? [`Exit code 1: ${toSingleLine(failure.text, 200)}`] : []),
    ]
    process.stderr.write(`${escapeControlCharacters(lines.join('\n'))}\n`)
    // DSH assigns its own exit code after the plugins are disposed.
    process.once('exit', (code) => {
      if (failure && code === 0) process.exitCode = 1
    })
  }
}
