import { belay, read, requireProgram, scratchRepo, startHost, tool, write } from '@dsh-belay/testkit'
import { expect, it } from 'vitest'
import { extractRuleId } from './support/host.ts'

const plugins = ['core-engine', 'causal-gate']
const config = { 'causal-gate': { stopLoss: { points: 1000 } } }

async function expectRules(host, expected) {
  const { results } = await host.run(expected.map(([step]) => step))
  expect(results.map(extractRuleId), results.join('\n')).toEqual(expected.map(([, rule]) => rule))
  return results
}

it('tracks the working directory, variables and functions of a persistent shell until it is reset', async () => {
  const repo = scratchRepo({ 'a.txt': 'clean', 'src/b.txt': 'clean', 'src/c.txt': 'clean', where: 'src' })
  repo.write({ 'src/a.txt': 'unsaved', 'b.txt': 'unsaved' })
  const patch = [
    { id: 'tool-bash', disabled: true },
    {
      insert: ['terminal', 'terminal-bash', 'tool-bash-persistent'].map((id) => ({
        id,
        name: `@deepseek-ai/dsh-${id}`,
      })),
    },
  ]
  const host = await startHost({ plugins, config, patch, workspace: repo })
  const createShellCall = (command) => tool('bash', { command })
  await expectRules(host, [
    [createShellCall('cd src && kept=a.txt && drop() { rm "$1"; }'), 'passed'],
    [createShellCall('rm a.txt'), 'unsaved-work'],
    [createShellCall('drop $kept'), 'unsaved-work'],
    [createShellCall('cd typo'), 'passed'],
    [createShellCall('spare=c.txt'), 'passed'],
    [createShellCall('rm $spare'), 'passed'],
    // The file tools still resolve paths against the workspace.
    [read('b.txt'), 'passed'],
    [write('b.txt', ''), 'unsaved-work'],
    [createShellCall('exit'), 'passed'],
    [createShellCall('rm b.txt'), 'unsaved-work'],
    [createShellCall('cd "$(tr -d x < where)"'), 'passed'],
    [createShellCall('rm a.txt'), 'unresolved-target'],
  ])
  expect([repo.read('src/a.txt'), repo.read('b.txt'), repo.exists('src/c.txt')]).toEqual(['unsaved', 'unsaved', false])
})

it('evaluates calls of the built-in pwsh tool', async (test) => {
  requireProgram(test, 'pwsh')
  const repo = scratchRepo({ 'app.js': '1\n' }).write({ '笔记 1.txt': 'unsaved' })
  const patch = [
    ...['bash-sandbox', 'tool-bash'].map((id) => ({ id, disabled: true })),
    ...['pwsh-sandbox', 'tool-pwsh'].map((id) => ({ id, disabled: false })),
  ]
  // The sandbox would hide a PowerShell that is installed in a temp directory.
  const env = { DSH_PERMISSION_MODE: 'danger-full-access' }
  const host = await startHost({ plugins, config, patch, env, workspace: repo })
  const createPwshCall = (command) => tool('pwsh', { command, description: 'Tidy up' })
  const [, refusal] = await expectRules(host, [
    [createPwshCall('Get-ChildItem *.js | Remove-Item'), 'passed'],
    [createPwshCall('gci *.txt | ri'), 'unsaved-work'],
  ])
  await belay(['allow', /belay allow (\w+)/.exec(refusal)[1]], { home: host.home })
  await expectRules(host, [[createPwshCall('Remove-Item ".\\笔记 1.txt"'), 'passed']])
  expect([repo.exists('app.js'), repo.exists('笔记 1.txt')]).toEqual([false, false])
  await host.command('/belay undo')
  expect(repo.read('笔记 1.txt')).toBe('unsaved')
})
