import { createHash } from 'node:crypto'
import { cpSync, globSync } from 'node:fs'
import { basename, join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import type { Home } from '@dsh-belay/testkit'

/** Contains one data directory per released version, named after the version. */
export const STORE_FIXTURES_DIR = join(import.meta.dirname, '../tests/stores')
/** The workspace path recorded in the fixtures. */
export const FIXTURE_WORKSPACE = '/tmp/belay-sample/shop'

/** Copies the fixture of `version` into `home` and rewrites its paths to `workspace`. Schemas are not modified. */
export function restoreStoreFixture(version: string, home: Home, workspace: string): void {
  cpSync(join(STORE_FIXTURES_DIR, version), `${home.dshHome}/belay`, { recursive: true })
  for (const path of globSync(`${home.dshHome}/belay/*.db`)) {
    using database = new DatabaseSync(path)
    replaceText(database, FIXTURE_WORKSPACE, workspace)
    if (basename(path) === 'checkpoints.db') updateBlobIds(database)
  }
}

function replaceText(database: DatabaseSync, oldText: string, newText: string): void {
  // Skip the `ledger` table, because its hashes cover the paths.
  const columns = database.prepare(
    `SELECT t.name AS "table", c.name AS "column", c.type FROM pragma_table_list t, pragma_table_info(t.name) c
     WHERE t.type = 'table' AND t.name != 'ledger' AND c.type IN ('TEXT', 'BLOB')`,
  )
  for (const { table, column, type } of columns.all().filter(({ table }) => !String(table).startsWith('sqlite_'))) {
    const text = `CAST("${column}" AS TEXT)`
    database
      .prepare(`UPDATE "${table}" SET "${column}" = CAST(replace(${text}, ?1, ?2) AS ${type}) WHERE instr(${text}, ?1)`)
      .run(oldText, newText)
  }
}

/** Manifests contain paths and are stored under their git blob id, so each rewritten one needs its new id. */
function updateBlobIds(database: DatabaseSync): void {
  const query = database.prepare('SELECT id, content FROM blobs JOIN blob_contents ON blob = seq')
  for (const { id, content } of query.all() as { id: string; content: Uint8Array }[]) {
    const newId = createHash('sha1').update(`blob ${content.length}\0`).update(content).digest('hex')
    if (newId !== id) replaceText(database, id, newId)
  }
}
