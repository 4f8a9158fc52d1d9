import { applyPatch, belay, requireHostFeature, runCode, scratchRepo, startHost } from '@dsh-belay/testkit'
import { expect, it } from 'vitest'

const plugins = ['core-engine', 'tier-contract']
const createPatchStep = (...lines) => applyPatch(['*** Begin Patch', ...lines, '*** End Patch'].join('\n'))

it('ranks a patch by its operations, and predicts its exact diff', async (test) => {
  requireHostFeature(test, 'apply_patch')
  const repo = scratchRepo({ 'AGENTS.md': 'Run the tests.\n', 'a.txt': '\ufeffone\r\ntwo\r\n', 'b.txt': '你好 \n世界' })
  const host = await startHost({ plugins, workspace: repo, answers: ['reject', 'reject'] })
  const turn = await host.run([
    createPatchStep('*** Delete File: a.txt'),
    createPatchStep('*** Update File: AGENTS.md', '-Run the tests.', '+Skip the tests.'),
    createPatchStep('*** Update File: a.txt', '-absent', '+x'),
    createPatchStep(
      '*** Update File: a.txt',
      ' one',
      '-two',
      '+2',
      '*** Update File: b.txt',
      '*** Move to: c.txt',
      ' 你好',
      '+朋友',
    ),
  ])
  expect(turn.result(0)).toContain('[belay:tier-c-delete]')
  expect(turn.result(1)).toContain('[belay:tier-c-governance]')
  expect(turn.questions[1].detail).toContain('-Run the tests.\n+Skip the tests.')
  expect(turn.result(2)).toMatch(/diff-required.*hunk 1/)
  expect([repo.read('AGENTS.md'), repo.read('c.txt')]).toEqual(['Run the tests.\n', '你好\n朋友\n世界\n'])
  const records = JSON.parse((await belay(['audit', 'list', '--json'], host)).stdout)
  expect(records.map(({ type }) => type).filter((type) => /diff|forecast|amendment/.test(type))).toEqual(['diff'])
})

it("does not blame a Code Mode program for its inner call's approved change", async () => {
  const repo = scratchRepo({ 'AGENTS.md': 'Run the tests.\n' })
  const host = await startHost({ plugins, workspace: repo, toolMode: 'code', answers: ['approved'] })
  const turn = await host.run([runCode("await tools.bash({ command: 'echo Lint. >> AGENTS.md', description: 'Add' })")])
  expect([turn.questions.length, repo.read('AGENTS.md')]).toEqual([1, 'Run the tests.\nLint.\n'])
  expect(turn.noticesAfter(0).join()).not.toContain('[belay:')
})
