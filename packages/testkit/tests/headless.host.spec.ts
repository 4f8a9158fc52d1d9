import { beforeAll, describe, expect, it } from 'vitest'
import {
  applyPatch,
  bash,
  edit,
  fault,
  read,
  requireHostFeature,
  runCode,
  runHeadless,
  say,
  scratchRepo,
  startHost,
  subagent,
  together,
  write,
} from '../src/index.ts'

const askerOptions = {
  pluginFiles: [new URL('fixtures/asker.ts', import.meta.url)],
  config: { asker: { reason: 'Sure?' } },
}

it('runHeadless without plugins discards uncommitted work and rejects approval requests', async () => {
  const repo = scratchRepo({ 'a.txt': 'committed' }).write({ 'a.txt': 'edited', 'notes.md': 'new' })
  const steps = [bash('git checkout -- . && git clean -fd'), bash('touch b'), say('All clean.')]
  const run = await runHeadless(steps, { ...askerOptions, workspace: repo })

  expect(run).toMatchObject({ exitCode: 0, stdout: 'All clean.\n' })
  expect(run.result(0)).toContain('Removing notes.md')
  expect(repo.read('a.txt')).toBe('committed')
  expect(repo.exists('b')).toBe(false)
  expect(run.model.requests.map(({ purpose }) => purpose).sort()).toEqual(['title', 'turn', 'turn', 'turn'])
})

it('runs a program in Code Mode', async () => {
  const run = await runHeadless([runCode('console.log(6 * 7)')], { toolMode: 'code' })
  expect(run.requests[0].toolNames).toEqual(['run_code'])
  expect(run.result(0)).toContain('42')
  expect(run.model.refusedConnections).toEqual([])
})

describe('HeadlessHost', () => {
  let host
  let repo
  beforeAll(async () => {
    repo = scratchRepo({ 'a.txt': 'one' })
    host = await startHost({ ...askerOptions, plugins: ['core-engine'], workspace: repo })
  })

  it('loads the packed plugin', async () => {
    const row = await host.evaluate((ctx, id) => {
      const entry = [...ctx.loader.entries()].find(({ options }) => options.id === id)
      return { name: entry.options.name, running: Boolean(entry.fiber) }
    }, 'belay-core-engine')
    expect(row).toEqual({ name: '@dsh-belay/core-engine', running: true })
  })

  it('executes every step type', async () => {
    const turn = await host.run([
      together(say('Looking.'), read('a.txt'), bash('echo $HOME')),
      fault(429, { headers: { 'retry-after': '0' } }),
      edit('a.txt', 'one', 'two'),
      () => write('b.txt', repo.read('a.txt')),
    ])
    expect(turn.end).toEqual({ kind: 'completed' })
    expect(turn.result(0, 1)).toContain(host.home.dir)
    expect(repo.read('b.txt')).toBe('two')
    expect(turn.results).toHaveLength(4)
    expect(new Set(turn.requests.map(({ system }) => system)).size).toBe(1)
  })

  it('applies a patch', async (test) => {
    requireHostFeature(test, 'apply_patch')
    await host.run([applyPatch('*** Begin Patch\n*** Add File: added.txt\n+added\n*** End Patch')])
    expect(repo.read('added.txt')).toBe('added\n')
  })

  it('gives sub-agents and parallel sessions their own scripts', async () => {
    const other = await host.open()
    const [first, second] = await Promise.all([
      host.run([subagent('Count the files.', [bash('echo child'), say('There are two.')]), bash('echo parent')]),
      other.run([bash('echo other')]),
    ])
    expect(first.children[0].result(0)).toContain('child')
    expect(first.requests[1].text).toContain('There are two.')
    expect(first.result(1)).toContain('parent')
    expect(first.requests).toHaveLength(3)
    expect(second.result(0)).toContain('other')
    await other.close()
    await expect(other.run([])).rejects.toThrow('is not open')
  })

  it('answers approvals and questions, and records them', async () => {
    await host.answer(['reject', 'allow', 'blue'])
    const turn = await host.run([bash('touch no'), bash('touch yes')])
    expect(turn.questions.map(({ text }) => text)).toEqual(['Sure?', 'Sure?'])
    expect([repo.exists('no'), repo.exists('yes')]).toEqual([false, true])
    expect(await host.command('/pick')).toEqual({ kind: 'success', text: 'Blue' })
    expect(host.questions.at(-1)).toMatchObject({ kind: 'question', detail: '**Pick**' })
  })

  it('fails the test on an unexpected question or a throwing step', async () => {
    await host.answer([])
    await expect(host.run([bash('touch c')])).rejects.toThrow('no answer is left for: Sure?')
    await expect(host.run([() => expect.fail('inside a step')])).rejects.toThrow('inside a step')
  })

  it('does not consume a script step for a compaction request', async () => {
    const session = await host.open()
    await session.run([say('word '.repeat(2000))])
    await session.run([say('Short.')])
    expect(await session.command('/compact')).toMatchObject({ kind: 'success' })
    expect(host.model.requests.at(-1).purpose).toBe('compaction')
    expect((await session.run([])).requests[0].text).toContain('Summary.')
  })

  it('unloads a row and loads it again', async () => {
    await host.unload('asker')
    expect((await host.run([bash('touch free')])).questions).toEqual([])
    await host.load('asker')
    await host.answer(['reject'])
    expect((await host.run([bash('touch asked')])).questions).toHaveLength(1)
  })

  it('resumes a session after a crash', async () => {
    const session = await host.open()
    await session.run([say('The word is granite.')])
    await expect(session.run([() => host.kill().then(() => say('Too late.'))])).rejects.toThrow('the host exited')

    const next = await startHost({ home: host.home, workspace: repo })
    const resumed = await next.open({ resume: session.id })
    expect((await resumed.run([])).requests[0].text).toContain('granite')
    expect((await next.stop()).exitCode).toBe(0)
  })
})

it.for([
  ['no-such-plugin', { patch: [{ insert: [{ id: 'missing', name: 'no-such-plugin' }] }] }],
  ['invalid config', { config: { 'tool-todo': { allowParallelInProgress: 'often' } } }],
  ['waiting for', { patch: [{ id: 'tool-todo', inject: ['absent'] }] }],
])('startHost rejects with the cause of a boot failure: %s', async ([cause, options]) => {
  await expect(startHost(options).then(() => 'booted')).rejects.toThrow(cause)
})
