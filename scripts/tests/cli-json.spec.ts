// Pins the `--json` output of the built command. Imports no package source, so no refactoring can change the snapshots.
import { readFileSync } from 'node:fs'
import { DatabaseSync } from 'node:sqlite'
import { belay, listBundleNames, requireProgram, scratchDir, scratchHome, scratchRepo } from '@dsh-belay/testkit'
import { expect, it } from 'vitest'
import { FIXTURE_WORKSPACE, restoreStoreFixture } from '../store/fixtures.ts'

const SESSION_ID = 'session-1c6ef9c4-ee61-48e7-b8bb-a6b76312d328'
/** One minute after the 0.1.0 store was written, so that its approvals, stop-loss points and budgets are current. */
const STORE_TIME = 1_799_098_780_000
const CLOCK_MODULE = `import { mock } from 'node:test'; mock.timers.enable({ apis: ['Date'], now: ${STORE_TIME} })`
const FIXED_CLOCK_ENV = { TZ: 'UTC', NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(CLOCK_MODULE)}` }
const TEST_OPTIONS = { timeout: 180_000 }

function parseOutput(stdout) {
  try {
    return JSON.parse(stdout)
  } catch {
    return stdout
      .trimEnd()
      .split('\n')
      .map((line) => JSON.parse(line))
  }
}

/** Runs commands and collects their output. The values of `variableFields` are replaced with their type. */
function createRecorder({ home = scratchHome(), cwd, env = {}, directories = {}, variableFields = [] }) {
  const entries = []
  const replaceValue = (key, value) =>
    [...variableFields, 'micros'].includes(key) && value ? `<${typeof value}>` : value
  return {
    async runCommand(args, stdin = '') {
      const { exitCode, stdout, stderr } = await belay(['--json', ...args], { home, cwd, env, stdin })
      expect(stdout, `belay ${args.join(' ')}: ${stderr}`).not.toBe('')
      const output = parseOutput(stdout)
      entries.push({ command: args.join(' '), exitCode, stdout: output })
      return output
    },
    async assertSnapshot(name) {
      let text = JSON.stringify(entries, sortKeys)
      text = JSON.stringify(JSON.parse(text), replaceValue, 2)
      for (const [label, directory] of Object.entries({ ...directories, workspace: cwd, home })) {
        text = text.replaceAll(directory.dir, `<${label}>`)
      }
      await expect(`${text.replaceAll(FIXTURE_WORKSPACE, '<frozen workspace>')}\n`).toMatchFileSnapshot(
        `snapshots/${name}.snap`,
      )
    },
  }
}

function sortKeys(_key, value) {
  if (value?.constructor !== Object) return value
  return Object.fromEntries(
    Object.keys(value)
      .sort()
      .map((key) => [key, value[key]]),
  )
}

function openFrozenStore(variableFields = []) {
  const home = scratchHome()
  const cwd = scratchRepo({ 'src/cart.js': 'exports.total = (a, b) => a + b\n' })
  cwd.write({ 'src/tax.js': 'exports.rate = 0.2\n' })
  restoreStoreFixture('0.1.0', home, cwd.dir)
  const executeSql = (file, sql) => {
    using database = new DatabaseSync(`${home.dshHome}/belay/${file}`)
    database.exec(sql)
  }
  return { home, cwd, executeSql, ...createRecorder({ home, cwd, env: FIXED_CLOCK_ENV, variableFields }) }
}

const toJsonLines = (...values) => values.map((value) => JSON.stringify(value)).join('\n')

it('check prints the 0.1.0 JSON', TEST_OPTIONS, async () => {
  const cwd = scratchRepo({ '.gitignore': 'dist\nlocal.db\n', 'clean.txt': '1', 'edited.txt': '1', 'staged.txt': '1' })
  cwd.write({ 'edited.txt': '22', 'staged.txt': '333', 'new.txt': '4444', 'dist/a.js': '5', 'local.db': '6' })
  cwd.git('add', 'staged.txt')
  const { runCommand, assertSnapshot } = createRecorder({ cwd })
  await runCommand(['check', 'rm -r clean.txt edited.txt staged.txt new.txt dist local.db'])
  await runCommand(['check', 'git push --force origin main'])
  await runCommand(['check', '--assume-unsaved', 'mkdir out; echo 1 > new.txt; git clean -fd; ssh build rm a'])
  const batch = toJsonLines(
    { command: 'ls' },
    { command: 'Remove-Item new.txt', shell: 'pwsh' },
    { command: 'ls', shell: 'fish' },
  )
  await runCommand(['check', '--batch'], batch)
  await assertSnapshot('check')
})

it('audit and allow print the 0.1.0 JSON', TEST_OPTIONS, async () => {
  const { runCommand, assertSnapshot } = openFrozenStore()
  await runCommand(['audit', 'list'])
  await runCommand(['audit', 'list', '--diffs', '--call', 'yqh5kgtg'])
  await runCommand(['audit', 'export', '--type', 'deny'])
  await runCommand(['audit', 'verify'])
  await runCommand(['allow', 'cd3t1aue'])
  await runCommand(['audit', 'erase', '--type', 'deny'])
  await runCommand(['audit', 'list', '--type', 'deny'])
  await assertSnapshot('audit')
})

it('undo prints the 0.1.0 JSON', TEST_OPTIONS, async () => {
  const { executeSql, runCommand, assertSnapshot } = openFrozenStore(['undoId'])
  await runCommand(['undo', '--list'])
  await runCommand(['undo', '--dry-run'])
  await runCommand(['undo'])
  await runCommand(['undo', 'wjvgu3gg'])
  // Blob 4 is the earlier content of src/cart.js. Without it, the report has an entry in `problems`.
  executeSql('checkpoints.db', 'DELETE FROM blob_contents WHERE blob = 4; DELETE FROM blobs WHERE seq = 4')
  await runCommand(['undo', 'yqh5kgtg'])
  await assertSnapshot('undo')
})

it('status, scope, heal and release print the 0.1.0 JSON', TEST_OPTIONS, async () => {
  const { home, cwd, executeSql, runCommand, assertSnapshot } = openFrozenStore()
  executeSql(
    'causal-gate.db',
    `INSERT INTO quarantine VALUES (1, '${SESSION_ID}', '${cwd.dir}', 'key', 'bash', 'contradictory', 'test cause', ${STORE_TIME}, 0)`,
  )
  executeSql('causal-gate.db', 'UPDATE strikes SET points = threshold')
  const bundles = listBundleNames().map((name) => `@dsh-belay/${name}`)
  const dependencies = Object.fromEntries(bundles.map((name) => [name, '0.1.0']))
  home.write({ '.dsh/profiles/web/package.json': JSON.stringify({ dependencies, dsh: { profile: { bundles } } }) })
  expect((await runCommand(['status'])).plugins).not.toEqual([])
  await runCommand(['scope', '--session', SESSION_ID])
  await runCommand(['scope', 'build/**', 'resource:container'])
  await runCommand(['heal', 'reviewed'])
  await runCommand(['release', 'bash'])
  await assertSnapshot('controls')
})

it('memory prints the 0.1.0 JSON', TEST_OPTIONS, async () => {
  const { runCommand, assertSnapshot } = openFrozenStore()
  await runCommand(['memory', 'list', '--clues'])
  await runCommand(
    ['memory', 'import', '-'],
    toJsonLines({ id: 'deploy', text: 'Deploy to staging first.', group: 'ops', at: 1e12 }),
  )
  await runCommand(['memory', 'list'])
  await runCommand(['memory', 'search', 'staging port'])
  await runCommand(['memory', 'search', '--batch'], toJsonLines({ query: 'staging port' }))
  await runCommand(['memory', 'show', 'c-190991f6ab'])
  await runCommand(['memory', 'export', '--format', 'jsonl'])
  await runCommand(['memory', 'forget', 'deploy'])
  await assertSnapshot('memory')
})

it('quota prints the 0.1.0 JSON', TEST_OPTIONS, async () => {
  const { executeSql, runCommand, assertSnapshot } = openFrozenStore(['until'])
  executeSql(
    'quota-nexus.db',
    `INSERT INTO holds VALUES ('deepseek-official', 'deepseek-v4-flash', 'rate', 1, ${STORE_TIME}, ${STORE_TIME + 60_000}, 0, 'HTTP 429')`,
  )
  await runCommand(['quota', 'status'])
  await runCommand(['quota', 'report', '--by', 'day,project,session,model,account,purpose'])
  await runCommand(['quota', 'reset'])
  await assertSnapshot('quota')
})

it('proof verify accepts the delivery signed by 0.1.0, and rejects a modified copy', TEST_OPTIONS, async () => {
  // File contents by path. As JSON strings, the signed bytes survive formatters and line-ending conversion.
  const cwd = scratchDir(JSON.parse(readFileSync(new URL('deliveries/0.1.0.json', import.meta.url), 'utf8')))
  const { runCommand, assertSnapshot } = createRecorder({ cwd })
  const args = ['proof', 'verify', '--key', 'manager.pub', '--accepted', '--diff', 'delivery']
  expect(await runCommand(args)).toMatchObject({ intact: true, verdict: 'VERIFIED' })
  cwd.write({ 'delivery/summary.html': 'modified' })
  expect(await runCommand(args)).toMatchObject({ intact: false })
  await assertSnapshot('proof-verify')
})

it('proof init, run-tests, export and accept print the 0.1.0 JSON', TEST_OPTIONS, async (test) => {
  requireProgram(test, 'bwrap')
  const cwd = scratchRepo({ 'src/a.js': '', 'test/a.test.js': "require('node:test')('passes', () => {})\n" })
  const output = scratchDir()
  const generatedIds = ['id', 'base', 'head', 'manager', 'recorder', 'verifier', 'acceptor']
  // The test runner's output and its digest contain durations.
  const variableFields = [...generatedIds, 'at', 'deadline', 'patch', 'output']
  const { runCommand, assertSnapshot } = createRecorder({ cwd, directories: { output }, variableFields })
  const runProof = (...args) => runCommand(['proof', ...args], 'test passphrase')
  const [caseDirectory, keys, delivery] = ['case', 'keys', 'delivery'].map((name) => output.path(name))
  await runProof('init', caseDirectory, '--keys', keys, '--goal', 'Pass', '--writable', 'src', '--', 'node', '--test')
  await runProof('run-tests', caseDirectory)
  await runProof('export', caseDirectory, delivery)
  await runProof('accept', delivery, '--keys', keys, '--reject', '--note', 'No changes')
  await assertSnapshot('proof')
})
