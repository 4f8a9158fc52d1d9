import { localizeRuleTitle, localizeStoredReasons, localizeStoredSummary } from '../messages/reasons.ts'
import { localizeRecognizedText } from '../messages/recognize.ts'
import type { DetailBlock, LocalizedText, PaneItem } from '../model/status.ts'
import type { AuditRecord } from '../storage/audit-log.ts'
import type { Badge, TimelineLabels } from './timeline-labels.ts'

/** The record types that state whether a call may run. Any other type states what became of it. */
const DECISION_TYPES = new Set(['ask', 'answer', 'deny', 'override', 'observe'])
const ERASED_TITLE = { en: '(erased)', zh: '（已抹除）' }

const isDecision = ({ type }: AuditRecord) => DECISION_TYPES.has(type)

/** Creates the row of `firstRecord`. `records` are all the records of its call, newest first. */
export function createTimelineRow(
  firstRecord: AuditRecord,
  records: readonly AuditRecord[],
  labels: TimelineLabels,
): PaneItem {
  const { seq, at, session } = firstRecord
  const oldestData = records.findLast(({ data }) => data)?.data
  const reasons = records.map(({ data }) => localizeStoredReasons(data)).find(({ length }) => length > 0) ?? []
  const rule = records.findLast((record) => record.rule)?.rule
  const ruleTitle = rule && localizeRuleTitle(rule)
  const summary = oldestData ? stripListMarkers(localizeStoredSummary(oldestData)) : ERASED_TITLE
  // The summary of a record without a call is a sentence, not a command, so the rule's title heads it.
  const headline = !firstRecord.call && typeof ruleTitle === 'object' ? ruleTitle : undefined
  const subtitleLines = [...(headline ? [summary] : []), ...reasons.map(({ text }) => text)]
  const findingLabels = Object.entries((oldestData?.labels ?? {}) as Record<string, string>)
  const via = records.find(({ data }) => data?.via)?.data?.via
  return {
    id: String(seq),
    at,
    session,
    title: headline ?? summary,
    ...(subtitleLines.length > 0 && { subtitle: joinLines(subtitleLines) }),
    badges: [
      ...createEventBadges(records.find(isDecision), labels),
      ...createEventBadges(
        records.find((record) => !isDecision(record)),
        labels,
      ),
      ...(via ? [labels.createViaBadge(String(via))] : []),
      ...(ruleTitle && !headline ? [{ text: ruleTitle }] : []),
      ...findingLabels.flatMap(([name, value]) => labels.createFindingBadges(name, value)),
    ],
  }
}

function createEventBadges(record: AuditRecord | undefined, labels: TimelineLabels): Badge[] {
  if (!record) return []
  const badges = labels.createBadges(String(record.data?.answer ?? record.type))
  return record.verdict === 'deny' ? badges.map((badge) => ({ tone: 'danger', ...badge })) : badges
}

function stripListMarkers(text: LocalizedText): LocalizedText {
  const strip = (lines: string) => lines.replace(/^- /gm, '')
  return typeof text === 'string' ? strip(text) : { en: strip(text.en), zh: strip(text.zh) }
}

function joinLines(texts: readonly LocalizedText[]): LocalizedText {
  const joinIn = (language: 'en' | 'zh') =>
    texts.map((text) => (typeof text === 'string' ? text : text[language])).join('\n')
  return { en: joinIn('en'), zh: joinIn('zh') }
}

/** Each block comes from the newest of `records` that has its field. */
export function createTimelineDetail(records: readonly AuditRecord[]): DetailBlock[] {
  const getField = (name: string) => [records.find(({ data }) => data?.[name])?.data?.[name] ?? []].flat().join('\n')
  const effects = getField('effects')
  const blocks: DetailBlock[] = [
    {
      label: { en: 'Effects', zh: '效果' },
      format: 'plain',
      text: effects && joinLines(effects.split('\n').map((effect) => localizeRecognizedText(effect, 'effect.'))),
    },
    { label: { en: 'Affected items', zh: '涉及内容' }, format: 'plain', text: getField('detail') },
    { label: { en: 'Diff', zh: '差异' }, format: 'diff', text: getField('diff') },
    { label: { en: 'Call ID', zh: '调用 ID' }, format: 'plain', text: records[0]?.call ?? '' },
  ]
  return blocks.filter(({ text }) => text !== '')
}
