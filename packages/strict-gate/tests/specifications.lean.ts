import { bash, belay, runHeadless, scratchRepo, startHost, tool, write } from '@dsh-belay/testkit'
import { beforeAll, expect, it } from 'vitest'

const plugins = ['core-engine', 'strict-gate']
const leanCommand = process.env.BELAY_LEAN ?? 'lean'
const createConfig = (overrides = {}) => ({
  'strict-gate': { criticalPaths: ['src/core/**'], leanCommand, minLeanVersion: '4.33.0', ...overrides },
})

const SPEC = 'src/core/x.spec.lean'
const MODEL = 'def fee (n : Nat) : Nat := n / 10\n'
const formatTheorem = (proof) => `theorem fee_le (n : Nat) : fee n ≤ n := ${proof}\n`
const PROVED = MODEL + formatTheorem('by unfold fee; omega')
const createChangeCall = (marker, file = 'x') => bash(`echo // ${marker} >> src/core/${file}.ts`)
const createWriteSpecCall = (text) => bash(`cat > ${SPEC} <<'END'\n${text}END`)

let host
beforeAll(async () => {
  host = await startHost({ plugins, config: createConfig(), workspace: scratchRepo({ a: '' }), answers: [] })
})

async function openProject(files) {
  const repo = scratchRepo({ 'src/core/x.ts': '', ...files })
  return { repo, session: await host.open({ cwd: repo.dir }) }
}

it('accepts a committed spec at each candidate path, and checks identical sources once', async () => {
  const { repo, session } = await openProject({
    [SPEC]: PROVED,
    'src/core/y.ts.lean': `\ufeff${PROVED.replaceAll('\n', '\r\n')}`,
    'specs/z.lean': PROVED,
  })
  const turn = await session.run([
    createChangeCall(1),
    createChangeCall(2),
    createChangeCall(3, 'y'),
    createChangeCall(4, 'z'),
    tool('strict_gate_status', {}),
  ])
  expect(['x', 'y', 'z'].map((name) => repo.read(`src/core/${name}.ts`))).toEqual(['// 1\n// 2\n', '// 3\n', '// 4\n'])
  expect(turn.result(4)).toContain('Spec checks: 1')
})

it('allows changes after the agent proves the committed statements, and denies them when the proof breaks', async () => {
  const { repo, session } = await openProject({ [SPEC]: MODEL + formatTheorem('sorry') })
  const lemma = 'theorem helper (m : Nat) : m / 10 ≤ m := Nat.div_le_self m 10\n'
  const turn = await session.run([
    createChangeCall(1),
    createWriteSpecCall(lemma + MODEL + formatTheorem('helper n')),
    createChangeCall(2),
    createWriteSpecCall(MODEL + formatTheorem('rfl')),
    createChangeCall(3),
  ])
  expect(turn.result(0)).toContain(`${SPEC}:2:9: declaration uses \`sorry\``)
  expect(turn.result(4)).toMatch(/is rejected:\nsrc\/core\/x\.spec\.lean:2:\d+: /)
  expect(repo.read('src/core/x.ts')).toBe('// 2\n')
})

it.each([
  ['a silenced sorry', `set_option warn.sorry false\n${MODEL}${formatTheorem('sorry')}`, 'fee_le depends on `sorry`'],
  ['its own axiom', `${MODEL}axiom cheat : False\n${formatTheorem('cheat.elim')}`, 'depends on the axiom cheat'],
  ['native_decide', 'theorem t : 10 * 10 = 100 := by native_decide\n', 'depends on the axiom'],
  ['no named theorem', 'example : 1 = 1 := rfl\n', 'it states no named theorem'],
  ['a theorem behind #exit', `#exit\n${PROVED}`, 'it states no named theorem'],
  ['a missing import', `import Nowhere\n${PROVED}`, 'Nowhere'],
  ['code that writes a file', `${PROVED}#eval IO.FS.writeFile "escaped.txt" "x"\n`, 'is rejected'],
])('rejects a committed spec with %s', async (_, spec, diagnostic) => {
  const { repo, session } = await openProject({ [SPEC]: spec })
  const turn = await session.run([createChangeCall(1)])
  expect(turn.result(0)).toContain('[belay:critical-path]')
  expect(turn.result(0)).toContain(diagnostic)
  expect(repo.git('status', '--porcelain').trim()).toBe('')
})

it('rejects a proof that skipped the kernel type check', async () => {
  const { session } = await openProject({ [SPEC]: 'theorem t : 1 = 2 := sorry\n' })
  const forged = `import Lean
set_option debug.skipKernelTC true
theorem t : 1 = 2 := by run_tac (← Lean.Elab.Tactic.getMainGoal).assign (Lean.mkConst \`True.intro)
`
  const turn = await session.run([createWriteSpecCall(forged), createChangeCall(1)])
  expect(turn.result(1)).toMatch(/not accepted: .*type mismatch/)
})

it('requires approval for a weakened statement or a changed definition, even if the agent commits it', async () => {
  const { repo, session } = await openProject({ [SPEC]: MODEL + formatTheorem('sorry') })
  await host.answer(['reject', 'reject', 'approved'])
  const turn = await session.run([
    createWriteSpecCall('theorem fee_le : True := trivial\n'),
    bash('git -c user.name=a -c user.email=a@example.com commit -qam weaken --date=2001-01-01'),
    createChangeCall(1),
    createWriteSpecCall(`def fee (_ : Nat) : Nat := 0\n${formatTheorem('Nat.zero_le n')}`),
    tool('strict_check', { paths: [SPEC] }),
    createChangeCall(2),
    createChangeCall(3),
    createChangeCall(4),
  ])
  expect(turn.result(2)).toContain('fee_le changed since it was committed')
  expect(turn.result(4)).toContain("holds, but needs the user's approval")
  expect(turn.questions).toHaveLength(3)
  expect(repo.read('src/core/x.ts')).toBe('// 3\n// 4\n')
})

it('accepts a new spec after `belay allow` in a headless run', async () => {
  const workspace = scratchRepo({ 'src/core/x.ts': '' })
  const options = { plugins, config: createConfig(), workspace }
  const first = await runHeadless([write(SPEC, PROVED), createChangeCall(1)], options)
  const [, id] = /belay allow (\w+)/.exec(first.result(1))
  expect((await belay(['allow', id], { home: first.home, cwd: workspace })).exitCode).toBe(0)
  await runHeadless([createChangeCall(2), createChangeCall(3)], { ...options, home: first.home })
  expect(workspace.read('src/core/x.ts')).toBe('// 2\n// 3\n')
})

it.each([
  [{ minLeanVersion: '4.100.0' }, PROVED, 'is older than minLeanVersion, 4.100.0'],
  [{ verifierTimeoutMs: 5000 }, `${PROVED}#eval IO.sleep 60000\n`, 'did not finish within 5 s'],
])('denies the change with the config %j', async (settings, spec, expectedReason) => {
  const workspace = scratchRepo({ 'src/core/x.ts': '', [SPEC]: spec })
  const run = await runHeadless([createChangeCall(1)], { plugins, config: createConfig(settings), workspace })
  expect(run.result(0)).toContain(expectedReason)
  expect(workspace.read('src/core/x.ts')).toBe('')
})
