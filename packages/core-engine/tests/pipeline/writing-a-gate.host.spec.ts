import { readFileSync } from 'node:fs'
import { bash, REPO_ROOT, runHeadless, scratchDir, scratchRepo, tool, write } from '@dsh-belay/testkit'
import { expect, it } from 'vitest'

it('the example gate in docs/writing-a-gate.md blocks lockfile edits', async () => {
  const [, source] = /```js\n(.*?)```/s.exec(readFileSync(`${REPO_ROOT}/docs/writing-a-gate.md`, 'utf8'))
  const file = scratchDir({ 'lockfile-gate.js': source }).path('lockfile-gate.js')
  const workspace = scratchRepo({ 'Cargo.lock': 'a\n' })
  const steps = [
    write('Cargo.lock', 'b'),
    bash('sed -i s/a/b/ Cargo.lock'),
    tool('mcp__json__set', { file: 'package-lock.json' }),
    bash('cat Cargo.lock > copy'),
  ]

  const run = await runHeadless(steps, {
    plugins: ['core-engine'],
    workspace,
    patch: [{ insert: [{ id: 'lockfile-gate', name: file }] }],
  })

  for (const step of [0, 1, 2]) expect(run.result(step)).toContain('[belay:lockfile]')
  expect(workspace.read('copy')).toBe('a\n')
})
