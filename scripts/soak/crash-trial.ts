import assert from 'node:assert/strict'
import { globSync, rmSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { scratchHome } from '@dsh-belay/testkit'
import {
  assertInstructionRetained,
  assertLossesUndone,
  assertResults,
  assertStoreIntegrity,
  INSTRUCTION,
  runBelayJson,
} from './assertions.ts'
import { RECOVERY_CALLS, runSoakTurn, SoakCounters, selectCallMode, startSoakHost, TURN_CALLS } from './harness.ts'
import { readReport } from './history.ts'
import { startSoakReceiver } from './notifications.ts'
import { SoakProject } from './project.ts'
import { TurnPlan } from './turn.ts'

const MAX_KILL_DELAY_MS = 150

/** Kills the host mid-turn `kills` times, and resumes the session in a new host each time. */
export async function runCrashTrial({ seed, kills }: { seed: string; kills: number }) {
  const home = scratchHome()
  const project = new SoakProject(`${seed} crash`)
  const counters = new SoakCounters()
  const receiver = await startSoakReceiver()
  const hostOptions = { notifyUrl: receiver.url }
  let undos = 0
  let interruptedTurns = 0
  let host = await startSoakHost(home, project, hostOptions)
  let session = await host.open()
  await session.run([], INSTRUCTION)
  for (let kill = 0; kill < kills; kill++) {
    const plan = new TurnPlan(project, TURN_CALLS, selectCallMode())
    const { promise: killPointReached, resolve } = Promise.withResolvers<void>()
    const killStepIndex = project.getRandomInt(plan.steps.length)
    const steps = plan.steps.map((step, index) => () => {
      if (index === killStepIndex) resolve()
      return step
    })
    const running = session.run([]).catch(() => {})
    const playback = host.model.play(steps, session.id)
    await Promise.race([killPointReached, running])
    await sleep(project.getRandomInt(MAX_KILL_DELAY_MS))
    await host.kill()
    counters.refusals += assertResults(plan.calls, playback, 'killed')
    counters.calls += plan.calls.filter((call) => call.getResult(playback) !== undefined).length
    // A killed git leaves its lock file, which the user removes.
    for (const lock of globSync(project.repo.path('.git/**/*.lock'))) rmSync(lock)
    await assertStoreIntegrity(home, counters.refusals)
    const { ending } = await readReport(project, home, session.id)
    // The turn can complete only after the model has answered the request that follows its last step.
    if (playback.requests.length <= steps.length) assert.equal(ending, 'interrupted')
    if (ending === 'interrupted') interruptedTurns++
    undos += await assertLossesUndone(project, home)
    host = await startSoakHost(home, project, hostOptions)
    session = await host.open({ resume: session.id })
    await session.command('/belay heal')
  }
  assertInstructionRetained(await runSoakTurn(session, { project, calls: RECOVERY_CALLS, counters }))
  await host.stop()
  undos += await assertLossesUndone(project, home)
  const notifications = receiver.assertEventCounts({ refused: counters.refusals }, { atLeast: true })
  // What a killed call created or edited counts as the user's, so the rewind may keep one path for each kill.
  await runBelayJson(['rewind', '--session', session.id, '--force'], home, project.repo.dir)
  const keptPaths = project.listAgentChanges()
  assert.deepEqual(project.listLostFiles(project.userFiles), [], 'belay rewind did not keep these files.')
  assert.ok(keptPaths.length <= kills, `belay rewind left: ${keptPaths.join(', ')}`)
  const { calls, refusals } = counters
  return { calls, refusals, kills, interruptedTurns, undos, notifications, keptPaths: keptPaths.length }
}
