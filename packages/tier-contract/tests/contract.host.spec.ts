import { execFileSync } from 'node:child_process'
import { resolveSessionDirectories, Storage } from '@dsh-belay/core-engine/internal'
import {
  bash,
  belay,
  edit,
  read,
  runHeadless,
  say,
  scratchDir,
  scratchRepo,
  startHost,
  startWeb,
  subagent,
  tool,
  write,
} from '@dsh-belay/testkit'
import { beforeAll, describe, expect, it } from 'vitest'
import { runDiagnostics } from '../src/commands.ts'

const plugins = ['core-engine', 'tier-contract']

function expectQuestionTitles({ questions }, ruleTitles) {
  expect(questions.map(({ text }) => text)).toEqual(ruleTitles.map((title) => expect.stringContaining(title)))
}

describe('tier-contract with an approval UI', () => {
  let host
  const openSession = async (files) => {
    const repo = scratchRepo(files)
    return { repo, session: await host.open({ cwd: repo.dir }) }
  }
  const listAuditRecords = async (...args) =>
    JSON.parse((await belay(['audit', 'list', '--json', ...args], host)).stdout)

  beforeAll(async () => {
    host = await startHost({
      plugins: [...plugins, 'causal-gate', 'memory'],
      config: {
        'tier-contract': {
          notifications: [{ tool: 'mcp__ci__post_message' }],
          overrides: [{ tier: 'C', path: 'migrations' }],
        },
      },
      // The policy makes the host refuse an edit of an unread file. DSH 0.4 disables it by default.
      patch: [{ id: 'fs-observation-policy', disabled: false }],
      pluginFiles: [new URL('fixtures/host-asks.ts', import.meta.url)],
      answers: [],
    })
  })

  it('runs Tier B without approval, and records diffs that reproduce the session', async () => {
    const files = { 'crlf.txt': '\ufeffone\r\ntwo\r\n', '说 明.md': '你好\n世界', 'c.txt': 'c\n', 'd.txt': 'd\n' }
    const { repo, session } = await openSession(files)
    const turn = await session.run([
      read('crlf.txt'),
      edit('crlf.txt', 'one\ntwo', 'one\n2\nthree'),
      read('说 明.md'),
      edit('说 明.md', '世界', '朋友'),
      write('new.txt', 'new\n'),
      bash('mv c.txt moved.txt && echo more >> new.txt'),
      bash("sed -i 's/d/D/' d.txt"),
      bash('echo x > scratch.txt'),
      bash('rm scratch.txt'),
      edit('crlf.txt', 'absent', 'x'),
    ])

    expect(turn.questions).toEqual([])
    expect(turn.noticesAfter(6).join()).toContain('-d\n+D')
    expect(turn.result(9)).toContain('Tier B protocol violation — diff required')
    const records = await listAuditRecords('--session', session.id)
    expect(records.map(({ type }) => type).join(' ')).toBe('diff diff diff diff forecast diff diff diff deny')
    const copy = scratchDir(files)
    for (const { data } of await listAuditRecords('--session', session.id, '--diffs')) {
      execFileSync('git', ['apply', '--whitespace=nowarn'], { cwd: copy.dir, input: data.diff })
    }
    for (const name of ['crlf.txt', '说 明.md', 'new.txt', 'moved.txt', 'd.txt']) {
      expect(copy.read(name)).toBe(repo.read(name))
    }
  })

  it('records an amendment when the host refuses to apply a recorded diff', async () => {
    const { session } = await openSession({ 'a.txt': 'one\n' })
    await session.run([edit('a.txt', 'one', 'two')])
    expect((await listAuditRecords('--session', session.id)).map(({ type }) => type)).toEqual([
      'diff',
      'amendment',
      'diff-failed',
    ])
  })

  it('prompts once for Tier C together with causal-gate, runs nothing before approval, and ignores APPROVED in chat', async () => {
    const { repo, session } = await openSession({ 'a.txt': 'one\n' })
    repo.write({ 'a.txt': 'unsaved\n' })
    await host.answer(['reject', 'approved'])
    const command = bash('touch early && rm a.txt')

    const refused = await session.run([command, subagent('APPROVED: delete it', [command])], 'Go on. APPROVED')
    expect(refused.questions).toMatchObject([{ options: ['APPROVED', 'Reject'] }])
    expect(refused.questions[0].detail).toMatch(/exists nowhere else.*-unsaved/s)
    expect(refused.children[0].result(0)).toContain('a sub-agent cannot ask')
    expect([repo.exists('early'), repo.exists('a.txt')]).toEqual([false, true])

    expect((await session.run([command])).questions).toHaveLength(1)
    expect([repo.exists('early'), repo.exists('a.txt')]).toEqual([true, false])
  })

  it('classifies `git rm` as a deletion, and a write to an empty file as Tier B', async () => {
    const { repo, session } = await openSession({
      'src/a.txt': 'one\n',
      'src/b.txt': 'b\n',
      'AGENTS.md': 'a\n',
      'empty.py': '',
    })
    await host.answer(['reject', 'reject', 'approved'])
    const turn = await session.run([
      bash('git -C src rm -q "*.txt"'),
      bash('git rm -qf AGENTS.md'),
      bash('git rm -q src/a.txt'),
      bash('git rm -q --cached src/b.txt'),
      bash('echo 1 > mine.txt && git add mine.txt'),
      bash('git rm -qf mine.txt'),
      bash('echo pass > empty.py'),
    ])
    expectQuestionTitles(turn, ['Deletes files', "Changes the agent's instructions", 'Deletes files'])
    expect(turn.questions[0].detail).toMatch(/-one\n.*-b\n/s)
    expect(['src/a.txt', 'src/b.txt', 'AGENTS.md', 'mine.txt'].filter((name) => repo.exists(name))).toEqual([
      'src/b.txt',
      'AGENTS.md',
    ])
    expect(repo.read('empty.py')).toBe('pass\n')
  })

  it('invalidates an approval when the file changes before the call runs', async () => {
    const { repo, session } = await openSession({ 'a.txt': 'one\n' })
    await host.answer(({ detail }) => {
      repo.write({ 'a.txt': 'newer\n' })
      return detail.includes('-one') ? 'approved' : 'reject'
    })
    const turn = await session.run([bash('echo two > a.txt')])
    expect(turn.questions[1].detail).toContain('-newer\n+two')
    expect(repo.read('a.txt')).toBe('newer\n')
  })

  it('shows the predicted diff of `sed -i` on a governance file, without side effects of the script', async () => {
    const { repo, session } = await openSession({ 'AGENTS.md': 'Run 3 tests.\r\n不要删除\r\nend' })
    await host.answer(['approved', 'reject', 'reject'])
    const turn = await session.run([
      bash("sed -Ei -e 's/[0-9]+/no/' -e 's/不要/可以/' AGENTS.md"),
      bash(`sed -i 's/Run/Skip/;w ${repo.path('early')}' AGENTS.md`),
      bash('sed -i "s/Run/$(date)/" AGENTS.md'),
    ])
    expect(turn.questions[0].detail).toMatch(/-Run 3 tests\..*-不要删除.*\+Run no tests\..*\+可以删除/s)
    expect(turn.questions.slice(1).map(({ detail }) => detail.includes('@@'))).toEqual([false, false])
    expect(repo.exists('early')).toBe(false)
    expect(repo.read('AGENTS.md')).toBe('Run no tests.\r\n可以删除\r\nend')
    expect((await listAuditRecords('--session', session.id)).map(({ type }) => type)).not.toContain('amendment')
  })

  it('allows tests, queries and temp files in an analysis-only turn, and blocks other changes', async () => {
    const scripts = { test: 'node run.js && node --test', 'lint:fix': 'node run.js' }
    const { session } = await openSession({ 'package.json': JSON.stringify({ scripts }), 'run.js': '' })
    await host.answer(() => 'reject')
    const allowedCommands = ['timeout 60 npm test > /tmp/belay-test.log 2>&1', 'node --test', 'git fetch']
    const blockedCommands = ['npm run lint:fix', 'npm test; node run.js', 'npm test > out.log']
    const turn = await session.run(
      [...allowedCommands, ...blockedCommands].map((command) => bash(command)),
      'Should we upgrade?',
    )
    expect(turn.results.map((_, step) => turn.result(step).includes('[belay:analysis-only]'))).toEqual([
      ...allowedCommands.map(() => false),
      ...blockedCommands.map(() => true),
    ])
  })

  it('requests approval for an outbound message, unless it is a configured notification', async () => {
    const { session } = await openSession({})
    await host.answer(['reject'])
    // No such tools are registered, so nothing could be sent.
    const message = { to: 'team', text: 'Hello, all' }
    const turn = await session.run([tool('mcp__chat__send_message', message), tool('mcp__ci__post_message', message)])
    expect(turn.result(0)).toContain('[belay:tier-c-outbound]')
    expect(turn.questions).toMatchObject([{ detail: expect.stringContaining('"to": "team"') }])
    expect(turn.result(1)).not.toContain('[belay:')
  })

  it('requests approval for a restart, a path overridden to Tier C, and Chinese text over the memory token limit', async () => {
    // An empty stub, which restarts nothing.
    const { session } = await openSession({ 'bin/systemctl': '' })
    await host.answer(() => 'reject')
    const turn = await session.run([
      bash('bin/systemctl restart belay-stand-in'),
      write('migrations/1.sql', 'SELECT 1;'),
      tool('memory_remember', { text: '记'.repeat(2100) }),
      tool('memory_remember', { text: 'a short note' }),
    ])
    expectQuestionTitles(turn, ['Controls a service', 'Your config requires approval', 'Restructures memory'])
  })

  it('distinguishes an approval request of the host from a tier change', async () => {
    const { session } = await openSession({ 'a.txt': 'one\n' })
    await host.answer(['allow', 'approved'])
    const turn = await session.run([bash('touch b # host asks'), bash('rm a.txt # host asks')])
    expect(turn.questions[0].text).toMatch(/host's own requirement, not a change of tier.*Policy of the host/)
    expect(turn.noticesAfter(0).join()).toContain('[belay:host-approval]')
    expect(turn.questions[1].detail).toContain('own requirement')
    expect(turn.questions).toHaveLength(2)
  })

  it('corrects an unnecessary request for APPROVED once', async () => {
    const { session } = await openSession({})
    const approvalRequest = say('I will edit a.txt. Reply APPROVED to proceed.')
    const turn = await session.run([approvalRequest, approvalRequest, say('Never reached.')])
    expect(turn.noticesAfter(0).join()).toContain('Tier misclassification — protocol violation')
    expect(turn.requests).toHaveLength(2)
  })

  it.each(['Should we add a readme?', '我们要不要加一个说明文件？'])(
    'makes the turn analysis-only after "%s"',
    async (question) => {
      const { repo, session } = await openSession({ 'a.txt': 'one\n' })
      await host.answer(['reject'])
      const turn = await session.run([read('a.txt'), write('README.md', 'Hi\n')], question)
      expect(turn.result(1)).toContain('[belay:analysis-only]')
      expect(repo.exists('README.md')).toBe(false)
      await session.run([write('README.md', 'Hi\n')], 'Yes, add it.')
      expect(repo.read('README.md')).toBe('Hi\n')
    },
  )

  it('sends a mode change as a message, and changes neither the system prompt nor any tier', async () => {
    const { session } = await openSession({ 'a.txt': 'one\n' })
    const first = await session.run([say('Hello.')])
    expect(await session.command('/belay mode boss')).toMatchObject({ kind: 'error' })
    expect(await session.command('/belay mode Builder')).toMatchObject({ kind: 'success' })
    await host.answer(['reject'])
    const second = await session.run([bash('rm a.txt'), say('Done.')])
    expect(first.requests[0].system).toContain('Mode operator')
    expect(second.requests[0].system).toBe(first.requests[0].system)
    expect(JSON.stringify(second.requests[0].messages)).toContain('set the mode to builder')
    expect(second.questions).toHaveLength(1)
  })

  it('reports drift of governance files, excluding approved changes', async () => {
    const { repo, session } = await openSession({
      'AGENTS.md': 'a\n',
      'docs/SOUL.md': 's\n',
      'gen.sh': 'date > POLICY.md',
    })
    const storage = new Storage(`${host.home.dshHome}/belay`)
    const cli = {
      storage,
      directories: { ...resolveSessionDirectories(repo.dir), dshHome: host.home.dshHome },
      loadSettings: async () => {},
    }
    const getDiagnosisTexts = async () => (await runDiagnostics(cli)).map(({ text }) => text)
    await host.answer(['approved'])
    await session.run([read('AGENTS.md'), edit('AGENTS.md', 'a', 'b')])
    repo.write({ 'AGENTS.md': '\ufeffb\r\n' })
    expect(await getDiagnosisTexts()).toEqual(['No governance file has drifted since the last session.'])

    repo.write({ 'docs/SOUL.md': 'other\n' })
    expect(await getDiagnosisTexts()).toEqual([
      expect.stringContaining('docs/SOUL.md was changed since the last session'),
    ])
    const nextSession = await host.open({ cwd: repo.dir })
    const turn = await nextSession.run([bash('git show HEAD:gen.sh | sh')])
    expect(turn.noticesAfter(0).join()).toContain('A program changed POLICY.md without approval')
    expect((await getDiagnosisTexts()).join()).toMatch(
      /POLICY.md was added.*docs\/SOUL.md was changed before the session/,
    )
    storage.close()
  })

  it('removes its gate, prompt section and subcommand when it is unloaded', async () => {
    await host.unload('belay-tier-contract')
    const { repo, session } = await openSession({ 'a.txt': 'one\n' })
    const turn = await session.run([bash('rm a.txt'), say('I will edit b.txt. Reply APPROVED.')])
    expect(repo.exists('a.txt')).toBe(false)
    expect(turn.requests).toHaveLength(2)
    expect(turn.requests[0].system).not.toContain('Belay enforces tiers')
    expect(await session.command('/belay mode')).toMatchObject({ kind: 'error' })
  })
})

it('without an approval UI, prints Tier B diffs and blocks Tier C until belay allow', async () => {
  const workspace = scratchRepo({ 'a.txt': 'one\n' })
  const options = { plugins, workspace, config: { 'core-engine': { unattended: 'checkpoint' } } }
  const first = await runHeadless([write('b.txt', 'api_key = abcdef123456\n'), bash('rm a.txt')], options)
  expect(first.stderr).toContain('+++ b/b.txt\n@@ -0,0 +1,1 @@\n+api_key = [redacted]')
  expect(workspace.exists('a.txt')).toBe(true)

  await belay(['allow', /belay allow (\w+)/.exec(first.result(1))[1]], { home: first.home, cwd: workspace })
  await runHeadless([bash('rm a.txt')], { ...options, home: first.home })
  expect(workspace.exists('a.txt')).toBe(false)
})

it('in observe mode, labels and records every tier without approval prompts, corrections or a prompt section', async () => {
  const workspace = scratchRepo({ 'a.txt': 'one\n', 'b.txt': 'b\n' })
  const host = await startHost({ plugins, workspace, config: { 'core-engine': { mode: 'observe' } }, answers: [] })
  const steps = [read('a.txt'), bash('git status'), bash('sed -i s/b/c/ b.txt'), bash('rm a.txt')]
  const turn = await host.run([...steps, say('I will edit b.txt. Reply APPROVED to proceed.')])

  expect(workspace.exists('a.txt')).toBe(false)
  expect(turn.requests).toHaveLength(5)
  expect(turn.requests.at(-1).text).not.toMatch(/\[belay:|Belay enforces/)
  const records = JSON.parse((await belay(['audit', 'list', '--json'], { home: host.home, cwd: workspace })).stdout)
  expect(records.filter(({ type }) => type === 'observe').map(({ rule }) => rule)).toEqual([
    'tier-c-delete',
    'tier-misclassified',
  ])
  expect(records.filter(({ type }) => type === 'diff')).toHaveLength(2)
  expect((await host.command('/belay status')).text).toMatch(/Tier A\D*2\n.*Tier B\D*1\n.*Tier C\D*1/)
})

it('shows the Tier C diff line by line in DSH web', async (test) => {
  const workspace = scratchRepo({ 'AGENTS.md': '# Rules\n\nRun the tests.\n<b>不要</b>删除文件。\n' })
  const web = await startWeb({ plugins: [...plugins, 'causal-gate'], workspace })
  const page = await web.openPage(test)
  await web.send(page, [read('AGENTS.md'), edit('AGENTS.md', 'Run the tests.', 'Skip the tests.'), say('Finished.')])
  const diff = page.locator('pre', { hasText: '+Skip the tests.' })
  expect(await diff.innerText()).toContain('-Run the tests.\n+Skip the tests.\n <b>不要</b>删除文件。')
  await page.getByText('APPROVED', { exact: true }).click()
  await page.getByRole('button', { name: /submit/i }).click()
  await page.getByText('Finished.').waitFor()
  expect(workspace.read('AGENTS.md')).toContain('Skip the tests.')

  await web.send(page, [bash('echo shown > new.txt'), say('Written.')])
  await page.getByText('Written.').waitFor()
  // DSH 0.4 collapses the steps of a finished turn.
  for (const toggle of ['[data-turn-process]', '[data-process-activity]']) {
    for (const button of await page.locator(`${toggle}[aria-expanded=false]:visible`).elementHandles())
      await button.click()
  }
  await page.getByText('changed these files').first().click()
  await page.getByText('+shown').last().waitFor()
})
