/** Grows the store of one real session to two weeks of heavy use, with 100,000 audit records. */
import { DatabaseSync } from 'node:sqlite'
import { belay, type Home } from '@dsh-belay/testkit'
import { Storage } from '../../../packages/core-engine/src/internal.ts'
import { AUDIT_HEAD_SCHEMA, CORE_SCHEMA } from '../../../packages/core-engine/src/storage/core-schema.ts'
import { type AuditRow, computeRecordHash, GENESIS_LINK } from '../../../packages/core-engine/src/storage/hash-chain.ts'
import { addWorkspaceHistory } from './large-history.ts'
import { getSessionId, getTurnAgeMs, SQL_AGE_MS, SQL_SESSION_ID, TURN_COUNT, TURNS_PER_SESSION } from './schedule.ts'

export const RECORD_COUNT = 100_000
const WORDS = 'cart tax refund invoice queue cache login export search stock price coupon'.split(' ')

interface TableCopy {
  /** SQL for the columns that differ from the real row's, other than `session` and the times. `n` is the turn. */
  columns?: Record<string, string>
  where?: string
}

const ONCE_PER_SESSION = `n % ${TURNS_PER_SESSION} = 0`
const TIME_COLUMNS = ['at', 'asked_at', 'active_at', 'started_at', 'ended_at']
/** A negative id keeps the real session the newest. */
const OLDER_ID = { id: 'id - n * 100' }
const DAY = `date('now', -(${SQL_AGE_MS} / 1000) || ' seconds')`

/** The tables that grow with use, by database. The real session's rows are copied for each turn. */
const TABLE_COPIES: Record<string, Record<string, TableCopy>> = {
  'core-engine': { permits: { columns: { call: "call || '-' || n", covers: 'json_array(n)' }, where: 'n % 10 = 0' } },
  runs: {
    sessions: { columns: { id: SQL_SESSION_ID, root: SQL_SESSION_ID }, where: ONCE_PER_SESSION },
    turns: { columns: OLDER_ID },
  },
  'causal-gate': { history: { columns: { signature: 'signature || n' } } },
  'evidence-proof': {
    records: { columns: OLDER_ID },
    claims: { columns: OLDER_ID },
    run_history: { columns: OLDER_ID },
    turns: { columns: OLDER_ID },
    runs: { where: ONCE_PER_SESSION },
  },
  'quota-nexus': {
    requests: { columns: { ...OLDER_ID, day: DAY } },
    usage: { columns: { day: DAY }, where: ONCE_PER_SESSION },
  },
}

/** The store in `home` must contain one real session of `workspace`, which remains the latest. */
export async function populateLargeStore(home: Home, workspace: string): Promise<void> {
  const storage = new Storage(`${home.dshHome}/belay`)
  const memoryImport = importPages(home, workspace)
  prependAuditRecords(storage)
  addWorkspaceHistory(storage, workspace)
  storage.close()
  for (const [name, tables] of Object.entries(TABLE_COPIES)) {
    using database = new DatabaseSync(`${storage.root}/${name}.db`)
    for (const [table, copy] of Object.entries(tables)) copyRows(database, table, copy)
  }
  await memoryImport
}

function copyRows(database: DatabaseSync, table: string, { columns, where = 'true' }: TableCopy): void {
  const getExpression = (name: string) =>
    columns?.[name] ??
    (name === 'session' ? SQL_SESSION_ID : TIME_COLUMNS.includes(name) ? `${name} - ${SQL_AGE_MS}` : name)
  const names = database.prepare('SELECT name FROM pragma_table_info(?)').all(table)
  const { changes } = database
    .prepare(
      `WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < ${TURN_COUNT}),
         originals AS MATERIALIZED (SELECT * FROM ${table})
       INSERT INTO ${table} SELECT ${names.map(({ name }) => getExpression(String(name)))}
       FROM numbers, originals WHERE ${where} ORDER BY n DESC`,
    )
    .run()
  if (changes === 0) throw new Error(`The sample session left no row in the table ${table}.`)
}

function prependAuditRecords(storage: Storage): void {
  const database = storage.open(CORE_SCHEMA)
  const originals = database.all<AuditRow>('SELECT * FROM ledger ORDER BY seq')
  const copies = Array.from({ length: RECORD_COUNT - originals.length }, (_, index) => {
    const original = originals[index % originals.length] as AuditRow
    const turn = TURN_COUNT - Math.floor((index * TURN_COUNT) / RECORD_COUNT)
    const call = original.call && `${original.call}-${turn}`
    return { ...original, at: original.at - getTurnAgeMs(turn), session: getSessionId(turn), call }
  })
  let head = GENESIS_LINK
  database.transaction(() => {
    database.run('DELETE FROM ledger')
    for (const copy of [...copies, ...originals]) {
      const row = { ...copy, seq: head.seq + 1 }
      head = { seq: row.seq, hash: computeRecordHash(row, head.hash) }
      database.run('INSERT INTO ledger VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)', ...Object.values({ ...row, ...head }))
    }
  })
  storage.open(AUDIT_HEAD_SCHEMA).run('UPDATE head SET seq = ?, hash = ?', head.seq, head.hash)
}

async function importPages(home: Home, workspace: string): Promise<void> {
  const getWord = (index: number) => WORDS[index % WORDS.length]
  const pages = Array.from({ length: RECORD_COUNT }, (_, id) =>
    JSON.stringify({
      id: `m${id}`,
      text: `Ticket ${id}: the ${getWord(id)} job waits for ${getWord(id >> 4)} ${id % 977}.`,
    }),
  )
  const { exitCode, stderr } = await belay(['memory', 'import', '-'], { home, cwd: workspace, stdin: pages.join('\n') })
  if (exitCode !== 0) throw new Error(stderr)
}
