import { globSync } from 'node:fs'
import { basename } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { scratchHome, scratchRepo } from '@dsh-belay/testkit'
import { expect, it } from 'vitest'
import { restoreStoreFixture } from '../store/fixtures.ts'
import { COMMITTED_FILES, UNCOMMITTED_FILES } from '../store/sample-data.ts'
import { runSampleSession } from '../store/sample-session.ts'

/** Yields the path and type of every leaf of `value`, such as `.files[].before.id: string`. */
function* listLeafPaths(value, path) {
  if (Array.isArray(value)) {
    yield `${path}: array`
    for (const item of value) yield* listLeafPaths(item, `${path}[]`)
  } else if (value !== null && typeof value === 'object') {
    for (const [key, item] of Object.entries(value)) yield* listLeafPaths(item, `${path}.${key}`)
  } else yield `${path}: ${typeof value}`
}

/** Lists every column in the databases of `home`, and every property of the JSON stored in those columns. */
function listStoredPaths(home) {
  const paths = new Set()
  for (const file of globSync(`${home.dshHome}/belay/*.db`)) {
    using database = new DatabaseSync(file)
    const columns = database.prepare(
      `SELECT t.name AS "table", c.name AS "column" FROM pragma_table_list t, pragma_table_info(t.name) c
       WHERE t.type = 'table' AND t.name NOT LIKE 'sqlite_%'`,
    )
    for (const { table, column } of columns.all()) {
      const columnPath = `${basename(file)} ${table}.${column}`
      paths.add(columnPath)
      const rows = database.prepare(
        `SELECT json FROM (SELECT CAST("${column}" AS TEXT) AS json FROM "${table}")
         WHERE substr(json, 1, 1) IN ('{', '[') AND json_valid(json)`,
      )
      for (const { json } of rows.all()) {
        for (const path of listLeafPaths(JSON.parse(json), columnPath)) paths.add(path)
      }
    }
  }
  return paths
}

it('writes every column and JSON property of the 0.1.0 store under its name', async () => {
  const workspace = scratchRepo(COMMITTED_FILES).write(UNCOMMITTED_FILES).dir
  const frozenHome = scratchHome()
  restoreStoreFixture('0.1.0', frozenHome, workspace)
  const expectedPaths = listStoredPaths(frozenHome)
  expect([...expectedPaths]).toEqual(
    expect.arrayContaining([
      'checkpoints.db blob_contents.content.files[].before.id: string',
      'checkpoints.db blob_contents.content.folders: array',
      'core-engine.db ledger.payload.data.labels.tier: string',
      'evidence-proof.db records.record.anchors[].kind: string',
      'evidence-proof.db runs.runs[].counts.passed: number',
      'memory.db sessions.state.work.tests.clue: string',
      'quota-nexus.db holds.until',
    ]),
  )

  const home = scratchHome()
  await runSampleSession(home, workspace)
  expect([...expectedPaths.difference(listStoredPaths(home))]).toEqual([])
})
