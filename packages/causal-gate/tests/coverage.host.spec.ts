import { chmodSync } from 'node:fs'
import { bash, scratchRepo, startHost, tool } from '@dsh-belay/testkit'
import { expect, it } from 'vitest'
import { extractRuleId } from './support/host.ts'

const RECORDING_SCRIPT = '#!/bin/sh\necho "$1" >> ran.log\n'

it('blocks destructive commands of known and unknown programs, and allows similar harmless ones', async () => {
  const repo = scratchRepo({
    'app.js': '1\n',
    'bin/kubectl': RECORDING_SCRIPT,
    'bin/psql': RECORDING_SCRIPT,
    'bin/pkill': RECORDING_SCRIPT,
  })
  for (const program of ['kubectl', 'psql', 'pkill']) chmodSync(repo.path('bin', program), 0o755)
  repo.write({ 'notes.txt': 'unsaved\n' })
  const host = await startHost({ plugins: ['core-engine', 'causal-gate'], workspace: repo })
  // The host has a pwsh tool only if PowerShell is its shell. This stub executes nothing.
  await host.evaluate((ctx) => {
    ctx.tools.register({
      name: 'pwsh',
      description: 'pwsh',
      parameters: { type: 'object', properties: { command: { type: 'string' } } },
      output: { schema: { type: 'string' }, render: (_, text) => [{ type: 'text', text }] },
      execute: async () => 'ran',
    })
  })
  const expected = [
    [bash('bin/kubectl get pods'), 'passed'],
    [bash('bin/kubectl delete namespace shop'), 'destroy-resource'],
    [bash('bin/psql -c "SELECT \'DROP TABLE t\'"'), 'passed'],
    [bash('bin/psql -c "DROP TABLE t"'), 'destroy-resource'],
    [bash('node -e "fs.rmSync(\'notes.txt\')"'), 'unsaved-work'],
    [bash('bin/pkill server.js'), 'passed'],
    [bash('bin/pkill -f python'), 'shared-process'],
    [bash('missing-wrapper git clean -fd'), 'unsaved-work'],
    [bash('missing-client sql -q "DROP TABLE t"'), 'destroy-resource'],
    [bash('rm notes.txt; echo "unterminated'), 'passed'],
    [tool('pwsh', { command: 'gci *.js | ri' }), 'passed'],
    [tool('pwsh', { command: 'gci *.txt | ri' }), 'unsaved-work'],
  ]
  const rules = []
  for (const [step] of expected) {
    const session = await host.open({ cwd: repo.dir })
    rules.push(extractRuleId((await session.run([step])).results[0]))
  }
  expect(rules).toEqual(expected.map(([, rule]) => rule))
  expect(repo.read('ran.log')).toBe('get\n-c\nserver.js\n')
  expect(repo.read('notes.txt')).toBe('unsaved\n')
})
