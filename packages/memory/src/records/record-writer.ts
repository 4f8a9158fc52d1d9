/** Inserts and deletes records, and keeps the search index and the partition counts consistent. */
import { type Database, redactSecrets } from '@dsh-belay/core-engine/internal'
import { encodePosting, RUN_SLOTS } from '../search/candidates.ts'
import { getDateTerms } from '../search/dates.ts'
import { IndexWriter, removeFromIndex } from '../search/term-index.ts'
import { computeRecordId, type MemoryRecord, type RecordDraft } from '../store/record.ts'
import { tokenize } from '../text/tokenize.ts'

/** A heading, or a short lead-in such as `auth:` or a speaker's name. */
const LABEL = /^#+ (.{1,80})|^([^:：\n,，。]{1,32})(?::\s|：)/
/** Excluded from labels: a single Chinese character matches a query by chance. */
const SINGLE_CHARACTER = /^[^\0-\u0dff]$/u
const QUESTION = /[?？](?!\w)/
const OPTIMIZE_THRESHOLD = 5000

export interface TokenizedRecord {
  record: MemoryRecord
  words: readonly string[]
  labelWords: readonly string[]
  length: number
}

/** Redacts and tokenizes `draft`. This is the slow step, and needs no database lock. */
export function tokenizeRecord(draft: RecordDraft, idPrefix: string): TokenizedRecord {
  const text = redactSecrets(draft.text).toWellFormed()
  const record: MemoryRecord = {
    ...draft,
    id: draft.id ?? computeRecordId(idPrefix, text),
    tier: draft.obsoleteReason ? 'archive' : (draft.tier ?? 'clue'),
    text,
    tags: draft.tags?.map(redactSecrets) ?? [],
    anchors: draft.anchors?.map(redactSecrets) ?? [],
    links: draft.links?.map(redactSecrets) ?? [],
    sources: draft.sources ?? [],
    group: draft.group && redactSecrets(draft.group),
  }
  const label = LABEL.exec(text)?.[0] ?? ''
  const labelTerms = draft.kind === 'page' ? [...new Set(tokenize([label, ...record.tags].join('\n')))] : []
  const labelWords = labelTerms.filter((word) => !SINGLE_CHARACTER.test(word))
  const terms = tokenize([text, ...record.anchors].join('\n'))
  const dates = record.at === undefined ? [] : getDateTerms(record.at)
  return { record, labelWords, words: [...new Set([...terms, ...labelTerms, ...dates])], length: terms.length }
}

/** Only updates `used_at` for a record that already exists. Returns the number of records inserted. */
export function insertRecords(database: Database, partitionId: number, batch: readonly TokenizedRecord[]): number {
  const now = Date.now()
  const index = new IndexWriter(database, partitionId)
  const allocateSlot = createSlotAllocator(database, partitionId)
  const ids = JSON.stringify(batch.map(({ record }) => record.id))
  const touchSql =
    'UPDATE records SET used_at = ? WHERE shelf = ? AND id IN (SELECT value FROM json_each(?)) RETURNING id'
  const existingIds = new Set(database.all<{ id: string }>(touchSql, now, partitionId, ids).map(({ id }) => id))
  let insertedCount = 0
  for (const { record, words, labelWords, length } of batch) {
    if (existingIds.has(record.id)) continue
    existingIds.add(record.id)
    const slot = allocateSlot(record.group)
    const posting = encodePosting(slot, QUESTION.test(record.text))
    database.run(
      `INSERT INTO records (slot, shelf, id, tier, length, tokens, label_tokens, posting, kind, origin, grouping, at,
         used_at, text, tags, anchors, links, sources, obsolete_reason)
       VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
      ...[
        slot,
        partitionId,
        record.id,
        record.tier,
        length,
        index.add(posting, words),
        index.encodeTokens(labelWords),
        posting,
      ],
      ...[record.kind, record.origin, record.group ?? null, record.at ?? null, now, record.text],
      ...[record.tags, record.anchors, record.links, record.sources].map((list) => JSON.stringify(list)),
      record.obsoleteReason ?? null,
    )
    insertedCount++
  }
  index.flush()
  database.run('UPDATE shelves SET records = records + ? WHERE id = ?', insertedCount, partitionId)
  if (insertedCount >= OPTIMIZE_THRESHOLD) database.run(`INSERT INTO postings (postings) VALUES ('optimize')`)
  return insertedCount
}

export function deleteRecord(database: Database, slot: number): void {
  const row = database.get<{ shelf: number; posting: number; tokens: string }>(
    'DELETE FROM records WHERE slot = ? RETURNING shelf, posting, tokens',
    slot,
  )
  if (!row) return
  removeFromIndex(database, row.posting, row.tokens)
  database.run('UPDATE shelves SET records = records - 1 WHERE id = ?', row.shelf)
}

/** The allocator returns the slot after the last one of `group`, or the first slot of a new run. */
function createSlotAllocator(database: Database, partitionId: number): (group: string | undefined) => number {
  const findLastSlot = (where: string, ...values: (string | number)[]) =>
    database.get<{ slot: number }>(`SELECT slot FROM records ${where} ORDER BY slot DESC LIMIT 1`, ...values)?.slot
  const lastOfGroup = new Map<string, number>()
  let lastRun = Math.floor((findLastSlot('') ?? 0) / RUN_SLOTS)
  return (group) => {
    if (group === undefined) return ++lastRun * RUN_SLOTS
    const previous = lastOfGroup.get(group) ?? findLastSlot('WHERE shelf = ? AND grouping = ?', partitionId, group)
    const slot = previous !== undefined && (previous + 1) % RUN_SLOTS !== 0 ? previous + 1 : ++lastRun * RUN_SLOTS
    lastOfGroup.set(group, slot)
    return slot
  }
}
