import { scratchDir, scratchRepo } from '@dsh-belay/testkit'
import { expect, it } from 'vitest'
import { startEngine } from './support/engine.ts'
import { createCommandRunner } from './support/git.ts'

const createRepo = () =>
  scratchRepo({ '.gitignore': 'dist\nnode_modules\n', 'package.json': '{}' }).write({
    'notes/plan.md': 'unsaved',
    'dist/a.js': 'built',
    'node_modules/a/a.js': 'installed',
  })

it.each([
  ['mv notes dist/', 'rm -rf dist'],
  ['mv notes dist/', 'git clean -fdX'],
  ['mv notes node_modules/', 'rm -rf node_modules'],
  ['mv notes/* dist/', 'rm -rf dist/*'],
  ['mv notes dist/ && mv dist/notes dist/old', 'rm -rf dist'],
])('after `%s` and a restart, reviews `%s`', async (move, removal) => {
  const [repo, store] = [createRepo(), scratchDir()]
  expect(await createCommandRunner(repo, startEngine(repo, store))(move)).toBe('')
  expect(await createCommandRunner(repo, startEngine(repo, store))(removal)).toMatch(/unsaved-work.*plan\.md/)
})

it('allows the deletion of build output into which the session moved its own files', async () => {
  const repo = createRepo()
  const runCommand = createCommandRunner(repo, startEngine(repo))
  for (const command of ['mkdir site && echo 1 > site/a.html', 'mv site dist/', 'rm -rf dist'])
    expect(await runCommand(command)).toBe('')
})
