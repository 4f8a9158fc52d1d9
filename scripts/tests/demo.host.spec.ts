import { chmodSync, readdirSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import {
  DSH_BIN,
  DSH_VERSION,
  listBundleNames,
  REPO_ROOT,
  registerCleanup,
  scratchHome,
  spawnProcess,
  startModel,
  TOOL_ENV,
} from '@dsh-belay/testkit'
import { expect, it } from 'vitest'

const startDemo = (args, env) =>
  spawnProcess(process.execPath, [join(REPO_ROOT, 'scripts/demo.ts'), ...args], { cwd: REPO_ROOT, env })

it('shows a guarded session', async () => {
  const { exitCode, stdout, stderr } = await startDemo([], { ...process.env, BELAY_TEST_DSH: DSH_BIN }).exited
  expect(exitCode, stdout + stderr).toBe(0)
  expect(stdout).toMatch(/\[belay:unsaved-work].*belay report.*NOT VERIFIED.*belay rewind.*restore +cart\.mjs/s)
})

const USER_MANIFEST = '{ "name": "their-profile" }'

/** Starts `npm start -- web` for a user who has a web profile, and waits until it serves a page. */
async function startWebDemo(home, env) {
  home.write({ '.dsh/profiles/web/package.json': USER_MANIFEST })
  // pnpm needs the developer's proxy, if any, to install the plugins' dependencies.
  const { HTTPS_PROXY, NO_PROXY, ...modelEnv } = (await startModel()).env
  const web = startDemo(['web', '--port', '0', '--no-open'], { ...env, ...modelEnv })
  registerCleanup(() => web.kill('SIGTERM'))

  const address = /http:\/\/127\.0\.0\.1:\d+\S*/
  await expect
    .poll(() => web.child.exitCode !== null || address.test(web.output.stdout), { timeout: 150_000 })
    .toBe(true)
  expect(web.output.stdout, web.output.stderr).toMatch(address)
  // A host with sign-in redirects after it accepts the token.
  expect((await fetch(address.exec(web.output.stdout)[0], { redirect: 'manual' })).status).toBeLessThan(400)
  return web
}

it('opens the dsh on PATH with every bundle, in a profile of its own', async () => {
  const home = scratchHome()
  const web = await startWebDemo(home, { ...home.installerEnv, BELAY_TEST_DSH: undefined })

  const { bundles } = JSON.parse(home.read('.dsh/profiles/belay-demo/package.json')).dsh.profile
  expect(bundles.slice(2).sort()).toEqual(listBundleNames().map((name) => `@dsh-belay/${name}`))
  expect(home.read('.dsh/profiles/web/package.json')).toBe(USER_MANIFEST)
  expect((await web.kill('SIGTERM')).exitCode).toBe(0)
})

it('uses a separate DSH home for a host that is not the dsh on PATH', async () => {
  const home = scratchHome().write({ 'bin/dsh': '#!/bin/sh\nexit 1\n' })
  chmodSync(home.path('bin/dsh'), 0o755)
  const PATH = [home.path('bin'), TOOL_ENV.PATH].join(delimiter)
  await startWebDemo(home, { ...home.installerEnv, PATH, BELAY_TEST_DSH: DSH_BIN })

  expect(home.exists(`.dsh-belay-demo/${DSH_VERSION}/profiles/belay-demo/package.json`)).toBe(true)
  expect(readdirSync(home.dshHome, { recursive: true })).toEqual([
    'profiles',
    'profiles/web',
    'profiles/web/package.json',
  ])
})
