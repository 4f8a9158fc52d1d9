import type { Command } from 'commander'
import type { ReportSource } from '../model/report.ts'
import { buildReport } from '../report/build-report.ts'
import { createCoreReportSources } from '../report/core-sources.ts'
import { formatHtmlReport } from '../report/html-report.ts'
import { formatMarkdownReport } from '../report/markdown-report.ts'
import { serializeReport } from '../report/serialize-report.ts'
import { formatTextReport } from '../report/text-report.ts'
import type { CliContext } from './cli.ts'
import { parseTime } from './time-option.ts'

interface ReportOptions {
  session?: string
  since?: string
  format: 'text' | 'markdown' | 'html'
}

export function registerReportCommand(program: Command, cli: CliContext): void {
  const command = program.command('report')
  command
    .description('show what happened in the last session, starting with what needs you')
    .addOption(command.createOption('--session <id>', 'this session, with its sub-agents').conflicts('since'))
    .option('--since <time>', "this workspace's sessions since a date, a time or a duration such as 8h")
    .addOption(
      command.createOption('--format <format>', 'the output').choices(['text', 'markdown', 'html']).default('text'),
    )
    .action((options: ReportOptions) => printReport(cli, options))
}

async function printReport(cli: CliContext, { session, since, format }: ReportOptions): Promise<void> {
  const directory = cli.directories.workspace
  const selector = { directory, sessionId: session?.trim(), since: since === undefined ? undefined : parseTime(since) }
  const sources: ReportSource[] = [...createCoreReportSources(cli.storage), ...(await cli.loadReportSources())]
  const report = await buildReport(cli.storage, { ...selector, sources, includeDiffs: format === 'html' && !cli.json })
  if (!report && session !== undefined) throw new Error(`No session has the id "${session}".`)
  if (!report)
    return cli.printReport(null, () => `No session is recorded in ${directory}${since ? ` since ${since}` : ''}.`)
  cli.printReport(serializeReport(report), () => {
    if (format === 'html') return formatHtmlReport(report)
    return format === 'markdown'
      ? formatMarkdownReport(report)
      : formatTextReport(report, (...args) => cli.colorize(...args))
  })
}
