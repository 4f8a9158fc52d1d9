// `npm run preflight`: installs and tests the tarballs, and writes the results to dist/preflight.json.
import assert from 'node:assert/strict'
import { hash } from 'node:crypto'
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { listBundleNames, REPO_ROOT, runHeadless, say, scratchDir, scratchHome, TOOL_ENV } from '@dsh-belay/testkit'
import { runProofCase } from './trials/proof-case.ts'
import { assertGuarded, createCommandRunner, installCli, runTrial } from './trials/trial.ts'

const MANIFEST = join(REPO_ROOT, 'dist', 'preflight.json')
const TARBALL_DIR = join(REPO_ROOT, 'dist', 'tarballs')
const PROFILE = ['--profile', 'headless']

const runInCheckout = createCommandRunner(REPO_ROOT, TOOL_ENV)
rmSync(MANIFEST, { force: true })
if (await runInCheckout('git', 'status', '--porcelain')) {
  console.error('The result is bound to a commit. Commit or stash your changes, and run it again.')
  process.exit(1)
}
const commit = await runInCheckout('git', 'rev-parse', 'HEAD')
const tarballs = readdirSync(TARBALL_DIR).map((name) => [name, readFileSync(join(TARBALL_DIR, name))] as const)
let dsh: string | undefined

const result = await runTrial(async (runStep) => {
  // Install from a copy of `tarballs`, so that the tested bytes are the hashed bytes.
  const tarballDirectory = scratchDir(Object.fromEntries(tarballs))
  const paths = tarballs.map(([name]) => tarballDirectory.path(name))
  const home = scratchHome()
  const runAsUser = createCommandRunner(home.dir, home.installerEnv)
  dsh = await runAsUser('dsh', '--version')

  const belay = await runStep('install the belay command', () => installCli(paths, home.installerEnv))
  await runStep('install the strict preset, and run a guarded session', async () => {
    await runAsUser(belay, 'init', ...PROFILE, '--preset', 'strict', '--from', tarballDirectory.dir)
    await assertGuarded(home, listBundleNames())
    assert.match(await runAsUser(belay, 'doctor', ...PROFILE), /^0 problems/m)
  })
  await runStep('take a proof case from work order to acceptance', async () => {
    await runAsUser(belay, 'init', ...PROFILE, '--preset', 'recommended')
    await runProofCase(home, belay)
  })
  await runStep('uninstall, and run a session without Belay', async () => {
    await runAsUser(belay, 'uninstall')
    const { exitCode, stderr } = await runHeadless([say('Done.')], { home, keepProfile: true })
    assert.equal(exitCode, 0, stderr)
  })
  for (const name of listBundleNames().filter((name) => name !== 'core-engine')) {
    await runStep(`run ${name} with core-engine alone`, async () => {
      const plugins = [name, 'core-engine']
      const pluginHome = scratchHome()
      const files = paths.filter((path) => plugins.some((plugin) => path.includes(`dsh-belay-${plugin}-`)))
      await createCommandRunner(pluginHome.dir, pluginHome.installerEnv)('dsh', 'plugin', ...PROFILE, 'add', ...files)
      await assertGuarded(pluginHome, plugins)
    })
  }
})

const manifest = {
  commit,
  at: new Date().toISOString(),
  node: process.versions.node,
  platform: `${process.platform}-${process.arch}`,
  dsh,
  sha256: Object.fromEntries(tarballs.map(([name, bytes]) => [name, hash('sha256', bytes)])),
  ...result,
}
writeFileSync(MANIFEST, `${JSON.stringify(manifest, null, 2)}\n`)
console.log(`Preflight ${result.passed ? 'passed' : 'failed'} for ${commit}. See dist/preflight.json.`)
