import type { Database } from '@dsh-belay/core-engine/internal'
import { searchRecords } from '../search/search.ts'
import { computeRecordId, type MemoryRecord, type RecordDraft, type Tier } from '../store/record.ts'
import type { MemoryStore } from '../store/store.ts'
import { deleteRecord, insertRecords, tokenizeRecord } from './record-writer.ts'

/** Global pages belong to no project. */
const NO_PROJECT = ''
const MAX_RECORDS = 2_000_000

const PARTITIONS = ['pages', 'clues', 'global', 'instructions'] as const
export type Partition = (typeof PARTITIONS)[number]
const ID_PREFIXES: Record<Partition, string> = { pages: 'p', clues: 'c', global: 'g', instructions: 'i' }

export interface StoredRecord extends MemoryRecord {
  /** The record's row id, which is also the pagination cursor. */
  slot: number
}

export interface ListOptions {
  partition?: Partition | undefined
  /** `page` includes the global pages. */
  only?: 'hot' | 'page' | 'compaction' | undefined
  /** Ignored when `only` is `hot`. */
  group?: string
  before?: number | undefined
  limit: number
}

type Row = Omit<StoredRecord, 'tags' | 'anchors' | 'links' | 'sources' | 'group' | 'at' | 'obsoleteReason'> & {
  obsolete_reason: string | null
  lists: string
  grouping: string | null
  at: number | null
}

const COLUMNS = `slot, id, kind, tier, origin, text, grouping, at, obsolete_reason,
  '[' || tags || ',' || anchors || ',' || links || ',' || sources || ']' AS lists`
const IN_PARTITIONS = 'shelf IN (SELECT value FROM json_each(?))'

/** Gives access only to one project's pages and clues and, if `sharesGlobal`, to the global pages. */
export class ProjectMemoryRepository {
  readonly store: MemoryStore
  readonly project: string
  readonly sharesGlobal: boolean

  constructor(store: MemoryStore, project: string, sharesGlobal = false) {
    this.store = store
    this.project = project
    this.sharesGlobal = sharesGlobal
  }

  /** Inserts `drafts` atomically and in order. Returns each draft's id and the number of new records. */
  addAll(drafts: Partial<Record<Partition, readonly RecordDraft[]>>, onProgress?: (tokenizedCount: number) => void) {
    let tokenizedCount = 0
    const batches = PARTITIONS.map((partition) => ({
      partition,
      batch: (drafts[partition] ?? []).map((draft) => {
        onProgress?.(++tokenizedCount)
        return tokenizeRecord(draft, ID_PREFIXES[partition])
      }),
    })).filter(({ batch }) => batch.length > 0)
    const added = this.store.write((database) =>
      batches.reduce(
        (sum, { partition, batch }) =>
          sum + insertRecords(database, this.#ensurePartitionCapacity(database, partition, batch.length), batch),
        0,
      ),
    )
    return { ids: batches.flatMap(({ batch }) => batch.map(({ record }) => record.id)), added }
  }

  add(partition: Partition, draft: RecordDraft): { id: string; isNew: boolean } {
    const { ids, added } = this.addAll({ [partition]: [draft] })
    return { id: ids[0] as string, isNew: added > 0 }
  }

  /** The ids of the best matches, best first. */
  rank(query: string, limit: number, partition?: Partition): string[] {
    return this.store.use((database) => {
      const partitions = this.#listPartitions(database, partition)
      const records = partitions.reduce((sum, { records }) => sum + records, 0)
      return searchRecords(database, { ids: partitions.map(({ id }) => id), records }, query, limit).map(({ id }) => id)
    })
  }

  search(query: string, limit: number, partition?: Partition): StoredRecord[] {
    return this.getAll(this.rank(query, limit, partition))
  }

  get(id: string): StoredRecord | undefined {
    return this.getAll([id])[0]
  }

  /** Returns the records in the order of `ids`, omitting those that do not exist. */
  getAll(ids: readonly string[]): StoredRecord[] {
    if (ids.length === 0) return []
    const found = this.#select(`${IN_PARTITIONS} AND id IN (SELECT value FROM json_each(?))`, JSON.stringify(ids))
    const byId = new Map(found.map((record) => [record.id, record]))
    return ids.flatMap((id) => byId.get(id) ?? [])
  }

  /** Sorts newest first or, if `only` is `hot`, by last use. */
  list({ partition, only, group, before = Number.MAX_SAFE_INTEGER, limit }: ListOptions): StoredRecord[] {
    if (only === 'hot')
      return this.#select(
        `${IN_PARTITIONS} AND tier = 'hot' AND kind != 'instruction' ORDER BY used_at DESC, slot DESC LIMIT ?`,
        limit,
      )
    const sql = `SELECT ${COLUMNS} FROM records WHERE shelf = ? AND slot < ? ${only === 'compaction' ? `AND kind = 'compaction'` : ''}
      ${group === undefined ? '' : 'AND grouping = ?'} ORDER BY slot DESC LIMIT ?`
    return this.store
      .use((database) =>
        this.#listPartitions(database, partition)
          .filter(({ partition }) => only !== 'page' || partition === 'pages' || partition === 'global')
          .flatMap(({ id }) => database.all<Row>(sql, id, before, ...(group === undefined ? [] : [group]), limit)),
      )
      .sort((a, b) => b.slot - a.slot)
      .slice(0, limit)
      .map(toRecord)
  }

  /** Yields all records, oldest first, reading them in batches. */
  *iterateRecords(): Generator<StoredRecord> {
    const readBatch = (afterSlot: number) =>
      this.#select(`+${IN_PARTITIONS} AND slot > ? ORDER BY slot LIMIT 1000`, afterSlot)
    for (let batch = readBatch(0); batch.length > 0; batch = readBatch(batch.at(-1)?.slot ?? 0)) yield* batch
  }

  count(partition: Partition): number {
    return this.store.use((database) => this.#listPartitions(database, partition)[0]?.records ?? 0)
  }

  /** Sets `used_at` to `now`, which postpones demotion. */
  touch(records: readonly StoredRecord[], now = Date.now()): void {
    if (records.length === 0) return
    this.store.write((database) => {
      for (const { slot } of records) database.run('UPDATE records SET used_at = ? WHERE slot = ?', now, slot)
    })
  }

  updateTier(record: StoredRecord, { tier, links = [] }: { tier: Tier; links?: readonly string[] }): void {
    const allLinks = JSON.stringify([...new Set([...record.links, ...links])])
    this.store.write((database) =>
      database.run('UPDATE records SET tier = ?, links = ? WHERE slot = ?', tier, allLinks, record.slot),
    )
  }

  /** Archives `records` as no longer true. */
  markObsolete(records: readonly StoredRecord[], reason: string): void {
    this.store.write((database) => {
      for (const { slot } of records)
        database.run(`UPDATE records SET tier = 'archive', obsolete_reason = ? WHERE slot = ?`, reason, slot)
    })
  }

  /** Like `add`, but an obsolete record with the same text becomes current again. */
  addCurrent(partition: Partition, draft: RecordDraft): { id: string; isNew: boolean } {
    return this.store.write((database) => {
      const { id, isNew } = this.add(partition, draft)
      const record = isNew ? undefined : this.get(id)
      if (!record?.obsoleteReason) return { id, isNew }
      const sql = 'UPDATE records SET tier = ?, obsolete_reason = NULL WHERE slot = ?'
      database.run(sql, draft.tier ?? 'clue', record.slot)
      return { id, isNew: true }
    })
  }

  /** The standing instructions in force, oldest first. */
  listInstructions(): StoredRecord[] {
    const sql = `SELECT ${COLUMNS} FROM records
      WHERE shelf = (SELECT id FROM shelves WHERE project = ? AND holds = 'instructions') AND obsolete_reason IS NULL
      ORDER BY slot`
    return this.store.use((database) => database.all<Row>(sql, this.project)).map(toRecord)
  }

  /** The pages that were derived from the prompt `id`. */
  listDependents(id: string): StoredRecord[] {
    return this.#select(`${IN_PARTITIONS} AND sources != '[]' AND ? IN (SELECT value FROM json_each(sources))`, id)
  }

  /** Whether the user has deleted a clue with the text of `draft`. */
  isDeletedClue(draft: RecordDraft): boolean {
    const id = computeRecordId(ID_PREFIXES.clues, draft.text)
    const sql = 'SELECT 1 FROM deleted_records WHERE project = ? AND id = ?'
    return this.store.use((database) => database.get(sql, this.project, id) !== undefined)
  }

  /** Erases `records` from the database file, the search index and the write-ahead log. */
  deleteRecords(records: readonly StoredRecord[]): void {
    this.store.use((database) => {
      database.runDurableTransaction(() => {
        for (const { slot, id } of records) {
          deleteRecord(database, slot)
          database.run('INSERT OR IGNORE INTO deleted_records VALUES (?, ?)', this.project, id)
        }
      })
      database.truncateWal()
    })
  }

  getPartitionIds(partition?: Partition): number[] {
    return this.store.use((database) => this.#listPartitions(database, partition).map(({ id }) => id))
  }

  #ensurePartitionCapacity(database: Database, partition: Partition, additionalCount: number): number {
    const { id, records } = database.get(
      'INSERT INTO shelves (project, holds) VALUES (?, ?) ON CONFLICT DO UPDATE SET records = records RETURNING *',
      partition === 'global' ? NO_PROJECT : this.project,
      partition,
    ) as { id: number; records: number }
    if (records + additionalCount <= MAX_RECORDS) return id
    throw new Error(
      `The project has ${records} ${partition}; the maximum is ${MAX_RECORDS}. Delete some with \`belay memory forget\`.`,
    )
  }

  #listPartitions(database: Database, only?: Partition): { id: number; partition: Partition; records: number }[] {
    return database
      .all<{ id: number; partition: Partition; records: number }>(
        'SELECT id, holds AS partition, records FROM shelves WHERE project IN (?, ?)',
        this.project,
        this.sharesGlobal ? NO_PROJECT : this.project,
      )
      .filter(({ partition }) => !only || partition === only)
  }

  #select(where: string, value: string | number): StoredRecord[] {
    const sql = `SELECT ${COLUMNS} FROM records WHERE ${where}`
    return this.store
      .use((database) => database.all<Row>(sql, JSON.stringify(this.getPartitionIds()), value))
      .map(toRecord)
  }
}

function toRecord({ lists, grouping, at, obsolete_reason, ...row }: Row): StoredRecord {
  const [tags, anchors, links, sources] = JSON.parse(lists)
  return {
    ...row,
    tags,
    anchors,
    links,
    sources,
    obsoleteReason: obsolete_reason ?? undefined,
    group: grouping ?? undefined,
    at: at ?? undefined,
  }
}
