import { scratchDir } from '@dsh-belay/testkit'
import { expect, it } from 'vitest'
import { createTestAgent, toOpaqueCommand } from '../support/test-agent.ts'

it('saves a project that holds pyvenv.cfg, but not a plain virtual environment', async () => {
  const directory = scratchDir({
    'app/pyvenv.cfg': 'home',
    'app/main.py': 'source',
    'env/pyvenv.cfg': 'home',
    'env/lib/package.py': 'installed',
  })
  const agent = createTestAgent(directory)
  const { notices } = await agent.run(toOpaqueCommand('rm -r app env'))
  expect(notices).toEqual([expect.stringContaining('app/main.py')])
  await agent.undo()
  expect([directory.read('app/main.py'), directory.exists('env/lib/package.py')]).toEqual(['source', false])
})
