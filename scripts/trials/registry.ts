// `pnpm trial:registry`: releases a copy of the last commit twice to a registry on loopback, and installs it by name.
import assert from 'node:assert/strict'
import { delimiter } from 'node:path'
import { listBundleNames, listPublishedPackages, runHeadless, scratchHome, TOOL_ENV } from '@dsh-belay/testkit'
import { assertGuarded, copyRepository, createCommandRunner, installCli, runTrial } from './trial.ts'
import { startRegistry } from './verdaccio.ts'

const CORE = '@dsh-belay/core-engine'
const PROFILE = ['--profile', 'headless']

await runTrial(async (runStep) => {
  const copy = copyRepository()
  const toolEnv = { ...TOOL_ENV, PATH: [copy.path('node_modules/.bin'), TOOL_ENV.PATH].join(delimiter) }
  const readManifest = (name: string) => JSON.parse(copy.read(`packages/${name}/package.json`))
  const registry = await runStep('start Verdaccio', startRegistry)
  const runAsMaintainer = createCommandRunner(copy.dir, { ...toolEnv, ...registry.env })
  const publishRelease = async (): Promise<string> => {
    await createCommandRunner(copy.dir, toolEnv)('pnpm', 'install', '--frozen-lockfile', '--prefer-offline')
    for (const key of ['registry', '@dsh-belay:registry'])
      assert.equal(await runAsMaintainer('pnpm', 'config', 'get', key), registry.url)
    await runAsMaintainer('pnpm', 'release')
    return readManifest('core-engine').version
  }
  const home = scratchHome()
  const userEnv = { ...home.installerEnv, ...registry.env }
  const runAsUser = createCommandRunner(home.dir, userEnv)
  const installLatest = async (...options: string[]) => {
    const belay = await installCli(['@dsh-belay/cli'], userEnv)
    await runAsUser(belay, 'init', ...PROFILE, ...options)
    await assertGuarded(home, listBundleNames())
    assert.match(await runAsUser(belay, 'doctor', ...PROFILE), /^0 problems/m)
    return runAsUser(belay, '--version')
  }

  const first = await runStep('changeset publish', publishRelease)
  await runStep(`install ${first} by name, and run a guarded session`, async () =>
    assert.equal(await installLatest('--preset', 'strict'), first),
  )

  const [major, minor] = first.split('.').map(Number)
  const next = `${major}.${Number(minor) + 1}.0`
  await runStep(`changeset version: a minor change to core-engine makes everything ${next}`, async () => {
    copy.commit({ '.changeset/trial.md': `---\n"${CORE}": minor\n---\n\nA trial release.\n` })
    await runAsMaintainer('changeset', 'version')
    for (const { name, version, peerDependencies } of listPublishedPackages().map(readManifest))
      assert.deepEqual([name, version, peerDependencies?.[CORE] ?? `^${next}`], [name, next, `^${next}`])
    copy.commit()
  })
  await runStep('changeset publish', publishRelease)
  await runStep('upgrade one plugin alone, and be told the command to run', async () => {
    await runAsUser('dsh', 'plugin', ...PROFILE, 'add', `@dsh-belay/memory@${next}`)
    const { stderr } = await runHeadless([], { home, keepProfile: true })
    assert(stderr.includes(`Run: dsh plugin --profile headless add ${CORE}@${next}`), stderr)
  })
  await runStep(`upgrade to ${next} with belay init, and run a guarded session`, async () =>
    assert.equal(await installLatest(), next),
  )
})
