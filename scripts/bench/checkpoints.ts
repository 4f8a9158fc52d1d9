import { execFile } from 'node:child_process'
import { appendFileSync } from 'node:fs'
import { promisify } from 'node:util'
import { createCleanupScope, scratchDir, scratchRepo } from '@dsh-belay/testkit'
import { computeMedian, importBuilt, type Metric, printTable, timeInterleaved } from './lib/index.ts'

type Api = typeof import('../../packages/core-engine/src/internal.ts')
const { createEvaluator, CheckpointManager, Storage, createStandaloneSession, resolveSessionDirectories } =
  await importBuilt<Api>('core-engine/internal')

const DIRTY_FILES = 50
const FILES_PER_DIRECTORY = 20
const ROUNDS = 21
const cleanUp = createCleanupScope()

function generateSourceFiles(count: number): Record<string, string> {
  const getFilePath = (index: number) =>
    `pkg${Math.floor(index / 1000)}/dir${Math.floor(index / FILES_PER_DIRECTORY)}/file${index}.ts`
  return Object.fromEntries(
    Array.from({ length: count }, (_, index) => [getFilePath(index), `export const n = ${index}\n`.repeat(40)]),
  )
}

async function measureWorkspace(label: string, count: number, { inGit = true } = {}) {
  const files = generateSourceFiles(count)
  const workspace = inGit ? scratchRepo(files) : scratchDir(files)
  const dirty = Object.keys(files).filter((_, index) => index % (count / DIRTY_FILES) === 0)
  for (const file of dirty) appendFileSync(workspace.path(file), '// unsaved\n')
  const runGit = (...args: string[]) => promisify(execFile)('git', args, { cwd: workspace.dir, maxBuffer: 2 ** 30 })

  const shadow = [`--git-dir=${scratchDir().dir}`, `--work-tree=${workspace.dir}`]
  await runGit(...shadow, 'init', '--quiet')
  const createSnapshot = async () => {
    await runGit(...shadow, 'add', '-A')
    await runGit(...shadow, 'write-tree')
  }

  const storage = new Storage(scratchDir().dir)
  const checkpointManager = new CheckpointManager(storage, {
    keepDays: 14,
    keepMegabytes: 2048,
    maxFileMegabytes: 256,
    maxFiles: 200_000,
    maxMegabytes: 1024,
  })
  const session = createStandaloneSession(resolveSessionDirectories(workspace.dir))
  // The commands are only evaluated and checkpointed, never run.
  const evaluateCommand = async (command: string) =>
    (await createEvaluator().evaluateCall({ tool: 'bash', args: { command }, session })).call
  const prepareCheckpoint = async (command: string) => checkpointManager.openCheckpoint(await evaluateCommand(command))
  // Modifies one file before each timed call.
  const withFileEdit = (action: () => Promise<unknown>) => () => {
    appendFileSync(workspace.path(dirty[0] ?? ''), '// more\n')
    return action()
  }

  const firstRun = await timeInterleaved(
    { ours: () => prepareCheckpoint('npm test'), snapshot: createSnapshot },
    { inputs: [0], warmUpRounds: 0 },
  )
  const micros = await timeInterleaved(
    {
      snapshot: withFileEdit(createSnapshot),
      named: withFileEdit(() => prepareCheckpoint(`rm ${dirty[0]}`)),
      opaque: withFileEdit(() => prepareCheckpoint('npm test')),
      around: withFileEdit(async () => (await prepareCheckpoint('npm test'))?.finalize()),
      status: () => inGit && runGit('--no-optional-locks', 'status', '--porcelain'),
      remove: () => evaluateCommand(`rm ${dirty[0]}`),
      reset: () => evaluateCommand('git reset --hard'),
      clean: () => evaluateCommand('git clean -fd'),
    },
    { inputs: [0], rounds: ROUNDS, warmUpRounds: 2 },
  )
  checkpointManager.close()
  storage.close()
  const createMetric = (name: string, ours: number[], peer: number[], peerMultiplier = 1): Metric => {
    return {
      figure: `${label}: ${name}`,
      ours: computeMedian(ours) / 1000,
      peer: (peerMultiplier * computeMedian(peer)) / 1000,
      unit: 'ms',
    }
  }
  return {
    checkpoints: [
      createMetric('known path', micros.named, micros.snapshot),
      createMetric('before an opaque program', micros.opaque, micros.snapshot),
      createMetric('before and after it (two snapshots)', micros.around, micros.snapshot, 2),
      createMetric('the first checkpoint', firstRun.ours, firstRun.snapshot),
    ],
    impact: [
      createMetric('rm FILE', micros.remove, micros.status),
      createMetric('git reset --hard', micros.reset, micros.status),
      createMetric('git clean -fd', micros.clean, micros.status),
    ],
  }
}

try {
  const results = [
    await measureWorkspace('50,000 files', 50_000),
    await measureWorkspace('3,000 files', 3000),
    await measureWorkspace('300 files', 300),
  ]
  const outsideGit = await measureWorkspace('3,000 files outside git', 3000, { inGit: false })
  const title = `with ${DIRTY_FILES} dirty files, median of ${ROUNDS}`
  printTable(
    `Checkpoint ${title}`,
    'git add -A && git write-tree',
    [...results, outsideGit].flatMap((result) => result.checkpoints),
  )
  printTable(
    `Impact ${title}`,
    'git status',
    results.flatMap((result) => result.impact),
  )
} finally {
  await cleanUp()
}
