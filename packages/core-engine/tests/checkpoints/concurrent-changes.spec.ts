import { scratchRepo } from '@dsh-belay/testkit'
import { expect, it } from 'vitest'
import { createTestAgent, runBash, toOpaqueCommand } from '../support/test-agent.ts'

async function startOuterCall() {
  const repo = scratchRepo().write({ 'a.md': 'first thoughts', 'b.md': 'second thoughts' })
  const agent = createTestAgent(repo)
  const call = await agent.callFor('node program.js')
  return { repo, agent, id: call.id, program: await agent.checkpointManager.openCheckpoint(call) }
}

it("a nested call's loss is reported once, and undoing the outer call reverts it", async () => {
  const { repo, agent, id, program } = await startOuterCall()
  expect((await agent.run(toOpaqueCommand('rm a.md'))).notices).toHaveLength(1)
  await agent.run('echo 1 > new.txt')
  await agent.run('echo 2 >> new.txt')

  expect(await program.finalize()).toMatchObject({ changes: [], notices: [] })
  expect(agent.checkpointManager.store.listPendingLosses(repo.dir)).toHaveLength(1)
  await agent.undo({ id })
  expect([repo.read('a.md'), repo.exists('new.txt')]).toEqual(['first thoughts', false])
})

it('the outer call reports its own losses from before and after a nested call', async () => {
  const { repo, agent, program } = await startOuterCall()
  runBash(': > a.md', repo)
  await agent.run('echo more >> a.md; echo more >> b.md')
  runBash('rm b.md', repo)

  expect((await program.finalize()).notices).toEqual([expect.stringMatching(/work-destroyed.*a\.md and b\.md/)])
})
