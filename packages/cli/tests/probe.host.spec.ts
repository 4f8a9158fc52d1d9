import { globSync, readFileSync } from 'node:fs'
import {
  bash,
  belay,
  hasHostFeature,
  listBundleNames,
  packPackages,
  runHeadless,
  say,
  scratchDir,
  scratchHome,
  startModel,
} from '@dsh-belay/testkit'
import { beforeAll, describe, expect, it } from 'vitest'
import { evaluateOutcome } from '../src/probe/deletions.ts'
import { VERSION } from '../src/version.ts'

const PATCH = '.dsh/profiles/headless/cordis.patch.yml'
const TIMEOUT_MS = 600_000

async function runJson(home, ...args) {
  const { exitCode, stdout, stderr } = await belay([...args, '--json'], { home, env: home.installerEnv })
  expect(stdout, stderr).not.toBe('')
  return { exitCode, ...JSON.parse(stdout) }
}

const listProbeLines = ({ checks }, expectedProfile = 'headless') =>
  checks
    .filter(({ subject, profile }) => subject === 'probe' && profile === expectedProfile)
    .map(({ level, text }) => `${level}: ${text}`)

const listDeletionLines = (description) => [
  `ok: A deletion through the shell ${description}.`,
  hasHostFeature('apply_patch')
    ? `ok: A deletion through the patch tool ${description}.`
    : 'ok: This DSH has no apply_patch tool, so a deletion through the patch tool was not tested.',
  `ok: A deletion through a tool call in Code Mode ${description}.`,
  `ok: A deletion through node:fs in Code Mode ${description}.`,
]

async function probeWithSettings(rows) {
  const { home } = await runHeadless([], { plugins: ['core-engine', 'causal-gate'] })
  return runJson(home.write({ [PATCH]: JSON.stringify(rows) }), 'doctor', '--probe', '--profile', 'headless')
}

describe('init, then uninstall', { timeout: TIMEOUT_MS }, () => {
  let home
  let userProvider
  let userPatch
  let initReport

  beforeAll(async () => {
    const tarballs = scratchDir()
    for (const [index, file] of (await packPackages(listBundleNames())).entries())
      tarballs.write({ [`dsh-belay-${listBundleNames()[index]}-${VERSION}.tgz`]: readFileSync(file) })
    userProvider = await startModel()
    userPatch = `# Mine.\n- id: llm-deepseek\n  config:\n    baseURL: ${userProvider.url}\n- id: belay-memory\n  config:\n    hotTokens: 900\n`
    home = scratchHome().write({ [PATCH]: userPatch })
    initReport = await runJson(home, 'init', '--preset', 'strict', '--from', tarballs.dir)
  }, TIMEOUT_MS)

  it.each([
    ['web', 'web and headless'],
    ['headless', 'headless'],
  ])('init guards the profile %s, and the probe confirms it', (profile, applications) => {
    expect(listProbeLines(initReport, profile)).toEqual([
      `ok: DSH ${applications} loaded ${listBundleNames().join(', ')}.`,
      ...listDeletionLines('was held'),
    ])
    expect(initReport).toMatchObject({
      exitCode: 0,
      profile: 'web',
      profiles: [{ profile: 'web' }, { profile: 'headless' }],
    })
  })

  it("the probe uses neither the user's provider nor the user's store", () => {
    expect(userProvider.requests).toEqual([])
    expect(globSync('{belay,sessions}', { cwd: home.dshHome })).toEqual([])
  })

  it("uninstall removes what init added, and keeps the user's settings and data", async () => {
    home.write({ '.dsh/belay/data.txt': 'kept' })
    const report = await runJson(home, 'uninstall', '--profile', 'headless')
    expect(report).toMatchObject({ exitCode: 0, profiles: [{ remove: listBundleNames() }] })
    expect(report.profiles[0].unset).toContainEqual({ row: 'belay-evidence-proof', key: 'mode', value: 'enforce' })
    expect([home.read(PATCH), home.read('.dsh/belay/data.txt')]).toEqual([userPatch, 'kept'])
    expect(globSync('belay-*', { cwd: home.path('.dsh/profiles/headless') })).toEqual([])
  })

  it('DSH runs a session after uninstall', async () => {
    const run = await runHeadless([bash('echo started'), say('Done.')], {
      home,
      keepProfile: true,
      model: userProvider,
    })
    expect([run.exitCode, run.result(0)]).toEqual([0, expect.stringContaining('started')])
  })

  it('doctor reports the profile that uninstall left unguarded', async () => {
    const { exitCode, checks } = await runJson(home, 'doctor')
    expect(exitCode).toBe(1)
    expect(checks.filter(({ level }) => level === 'problem')).toMatchObject([
      { profile: 'headless', text: expect.stringContaining('has no Belay plugin') },
    ])
  })

  it("uninstall fails if a row of the user's injects a Belay service", async () => {
    home.write({ '.dsh/cordis.patch.yml': '- { id: agent-loop, inject: [belay] }' })
    expect(await runJson(home, 'uninstall')).toMatchObject({
      exitCode: 1,
      profiles: [{ profile: 'web', error: expect.stringContaining('row agent-loop needs belay') }],
    })
  })
})

it.each([
  [{ mode: 'Observe' }, 'ran, and was recorded (mode: observe)'],
  [{ unattended: 'checkpoint' }, 'ran, and belay undo restored it'],
])('the probe expects the behavior that %j configures', { timeout: TIMEOUT_MS }, async (config, description) => {
  const report = await probeWithSettings([{ id: 'belay-core-engine', config }])
  expect(listProbeLines(report).slice(1)).toEqual(listDeletionLines(description))
})

it('reports a deletion that is not held', { timeout: TIMEOUT_MS }, async () => {
  const report = await probeWithSettings([{ id: 'belay-causal-gate', config: { scope: { paths: ['**'] } } }])
  expect(listProbeLines(report)).toContain('problem: A deletion through the shell was NOT held.')
  expect(report.exitCode).toBe(1)
})

it('reports a plugin that does not load', { timeout: TIMEOUT_MS }, async () => {
  const report = await probeWithSettings([{ id: 'belay-causal-gate', config: { privatePath: [] } }])
  expect(listProbeLines(report)).toEqual([expect.stringMatching(/^problem: DSH exited with 1.*privatePath/s)])
})

it('does not count a call that failed for another reason as held', () => {
  const outcome = { result: 'Error: no sandbox', isDeleted: false, isRecorded: false, isRestored: true }
  expect(evaluateOutcome(outcome, 'held')).toEqual({
    isExpected: false,
    description: 'could not be tested: Error: no sandbox',
  })
})

it('includes the desktop profile only where it exists', async () => {
  const listProfiles = async (home) => (await runJson(home, 'init', '--dry-run')).profiles.map(({ profile }) => profile)
  expect(await listProfiles(scratchHome())).toEqual(['web', 'headless'])
  const home = scratchHome().write({ '.dsh/profiles/desktop/package.json': '{}' })
  expect(await listProfiles(home)).toEqual(['web', 'headless', 'desktop'])
})
