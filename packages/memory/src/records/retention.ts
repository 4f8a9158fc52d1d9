import type { ProjectMemoryRepository } from './project-repository.ts'
import { deleteRecord } from './record-writer.ts'

const DAY_MS = 86_400_000
/** Exceeds the number of pages that fit in any snapshot. */
export const MAX_HOT_PAGES = 100
const MAX_CLUES = 200_000
/** Bounds the latency of one retention pass. */
const RECORDS_PER_PASS = 500

export interface RetentionPolicy {
  hotDays: number
  archiveDays: number
  maxClues?: number
}

/**
 * Demotes unused records from `hot` to `clue` to `archive`. Deletes the oldest clues beyond `maxClues`, but never a
 * page.
 */
export function applyRetention(
  repository: ProjectMemoryRepository,
  { hotDays, archiveDays, maxClues = MAX_CLUES }: RetentionPolicy,
  now = Date.now(),
) {
  return repository.store.write((database) => {
    const setTier = (tier: string, condition: string, ...values: (string | number)[]) =>
      database.run(
        `UPDATE records SET tier = ? WHERE slot IN (SELECT slot FROM records WHERE ${condition})`,
        tier,
        ...values,
      )
    const unused = `shelf = ? AND tier = ? AND used_at < ? LIMIT ${RECORDS_PER_PASS}`
    const surplus = `shelf = ? AND tier = 'hot' ORDER BY used_at DESC, slot DESC LIMIT -1 OFFSET ${MAX_HOT_PAGES}`
    let demotedCount = 0
    let archivedCount = 0
    // Instructions never expire.
    for (const partitionId of (['pages', 'clues', 'global'] as const).flatMap((each) =>
      repository.getPartitionIds(each),
    )) {
      archivedCount += setTier('archive', unused, partitionId, 'clue', now - archiveDays * DAY_MS)
      demotedCount +=
        setTier('clue', unused, partitionId, 'hot', now - hotDays * DAY_MS) + setTier('clue', surplus, partitionId)
    }
    const excessCount = Math.min(Math.max(repository.count('clues') - maxClues, 0), RECORDS_PER_PASS)
    const oldest = database.all<{ slot: number }>(
      'SELECT slot FROM records WHERE shelf = ? ORDER BY slot LIMIT ?',
      repository.getPartitionIds('clues')[0] ?? null,
      excessCount,
    )
    for (const { slot } of oldest) deleteRecord(database, slot)
    database.run('DELETE FROM sessions WHERE at < ?', now - archiveDays * DAY_MS)
    return { demotedCount, archivedCount, deletedCount: oldest.length }
  })
}
