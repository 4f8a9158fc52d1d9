// `pnpm trial:git`: installs HEAD from a git URL, which builds each package during installation.
import assert from 'node:assert/strict'
import { appendFileSync } from 'node:fs'
import { pathToFileURL } from 'node:url'
import { scratchHome, spawnProcess } from '@dsh-belay/testkit'
import { assertGuarded, copyRepository, createCommandRunner, runTrial } from './trial.ts'

const PLUGINS = ['core-engine', 'causal-gate']

await runTrial(async (runStep) => {
  const home = scratchHome()
  const url = `git+${pathToFileURL(copyRepository().dir)}`
  const add = ['plugin', '--profile', 'headless', 'add', ...PLUGINS.map((name) => `${url}#path:/packages/${name}`)]

  await runStep('allow the builds that pnpm names', async () => {
    const { stdout, stderr } = await spawnProcess('dsh', add, { cwd: home.dir, env: home.installerEnv }).exited
    const key = /@dsh-belay\/([\w-]+)@git\+[^\s"']+&path:[^\s"']+/.exec(stdout + stderr)
    assert(key?.[1], `pnpm named no build to allow:\n${stdout}${stderr}`)
    // pnpm stops at the first package, and the others' keys differ only in the name.
    const lines = PLUGINS.map((name) => `  "${key[0].replaceAll(key[1] ?? '', name)}": true\n`)
    appendFileSync(home.path('.dsh/profiles/headless/pnpm-workspace.yaml'), `allowBuilds:\n${lines.join('')}`)
  })
  await runStep('build and install from the URL', () => createCommandRunner(home.dir, home.installerEnv)('dsh', ...add))
  await runStep('run a guarded session', () => assertGuarded(home, PLUGINS))
})
