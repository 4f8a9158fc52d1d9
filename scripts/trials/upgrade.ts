// `pnpm trial:upgrade`: installs the previous release as its manual says, stores data with it on the DSH of its time,
// and upgrades to the last commit with `npm run setup`.
import assert from 'node:assert/strict'
import { delimiter } from 'node:path'
import {
  bash,
  type Home,
  runHeadless,
  type ScratchRepo,
  type Step,
  say,
  scratchHome,
  scratchRepo,
  startModel,
  tool,
} from '@dsh-belay/testkit'
import { COMMITTED_FILES, MEMORY_TEXT, UNCOMMITTED_FILES } from '../store/sample-data.ts'
import { assertGuarded, copyRepository, createCommandRunner, runTrial } from './trial.ts'

const PREVIOUS_RELEASE = { version: '0.1.0', commit: 'd4084b0' }
const RECOMMENDED_PLUGINS = ['core-engine', 'causal-gate', 'strict-gate', 'memory', 'evidence-proof', 'quota-nexus']
const USER_CONFIG = `# My settings
- id: belay-core-engine
  config:
    rules:
      - { verdict: deny, program: touch, reason: Kept through the upgrade }
`
const PATCH_FILE = '.dsh/profiles/headless/cordis.patch.yml'

/** The user's environment: a temporary npm prefix, and `dshDirectory` first on PATH if it is given. */
function createUserEnv(home: Home, ...dshDirectory: string[]): NodeJS.ProcessEnv {
  const PATH = [...dshDirectory, home.path('npm/bin'), home.installerEnv.PATH].join(delimiter)
  return { ...home.installerEnv, PATH, npm_config_prefix: home.path('npm') }
}

async function runPreviousSession(home: Home, workspace: ScratchRepo, dsh: string, steps: Step[]): Promise<void> {
  const model = await startModel()
  model.play(steps)
  await createCommandRunner(workspace.dir, { ...home.env, ...model.env })(dsh, '--profile', 'headless', 'Tidy up.')
}

await runTrial(async (runStep) => {
  const home = scratchHome()
  const workspace = scratchRepo(COMMITTED_FILES).write(UNCOMMITTED_FILES)
  const previous = copyRepository(PREVIOUS_RELEASE.commit)
  const previousDshDirectory = previous.path('packages/testkit/node_modules/.bin')
  const runAsUser = createCommandRunner(workspace.dir, createUserEnv(home))
  const runBelayJson = async (...args: string[]) => JSON.parse(await runAsUser('belay', ...args, '--json'))

  await runStep(`install ${PREVIOUS_RELEASE.version}`, async () => {
    const runInClone = createCommandRunner(previous.dir, createUserEnv(home, previousDshDirectory))
    assert.equal(await runInClone('npm', 'prefix', '--global'), home.path('npm'))
    await runInClone('npm', 'run', 'tarballs')
    await runInClone('sh', '-c', 'npm install --global ./dist/tarballs/*.tgz')
    for (const profile of ['web', 'headless'])
      await runInClone('belay', 'init', '--profile', profile, '--from', 'dist/tarballs')
    home.write({ [PATCH_FILE]: USER_CONFIG })
    assert.equal(await runAsUser('belay', '--version'), PREVIOUS_RELEASE.version)
  })
  const stored = await runStep('store a memory, a refusal, a checkpoint and usage with it', async () => {
    await runPreviousSession(home, workspace, `${previousDshDirectory}/dsh`, [
      tool('memory_remember', { text: MEMORY_TEXT }),
      bash('rm draft.md'),
      bash('node tidy.js'),
      say('Tidied.'),
    ])
    assert.deepEqual([workspace.exists('draft.md'), workspace.exists('notes.md')], [true, false])
    const { total } = await runBelayJson('quota', 'report')
    return { auditRecords: await runBelayJson('audit', 'list'), requestCount: total.requests }
  })

  const next = copyRepository()
  const runInClone = createCommandRunner(next.dir, createUserEnv(home))
  await runStep('apply the changesets, and upgrade with npm run setup', async () => {
    await runInClone('pnpm', 'install', '--frozen-lockfile')
    await runInClone('pnpm', 'exec', 'changeset', 'version')
    await runInClone('npm', 'run', 'setup')
    const { version } = JSON.parse(next.read('packages/cli/package.json'))
    assert.notEqual(version, PREVIOUS_RELEASE.version)
    assert.equal(await runAsUser('belay', '--version'), version)
    assert.match(await runAsUser('belay', 'doctor'), /^0 problems/m)
    assert.ok(home.read(PATCH_FILE).startsWith(USER_CONFIG), home.read(PATCH_FILE))
  })
  await runStep('read the stored data, and undo the stored loss', async () => {
    assert.ok(stored.auditRecords.length > 0 && stored.requestCount > 0)
    assert.deepEqual(await runBelayJson('audit', 'list'), stored.auditRecords)
    assert.equal((await runBelayJson('quota', 'report')).total.requests, stored.requestCount)
    await runAsUser('belay', 'audit', 'verify')
    await runAsUser('belay', 'undo')
    assert.equal(workspace.read('notes.md'), UNCOMMITTED_FILES['notes.md'])
  })
  await runStep('run a guarded session with the stored memory and settings, and rewind it', async () => {
    const steps = [tool('memory_search', { query: 'staging port' }), bash('touch a'), bash('echo 1 > new.txt')]
    const session = await runHeadless(steps, { home, workspace, keepProfile: true })
    assert.ok(session.result(0).includes(MEMORY_TEXT), session.result(0))
    assert.match(session.result(1), /Kept through the upgrade/)
    assert.deepEqual((await runBelayJson('rewind')).removed, [workspace.path('new.txt')])
    await assertGuarded(home, RECOMMENDED_PLUGINS)
  })
})
