import { toSingleLine } from '@dsh-belay/core-engine/internal'
import { isRelevant } from '../search/overlap.ts'
import { formatProvenance, formatRecordLine } from '../store/record.ts'
import type { ProjectMemoryRepository, StoredRecord } from './project-repository.ts'

const MAX_RELATED = 3
const MAX_LINKED_LENGTH = 140

/** Formats `record` with up to `maxLinks` linked records and the most closely related pages. */
export function describeRecord(
  repository: ProjectMemoryRepository,
  record: StoredRecord,
  body = record.text,
  maxLinks = 60,
): string[] {
  const formatValues = (name: string, values: readonly string[]) =>
    values.length > 0 ? [`${name}: ${toSingleLine(values.join(', '), 600)}`] : []
  const formatRecords = (name: string, records: readonly StoredRecord[]) =>
    records.length > 0 ? [`${name}:`, ...records.map((other) => formatRecordLine(other, MAX_LINKED_LENGTH))] : []
  const related = repository
    .search(record.text, MAX_RELATED + 1, 'pages')
    .filter(({ id, text }) => id !== record.id && !record.links.includes(id) && isRelevant(record.text, text))
  const omittedCount = record.links.length - maxLinks
  return [
    `[${toSingleLine(record.id, 200)}] (${formatProvenance(record)}; ${record.tier})`,
    body,
    ...formatValues(record.kind === 'page' ? 'Tags' : 'Keywords', record.tags),
    ...formatValues('Anchors', record.anchors),
    ...formatRecords('Links', repository.getAll(record.links.slice(0, maxLinks))),
    ...(omittedCount > 0 ? [`… and ${omittedCount} more, which a search finds.`] : []),
    ...formatRecords('Related', related.slice(0, MAX_RELATED)),
  ]
}
