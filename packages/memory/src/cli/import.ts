import { getErrorMessage, redactSecrets, toSingleLine, UsageError } from '@dsh-belay/core-engine/internal'
import type { ProjectMemoryRepository } from '../records/project-repository.ts'
import { KINDS, type RecordDraft, TIERS } from '../store/record.ts'

const MAX_TEXT_LENGTH = 1_000_000
const MAX_ID_LENGTH = 200
const ISO_DATE = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d:?\d\d)?)?$/
/** Smaller timestamps are read as seconds. As seconds this is the year 5138; as milliseconds, 1973. */
const MIN_TIMESTAMP_MS = 1e11
const MAX_TIMESTAMP_MS = 253_402_300_799_999

type ImportedDraft = RecordDraft & { id: string }

/** Imports `jsonLines` atomically. Skips a record whose id is already stored with the same text. */
export function importLines(
  repository: ProjectMemoryRepository,
  jsonLines: string,
  onProgress: (recordCount: number) => void,
) {
  const lineNumberById = new Map<string, number>()
  const drafts: ImportedDraft[] = []
  const createLineError = (line: number | undefined, reason: string) =>
    new UsageError(`Line ${line}: ${reason}. Nothing was imported.`)
  for (const [index, line] of jsonLines.split(/\r\n?|\n/).entries()) {
    if (!line.trim()) continue
    try {
      const draft = parseLine(line)
      if (lineNumberById.has(draft.id))
        throw new Error(`id ${formatValue(draft.id)} is already used on line ${lineNumberById.get(draft.id)}`)
      lineNumberById.set(draft.id, index + 1)
      drafts.push(draft)
    } catch (error) {
      throw createLineError(index + 1, getErrorMessage(error))
    }
  }
  const stored = new Map(repository.getAll([...lineNumberById.keys()]).map(({ id, text }) => [id, text]))
  const conflict = drafts.find(
    ({ id, text }) => stored.has(id) && stored.get(id) !== redactSecrets(text).toWellFormed(),
  )
  if (conflict)
    throw createLineError(
      lineNumberById.get(conflict.id),
      `id ${formatValue(conflict.id)} already holds another text; forget it first, or use a new id`,
    )

  const newDrafts = drafts.filter(({ id }) => !stored.has(id))
  const pages = newDrafts.filter(({ kind }) => kind === 'page')
  repository.addAll({ pages, clues: newDrafts.filter(({ kind }) => kind !== 'page') }, onProgress)
  return { importedCount: newDrafts.length, skippedCount: stored.size }
}

function parseLine(line: string): ImportedDraft {
  let fields: unknown
  try {
    fields = JSON.parse(line)
  } catch {
    throw new Error('not valid JSON; each line must be one object, such as {"id": "a", "text": "A note"}')
  }
  if (typeof fields !== 'object' || !fields || Array.isArray(fields)) throw new Error('not a JSON object')
  const {
    id,
    text,
    group,
    at: timestamp,
    kind,
    tier,
    tags,
    links,
    anchors,
    obsolete,
  } = fields as Record<string, unknown>
  if (typeof text !== 'string' || !text.trim()) throw new Error('"text" must be a string that is not empty')
  if (text.length > MAX_TEXT_LENGTH)
    throw new Error(`"text" is over ${MAX_TEXT_LENGTH.toLocaleString('en')} characters`)
  return {
    id: parseIdentifier('id', id),
    text,
    origin: 'import',
    group: isBlank(group) ? undefined : parseIdentifier('group', group),
    at: isBlank(timestamp) ? undefined : parseTimestamp(timestamp),
    // Accepts the values that `export` writes, and ignores other tools' values in fields of the same name.
    kind: KINDS.find((known) => known === kind) ?? 'page',
    tier: TIERS.find((known) => known === tier) ?? 'clue',
    tags: filterStrings(tags),
    links: filterStrings(links),
    anchors: filterStrings(anchors),
    obsoleteReason: typeof obsolete === 'string' && obsolete ? redactSecrets(obsolete) : undefined,
  }
}

function isBlank(value: unknown): boolean {
  return value === undefined || value === null || value === ''
}

function parseIdentifier(field: string, value: unknown): string {
  const name = Number.isSafeInteger(value) ? String(value) : value
  if (typeof name === 'string' && name && name.length <= MAX_ID_LENGTH) return name
  throw new Error(`"${field}" must be a whole number or a string of 1 to ${MAX_ID_LENGTH} characters`)
}

/** Parses a time without a zone as UTC, so that the result does not depend on the machine. */
function parseTimestamp(value: unknown): number {
  if (typeof value === 'number' && value >= 0 && value <= MAX_TIMESTAMP_MS) {
    return Math.round(value < MIN_TIMESTAMP_MS ? value * 1000 : value)
  }
  const [, date, time = '00:00', zone = 'Z'] = ISO_DATE.exec(String(value).trim().replaceAll('/', '-')) ?? []
  const timestamp = Date.parse(`${date}T${time}${zone}`)
  // Date.parse rolls 30 February over into March.
  if (date && !Number.isNaN(timestamp) && new Date(date).toISOString().startsWith(date)) return timestamp
  throw new Error(`"at" is ${formatValue(value)}; write it as 2026-03-14, 2026-03-14T09:30:00Z or a Unix time`)
}

function filterStrings(value: unknown): string[] {
  return Array.isArray(value) ? value.filter((item) => typeof item === 'string') : []
}

function formatValue(value: unknown): string {
  return toSingleLine(JSON.stringify(value), 80)
}
