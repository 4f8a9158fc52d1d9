import { scratchRepo, startHost, tool, write } from '@dsh-belay/testkit'
import { beforeAll, expect, it } from 'vitest'

let workspace
let host

beforeAll(async () => {
  workspace = scratchRepo({ '.dsh/belay.yml': 'rules:\n  - { verdict: deny, path: customers/ }\n', 'customers/a': '1' })
  const pluginFiles = [new URL('../fixtures/future-file-tool.js', import.meta.url)]
  const config = { 'core-engine': { rules: [{ verdict: 'review', path: 'asked' }] } }
  host = await startHost({ plugins: ['core-engine', 'causal-gate'], workspace, pluginFiles, config })
})

it("denies an unknown file tool's write to a denied path", async () => {
  const turn = await host.run([tool('scribble', { document: 'customers/a', body: '2' })])
  expect(turn.result(0)).toContain('[belay:project-rule]')
  expect(workspace.read('customers/a')).toBe('1')
})

it("allows an unknown file tool's ordinary write", async () => {
  const turn = await host.run([tool('scribble', { document: 'new.txt', body: 'new' })])
  expect([turn.result(0), workspace.read('new.txt')]).toEqual(['done', 'new'])
})

it("reviews an unknown file tool's deletion of unsaved work, and undo restores it", async () => {
  workspace.write({ 'notes.md': 'unsaved' })
  await host.answer(['Reject', 'Allow once'])
  const rejected = await host.run([tool('scribble', { document: 'notes.md' })])
  expect(rejected.result(0)).toContain('[belay:unsaved-work]')
  expect(workspace.exists('notes.md')).toBe(true)

  await host.run([tool('scribble', { document: 'notes.md' })])
  expect(workspace.exists('notes.md')).toBe(false)
  await host.command('/belay undo')
  expect(workspace.read('notes.md')).toBe('unsaved')
})

it('asks only once about a change that the analysis predicted', async () => {
  await host.answer(['Allow once'])
  const turn = await host.run([write('asked', 'text')])
  expect([turn.questions.length, workspace.read('asked')]).toEqual([1, 'text'])
})
