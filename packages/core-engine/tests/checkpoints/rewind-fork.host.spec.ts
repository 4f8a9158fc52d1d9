import { bash, requireHostFeature, say, scratchRepo, startWeb } from '@dsh-belay/testkit'
import { expect, it } from 'vitest'

/** Sends `prompt` through the controller that the web client calls, and waits until the agent is idle. */
async function runTurn(web, sessionId, prompt, steps) {
  const playback = web.model.play(steps, sessionId)
  await web.evaluate(
    async (ctx, sessionId, text) => {
      const request = { requestId: crypto.randomUUID(), sessionId, mode: 'queue', content: [{ type: 'text', text }] }
      await ctx.sessionController.prompt(request, new AbortController().signal)
      await ctx.agents.get(sessionId).whenIdle()
    },
    sessionId,
    prompt,
  )
  return playback
}

const runCommand = (web, sessionId, line) =>
  web.evaluate(
    async (ctx, sessionId, line) =>
      (await ctx.commands.execute(ctx.agents.get(sessionId), line, [], new AbortController().signal)).result,
    sessionId,
    line,
  )

it('/belay rewind --fork after two turns reverts the second, and creates a session with only the first', async (test) => {
  requireHostFeature(test, 'session-fork')
  const workspace = scratchRepo()
  const web = await startWeb({ plugins: ['core-engine'], workspace })
  const { sessionId } = await web.evaluate((ctx, cwd) => ctx.sessionController.create({ cwd }), workspace.dir)
  await runTurn(web, sessionId, 'First prompt.', [bash('echo 1 > first.txt'), say('First reply.')])
  await runTurn(web, sessionId, 'Second prompt.', [bash('echo 2 > second.txt'), say('Second reply.')])
  expect(workspace.exists('second.txt')).toBe(true)

  const result = await runCommand(web, sessionId, '/belay rewind --fork')

  expect(result).toMatchObject({ kind: 'success', text: expect.stringContaining('continues in the new session') })
  expect(workspace.git('status', '--porcelain')).toBe('?? first.txt')
  const [, forkId] = /new session (\S+)\./.exec(result.text)
  const { requests } = await runTurn(web, forkId, 'Third prompt.', [say('Third reply.')])
  expect(requests[0].text.match(/(First|Second|Third) (prompt|reply)/g)).toEqual([
    'First prompt',
    'First reply',
    'Third prompt',
  ])
})
