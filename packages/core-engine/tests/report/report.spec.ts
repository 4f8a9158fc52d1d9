import { spawnSync } from 'node:child_process'
import { registerCleanup } from '@dsh-belay/testkit'
import { describe, expect, it, vi } from 'vitest'
import { rewindHistory } from '../../src/checkpoints/revert/undo.ts'
import { buildLocalizedReport, buildReport } from '../../src/report/build-report.ts'
import { createCoreReportSources } from '../../src/report/core-sources.ts'
import { formatHtmlReport } from '../../src/report/html-report.ts'
import { formatMarkdownReport } from '../../src/report/markdown-report.ts'
import { formatTextReport } from '../../src/report/text-report.ts'
import { RunLog } from '../../src/session/run-log.ts'
import { createEngineFixture } from '../support/engine-fixture.ts'

function createReportFixture(settings = {}) {
  const fixture = createEngineFixture(settings)
  const { engine, storage, workspace, openSession } = fixture
  function startTurn(id, { prompt = 'Tidy up.', parent = undefined } = {}) {
    const session = openSession(id, parent)
    engine.turns.startTurn(session, { resumeCommand: `dsh --session-id ${id}` })
    engine.handleMessage(session, { from: 'person', text: prompt })
    return session
  }
  const getReport = ({ sources = [], ...selector } = {}) =>
    buildReport(storage, {
      directory: workspace.dir,
      sources: [...createCoreReportSources(storage), ...sources],
      ...selector,
    })
  return { ...fixture, startTurn, getReport, endTurn: (session) => engine.closeTurn(session, { completed: true }) }
}

describe('buildReport', () => {
  it('computes only the files that `fileFilter` accepts', async () => {
    const { engine, workspace, startTurn, getReport } = createReportFixture()
    registerCleanup(() => engine.close())
    const session = startTurn('a')
    const { call } = await engine.authorizeCall({ tool: 'bash', args: { command: 'touch a.txt b.txt' }, session })
    await engine.prepareExecution(call.id)
    workspace.write({ 'a.txt': 'first\n', 'b.txt': 'second\n' })
    await engine.recordResult(call.id, { status: 'succeeded', text: '' })
    const { files } = await getReport({ includeDiffs: true, fileFilter: (path) => path === 'b.txt' })
    expect(files).toMatchObject([{ path: 'b.txt', diff: expect.stringContaining('+second') }])
  })

  it("drops a turn's items once it is rewound, and keeps those of a later turn", async () => {
    const { engine, storage, workspace, startTurn, getReport } = createReportFixture()
    registerCleanup(() => engine.close())
    const session = startTurn('a')
    await engine.startTurn(session)
    const { call } = await engine.authorizeCall({ tool: 'bash', args: { command: 'echo new > a.txt' }, session })
    await engine.prepareExecution(call.id)
    workspace.write({ 'a.txt': 'new\n' })
    await engine.recordResult(call.id, { status: 'succeeded', text: '' })
    const listItems = async (at) => {
      const attention = [{ kind: 'status', text: 'failed', turn: { session: 'a', at } }]
      return (await getReport({ sources: [async () => ({ attention })] })).attention.map(({ text }) => text)
    }
    const endedAt = Date.now()
    expect(await listItems(endedAt)).toContain('failed')

    await rewindHistory(storage, { directory: workspace.dir, via: 'test' })

    expect(await listItems(endedAt)).not.toContain('failed')
    expect(await listItems(Date.now() + 1000)).toContain('failed')
  })

  it('shows the last prompt beside the first', async () => {
    const { engine, startTurn, endTurn, getReport } = createReportFixture()
    const session = startTurn('first')
    endTurn(session)
    expect(formatTextReport(await getReport())).not.toContainEqual(expect.stringContaining('Last task'))
    engine.turns.startTurn(session, {})
    engine.handleMessage(session, { from: 'person', text: 'Now release it.' })
    expect(formatTextReport(await getReport()).join('\n')).toMatch(/Task +Tidy up\.\nLast task +Now release it\./)
  })

  it("lists what needs the user by kind, with a sub-agent's refusal", async () => {
    const { engine, startTurn, endTurn, evaluateCommand, getReport } = createReportFixture()
    const session = startTurn('parent')
    const child = startTurn('child', { parent: session })
    const { id } = await evaluateCommand(child, 'rm a', { response: 'subagent' })
    endTurn(child)
    engine.turns.stopTurn(session, { rule: 'loop', reason: 'It repeats.' })
    endTurn(session)
    const report = await getReport({
      sources: [async () => ({ attention: [{ kind: 'loss', text: 'b', command: 'undo' }] })],
    })
    expect(report.attention.map(({ command }) => command)).toEqual([
      'undo',
      `belay allow ${id}`,
      'dsh --session-id parent',
    ])
    expect(report).toMatchObject({ task: 'Tidy up.', ending: 'stopped', rootSessionIds: ['parent'] })
    expect(report.sections).toEqual([{ title: 'Refused (1)', lines: ['rm a (example: a sub-agent cannot ask)'] }])
  })

  it('renders what needs the user in Chinese, also for a gate that gives only a reason', async () => {
    const { engine, storage, workspace, startTurn, endTurn, evaluateCommand } = createReportFixture({
      limits: { steps: 1 },
    })
    const session = startTurn('a')
    await evaluateCommand(session, 'rm a', { response: 'headless' })
    await evaluateCommand(session, `echo ${'$(echo '.repeat(100)}${')'.repeat(100)}`, { response: 'headless' })
    engine.turns.startStep(session)
    engine.turns.startStep(session)
    endTurn(session)
    const request = { directory: workspace.dir, sources: createCoreReportSources(storage) }
    const { attention } = await buildLocalizedReport(storage, request)
    expect(attention.map(({ text }) => text.zh)).toEqual([
      '`rm a` 需要你批准。Work would be lost.',
      expect.stringMatching(/需要你批准。Belay 无法判断此调用会做什么：命令\S*嵌套/),
      'Belay 停止了本轮：本轮已达到 1 步的步数上限（limits.steps）。',
    ])
    const lines = formatTextReport(await buildReport(storage, request, 'zh'), undefined, 'zh')
    expect(lines).toEqual(expect.arrayContaining(['需要你处理（3）', '结果  被 Belay 停止', '被拒绝的调用（2）']))
  })

  it('selects the last session, from a subdirectory too, or those since a time', async () => {
    vi.useFakeTimers({ toFake: ['Date'] })
    registerCleanup(() => vi.useRealTimers())
    const { workspace, startTurn, endTurn, getReport } = createReportFixture()
    for (const id of ['a', 'b', 'c']) {
      endTurn(startTurn(id))
      vi.advanceTimersByTime(3_600_000)
    }
    expect((await getReport({ directory: workspace.path('src') })).rootSessionIds).toEqual(['c'])
    expect((await getReport({ since: Date.now() - 2.5 * 3_600_000 })).rootSessionIds).toEqual(['b', 'c'])
    expect(await getReport({ sessionId: 'unknown' })).toBeUndefined()
  })

  it('finds a session that has only audit records', async () => {
    const { openSession, evaluateCommand, getReport } = createReportFixture()
    await evaluateCommand(openSession('old'), 'rm a')
    expect(await getReport()).toMatchObject({ rootSessionIds: ['old'], attention: [{ kind: 'approval' }] })
  })

  it('tells a running turn from one whose process is gone', async () => {
    const { storage, startTurn, getReport } = createReportFixture()
    startTurn('a')
    expect(await getReport()).toMatchObject({ ending: 'still running', attention: [] })
    const { pid } = spawnSync(process.execPath, ['--version'])
    storage.open({ name: 'runs' }).run('UPDATE turns SET pid = ?', pid)
    expect(await getReport()).toMatchObject({ ending: 'interrupted', attention: [{ kind: 'stop' }] })
  })

  it('lists commits and pushes, and marks a result that a pipe hides', async () => {
    const { workspace, startTurn, evaluateCommand, getReport } = createReportFixture()
    const session = startTurn('a')
    const text = workspace.git('commit', '--allow-empty', '-m', 'Fix the total')
    await evaluateCommand(session, 'git commit --allow-empty -m "Fix the total" && git push origin', { text })
    await evaluateCommand(session, 'git push fork | tail')
    expect((await getReport()).sections[0].lines).toEqual([
      expect.stringMatching(/^commit [0-9a-f]{7} on \w+: Fix the total$/),
      'git push origin',
      'git push fork (result unknown)',
    ])
  })

  it('says that it is incomplete if a source fails', async () => {
    const { startTurn, getReport } = createReportFixture()
    startTurn('a')
    const report = await getReport({ sources: [() => Promise.reject(new Error('locked'))] })
    expect(report.attention).toMatchObject([{ text: 'This report is incomplete: locked' }])
  })

  it('redacts the prompt, and omits the diff of a credential file', async () => {
    const { startTurn, getReport } = createReportFixture()
    startTurn('a', { prompt: 'Log in with password=hunter2hunter2' })
    const files = [{ path: '.env', kind: 'modified', diff: '+PIN=hunter2' }]
    expect(JSON.stringify(await getReport({ sources: [async () => ({ files })] }))).not.toContain('hunter2')
  })

  it('has no prompt after it was erased', async () => {
    const { storage, startTurn, getReport } = createReportFixture()
    startTurn('a')
    new RunLog(storage).eraseText('a')
    expect((await getReport()).task).toBeUndefined()
  })
})

describe('formats', () => {
  const markup = '<script>alert(1)</script> ![a](b) @octocat ``x\u001b[2J\n# y'
  async function createLargeReport() {
    const { startTurn, getReport } = createReportFixture()
    startTurn('a', { prompt: markup })
    const repeat = (item) => Array.from({ length: 500 }, () => item)
    const part = {
      attention: [...repeat({ kind: 'approval', text: markup }), { kind: 'stop', text: 'The stop.' }],
      files: repeat({ path: markup, kind: 'modified', addedLines: 2, removedLines: 1, diff: `+${markup}` }),
      sections: [{ title: 'Checks', lines: repeat(markup) }],
      events: [{ at: 0, text: markup }],
    }
    return getReport({ sources: [async () => part] })
  }

  it('text fits one screen, keeps every kind of item, and has no control characters', async () => {
    const text = formatTextReport(await createLargeReport()).join('\n')
    expect(text.split('\n').length).toBeLessThan(40)
    expect(text).toContain('The stop.')
    expect(text).toContain('500 files changed +1,000 -500')
    expect(text).not.toContain('\u001b')
  })

  it('markdown escapes markup and mentions', async () => {
    const lines = formatMarkdownReport(await createLargeReport())
    const escaped = '\\<script\\>alert(1)\\</script\\> !\\[a\\](b) `@octocat` \\`\\`x\\\\u001b\\[2J \\#&#8203; y'
    expect(lines).toContain(`- **Task:** ${escaped}`)
    expect(lines.find((line) => line.startsWith('- modified'))).toMatch(/^- modified ``` <script>.* ``` \+2 -1$/)
  })

  it('html escapes every text', async () => {
    const html = formatHtmlReport(await createLargeReport())
    expect(html).not.toContain('<script')
    expect(html).toContain('&#60;script&#62;')
  })
})

describe('limits', () => {
  it("count a sub-agent's steps for its parent, and start again with each turn", () => {
    const { engine, startTurn, endTurn } = createReportFixture({ limits: { steps: 2 } })
    const session = startTurn('parent')
    const child = startTurn('child', { parent: session })
    const stopMessage = '[belay:step-limit] The turn reached its limit of 2 steps (limits.steps).'
    const results = [session, child, child, session].map((member) => engine.turns.startStep(member))
    expect(results).toEqual([undefined, undefined, stopMessage, stopMessage])
    endTurn(session)
    engine.turns.startTurn(session)
    expect(engine.turns.startStep(session)).toBeUndefined()
  })

  it('are only audited in observe mode', () => {
    const { engine, storage, startTurn } = createReportFixture({ mode: 'observe', limits: { steps: 1 } })
    const session = startTurn('a')
    expect([1, 2, 3].map(() => engine.turns.startStep(session))).toEqual([undefined, undefined, undefined])
    expect(storage.ledger.list()).toMatchObject([{ type: 'observe', rule: 'step-limit' }])
  })
})
