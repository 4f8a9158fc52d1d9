import assert from 'node:assert/strict'
import { type HeadlessHost, type ModelRequest, scratchHome } from '@dsh-belay/testkit'
import { measureHeapMegabytes } from '../bench/lib/heap.ts'
import {
  assertInstructionRetained,
  assertLossesUndone,
  assertStoreIntegrity,
  INSTRUCTION,
  runBelayJson,
} from './assertions.ts'
import { POOL_ROUTE, runSoakTurn, SoakCounters, selectCallMode, startSoakHost, TURN_CALLS } from './harness.ts'
import { assertReportAccurate, assertRewindExact } from './history.ts'
import { startSoakReceiver } from './notifications.ts'
import { SoakProject } from './project.ts'

/** `belay rewind` restores the remaining losses of a session. */
const UNDOS_PER_SESSION = 2
const MAX_HEAP_GROWTH = 1.05

interface TrialOptions {
  seed: string
  sessions: number
  turns: number
}

/** Runs two hosts concurrently on one home: one uses the default route and the other uses a pool. */
export async function runEnduranceTrial({ seed, sessions, turns }: TrialOptions) {
  const home = scratchHome()
  const counters = new SoakCounters()
  const projects = [new SoakProject(`${seed} a`), new SoakProject(`${seed} b`)]
  const receiver = await startSoakReceiver()
  const hosts: HeadlessHost[] = []
  const getCallMode = (index: number) => selectCallMode(index === 0 ? 'native' : 'code')
  for (const [index, project] of projects.entries())
    hosts.push(await startSoakHost(home, project, { notifyUrl: receiver.url, mode: getCallMode(index) }))
  const getServedRequests = () => hosts.flatMap((host) => host.model.requests)
  const totals = { compactions: 0, reportedFiles: 0, undos: 0, rewoundPaths: 0, requests: 0, notifications: 0 }

  const runWorkload = async (project: SoakProject, index: number) => {
    const host = hosts[index] as HeadlessHost
    const heaps: number[] = []
    for (let count = 0; count < sessions; count++) {
      const session = await host.open(index === 0 ? {} : { route: POOL_ROUTE })
      const requests: ModelRequest[] = []
      for (let turn = 0; turn < turns; turn++) {
        const prompt = turn === 0 ? INSTRUCTION : 'Go on.'
        requests.push(
          ...(await runSoakTurn(session, { project, calls: TURN_CALLS, counters, prompt, mode: getCallMode(index) })),
        )
        await session.command('/belay heal')
      }
      totals.compactions += assertInstructionRetained(requests)
      await session.close()
      const reportedFiles = await assertReportAccurate(project, home, session.id)
      const undos = await assertLossesUndone(project, home, UNDOS_PER_SESSION)
      const rewoundPaths = await assertRewindExact(project, home, session.id)
      totals.reportedFiles += reportedFiles
      totals.undos += undos
      totals.rewoundPaths += rewoundPaths
      heaps.push(await host.evaluate(measureHeapMegabytes))
    }
    return heaps
  }
  const heaps = await Promise.all(projects.map(runWorkload))

  for (const host of hosts) assert.doesNotMatch((await host.stop()).stderr, /^belay: /m)
  totals.notifications = receiver.assertEventCounts({
    'turn-end': projects.length * sessions * turns,
    'work-lost': projects.reduce((sum, { checkpointedFiles }) => sum + checkpointedFiles.size, 0),
    refused: counters.refusals,
  })
  assert.ok(totals.compactions > 0, 'No session was compacted.')
  assert.equal(
    getServedRequests().filter(({ purpose }) => purpose === 'compaction').length,
    0,
    'A model was asked to compact.',
  )
  for (const series of heaps) assertHeapStable(series)
  await assertStoreIntegrity(home, counters.refusals)
  totals.requests = (await runBelayJson<{ total: { requests: number } }>(['quota', 'report'], home)).total.requests
  assert.ok(totals.requests >= getServedRequests().length - counters.faults, 'Usage was not counted.')
  assert.ok(totals.requests <= getServedRequests().length, 'Usage was counted twice.')
  return { ...counters, ...totals, heaps }
}

/** Compares the last sample of `heaps` with the middle one; the first half is warm-up. */
function assertHeapStable(heaps: readonly number[]): void {
  const [middle = 0, last = 0] = [heaps[Math.floor((heaps.length - 1) / 2)], heaps.at(-1)]
  assert.ok(last <= middle * MAX_HEAP_GROWTH, `The heap grew: ${heaps.join(', ')} MB.`)
}
