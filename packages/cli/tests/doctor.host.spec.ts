import { chmodSync } from 'node:fs'
import { DatabaseSync } from 'node:sqlite'
import {
  bash,
  belay,
  DSH_VERSION,
  listBundleNames,
  runHeadless,
  say,
  scratchDir,
  scratchHome,
  scratchRepo,
  tool,
} from '@dsh-belay/testkit'
import { beforeAll, describe, expect, it } from 'vitest'

const PATCH = '.dsh/profiles/headless/cordis.patch.yml'

async function runDoctor(home, cwd?) {
  const args = ['doctor', '--json', '--profile', 'headless']
  const { exitCode, stdout } = await belay(args, { home, cwd, env: { PATH: home.installerEnv.PATH } })
  const { checks } = JSON.parse(stdout)
  const issues = checks.filter(({ level }) => level !== 'ok')
  expect(issues.filter(({ fix }) => !fix)).toEqual([])
  return { exitCode, checks, issues: issues.map(({ level, subject, text }) => `${level} ${subject}: ${text}`) }
}
const toSubstringMatchers = (...texts) => texts.map((text) => expect.stringContaining(text))

describe('a profile with every plugin', () => {
  let workspace
  let run
  let home
  const runStatus = () => belay(['status', '--profile', 'headless'], { home, cwd: workspace })
  const extractHeadings = (text) => text.match(/^\S+/gm).sort()

  beforeAll(async () => {
    workspace = scratchRepo({ 'src/a.txt': '1' }).write({ 'src/a.txt': '2' })
    const steps = [bash('git reset --hard'), tool('belay_status', {}), say('Done.')]
    // Headless has no web server either.
    const patch = ['commands', 'command-feedback', 'command-goal', 'command-compact'].map((id) => ({
      id,
      disabled: true,
    }))
    run = await runHeadless(steps, { plugins: listBundleNames(), workspace, patch })
    home = run.home
  })

  it('belay_status has a section for each plugin', () => {
    expect([run.exitCode, workspace.read('src/a.txt')]).toEqual([0, '2'])
    expect(extractHeadings(run.result(1))).toEqual(listBundleNames().filter((name) => name !== 'panel'))
  })

  it('status has a section for each plugin', async () => {
    const summary = await runStatus()
    expect(extractHeadings(summary.stdout)).toEqual(listBundleNames())
    expect(summary).toMatchObject({ exitCode: 0, stdout: expect.stringContaining('Sent to review: 1') })
  })

  it('doctor warns only of the missing services', async () => {
    const missingServiceWarnings = toSubstringMatchers('/belay are off', 'the panel is off')
    // The headless profile of DSH 0.4 also has no credential store.
    if (!DSH_VERSION.startsWith('0.1.')) missingServiceWarnings.push(...toSubstringMatchers('keys cannot be stored'))
    const healthy = await runDoctor(home, workspace)
    expect(healthy).toMatchObject({ exitCode: 0, issues: missingServiceWarnings })
    expect(healthy.checks.map(({ text }) => text)).toContain(`DSH ${DSH_VERSION} is on PATH.`)
  })

  describe('after several errors are introduced', () => {
    beforeAll(() => {
      workspace.write({
        '.dsh/belay.yml': 'rules:\n  - { verdict: deny, path: SRC\\*.txt }\n  - { verdict: deny, path: lib/** }',
      })
      home.write({
        [PATCH]: `- { id: belay-memory, config: { hotTokens: many } }
- { id: belay-strict-gate, config: { criticalPaths: [{ glob: 'scr/**', command: 'true' }] } }
- { id: belay-causal-gate, privatePaths: [a] }
- { id: belay-qouta-nexus, config: {} }
- { id: belay-tier-contract, disabled: true }`,
      })
      const executeSql = (name, sql) => {
        const database = new DatabaseSync(`${home.dshHome}/belay/${name}.db`)
        database.exec(sql)
        database.close()
      }
      executeSql('core-engine', "UPDATE ledger SET rule = 'x' WHERE seq = 1")
      executeSql('quota-nexus', 'PRAGMA user_version = 99')
      home.write({ '.dsh/belay/evidence-proof.db': 'not a database'.repeat(100) })
      chmodSync(home.path('.dsh/belay'), 0o755)
    })

    it('doctor reports each of them', async () => {
      const report = await runDoctor(home, workspace)
      expect(report.exitCode).toBe(1)
      expect(report.issues).toEqual(
        expect.arrayContaining(
          toSubstringMatchers(
            '"privatePaths" of belay-causal-gate is outside its config',
            'belay-qouta-nexus, which no installed plugin has',
            'belay-tier-contract is disabled',
            'Other users can open',
            'evidence-proof.db is damaged',
            '"lib/**" matches nothing',
            'chain is broken at record 1',
            '"scr/**" matches nothing',
            'hotTokens is "many"',
            'has schema 99',
          ),
        ),
      )
      expect(report.issues.join()).not.toContain('SRC')
    })

    it('status still shows the other plugins', async () => {
      const partial = await runStatus()
      expect(partial).toMatchObject({ exitCode: 1, stdout: expect.stringContaining('memory (unavailable)') })
      expect(extractHeadings(partial.stdout)).toEqual(listBundleNames())
    })
  })
})

it('doctor reports an empty profile', async () => {
  expect(await runDoctor(scratchHome())).toMatchObject({
    exitCode: 1,
    issues: toSubstringMatchers('has no Belay plugin'),
  })
})

it('DSH and doctor report a missing core-engine', async () => {
  const { home, exitCode, stderr } = await runHeadless([], { plugins: ['strict-gate'] })
  expect(exitCode).toBe(1)
  expect(stderr).toContain('which is not installed. Run: dsh plugin --profile headless add @dsh-belay/core-engine@')
  expect((await runDoctor(home)).issues).toContainEqual(expect.stringContaining('core-engine is missing'))
})

it('reports a tool that Belay does not know', async () => {
  const source = `export const inject = ['tools']
export function apply(ctx) {
  ctx.tools.register({
    name: 'acme_lookup',
    description: 'Looks up a part.',
    parameters: { type: 'object', properties: {} },
    output: { schema: { type: 'string' }, render: (_args, text) => [{ type: 'text', text }] },
    execute: async () => 'found',
  })
}`
  const pluginFiles = [scratchDir({ 'acme.mjs': source }).path('acme.mjs')]
  const { home } = await runHeadless([say('Done.')], { plugins: ['core-engine', 'causal-gate'], pluginFiles })
  expect((await runDoctor(home)).issues).toEqual([expect.stringMatching(/^warning host: .*effects: acme_lookup\.$/)])
})

it('reports installed plugins that this DSH skips as incompatible', async () => {
  const core = '@dsh-belay/core-engine'
  const home = scratchHome().write({
    '.dsh/profiles/headless/package.json': JSON.stringify({
      dependencies: { [core]: '0.1.0' },
      dsh: { profile: { bundles: [core] } },
    }),
    [`.dsh/profiles/headless/node_modules/${core}/package.json`]: JSON.stringify({
      version: '0.1.0',
      peerDependencies: { '@deepseek-ai/dsh-tools': '<0.0.9' },
    }),
  })
  expect((await runDoctor(home)).issues).toContainEqual(
    expect.stringMatching(/^problem.*skips the installed core-engine/),
  )
})

it.each([
  ['# Yours.\r\n[]\r\n- id: belay-memory\r\n', 'Delete that line'],
  ['- { name: "@dsh-belay/memory", config: {} }', 'without an id'],
  ['- id: belay-quota-nexus\n  config:\n\tkey: hunter2\n', 'Tabs are not allowed as indentation at line 3'],
])('doctor names the error in the patch file %j', async (text, cause) => {
  const { issues } = await runDoctor(scratchHome().write({ [PATCH]: text }))
  expect(issues).toContainEqual(expect.stringContaining(cause))
  expect(issues.join()).not.toContain('hunter2')
})
