// Overhead of all plugins relative to DSH alone: one-shot runs of the real host with a zero-latency model.
import assert from 'node:assert/strict'
import {
  bash,
  createCleanupScope,
  DSH_VERSION,
  estimateJsonTokens,
  listBundleNames,
  type ModelRequest,
  type Reply,
  runHeadless,
  type ScratchRepo,
  say,
  scratchHome,
} from '@dsh-belay/testkit'
import { computeMedian, type Metric, printTable } from './lib/index.ts'
import { getPromptPrefix } from './whole/prefix.ts'
import { createSampleCalls, createSampleProject } from './whole/session.ts'

const STARTUP_ROUNDS = 21
const SESSION_ROUNDS = 7

interface Timing {
  startUpMs: number
  wallMs: number
  requests: ModelRequest[]
}

function createRunner(plugins: string[]) {
  const home = scratchHome()
  return async (workspace: ScratchRepo, [first = say('Done.'), ...rest]: Reply[]): Promise<Timing> => {
    let firstRequestAt = 0
    const recordFirstRequest = () => {
      firstRequestAt = performance.now()
      return first
    }
    // Tests share a compile cache, which a user's host does not have.
    const run = await runHeadless([recordFirstRequest, ...rest], {
      plugins,
      home,
      workspace,
      env: { NODE_COMPILE_CACHE: undefined },
    })
    const wallMs = performance.now() - run.startedAt
    assert.equal(run.exitCode, 0, run.stderr)
    assert.deepEqual(
      run.results.filter((result) => result.startsWith('Error')),
      [],
      'Both must do all of the work.',
    )
    return { startUpMs: firstRequestAt - run.startedAt, wallMs, requests: run.requests }
  }
}

const cleanUp = createCleanupScope()
try {
  const runners = { ours: createRunner(listBundleNames()), peer: createRunner([]) }
  /** The order of the two runners alternates. */
  const compareRuns = async (rounds: number, getWorkspace: () => ScratchRepo, steps: Reply[]) => {
    const timings = { ours: [] as Timing[], peer: [] as Timing[] }
    for (let round = 0; round < rounds; round++) {
      for (const name of round % 2 ? (['ours', 'peer'] as const) : (['peer', 'ours'] as const)) {
        timings[name].push(await runners[name](getWorkspace(), steps))
      }
    }
    return (figure: string, unit: string, measure: (timing: Timing) => number): Metric => ({
      figure,
      unit,
      ours: computeMedian(timings.ours.map(measure)),
      peer: computeMedian(timings.peer.map(measure)),
    })
  }

  await compareRuns(1, () => createSampleProject(300), [])
  const starts = await compareRuns(STARTUP_ROUNDS, () => createSampleProject(300), [])
  const sessions = await compareRuns(SESSION_ROUNDS, () => createSampleProject(3000), createSampleCalls())
  const hugeProject = createSampleProject(50_000)
  const builds = Array.from({ length: 60 }, (_, index) => bash(`node build.js ${index}`))
  const opaque = await compareRuns(SESSION_ROUNDS, () => hugeProject, builds)
  const figures = [
    starts('Start-up, to the first request', 'ms', ({ startUpMs }) => startUpMs),
    sessions('200 calls, 3,000 files', 'ms', ({ wallMs }) => wallMs),
    opaque('60 opaque calls, 50,000 files', 'ms', ({ wallMs }) => wallMs),
    sessions('The first request', 'tokens', ({ requests }) => estimateJsonTokens(requests[0]?.body)),
    sessions('The last request', 'tokens', ({ requests }) => estimateJsonTokens(requests.at(-1)?.body)),
    sessions('Distinct prompt prefixes', '', ({ requests }) => new Set(requests.map(getPromptPrefix)).size),
  ]
  printTable('Every plugin installed', `stock DSH ${DSH_VERSION}`, figures)
} finally {
  await cleanUp()
}
