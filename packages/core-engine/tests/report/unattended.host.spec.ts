import { setTimeout as sleep } from 'node:timers/promises'
import {
  bash,
  belay,
  requireHostFeature,
  runHeadless,
  say,
  scratchHome,
  scratchRepo,
  startHost,
  subagent,
} from '@dsh-belay/testkit'
import { beforeAll, describe, expect, it } from 'vitest'
import { Outbox } from '../../src/notifications/outbox.ts'
import { Storage } from '../../src/storage/storage.ts'
import { startReceiver } from '../support/webhook-receiver.ts'

const plugins = ['core-engine']
const rules = [{ verdict: 'review', path: 'asked*' }]

describe('a headless run that reaches limits.minutes inside a command', () => {
  let run
  let receiver
  let runBelay
  let workspace
  beforeAll(async () => {
    receiver = await startReceiver()
    const config = { 'core-engine': { limits: { minutes: 0.05 }, notify: [{ url: receiver.url }] } }
    workspace = scratchRepo()
    run = await runHeadless([bash('sleep 50'), say('All done.')], { plugins, config, workspace })
    runBelay = (...args) => belay(args, { home: run.home, cwd: workspace.dir })
  })

  it('exits with 1 and says why', () => {
    expect(run.exitCode).toBe(1)
    expect(run.stderr).toContain('Exit code 1: Belay stopped the turn: [belay:time-limit]')
    expect(run.stdout).not.toContain('All done.')
  })

  it('delivers its notifications before it exits', () => {
    expect(receiver.listEvents().map(({ event }) => event)).toEqual(['stopped', 'turn-end'])
  })

  it('has the stop in its report', async () => {
    const report = JSON.parse((await runBelay('report', '--json')).stdout)
    expect(report).toMatchObject({ task: 'Do the task.', ending: 'stopped', attention: [{ kind: 'stop' }] })
  })

  it("continues with the report's resume command", async (test) => {
    requireHostFeature(test, 'headless-resume')
    const { resumeCommand, sessions } = JSON.parse((await runBelay('report', '--json')).stdout)
    const [, ...args] = /^dsh --profile headless (--session-id) (\S+) Continue$/.exec(resumeCommand)
    const resumed = await runHeadless([say('Resumed.')], {
      plugins,
      workspace,
      home: run.home,
      args,
      prompt: 'Continue',
    })
    expect(resumed.exitCode).toBe(0)
    expect(resumed.requests[0].text).toContain('Continue')
    expect(JSON.parse((await runBelay('report', '--json')).stdout)).toMatchObject({
      sessions,
      ending: 'completed',
      attention: [],
    })
  })

  it('has the stop in `belay audit list --since`', async () => {
    expect((await runBelay('audit', 'list', '--since', '1h')).stdout).toContain('time-limit')
    expect((await runBelay('audit', 'list', '--since', '2999-01-01')).stdout).toBe('No records.\n')
  })
})

it("a headless run ends when a sub-agent's steps reach limits.steps", async () => {
  const childSteps = Array.from({ length: 20 }, (_, index) => bash(`echo ${index}`))
  const config = { 'core-engine': { limits: { steps: 5 } } }
  const run = await runHeadless([subagent('Count.', childSteps), say('All done.')], { plugins, config })
  expect(run.model.requests.filter(({ purpose }) => purpose === 'turn')).toHaveLength(5)
  expect(run.exitCode).toBe(1)
  expect(run.stderr.match(/^ {2}! .*/gm)).toEqual([
    expect.stringContaining('Belay stopped the turn: [belay:step-limit]'),
  ])
})

describe('a host that keeps running', () => {
  let host
  let receiver
  let workspace
  beforeAll(async () => {
    receiver = await startReceiver()
    workspace = scratchRepo()
    const config = { 'core-engine': { rules, limits: { steps: 4 }, notify: [{ url: receiver.url }] } }
    const home = scratchHome()
    const storage = new Storage(`${home.dshHome}/belay`)
    const outbox = new Outbox(storage, receiver.url, 'event')
    const event = { id: 'undelivered', event: 'work-lost', at: new Date().toISOString(), text: 'notes.md' }
    outbox.addItem(event)
    outbox.releaseItems([event])
    storage.close()
    host = await startHost({ plugins, config, workspace, home })
  })
  const waitForEvent = (expected) =>
    expect.poll(receiver.listEvents, { timeout: 30_000 }).toContainEqual(expect.objectContaining(expected))

  it('sends what an earlier process left undelivered, before any turn', () => waitForEvent({ id: 'undelivered' }))

  it('makes no model request past limits.steps, and accepts the next turn', async () => {
    const session = await host.open()
    const turn = await session.run([1, 2, 3, 4, 5, 6].map((number) => bash(`echo ${number}`)))
    expect(turn.requests).toHaveLength(4)
    expect(turn.end.error.message).toContain('[belay:step-limit]')
    expect((await session.run([bash('echo 7')])).end.kind).toBe('completed')
  })

  it('queues a refused call, and tells a later session that it was approved', async () => {
    const first = await host.open()
    await first.run([bash('touch asked-1')])
    const listing = await belay(['allow', '--list', '--json'], { home: host.home, cwd: workspace.dir })
    const [{ call }] = JSON.parse(listing.stdout)
    await waitForEvent({ event: 'refused', command: `belay allow ${call}` })
    expect((await first.command('/belay report')).text).toMatch(new RegExp(`Needs you.*belay allow ${call}`, 's'))

    await first.command(`/belay allow ${call}`)
    const turn = await (await host.open()).run([bash('touch asked-1')])
    expect(turn.requests[0].text).toMatch(/\[belay:approved].*touch asked-1/s)
    expect(workspace.exists('asked-1')).toBe(true)
  })

  it('notifies the user of a question that waits', async () => {
    await host.answer(async () => {
      while (!receiver.listEvents().some(({ event }) => event === 'question')) await sleep(100)
      return 'Allow once'
    })
    await (await host.open()).run([bash('touch asked-2')])
    await waitForEvent({ event: 'question', text: expect.stringContaining('touch asked-2') })
  })
})
