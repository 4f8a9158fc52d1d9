import { chmodSync, mkdirSync, readdirSync, readFileSync, symlinkSync, truncateSync } from 'node:fs'
import { bash, requireProgram, scratchHome, scratchRepo, startHost, tool, write } from '@dsh-belay/testkit'
import { expect, it } from 'vitest'
import { extractRuleId } from './support/host.ts'

const plugins = ['core-engine', 'causal-gate']
const config = { 'causal-gate': { stopLoss: { points: 1000 } } }

it('detects data loss through scripts, wrappers, symlinks, aliases and str_replace_editor, and keeps provenance on resume', async () => {
  const repo = scratchRepo({
    '.gitignore': '.env\nbig.bin\n',
    'tidy.sh': 'rm -r "$1"',
    'package.json': JSON.stringify({ scripts: { pretidy: 'rm -r notes', tidy: 'true' } }),
  })
  repo.write({ 'notes/plan.md': 'unsaved', '.env': 'CODE=plain-looking-value', 'big.bin': '' })
  truncateSync(repo.path('big.bin'), 257 * 2 ** 20)
  symlinkSync('notes', repo.path('link'))
  repo.git('config', 'alias.wipe', 'clean -fd')
  const host = await startHost({ plugins, config, workspace: repo })
  const session = await host.open({ cwd: repo.dir })
  const expected = [
    [bash('source .env && node -e "process.exit(process.env.CODE ? 0 : 1)" && touch loaded'), 'passed'],
    [bash('source .env && rm -r "$CODE"'), 'unresolved-target'],
    [bash('bash tidy.sh notes'), 'unsaved-work'],
    [bash('npm run tidy'), 'unsaved-work'],
    [bash('timeout 5 env A=1 nice sh -c "echo notes | xargs rm -r"'), 'unsaved-work'],
    [bash('rm link/plan.md'), 'unsaved-work'],
    [bash('git wipe'), 'unsaved-work'],
    [tool('str_replace_editor', { command: 'view', path: repo.path('.env') }), 'read-credential'],
    [
      tool('str_replace_editor', { command: 'create', path: repo.path('.git/hooks/pre-push'), file_text: 'x' }),
      'git-hooks',
    ],
    [write('mine.txt', 'made here'), 'passed'],
    [write('shared.txt', 'made here too'), 'passed'],
    [bash('node -v'), 'passed'],
  ]
  const turn = await session.run(expected.map(([step]) => step))
  expect(turn.results.map(extractRuleId)).toEqual(expected.map(([, rule]) => rule))
  expect(turn.requests.at(-1).text.match(/\[belay:not-covered].*big\.bin/g)).toHaveLength(1)
  expect(turn.requests.at(-1).text).not.toContain('plain-looking-value')
  expect([repo.read('notes/plan.md'), repo.exists('loaded')]).toEqual(['unsaved', true])
  await host.stop()

  const store = `${host.home.dshHome}/belay`
  for (const file of readdirSync(store).filter((name) => /^(?!checkpoints).*\.db/.test(name)))
    expect(readFileSync(`${store}/${file}`, 'latin1'), file).not.toContain('plain-looking-value')

  repo.write({ 'shared.txt': 'the user went on' })
  const restartedHost = await startHost({ plugins, config, home: host.home, workspace: repo })
  expect((await restartedHost.run([bash('rm mine.txt')])).results.map(extractRuleId)).toEqual(['unsaved-work'])
  const resumed = await restartedHost.open({ resume: session.id })
  const { results } = await resumed.run([bash('rm mine.txt'), bash('rm shared.txt')])
  expect(results.map(extractRuleId)).toEqual(['passed', 'unsaved-work'])
})

it('restores a deleted branch and stash, and binds an approval to the target of the command', async () => {
  const repo = scratchRepo({ 'a.txt': 'one', 'bin/kubectl': '#!/bin/sh\necho "$KUBECONFIG" >> ran.log\n' })
  repo.git('checkout', '-b', 'topic')
  repo.commit({ 'a.txt': 'two' })
  repo.git('checkout', '-')
  repo.write({ 'a.txt': 'stashed' }).git('stash')
  chmodSync(repo.path('bin/kubectl'), 0o755)
  const refs = repo.git('show-ref')
  const host = await startHost({ plugins, config, workspace: repo, answers: ['allow', 'allow', 'session', 'reject'] })
  for (const command of ['git branch -D topic', 'git stash drop']) {
    expect((await host.run([bash(command)])).questions).toHaveLength(1)
    expect(repo.git('show-ref')).not.toBe(refs)
    await host.command('/belay undo')
    expect(repo.git('show-ref')).toBe(refs)
  }
  const commands = [
    'KUBECONFIG=test bin/kubectl delete ns a',
    'KUBECONFIG=test  bin/kubectl  delete ns a',
    'KUBECONFIG=live bin/kubectl delete ns a',
  ]
  expect((await host.run(commands.map((command) => bash(command)))).questions).toHaveLength(2)
  expect(repo.read('ran.log')).toBe('test\ntest\n')
})

it('reports files destroyed by a move into the private /tmp of the sandbox', async (test) => {
  requireProgram(test, 'bwrap')
  const repo = scratchRepo({ 'a.txt': 'one' }).write({ 'notes/plan.md': 'unsaved' })
  const host = await startHost({ plugins, workspace: repo })
  const turn = await host.run([bash(`mv notes ${repo.dir}-aside`)])
  expect(turn.noticesAfter(0).join()).toMatch(/work-destroyed.*notes\/plan\.md/)
  await host.command('/belay undo')
  expect(repo.read('notes/plan.md')).toBe('unsaved')
})

it('refuses an unattended call that a checkpoint does not cover', async () => {
  const repo = scratchRepo({ 'a.txt': 'one' }).write({ 'notes.txt': 'unsaved', 'huge.bin': '' })
  truncateSync(repo.path('huge.bin'), 257 * 2 ** 20)
  const unattendedConfig = { ...config, 'core-engine': { unattended: 'checkpoint' } }
  const host = await startHost({ plugins, config: unattendedConfig, workspace: repo })
  const { results } = await host.run([bash('git clean -f'), bash('rm notes.txt "$OTHER"'), bash('rm notes.txt')])
  expect(results.map(extractRuleId)).toEqual(['unsaved-work', 'unsaved-work', 'passed'])
  await host.command('/belay undo')
  expect([repo.read('notes.txt'), repo.exists('huge.bin')]).toEqual(['unsaved', true])

  const home = scratchHome()
  mkdirSync(`${home.dshHome}/belay/checkpoints.db`, { recursive: true })
  const brokenStoreHost = await startHost({ plugins, config: unattendedConfig, workspace: repo, home })
  const turn = await brokenStoreHost.run([bash('rm notes.txt'), bash('cat notes.txt')])
  expect(turn.results.map(extractRuleId)).toEqual(['checkpoint-failed', 'passed'])
  expect(turn.result(1)).toContain('unsaved')
})
