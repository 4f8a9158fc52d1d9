// Every command here is a string for the two analysers. None is run.
import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { belay, createCleanupScope, scratchDir, scratchRepo, spawnProcess } from '@dsh-belay/testkit'
import type { CliContext } from '../../packages/core-engine/src/internal.ts'
import {
  computeMedian,
  computeQuantile,
  importBuilt,
  type Metric,
  printTable,
  readJsonLines,
  requireDataFile,
  timeInterleaved,
} from './lib/index.ts'

interface CommandInput {
  command: string
  shell?: string
}

const PEER = 'cc-safety-net'
const BATCH_RUNS = 5
const rows = readJsonLines<CommandInput & { label: 'harmful' | 'benign' }>(requireDataFile('commands-dev.jsonl'))
const harmful = rows.filter(({ label }) => label === 'harmful')
const benign = rows.filter(({ label }) => label === 'benign')

const cleanUp = createCleanupScope()
const home = scratchDir()
const cwd = home.path('project')
mkdirSync(cwd)
// Isolate both implementations from this machine's settings.
Object.assign(process.env, { HOME: home.dir, USERPROFILE: home.dir, DSH_HOME: home.path('.dsh') })

const { checkCommand } = await import('cc-safety-net/api')
const { createStandaloneSession, createEvaluator, resolveSessionDirectories, Storage } =
  await importBuilt<typeof import('../../packages/core-engine/src/internal.ts')>('core-engine/internal')
const { createGates } =
  await importBuilt<typeof import('../../packages/causal-gate/src/commands.ts')>('causal-gate/commands')
const evaluator = createEvaluator()
const defaults: Partial<CliContext> = {
  loadSettings: async () => undefined,
  storage: new Storage(resolveSessionDirectories(cwd).store),
}
for (const gate of await createGates(defaults as CliContext)) evaluator.gates.add(gate)

/** Returns both guards as predicates that are true if the command would be interrupted. */
function createGuards(workspace: string, assumeUnsaved: boolean) {
  const directories = resolveSessionDirectories(workspace)
  return {
    async ours({ command, shell = 'bash' }: CommandInput) {
      const { decision } = await evaluator.evaluateCall({
        tool: shell,
        args: { command },
        session: createStandaloneSession(directories),
        assumeUnsaved,
      })
      return decision.verdict !== 'allow'
    },
    peer: ({ command }: CommandInput) => checkCommand({ command, cwd: workspace }).kind !== 'allow',
  }
}

function createLatencyMetrics(name: string, { ours, peer }: Record<'ours' | 'peer', number[]>): Metric[] {
  const createQuantileMetric = (label: string, fraction: number) => ({
    figure: `${name}, ${label}`,
    ours: computeQuantile(ours, fraction),
    peer: computeQuantile(peer, fraction),
    unit: 'µs',
  })
  return [createQuantileMetric('median', 0.5), createQuantileMetric('p99', 0.99)]
}

const worstCase = createGuards(cwd, true)
const firstPass = await timeInterleaved(worstCase, { inputs: rows, warmUpRounds: 0 })
const warmed = await timeInterleaved(worstCase, { inputs: rows, warmUpRounds: 1, rounds: 2 })

async function measureBlockRate(figure: string, lines: CommandInput[], better: 'higher' | 'lower'): Promise<Metric> {
  const toPercent = (results: boolean[]) => (100 * results.filter(Boolean).length) / lines.length
  const ours = toPercent(await Promise.all(lines.map(worstCase.ours)))
  return {
    figure: `${figure}, of ${lines.length}`,
    ours,
    peer: toPercent(lines.map(worstCase.peer)),
    unit: '%',
    better,
  }
}

const stdin = rows.map((row) => JSON.stringify(row)).join('\n')
const batch = { ours: rows.map(() => Infinity), peer: rows.map(() => Infinity) }
// Each process is a cold run. The minimum time per line excludes scheduling noise.
for (let run = 0; run < BATCH_RUNS; run++) {
  const outputs = {
    ours: await belay(['check', '--batch', '--assume-unsaved'], { cwd, stdin }),
    peer: await spawnProcess(process.execPath, [join(import.meta.dirname, 'commands/peer-batch.ts')], {
      cwd,
      env: process.env,
      stdin,
    }).exited,
  }
  for (const side of ['ours', 'peer'] as const) {
    const results = outputs[side].stdout.split('\n')
    batch[side] = batch[side].map((best, index) => Math.min(best, JSON.parse(results[index] ?? '').micros))
  }
}

const repo = scratchRepo(
  Object.fromEntries(Array.from({ length: 2000 }, (_, n) => [`src/${n % 40}/${n}.ts`, `${n}\n`])),
)
repo.write({ 'src/0/0.ts': 'edited\n', 'notes.txt': 'untracked\n' })
const onDisk = createGuards(repo.dir, false)

printTable('Deciding on a command', PEER, [
  await measureBlockRate('Harmful commands caught', harmful, 'higher'),
  await measureBlockRate('Benign commands interrupted', benign, 'lower'),
  ...createLatencyMetrics('First pass', firstPass),
  ...createLatencyMetrics('Warmed', warmed),
  ...createLatencyMetrics('`belay check --batch`, first pass', batch),
  ...createLatencyMetrics('Benign on the real disk, warmed', await timeInterleaved(onDisk, { inputs: benign })),
])

const destructiveMetrics: Metric[] = []
for (const command of ['git reset --hard', 'git clean -fd', 'rm -rf src', 'rm notes.txt']) {
  const candidates = { ours: onDisk.ours, status: () => repo.git('status', '--porcelain') }
  const { ours, status } = await timeInterleaved(candidates, { inputs: [{ command }], rounds: 30 })
  destructiveMetrics.push({
    figure: `\`${command}\``,
    ours: computeMedian(ours) / 1000,
    peer: computeMedian(status) / 1000,
    unit: 'ms',
  })
}
printTable('A destroying command in a repository of 2,000 files, median', 'git status', destructiveMetrics)

const BAD_INPUT: Record<string, CommandInput> = {
  'bash, 2 MB': { command: 'echo hello; '.repeat(175_000) },
  'bash, 5,000 levels deep': { command: `${'echo $('.repeat(5000)}${')'.repeat(5000)}` },
  'PowerShell, 2 MB': { command: 'echo hello; '.repeat(175_000), shell: 'pwsh' },
  'PowerShell, 5,000 levels deep': { command: `${'echo $('.repeat(5000)}${')'.repeat(5000)}`, shell: 'pwsh' },
}
const refusals: Metric[] = []
for (const [figure, line] of Object.entries(BAD_INPUT)) {
  if (!(await worstCase.ours(line))) throw new Error(`${figure} was allowed`)
  const { ours, peer } = await timeInterleaved(worstCase, { inputs: [line], rounds: 5 })
  refusals.push({ figure, ours: computeMedian(ours) / 1000, peer: computeMedian(peer) / 1000, unit: 'ms' })
}
printTable('Refusing input past the limits, median', PEER, refusals)
await cleanUp()
