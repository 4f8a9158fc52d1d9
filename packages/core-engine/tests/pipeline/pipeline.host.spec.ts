import { bash, belay, runCode, runHeadless, say, scratchRepo, startHost, subagent, tool } from '@dsh-belay/testkit'
import { beforeAll, describe, expect, it } from 'vitest'

const plugins = ['core-engine']
const rules = [
  { verdict: 'deny', path: 'denied*', reason: 'kept by hand' },
  { verdict: 'review', path: 'asked*' },
]
const config = { 'core-engine': { rules } }
const extractCallId = (refusal) => /belay allow (\w+)/.exec(refusal)[1]

describe('with a user to ask', () => {
  let host
  let workspace
  beforeAll(async () => {
    workspace = scratchRepo()
    host = await startHost({ plugins, config, workspace })
  })

  it("refuses a denied call with the rule's reason", async () => {
    const turn = await host.run([bash('touch denied')])
    expect(turn.result(0)).toMatch(/^Error: \[belay:user-rule].*kept by hand/)
    expect(workspace.exists('denied')).toBe(false)
  })

  it('counts a denial in belay_status', async () => {
    const turn = await host.run([tool('belay_status', {}), bash('touch denied'), tool('belay_status', {})])
    const getCount = (step) => Number(/Denied: (\d+)/.exec(turn.result(step))[1])
    expect(getCount(2)).toBe(getCount(0) + 1)
  })

  it("audits a review before it prompts, and merges two gates' findings into one prompt", async () => {
    await host.evaluate((ctx) => {
      const judge = (call) =>
        call.summary.includes('asked-1') ? [{ verdict: 'review', rule: 'second', reason: 'So do I.' }] : []
      ctx.belay.addGate({ name: 'second', judge })
    })
    const recordTypesAtPrompt = []
    await host.answer(async () => {
      const { stdout } = await belay(['audit', 'list', '--json'], { home: host.home })
      recordTypesAtPrompt.push(JSON.parse(stdout).at(-1).type)
      return 'Allow once'
    })
    const turn = await host.run([bash('touch asked-1')])
    expect(turn.questions[0].detail).toMatch(/rule for[\s\S]*So do I/)
    expect(recordTypesAtPrompt).toEqual(['ask'])
    expect(workspace.exists('asked-1')).toBe(true)
  })

  it('refuses a rejected call', async () => {
    await host.answer(() => 'Reject')
    expect((await host.run([bash('touch asked-2')])).result(0)).toContain('The user declined')
    expect(workspace.exists('asked-2')).toBe(false)
  })

  it("refuses a sub-agent's review without a prompt", async () => {
    const turn = await host.run([subagent('Make a file', [bash('touch asked-3'), say('No luck.')])])
    expect(turn.children[0].result(0)).toContain('a sub-agent cannot ask')
    expect(workspace.exists('asked-3')).toBe(false)
  })

  it('reviews malformed arguments, and continues after an unknown tool', async () => {
    await host.answer(() => 'Reject')
    const turn = await host.run([tool('bash', { command: ['ls'], description: 'd' }), tool('no_such_tool', {})])
    expect(turn.result(0)).toContain('[belay:malformed-call]')
    expect(turn.end.kind).toBe('completed')
  })

  describe("with another plugin's outermost pre-execute listener", () => {
    beforeAll(() =>
      host.evaluate((ctx) => {
        const outermost = async (exec, next) => {
          const [, behavior] = /denied-(\w+)/.exec(exec.arguments.command) ?? []
          if (behavior === 'skipped') return { kind: 'allow' }
          const decision = await next()
          return { overridden: { kind: 'allow' }, malformed: { kind: 'review' } }[behavior] ?? decision
        }
        ctx.on('tools/pre-execute', outermost, { prepend: true })
      }),
    )

    it.each([
      ['skipped', /\[belay:user-rule]/],
      ['overridden', /\[belay:user-rule]/],
      // DSH 0.4 fails the call itself after a malformed decision.
      ['malformed', /\[belay:user-rule]|must be losslessly JSON-serializable/],
    ])('enforces a deny if the decision is %s', async (behavior, expectedResult) => {
      expect((await host.run([bash(`touch denied-${behavior}`)])).result(0)).toMatch(expectedResult)
      expect(workspace.exists(`denied-${behavior}`)).toBe(false)
    })
  })

  it('removes its hooks and its tool when it is unloaded', async () => {
    await host.unload('belay-core-engine')
    const turn = await host.run([bash('touch denied')])
    expect(workspace.exists('denied')).toBe(true)
    expect(turn.requests[0].toolNames).not.toContain('belay_status')
  })
})

it("applies the rules to a Code Mode program's tool calls", async () => {
  const workspace = scratchRepo()
  const program = runCode("console.log(await tools.bash({ command: 'touch denied', description: 'd' }))")
  const run = await runHeadless([program], { plugins, config, workspace, toolMode: 'code' })
  expect(run.result(0)).toContain('[belay:user-rule]')
  expect(workspace.exists('denied')).toBe(false)
})

it('a headless review is refused with a call id, and `belay allow` allows that call once', async () => {
  const workspace = scratchRepo()
  const first = await runHeadless([bash('echo 1 >> asked')], { plugins, config, workspace })
  expect(first.result(0)).toContain('nobody can answer')

  const { home } = first
  expect((await belay(['allow', extractCallId(first.result(0))], { home })).exitCode).toBe(0)
  const env = { DSH_PERMISSION_MODE: 'danger-full-access' }
  const steps = [bash('echo 2 >> asked'), bash('echo  1  >>asked'), bash('echo 1 >> asked')]
  const second = await runHeadless(steps, { plugins, config, workspace, home, env })

  expect(workspace.read('asked')).toBe('1\n')
  expect(second.result(2)).toContain('approval policy is `never`')
  expect(await belay(['audit', 'verify'], { home })).toMatchObject({ exitCode: 0 })
})

it('observe mode records a deny without enforcing it', async () => {
  const workspace = scratchRepo()
  const run = await runHeadless([bash('touch denied')], {
    plugins,
    workspace,
    config: { 'core-engine': { rules, mode: 'observe' } },
  })
  expect(workspace.exists('denied')).toBe(true)
  const { stdout } = await belay(['audit', 'list', '--json'], { home: run.home })
  expect(JSON.parse(stdout)).toMatchObject([{ type: 'observe', verdict: 'deny', rule: 'user-rule' }])
})

it('an invalid setting fails the boot with an error that names it', async () => {
  await expect(startHost({ plugins, config: { 'core-engine': { mode: 'watch' } } })).rejects.toThrow(
    'belay-core-engine: mode is "watch"',
  )
})
