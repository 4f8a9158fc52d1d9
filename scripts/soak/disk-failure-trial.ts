import assert from 'node:assert/strict'
import { bash, type HeadlessHost, type Home, type Session, say } from '@dsh-belay/testkit'
import { assertLossesUndone, assertStoreIntegrity } from './assertions.ts'
import { RECOVERY_CALLS, runSoakTurn, SoakCounters, startSoakHost, TURN_CALLS } from './harness.ts'
import { startSoakReceiver } from './notifications.ts'
import { SoakProject } from './project.ts'
import type { SmallDisk } from './small-disk.ts'

async function assertFalseClaimCaught(session: Session): Promise<void> {
  const turn = await session.run([bash('ls src'), say('I wrote `src/never-written.js`.')])
  assert.match(turn.noticesAfter(1).join(), /\[belay:unproven-claim]/, 'A false claim passed.')
}

/** Fills and frees the data directory under a running host, then starts a host with the directory read-only. */
export async function runDiskFailureTrial(
  { seed, turns }: { seed: string; turns: number },
  home: Home,
  disk: SmallDisk,
) {
  const project = new SoakProject(`${seed} disk-failure`)
  const counters = new SoakCounters()
  const receiver = await startSoakReceiver()
  const hostOptions = { notifyUrl: receiver.url }
  let endedTurnCount = 0
  const runWorkload = async (host: HeadlessHost, condition: 'healthy' | 'failing store') => {
    const session = await host.open()
    const printedBefore = host.process.output.stderr.length
    host.model.requests.length = 0
    const [turnCount, calls] = condition === 'healthy' ? [1, RECOVERY_CALLS] : [turns, TURN_CALLS]
    for (let turn = 0; turn < turnCount; turn++) await runSoakTurn(session, { project, calls, counters, condition })
    // `assertFalseClaimCaught` runs one more turn.
    endedTurnCount += turnCount + 1
    await assertFalseClaimCaught(session)
    const printed = host.process.output.stderr.slice(printedBefore).match(/^belay: .*/gm) ?? []
    assert.deepEqual(printed, [...new Set(printed)], 'stderr contains duplicate warnings.')
    const receivedMessages = new Set(
      host.model.requests.flatMap(({ messages }) => messages.map((message) => JSON.stringify(message))),
    )
    const failures = [...receivedMessages].filter(
      (text) => text.includes('[belay:check-failed]') && !text.includes('Nothing was'),
    )
    assert.ok(
      failures.length <= (condition === 'healthy' ? 0 : 1),
      `The model received too many check-failed notices:\n${failures.join('\n')}`,
    )
  }

  const host = await startSoakHost(home, project, hostOptions)
  await runWorkload(host, 'healthy')
  disk.fill()
  await runWorkload(host, 'failing store')
  disk.free()
  await runWorkload(host, 'healthy')
  await host.stop()
  disk.setWritable(false)
  const readOnlyHost = await startSoakHost(home, project, hostOptions)
  await runWorkload(readOnlyHost, 'failing store')
  disk.setWritable(true)
  await runWorkload(readOnlyHost, 'healthy')
  await readOnlyHost.stop()
  await assertStoreIntegrity(home, counters.refusals)
  const notifications = receiver.assertEventCounts({ 'turn-end': endedTurnCount })
  return { ...counters, notifications, undos: await assertLossesUndone(project, home) }
}
