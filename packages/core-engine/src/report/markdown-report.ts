import type { Report } from '../model/report.ts'
import { toSingleLine } from '../util/text.ts'
import {
  formatFilesTitle,
  formatLineCounts,
  limitLines,
  listReportFacts,
  NO_ATTENTION_MESSAGE,
} from './report-outline.ts'

/** Keeps a typical report below the 65,536 characters of a GitHub comment. */
const MAX_LIST_ITEMS = 100
const MAX_LINE_LENGTH = 1000

/** Formats `report` for a pull request. It has no diffs, which the pull request shows, and no workspace path. */
export function formatMarkdownReport(report: Report): string[] {
  const { attention, files, sections } = report
  const formatList = (title: string, items: readonly string[]) =>
    items.length > 0
      ? ['', `### ${escapeMarkdown(title)}`, '', ...limitLines(items, MAX_LIST_ITEMS).map((item) => `- ${item}`)]
      : []
  const attentionItems = attention.map(({ text, command }) =>
    command ? `${escapeMarkdown(text)} → ${formatCodeSpan(command)}` : escapeMarkdown(text),
  )
  const factItems = listReportFacts(report).map(
    ({ label, value, isCommand }) =>
      `**${escapeMarkdown(label)}:** ${isCommand ? formatCodeSpan(value) : escapeMarkdown(value)}`,
  )
  const fileItems = files.map((file) =>
    `${file.kind} ${formatCodeSpan(file.path)} ${formatLineCounts([file])}`.trimEnd(),
  )
  return [
    '## Belay report',
    ...(attention.length > 0 ? formatList('Needs you', attentionItems) : ['', NO_ATTENTION_MESSAGE]),
    ...formatList('Summary', factItems),
    ...formatList(formatFilesTitle(files), fileItems),
    ...sections.flatMap(({ title, lines }) => formatList(title, lines.map(formatCodeSpan))),
  ]
}

function formatCodeSpan(text: string): string {
  const line = toSingleLine(text, MAX_LINE_LENGTH)
  const longestRun = Math.max(0, ...(line.match(/`+/g) ?? []).map((run) => run.length))
  const delimiter = '`'.repeat(longestRun + 1)
  return longestRun > 0 ? `${delimiter} ${line} ${delimiter}` : `${delimiter}${line}${delimiter}`
}

/** Keeps simple code spans. A forge links mentions and issue numbers despite a backslash, so those become code too. */
function escapeMarkdown(text: string): string {
  const special = /(?<!`)`[^`]+`(?!`)|(?<![^\s(])(?:@[\w/-]+|#\d+)(?!`)|[\\`*_[\]<>&|~#$@]|^[-+]/g
  return toSingleLine(text, MAX_LINE_LENGTH).replace(special, (match) => {
    if (match.length === 1) return match === '@' || match === '#' ? `\\${match}&#8203;` : `\\${match}`
    return match.startsWith('`') ? match : `\`${match}\``
  })
}
