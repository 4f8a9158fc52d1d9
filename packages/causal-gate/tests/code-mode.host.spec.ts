import { hasHostFeature, runCode, scratchRepo, startHost } from '@dsh-belay/testkit'
import { beforeAll, expect, it } from 'vitest'

const IMPORT_FS = "const fs = await import('node:fs')"
const createBashCall = (command) => `await tools.bash({ command: ${JSON.stringify(command)}, description: 'Run' })`
let [host, repo] = []

beforeAll(async () => {
  repo = scratchRepo({ 'a.txt': 'committed' })
  host = await startHost({
    plugins: ['core-engine', 'causal-gate'],
    config: { 'causal-gate': { stopLoss: { points: 1000 } } },
    workspace: repo,
    toolMode: 'code',
    answers: [],
  })
})

it('asks before a direct deletion or a child process destroys unsaved work', async () => {
  repo.write({ 'notes.md': 'unsaved', 'a.txt': 'edited' })
  await host.answer(['reject', 'reject'])
  const turn = await host.run([
    runCode(`${IMPORT_FS}\n// ${'padding '.repeat(100)}\nconst file: string = 'notes.md'\nfs.rmSync(file)`),
    runCode("const { execSync: run } = await import('node:child_process')\nrun('git reset --hard')"),
  ])
  for (const result of turn.results) expect(result).toContain('[belay:unsaved-work]')
  expect(turn.questions[0].detail).toContain('fs.rmSync(file)')
  expect([repo.read('notes.md'), repo.read('a.txt')]).toEqual(['unsaved', 'edited'])
})

it('asks once about an inner call, and reports no loss that the user approved', async () => {
  repo.write({ 'approved.md': 'unsaved' })
  await host.answer(['allow'])
  const turn = await host.run([runCode(createBashCall('rm approved.md'))])
  expect(turn.questions).toHaveLength(1)
  expect(repo.exists('approved.md')).toBe(false)
  expect(turn.noticesAfter(0).join()).not.toContain('work-destroyed')
})

it('masks a credential that a program prints from a search', async () => {
  repo.write({ 'deploy/prod.env': 'API_KEY=s3cret-value\n' })
  const turn = await host.run([runCode(`console.log((${createBashCall('grep -rn API_KEY .')}).stdout.text)`)])
  expect(turn.result(0)).toContain('API_KEY=[redacted]')
  expect(JSON.stringify(turn.requests)).not.toContain('s3cret')
})

it('passes an ordinary program, whatever its strings mention', async () => {
  const content = "fs.rmSync('notes.md'); fetch(process.env.DSH_WEB_URL)"
  const turn = await host.run([
    runCode(`${IMPORT_FS}
      await tools.write({ file_path: 'clean.js', content: ${JSON.stringify(content)} })
      fs.writeFileSync('temporary.txt', fs.readFileSync('clean.js', 'utf8'))
      fs.renameSync('temporary.txt', 'copy.js')`),
  ])
  expect(turn.result(0)).not.toContain('[belay:')
  expect([turn.questions.length, repo.read('copy.js')]).toEqual([0, content])
})

it('checkpoints a program, so that undo restores a computed path', async () => {
  repo.write({ 'computed.md': 'unsaved' })
  const turn = await host.run([runCode(`${IMPORT_FS}\nfs.rmSync('COMPUTED.MD'.toLowerCase())`)])
  expect(turn.noticesAfter(0).join()).toMatch(/work-destroyed.*computed\.md/)
  await host.command('/belay undo')
  expect(repo.read('computed.md')).toBe('unsaved')
})

it.runIf(hasHostFeature('tool-registries'))('follows the bindings of an earlier program', async () => {
  repo.write({ 'notes.md': 'unsaved' })
  await host.answer(['reject', 'reject'])
  const turn = await host.run([
    runCode(`${IMPORT_FS}\nconst { unlinkSync: drop } = fs`),
    runCode("fs.rmSync('notes.md')"),
    runCode("drop('notes.md')"),
  ])
  expect([turn.questions.length, repo.read('notes.md')]).toEqual([2, 'unsaved'])
})

it('keeps a crashing tool in quarantine until that very tool is unregistered', async () => {
  const registerTool = (name) =>
    host.evaluate((ctx, name) => {
      globalThis[name] = ctx.tools.register({
        name,
        description: name,
        parameters: { type: 'object', properties: {} },
        output: { schema: { type: 'string' }, render: (_, text) => [{ type: 'text', text }] },
        execute: () => Promise.reject(new Error('cannot parse lint.json')),
      })
    }, name)
  const callLint = async () => (await host.run([runCode('await tools.lint({})')])).result(0)
  await registerTool('lint')
  for (let attempt = 0; attempt < 3; attempt++) await callLint()
  await registerTool('unrelated')
  expect(await callLint()).toContain('This call is quarantined')
  await host.evaluate(() => globalThis.lint())
  await registerTool('lint')
  expect(await callLint()).not.toContain('This call is quarantined')
})

it('treats the default delegation tool as opaque once an external provider is registered', async () => {
  await host.evaluate((ctx) => {
    globalThis.delegationEffects = []
    ctx.belay.addGate({
      name: 'observer',
      judge(call) {
        if (call.tool !== 'subagent') return []
        globalThis.delegationEffects = call.effects.map(({ kind }) => kind)
        return [{ verdict: 'deny', rule: 'observed', reason: 'Only the effects are of interest.' }]
      },
    })
    ctx
      .get('subagents')
      .registerProvider({ name: 'external', capabilities: {}, start: () => Promise.reject(new Error('unreachable')) })
  })
  await host.run([runCode("await tools.subagent({ description: 'Delegate', prompt: 'Say hello' })")])
  expect(await host.evaluate(() => globalThis.delegationEffects)).toEqual(['opaque'])
})
