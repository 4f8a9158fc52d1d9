/** The content that every format of a report shares. */

import { formatMessage } from '../messages/catalog.ts'
import { recognizeMessage } from '../messages/recognize.ts'
import type { Language } from '../model/message.ts'
import type { Report, ReportFile } from '../model/report.ts'
import { formatInteger } from '../util/text.ts'
import { createReportMessage } from './messages.ts'

export const NO_ATTENTION_MESSAGE = formatMessage(createReportMessage('report.no-attention'))

export function formatReportSubject({ rootSessionIds, scope }: Report, language: Language = 'en'): string {
  const [firstId = ''] = rootSessionIds
  const sessions =
    rootSessionIds.length === 1 ? firstId : createReportMessage('report.sessions', { count: rootSessionIds.length })
  return formatMessage(createReportMessage('report.subject', { sessions, workspace: scope.workspace }), language)
}

/** Translates an ending or a turn status. */
function formatTerm(term: string, language: Language): string {
  return formatMessage(recognizeMessage(term, 'report.term.'), language)
}

/** Lists the labelled lines that follow the attention items. `isCommand` marks a value that the user can run. */
export function listReportFacts(
  report: Report,
  language: Language = 'en',
): { label: string; value: string; isCommand: boolean }[] {
  const createFact = (
    name: 'task' | 'last-task' | 'ending' | 'status' | 'answer' | 'resume',
    value: string | undefined,
  ) =>
    value
      ? [{ label: formatMessage(createReportMessage(`report.${name}`), language), value, isCommand: name === 'resume' }]
      : []
  return [
    ...createFact('task', report.task),
    ...createFact('last-task', report.lastTask),
    ...createFact('ending', report.ending && formatTerm(report.ending, language)),
    ...createFact('status', report.status && formatTerm(report.status, language)),
    ...createFact('answer', report.answer),
    ...report.facts.flatMap((fact) => (fact.value ? { ...fact, isCommand: /^(?:belay|dsh) /.test(fact.value) } : [])),
    ...createFact('resume', report.resumeCommand),
  ]
}

export function formatLineCounts(files: readonly ReportFile[]): string {
  if (files.every(({ addedLines, removedLines }) => addedLines === undefined && removedLines === undefined)) return ''
  const sum = (field: 'addedLines' | 'removedLines') => files.reduce((total, file) => total + (file[field] ?? 0), 0)
  return `+${formatInteger(sum('addedLines'))} -${formatInteger(sum('removedLines'))}`
}

export function formatFilesTitle(files: readonly ReportFile[], language: Language = 'en'): string {
  return `${formatMessage(createReportMessage('report.files', { count: files.length }), language)} ${formatLineCounts(files)}`.trimEnd()
}

/** Returns at most `maxCount` lines, of which the last counts the omitted ones. */
export function limitLines(lines: readonly string[], maxCount: number, language: Language = 'en'): readonly string[] {
  if (lines.length <= maxCount) return lines
  return [
    ...lines.slice(0, maxCount - 1),
    formatMessage(createReportMessage('report.more-lines', { count: lines.length - maxCount + 1 }), language),
  ]
}
