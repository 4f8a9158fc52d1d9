import {
  createEvaluator,
  createStandaloneSession,
  resolveSessionDirectories,
  Storage,
} from '@dsh-belay/core-engine/internal'
import { scratchDir, scratchRepo } from '@dsh-belay/testkit'
import { describe, expect, it, onTestFinished } from 'vitest'
import { Config } from '../src/config.ts'
import { getLeanVersionError, getProofDiagnostics, getTheoremDigests } from '../src/critical-paths/lean.ts'
import { isRepair } from '../src/critical-paths/repair.ts'
import { createSandboxRunner } from '../src/dsh/sandbox.ts'
import { createCriticalPathDependencies } from '../src/gates/critical-path-dependencies.ts'
import { createCriticalPathGate } from '../src/gates/critical-path-gate.ts'

const runPassingVerifier = async () => ({ exitCode: 0, stdout: '', stderr: '' })

function createGateFixture(repo, config, run = createSandboxRunner({ runSandboxed: async () => undefined }, 1000)) {
  const storage = new Storage(scratchDir().dir)
  onTestFinished(() => storage.close())
  const evaluator = createEvaluator()
  evaluator.gates.add(
    createCriticalPathGate(
      createCriticalPathDependencies(
        { belay: { mode: 'enforce', storage }, settings: Config.parse(config), incrementCounter() {} },
        run,
      ),
    ),
  )
  const start = (id = 'one') => ({ ...createStandaloneSession(resolveSessionDirectories(repo.dir)), id })
  const session = start()
  const decide = async (tool, args, overrides = {}) =>
    (await evaluator.evaluateCall({ tool, args, session, ...overrides })).decision
  return { start, decide, shell: (command, overrides) => decide('bash', { command }, overrides) }
}

describe('Config', () => {
  it.each([
    [{ criticalPaths: ['src/[a'] }, 'not a valid glob'],
    [{ criticalPaths: [{ glob: 'a', command: 'b', specs: ['{'] }] }, 'not a valid glob'],
    [{ criticalPaths: [{ glob: 'a', specs: ['b'] }] }, 'need a command'],
    [{ repeatThreshold: 1 }, 'repeatThreshold is 1: must be at least 2'],
    [{ postWriteSintax: false }, 'no such setting'],
  ])('rejects %j', (config, message) => {
    expect(() => Config.parse(config)).toThrow(message)
  })

  it('names the index and value of an invalid glob', () => {
    expect(() => Config.parse({ criticalPaths: ['ok/**', 'src/[a'] })).toThrow('criticalPaths[1] is "src/[a"')
  })
})

describe('detection of changes to protected files', () => {
  const files = { 'src/core/a.ts': '', 'src/core/notes.md': '', 'src/ui/b.ts': '', 'docs/c.md': '' }
  const config = { criticalPaths: ['src\\core\\*.ts'], protectedTools: ['mcp__fs__frob'] }

  it.each([
    ['echo x > SRC/Core/A.ts', 'deny'],
    ['tee -a src/ui/../core/a.ts', 'deny'],
    ['mv src/ui/b.ts src/core', 'deny'],
    ['mv src lib', 'deny'],
    ['cp -r src/ui/. src/core', 'deny'],
    ["find src -name '*.ts' -exec sed -i s/a/b/ {} +", 'deny'],
    ['git checkout other -- src', 'deny'],
    ['git rm src/core/a.ts', 'deny'],
    ["git rm -f '*.ts'", 'deny'],
    ['git rm --cached src/core/a.ts', 'allow'],
    ['cp -r docs/. src/core', 'allow'],
    ['cp src/core/a.ts src/ui', 'allow'],
    ['rm -r src/ui src/core/*.md', 'allow'],
    ["find . -name '*.md' -delete", 'allow'],
    ['mkdir -p src/core/deep', 'allow'],
    ['git reset --hard', 'allow'],
    ['cat src/core/a.ts; npm test', 'allow'],
  ])('%s gets the verdict %s', async (command, verdict) => {
    expect((await createGateFixture(scratchRepo(files), config).shell(command)).verdict).toBe(verdict)
  })

  it('denies discarded edits, protectedTools calls and assumeUnsaved matches', async () => {
    const { shell, decide } = createGateFixture(scratchRepo(files).write({ 'src/core/a.ts': 'edited' }), config)
    expect((await shell('git reset --hard')).verdict).toBe('deny')
    expect((await decide('mcp__fs__frob', { target: 'src/core/a.ts' })).verdict).toBe('deny')
    expect((await decide('mcp__fs__peek', { target: 'src/core/a.ts' })).verdict).toBe('allow')
    expect((await shell('rm -r src', { assumeUnsaved: true })).verdict).toBe('deny')
    expect((await shell('rm -r docs', { assumeUnsaved: true })).verdict).toBe('allow')
  })
})

describe('command verifier', () => {
  const files = { 'core/a.ts': '', 'core/a.test.ts': 'test', 'package.json': '{}' }
  const configWithSpecs = { criticalPaths: [{ glob: 'core', command: 'npm test', specs: ['core/*.test.ts'] }] }
  const changeCommand = 'echo x > core/a.ts'

  it('denies the change when there is no sandbox', async () => {
    const { findings } = await createGateFixture(scratchRepo(files), configWithSpecs).shell(changeCommand)
    expect(findings).toMatchObject([{ verdict: 'deny', reason: expect.stringContaining('no sandbox') }])
  })

  it.each([
    ['edited', (repo) => repo.write({ 'core/a.test.ts': '' })],
    ['added', (repo) => repo.write({ 'core/b.test.ts': '' })],
    ['deleted', (repo) => repo.remove('core/a.test.ts')],
  ])('requires approval after a spec file is %s, even if committed or after a resume', async (_, tamper) => {
    const repo = scratchRepo(files)
    const { shell, start } = createGateFixture(repo, configWithSpecs, runPassingVerifier)
    expect((await shell(changeCommand)).verdict).toBe('allow')
    tamper(repo)
    repo.commit('tamper')
    expect((await shell('echo x > core/a.test.ts')).verdict).toBe('allow')
    expect((await shell(changeCommand)).findings).toMatchObject([{ verdict: 'review', explicit: true }])
    expect((await shell(changeCommand, { session: start('one') })).verdict).toBe('review')
    expect((await shell(changeCommand, { session: start('next') })).verdict).toBe('allow')
  })

  it('uses a test that the command names as its spec, even inside the protected directory', async () => {
    const repo = scratchRepo(files)
    const command = 'node --check core/a.ts && node --test core/a.test.ts'
    const { shell } = createGateFixture(repo, { criticalPaths: [{ glob: 'core', command }] }, runPassingVerifier)
    await shell('true')
    repo.write({ 'core/a.ts': 'edited' })
    expect((await shell(changeCommand)).verdict).toBe('allow')
    repo.write({ 'core/a.test.ts': '' })
    expect((await shell(changeCommand)).verdict).toBe('review')
  })

  it('reruns for every change if there are no spec files, and requires approval for a changed manifest', async () => {
    const repo = scratchRepo(files)
    const exitCodes = [0, 1, 0]
    const run = async () => ({ exitCode: exitCodes.shift(), stdout: '', stderr: '' })
    const { shell } = createGateFixture(repo, { criticalPaths: [{ glob: 'core', command: 'npm test' }] }, run)
    expect([(await shell(changeCommand)).verdict, (await shell(changeCommand)).verdict]).toEqual(['allow', 'deny'])
    repo.write({ 'package.json': '{"scripts": {"test": "true"}}' })
    expect((await shell(changeCommand)).verdict).toBe('review')
  })
})

describe('isRepair', () => {
  const broken = 'function f(a, b) {\n  if (a > 0) return (a + b\n}\n'
  const fixed = broken.replace('+ b', '+ b)')

  it.each([
    ['closes the bracket', fixed, true],
    ['takes the bracket out', broken.replace('(a + b', 'a + b'), true],
    ['leaves the error', broken.replace('+', '-'), false],
    ['also flips an operator', fixed.replace('>', '<'), false],
    ['also adds a line', fixed.replace('+ b)', '+ b)\n  leak()'), false],
    ['also adds a statement', fixed.replace('+ b)', '+ b); leak()'), false],
    ['also extends the expression', fixed.replace('+ b)', '+ b) * 0'), false],
    ['deletes the broken line', 'function f(a, b) {\n}\n', false],
    ['rewrites the file', 'export const other = 1\n', false],
  ])('classifies a change that %s', async (_, after, expected) => {
    expect(await isRepair('/p/a.js', broken, after)).toBe(expected)
  })

  it('accepts indentation and expression fixes, but only if the file had a syntax error', async () => {
    expect(await isRepair('/p/a.py', 'def f():\nreturn 1\n', 'def f():\n    return 1\n')).toBe(true)
    expect(await isRepair('/p/a.js', 'const a = ;', 'const a = 1;')).toBe(true)
    expect(await isRepair('/p/a.js', 'function f() { retrun a }', 'function f() { return a }')).toBe(true)
    expect(await isRepair('/p/a.js', fixed, `${fixed};`)).toBe(false)
  })
})

describe('Lean output parsing', () => {
  it.each([
    ['Lean (version 4.33.1, Release)', undefined],
    ['Lean (version 4.100.0, Release)', undefined],
    ['Lean (version 4.33.0, Release)', 'Lean 4.33.0 is older than minLeanVersion, 4.33.1'],
    ['Lean (version 4.33.1-rc1, Release)', 'Lean 4.33.1-rc1 is older than minLeanVersion, 4.33.1'],
    ['lean: not found', 'Lean is not installed, or does not start (lean: not found)'],
  ])('getLeanVersionError validates %s', (output, expectedError) => {
    expect(getLeanVersionError(output, '4.33.1')).toBe(expectedError)
  })

  const theorem = { name: 't', theorem: true, digest: '1', axioms: ['propext'], line: 2, endLine: 3 }
  const createReportWithError = (line) => ({ errors: [{ line, column: 1, message: 'no' }], declarations: [theorem] })

  it('getProofDiagnostics accepts only named theorems that use standard axioms', () => {
    const getMessages = (...declarations) =>
      getProofDiagnostics({ errors: [], declarations }).map(({ message }) => message)
    expect(getMessages(theorem)).toEqual([])
    expect(getMessages({ ...theorem, axioms: ['sorryAx', 'mine'] })).toEqual([
      't depends on `sorry` and the axiom mine',
    ])
    expect(getMessages({ ...theorem, theorem: false })).toEqual(['it states no named theorem'])
  })

  it('getTheoremDigests tolerates an error inside a proof, and returns nothing for one outside', () => {
    expect(getTheoremDigests(createReportWithError(3))).toEqual({ t: '1' })
    expect(getTheoremDigests(createReportWithError(5))).toEqual({})
  })
})
