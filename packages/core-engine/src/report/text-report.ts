import { createRevertMessage } from '../checkpoints/revert/messages.ts'
import { formatMessage } from '../messages/catalog.ts'
import type { Language, Message } from '../model/message.ts'
import type { AttentionItem, Report } from '../model/report.ts'
import type { Severity } from '../model/status.ts'
import { toSingleLine } from '../util/text.ts'
import { createReportMessage } from './messages.ts'
import {
  formatFilesTitle,
  formatLineCounts,
  formatReportSubject,
  limitLines,
  listReportFacts,
} from './report-outline.ts'

const MAX_ITEMS_PER_KIND = 3
const MAX_FILES = 8
const MAX_SECTION_LINES = 5
const MAX_LINE_LENGTH = 110
const MAX_ATTENTION_LENGTH = 400

type Colorize = (severity: Severity, text: string) => string

/** Formats `report` for one screen. The Markdown and HTML formats have the lines that it omits. */
export function formatTextReport(
  report: Report,
  colorize: Colorize = (_severity, text) => text,
  language: Language = 'en',
): string[] {
  const translate = (message: Message) => formatMessage(message, language)
  const { attention, files, sections } = report
  const facts = listReportFacts(report, language)
  const labelWidth = Math.max(...facts.map(({ label }) => label.length))
  const formatBlock = (title: string, lines: readonly string[], maxLines: number) =>
    lines.length > 0
      ? [title, ...limitLines(lines, maxLines, language).map((line) => `  ${toSingleLine(line, MAX_LINE_LENGTH)}`)]
      : []
  const fileLines = files.map(
    (file) => `${translate(createRevertMessage(`change-kind.${file.kind}`))} ${file.path} ${formatLineCounts([file])}`,
  )
  const blocks = [
    [
      colorize(
        'muted',
        translate(createReportMessage('report.title', { subject: formatReportSubject(report, language) })),
      ),
    ],
    attention.length > 0
      ? [
          colorize('danger', translate(createReportMessage('report.attention', { count: attention.length }))),
          ...formatAttention(attention, language),
        ]
      : [colorize('good', translate(createReportMessage('report.no-attention')))],
    facts.map(({ label, value, isCommand }) => {
      return `${label.padEnd(labelWidth)}  ${isCommand ? value : toSingleLine(value, MAX_LINE_LENGTH)}`
    }),
    [
      ...formatBlock(formatFilesTitle(files, language), fileLines, MAX_FILES),
      ...sections.flatMap(({ title, lines }) => formatBlock(title, lines, MAX_SECTION_LINES)),
    ],
  ]
  return blocks.filter((lines) => lines.length > 0).flatMap((lines, index) => (index > 0 ? ['', ...lines] : lines))
}

/** Formats the ending and what needs the user, for a headless run's stderr and for the `turn-end` notification. */
export function formatShortReport({ ending, status, files, sections, facts, attention }: Report): string {
  const summary = [
    ending,
    status && `status ${status}`,
    files.length > 0 && formatFilesTitle(files),
    sections.find(({ title }) => title.startsWith('Refused'))?.title.toLowerCase(),
    ...facts
      .filter(({ value }) => !value.startsWith('belay '))
      .map(({ label, value }) => `${label.toLowerCase()} ${value}`),
  ]
  return [summary.filter(Boolean).join('; '), ...formatAttention(attention)].join('\n')
}

/** Limits each kind separately, so that many approvals cannot hide a stop. */
function formatAttention(items: readonly AttentionItem<string>[], language: Language = 'en'): string[] {
  return [...Map.groupBy(items, ({ kind }) => kind)].flatMap(([kind, group]) => {
    const omittedCount = group.length - MAX_ITEMS_PER_KIND
    const listCommand = kind === 'approval' ? 'belay allow --list' : 'belay report --format markdown'
    const omitted = {
      text: formatMessage(createReportMessage('report.more-of-kind', { count: omittedCount }), language),
      command: listCommand,
    }
    return [...group.slice(0, MAX_ITEMS_PER_KIND), ...(omittedCount > 0 ? [omitted] : [])].flatMap(
      ({ text, command }) => [
        `  ! ${toSingleLine(text, MAX_ATTENTION_LENGTH)}`,
        ...(command ? [`      ${toSingleLine(command, MAX_ATTENTION_LENGTH)}`] : []),
      ],
    )
  })
}
