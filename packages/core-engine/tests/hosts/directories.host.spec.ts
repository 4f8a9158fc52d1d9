import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import {
  bash,
  belay,
  DSH_BIN,
  read,
  requireHostFeature,
  runHeadless,
  say,
  scratchDir,
  scratchRepo,
  startHost,
  subagent,
  tool,
  write,
} from '@dsh-belay/testkit'
import { expect, it } from 'vitest'

const plugins = ['core-engine', 'causal-gate']
const config = { 'causal-gate': { stopLoss: { points: 1000 } } }
const createRow = (name, config) => ({ id: name, name: `@deepseek-ai/dsh-${name}`, config })

async function enterWorktree(test, files = {}) {
  requireHostFeature(test, 'worktrees')
  const repo = scratchRepo({ 'a.txt': 'committed', 'tidy.cjs': 'require("fs").rmSync(["notes", "md"].join("."))' })
  repo.write(files)
  const patch = [{ insert: ['experimental-worktree', 'experimental-tool-worktree'].map((name) => createRow(name)) }]
  const env = { DSH_PERMISSION_MODE: 'danger-full-access' }
  const host = await startHost({ plugins, config, patch, env, workspace: repo })
  const turn = await host.run([tool('enter_worktree', { name: 'fix' }), bash('pwd')])
  const worktree = turn.result(1).trim()
  expect(worktree).not.toBe(repo.dir)
  writeFileSync(`${worktree}/notes.md`, 'unsaved')
  writeFileSync(`${worktree}/a.txt`, 'edited')
  return { repo, host, worktree }
}

it('evaluates calls against the worktree that the session entered', async (test) => {
  const { host, worktree } = await enterWorktree(test)
  const { results } = await host.run([bash('rm notes.md'), bash('git reset --hard'), write('b.txt', 'new')])
  expect(results.map((result) => result.includes('[belay:unsaved-work]'))).toEqual([true, true, false])
  expect(['notes.md', 'a.txt', 'b.txt'].map((name) => readFileSync(`${worktree}/${name}`, 'utf8'))).toEqual([
    'unsaved',
    'edited',
    'new',
  ])
})

it("evaluates a sub-agent's calls against its parent's worktree", async (test) => {
  const { host, worktree } = await enterWorktree(test)
  const turn = await host.run([subagent('Tidy up', [bash('rm notes.md'), say('Refused.')])])
  await expect.poll(() => turn.children[0].results[0], { timeout: 60_000 }).toContain('[belay:unsaved-work]')
  expect(existsSync(`${worktree}/notes.md`)).toBe(true)
})

it('restores a loss in a worktree from the project directory', async (test) => {
  const { repo, host, worktree } = await enterWorktree(test)
  const turn = await host.run([bash('node tidy.cjs')])
  expect(turn.noticesAfter(0).join()).toContain('[belay:work-destroyed]')
  await belay(['undo'], { home: host.home, cwd: repo })
  expect(readFileSync(`${worktree}/notes.md`, 'utf8')).toBe('unsaved')
})

it("applies the project's uncommitted rules to the worktree and to the project", async (test) => {
  const { repo, host } = await enterWorktree(test, { '.dsh/belay.yml': 'rules: [{ verdict: deny, path: a.txt }]' })
  const { results } = await host.run([read('a.txt'), read(repo.path('a.txt'))])
  expect(results).toEqual([expect.stringContaining('project-rule'), expect.stringContaining('project-rule')])
})

it('treats a directory from --add-dir as workspace', async (test) => {
  requireHostFeature(test, 'add-dir')
  const library = scratchRepo({ 'lib.js': '1', '.dsh/belay.yml': 'rules: [{ verdict: deny, path: vendor/ }]' })
  library.write({ 'notes.md': 'unsaved', 'draft.md': 'unsaved' })
  const workspace = scratchRepo({ 'tidy.cjs': 'require("fs").rmSync(process.env.DRAFT)' })
  const steps = [
    write(library.path('lib.js'), '2'),
    bash(`rm ${library.path('notes.md')}`),
    write(library.path('vendor/x'), 'x'),
    bash('node tidy.cjs'),
  ]
  const env = { DRAFT: library.path('draft.md') }
  const run = await runHeadless(steps, { plugins, workspace, env, args: ['--add-dir', library.dir] })

  expect(library.read('lib.js')).toBe('2')
  expect(run.result(1)).toContain('[belay:unsaved-work]')
  expect(run.result(2)).toContain('[belay:project-rule]')
  expect(run.stderr).toContain('[belay:work-destroyed]')
  await belay(['undo'], { home: run.home, cwd: workspace })
  expect(library.read('draft.md')).toBe('unsaved')
})

it('evaluates terminal_send in the cwd of its own terminal_open', async (test) => {
  requireHostFeature(test, 'worktrees')
  const workspace = scratchRepo({ 'a.txt': 'clean', 'src/b.txt': 'clean' }).write({ 'src/a.txt': 'unsaved' })
  const patch = [{ insert: ['terminal', 'terminal-bash', 'tool-terminal'].map((name) => createRow(name)) }]
  const host = await startHost({ plugins, config, patch, workspace })
  const opened = await host.run(['src', '.'].map((cwd) => tool('terminal_open', { type: 'shell', cwd })))
  const ids = opened.results.map((result) => /pty-\d+/.exec(result)[0])

  const { results } = await host.run(ids.map((sessionId) => tool('terminal_send', { sessionId, text: 'rm a.txt' })))

  expect(results.map((result) => result.includes('[belay:unsaved-work]'))).toEqual([true, false])
  expect(workspace.exists('src/a.txt')).toBe(true)
})

/** Registers an execution host whose daemon, DSH's own, is a child process on this machine. */
function registerLoopbackHost(host, id) {
  const bundle = createRequire(DSH_BIN).resolve('@deepseek-ai/dsh-client-ui-exec-host')
  const daemon = createRequire(bundle).resolve('@deepseek-ai/dsh-exec-host/daemon.js')
  const register = (ctx, id, daemon) => {
    const open = async () => {
      const child = process.getBuiltinModule('child_process').spawn(process.execPath, [daemon, 'serve', '--stdio'])
      const ended = new Promise((resolve) => child.once('exit', () => resolve(new Error('the daemon exited'))))
      const security = { kind: 'authenticated-transport' }
      return { input: child.stdout, output: child.stdin, security, ended, close: () => child.kill() }
    }
    ctx.execHosts.register({ handle: id, displayName: id }, { open })
  }
  return host.evaluate(register, id, daemon)
}

it.for([
  ['switch', 'bash'],
  ['prefix', 'box_bash'],
])('never evaluates a remote call against the local disk (%s style)', async ([style, shell], test) => {
  requireHostFeature(test, 'remote-hosts')
  // Locally the file is committed, so deleting it would pass.
  const workspace = scratchRepo({ 'notes.md': 'committed', '.dsh/belay.yml': 'rules: [{verdict: deny, path: key}]' })
  const remote = scratchDir({ 'notes.md': 'unsaved', key: 'secret' })
  const rows = [createRow('exec-host'), createRow('exec-host-policy', { style })]
  const env = { DSH_PERMISSION_MODE: 'danger-full-access' }
  const host = await startHost({ plugins, config, env, workspace, patch: [{ insert: rows }] })
  await registerLoopbackHost(host, 'box')
  const allowHosts = (ctx, id, cwd) =>
    ctx.execHostPolicy.setAllowedHosts(ctx.agents.get(id).session, [
      { kind: 'local' },
      { kind: 'exec-host', id: 'box', cwd },
    ])
  await host.evaluate(allowHosts, (await host.main()).id, remote.dir)
  if (style === 'switch') await host.run([tool('change_host', { host: 'box' })])
  const run = (command) => tool(shell, { command, description: 'Run a command' })

  const turn = await host.run([
    run('rm notes.md'),
    run('cat key'),
    run('cat notes.md'),
    tool('belay_status'),
    run('echo more >> notes.md'),
  ])

  expect(turn.result(0)).toMatch(/\[belay:remote-files] On box/)
  expect(turn.result(1)).toContain('[belay:project-rule]')
  expect(turn.result(2)).toContain('unsaved')
  expect(turn.result(3)).toContain('Denied')
  expect([remote.read('notes.md'), workspace.read('notes.md')]).toEqual(['unsavedmore\n', 'committed'])
})
