import { bash, belay, runHeadless, say, scratchRepo } from '@dsh-belay/testkit'
import { beforeAll, expect, it } from 'vitest'

const PASSWORD = ['hunter', '22'].join('')

let run
let workspace
beforeAll(async () => {
  workspace = scratchRepo({ 'a.txt': 'needle\n' })
  // The password crosses the 500th character, at which a call's summary is truncated.
  const longCommand = `${'touch b.txt #'.padEnd(478, '-')} postgres://app:${PASSWORD}@db/shop`
  const repeatedCalls = Array.from({ length: 40 }, () => bash(`DB_PASSWORD=${PASSWORD} grep needle a.txt`))
  const steps = [bash(longCommand), ...repeatedCalls, say('All done.')]
  run = await runHeadless(steps, { plugins: ['core-engine', 'strict-gate'], workspace })
})

it('notifies the model at the third identical successful call', () => {
  expect(run.noticesAfter(3).join()).toContain(
    '[belay:loop] You have run `DB_PASSWORD=[redacted] grep needle a.txt` 3 times',
  )
})

it('ends the turn at the twentieth, and fails the headless run with the reason', () => {
  expect(run.requests).toHaveLength(21)
  expect(run).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('20 times with the same result') })
})

it.each(['audit export', 'undo --list --json'])('`belay %s` shows no part of the password', async (command) => {
  const { stdout } = await belay(command.split(' '), { home: run.home, cwd: workspace })
  expect(stdout).toContain('[reda')
  expect(stdout).not.toContain(PASSWORD.slice(0, 4))
})
