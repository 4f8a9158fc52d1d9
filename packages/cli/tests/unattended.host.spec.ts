import { once } from 'node:events'
import { createServer } from 'node:http'
import { bash, belay, registerCleanup, runHeadless, scratchHome, scratchRepo } from '@dsh-belay/testkit'
import { beforeAll, describe, expect, it } from 'vitest'

it('init states the limits of the unattended preset, and that no notification target is set', async () => {
  const home = scratchHome().write({
    '.dsh/profiles/headless/cordis.patch.yml': '- id: belay-core-engine\n  config: { limits: { minutes: 90 } }\n',
  })
  const { stdout } = await belay(['init', '--preset', 'unattended', '--dry-run'], { home })
  expect(stdout).toMatch(
    /Profile web.*after 480 minutes.*at 20 USD.*No notification target.*Profile headless.*after 90 minutes/s,
  )
})

describe('after a headless run whose notifications were rejected', () => {
  let receiverStatus = 403
  let runBelay
  beforeAll(async () => {
    const receiver = createServer((_request, response) => response.writeHead(receiverStatus).end())
    await once(receiver.listen(0, '127.0.0.1'), 'listening')
    registerCleanup(() => receiver.close().closeAllConnections())
    const notify = [{ url: `http://127.0.0.1:${receiver.address().port}/hook` }]
    const config = { 'core-engine': { notify, rules: [{ verdict: 'review', path: 'asked' }] } }
    const workspace = scratchRepo()
    const { home } = await runHeadless([bash('touch asked')], { plugins: ['core-engine'], config, workspace })
    // The run got its config through `--patch`, which the CLI cannot see.
    home.write({
      '.dsh/profiles/headless/cordis.patch.yml': JSON.stringify([{ id: 'belay-core-engine', config: { notify } }]),
    })
    runBelay = (...args) => belay(args, { home, cwd: workspace })
  })

  it('status finds the headless profile, and counts the refusal', async () => {
    expect((await runBelay('status')).stdout).toContain('Denied: 1')
  })

  it('doctor shows the failed delivery until a test message arrives', async () => {
    expect((await runBelay('doctor', '--profile', 'headless')).stdout).toMatch(/problem.*notifications? to .* HTTP 403/)
    receiverStatus = 200
    const { stdout } = await runBelay('doctor', '--profile', 'headless', '--notify')
    expect(stdout).toContain('A test message reached')
    expect(stdout).not.toContain('HTTP 403')
  })

  it.each([
    [['report', '--since', 'soon'], 2, '"soon" is not a time'],
    [['report', '--since', '1h', '--session', 'a'], 2, 'cannot be used with'],
    [['report', '--session', 'a'], 1, 'No session has the id "a"'],
    [['allow'], 2, 'belay allow --list'],
  ])('%j exits with %i', async (args, exitCode, message) => {
    expect(await runBelay(...args)).toMatchObject({ exitCode, stderr: expect.stringContaining(message) })
  })
})
