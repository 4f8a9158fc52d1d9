import { bash, read, requireHostFeature, scratchRepo, startHost, tool } from '@dsh-belay/testkit'
import { expect, it } from 'vitest'
import { extractRuleId, PLUGINS } from './support/host.ts'

it('applies a relative private path to the entered worktree and to the project', async (test) => {
  requireHostFeature(test, 'worktrees')
  const workspace = scratchRepo({ 'customers/list.csv': 'private', 'a.txt': 'public' })
  const rows = ['experimental-worktree', 'experimental-tool-worktree'].map((id) => ({
    id,
    name: `@deepseek-ai/dsh-${id}`,
  }))
  const host = await startHost({
    plugins: PLUGINS,
    config: { 'causal-gate': { privatePaths: ['customers'] } },
    patch: [{ insert: rows }],
    env: { DSH_PERMISSION_MODE: 'danger-full-access' },
    workspace,
  })
  const turn = await host.run([read('a.txt'), tool('enter_worktree', { name: 'fix' }), bash('pwd')])
  expect(turn.result(2).trim()).not.toBe(workspace.dir)
  const { results } = await host.run([
    read('customers/list.csv'),
    read(workspace.path('customers/list.csv')),
    read('a.txt'),
  ])
  expect(results.map(extractRuleId)).toEqual(['private-path', 'private-path', 'passed'])
})
