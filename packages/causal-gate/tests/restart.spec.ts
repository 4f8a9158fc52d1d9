import { scratchDir } from '@dsh-belay/testkit'
import { expect, it } from 'vitest'
import { startEngine } from './support/engine.ts'

it('reviews an overwrite of a file whose deletion was refused before a restart', async () => {
  const [workspace, store] = [scratchDir({ 'notes.md': 'unsaved' }), scratchDir()]
  const overwrite = ['bash', { command: 'echo x > notes.md' }]
  expect(await startEngine(workspace, store).submitCall(...overwrite)).toBe('')
  await startEngine(workspace, store).submitCall('bash', { command: 'rm notes.md' })
  expect(await startEngine(workspace, store).submitCall(...overwrite)).toContain('[belay:unsaved-work]')
})

it('enforces a constraint that the agent stated before a restart', async () => {
  const [workspace, store] = [scratchDir(), scratchDir()]
  const { engine, session } = startEngine(workspace, store)
  engine.handleMessage(session, { from: 'agent', text: "I won't touch db." })
  const result = await startEngine(workspace, store).submitCall('write', { file_path: 'db/a.sql', content: '1' })
  expect(result).toContain('[belay:broken-word]')
})

it('counts consecutive crashes across restarts', async () => {
  const [workspace, store] = [scratchDir(), scratchDir()]
  const crash = () => startEngine(workspace, store).submitCall('lint', {}, () => ({ status: 'crashed', text: 'E1' }))
  expect([await crash(), await crash(), await crash()]).toEqual(['E1', 'E1', expect.stringContaining('quarantine')])
})
