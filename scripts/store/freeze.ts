// `node scripts/store/freeze.ts VERSION`: saves a data directory as the fixture of VERSION, which every later version
// must open.
import assert from 'node:assert/strict'
import { cpSync, globSync, mkdirSync, rmSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { createCleanupScope, listBundleNames, registerCleanup, scratchHome, scratchRepo } from '@dsh-belay/testkit'
import { FIXTURE_WORKSPACE, STORE_FIXTURES_DIR } from './fixtures.ts'
import { COMMITTED_FILES, UNCOMMITTED_FILES } from './sample-data.ts'
import { runSampleSession } from './sample-session.ts'

const [version = ''] = process.argv.slice(2)
assert.match(version, /^\d+\.\d+\.\d+$/, 'Usage: node scripts/store/freeze.ts VERSION')
const cleanUp = createCleanupScope()
try {
  const target = join(STORE_FIXTURES_DIR, version)
  // Both `mkdirSync` calls fail if the directory exists, so no fixture is overwritten and no unrelated files are
  // removed.
  mkdirSync(dirname(FIXTURE_WORKSPACE))
  registerCleanup(() => rmSync(dirname(FIXTURE_WORKSPACE), { recursive: true }))
  mkdirSync(target)
  cpSync(scratchRepo(COMMITTED_FILES).write(UNCOMMITTED_FILES).dir, FIXTURE_WORKSPACE, { recursive: true })
  // A snapshot would store git's sample hooks, which are not this project's code.
  rmSync(join(FIXTURE_WORKSPACE, '.git/hooks'), { recursive: true, force: true })
  const home = scratchHome()
  await runSampleSession(home, FIXTURE_WORKSPACE)
  for (const name of listBundleNames())
    assert.ok(home.exists(`.dsh/belay/${name}.db`), `The session left no ${name}.db.`)
  for (const path of globSync(`${home.dshHome}/belay/*.db`)) {
    using database = new DatabaseSync(path)
    database.exec('VACUUM; PRAGMA wal_checkpoint(TRUNCATE)')
    cpSync(path, join(target, basename(path)))
  }
  console.log(`Wrote ${target}`)
} finally {
  await cleanUp()
}
