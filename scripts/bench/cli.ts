// Cold-start time of every `belay` command relative to bare Node, on an empty store and a large store.
import { spawnSync } from 'node:child_process'
import { join } from 'node:path'
import { belay, createCleanupScope, getPackageDir, scratchHome, scratchRepo } from '@dsh-belay/testkit'
import { COMMITTED_FILES, UNCOMMITTED_FILES } from '../store/sample-data.ts'
import { runSampleSession } from '../store/sample-session.ts'
import { populateLargeStore, RECORD_COUNT } from './cli/large-store.ts'
import { computeMedian, type Metric, printTable } from './lib/index.ts'

const BIN = join(getPackageDir('cli'), 'dist/bin.js')
const NEW_PAGE = '{"id":"new","text":"One more page."}'
const MAX_ROUNDS = 9
/** A command is repeated until its runs on one store have taken this long. */
const TIME_PER_COMMAND_MS = 450

const CHECK_COMMANDS = [
  ['check', 'npm test'],
  ['check', '--assume-unsaved', 'rm -rf src'],
  ['check', 'git reset --hard'],
]
/** Excludes `proof`, which uses a case directory instead of the store. Those that write come last. */
const STORE_COMMANDS = `status
doctor
report
report --since 8h
report --since 8h --format html
report --since 30d
diff
diff --since 8h --stat
rewind --list
rewind --dry-run
rewind --dry-run --since 8h
undo --list
undo --dry-run
allow --list
claims list
skills list
memory instructions
memory list
memory search refund queue
memory show m500
memory export
quota status
quota report
quota budget
quota prices
audit list
audit list --since 8h
audit verify
audit export
scope
heal
release
quota reset
memory add eu-west-1
memory import -
memory forget new
audit erase --session session-500-x`
  .split('\n')
  .map((line) => line.split(' '))
/** These run on an empty store too. The others show no more there than the start-up time. */
const EMPTY_STORE_COMMANDS = [['--help'], ['init', '--dry-run'], ['status'], ['doctor'], ['report'], ...CHECK_COMMANDS]

const cleanUp = createCleanupScope()
try {
  const cwd = scratchRepo(COMMITTED_FILES).write(UNCOMMITTED_FILES).dir
  const home = scratchHome()
  await belay(['--version'])
  await runSampleSession(home, cwd)
  await populateLargeStore(home, cwd)

  const timeProcess = (args: readonly string[], input = '') => {
    const startMs = performance.now()
    const { status } = spawnSync(process.execPath, args, {
      cwd,
      env: home.env,
      input,
      stdio: ['pipe', 'ignore', 'ignore'],
    })
    if (status === null || status === 2) throw new Error(`${args.join(' ')} did not run: exit code ${status}`)
    return performance.now() - startMs
  }
  const timeCommand = (args: readonly string[]): Metric => {
    const timesMs: number[] = []
    while (timesMs.length < MAX_ROUNDS && timesMs.reduce((sum, each) => sum + each, 0) < TIME_PER_COMMAND_MS) {
      // Each run of `forget` needs a record to erase.
      if (args[1] === 'forget') timeProcess([BIN, 'memory', 'import', '-'], NEW_PAGE)
      timesMs.push(timeProcess([BIN, ...args], NEW_PAGE))
    }
    const bareMs = computeMedian(Array.from({ length: 3 }, () => timeProcess(['-e', ''])))
    return { figure: `\`${args.join(' ')}\``, unit: 'ms', ours: computeMedian(timesMs), peer: bareMs }
  }

  // The first start fills Node's compile cache.
  for (const args of [['--help'], ['report'], ...CHECK_COMMANDS]) timeProcess([BIN, ...args])
  const largeMetrics = [...CHECK_COMMANDS, ...STORE_COMMANDS].map(timeCommand)
  home.remove('.dsh/belay')
  printTable('An empty store', 'bare node', EMPTY_STORE_COMMANDS.map(timeCommand))
  printTable(`${RECORD_COUNT.toLocaleString('en')} records`, 'bare node', largeMetrics)
} finally {
  await cleanUp()
}
