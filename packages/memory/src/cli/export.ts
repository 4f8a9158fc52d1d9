import { escapeControlCharacters, formatCodeBlock, toSingleLine } from '@dsh-belay/core-engine/internal'
import type { StoredRecord } from '../records/project-repository.ts'
import { formatProvenance } from '../store/record.ts'

/** Serializes a record in the format that `belay memory import` reads. */
export function toJson({
  id,
  text,
  group,
  at,
  kind,
  tier,
  origin,
  tags,
  anchors,
  links,
  obsoleteReason,
}: StoredRecord) {
  return {
    id,
    text,
    group,
    at: at === undefined ? at : new Date(at).toISOString(),
    kind,
    tier,
    origin,
    tags,
    anchors,
    links,
    obsolete: obsoleteReason,
  }
}

/** Fences `record.text`, so that its markup is not rendered. */
export function toMarkdown(record: StoredRecord): string {
  const escapeMarkdown = (text: string) => toSingleLine(text, 200).replace(/[\\`*_<>[\]!#|]/g, '\\$&')
  const lists = { Tags: record.tags, Anchors: record.anchors, Links: record.links }
  return [
    `## ${escapeMarkdown(record.id)}\n`,
    `- ${formatProvenance(record)}; ${record.tier}`,
    ...Object.entries(lists).flatMap(([name, values]) =>
      values.length > 0 ? `- ${name}: ${values.map(escapeMarkdown).join(', ')}` : [],
    ),
    `\n${formatCodeBlock(escapeControlCharacters(record.text), 'text')}\n`,
  ].join('\n')
}
