import { readdirSync, readFileSync, symlinkSync } from 'node:fs'
import {
  bash,
  belay,
  DSH_BIN,
  getDshCommand,
  listBundleNames,
  packPackages,
  runHeadless,
  runProcessOrThrow,
  say,
  scratchDir,
  scratchHome,
  scratchRepo,
} from '@dsh-belay/testkit'
import { beforeAll, expect, it } from 'vitest'
import { VERSION } from '../src/version.ts'

const PROFILE = '.dsh/profiles/headless'
const USER_PATCH =
  "\ufeff# 我的设置\r\n- id: belay-core-engine\r\n  config:\r\n    rules:\r\n      - verdict: deny # ours\r\n        program: !!js \"'ma' + 'ke'\"\r\n"

let tarballs
beforeAll(async () => {
  tarballs = scratchDir()
  for (const [index, file] of (await packPackages(listBundleNames())).entries())
    tarballs.write({ [`my 包/dsh-belay-${listBundleNames()[index]}-${VERSION}.tgz`]: readFileSync(file) })
})

const runInit = (home, ...args) =>
  belay(['init', '--no-probe', '--profile', 'headless', ...args], { home, env: home.installerEnv })
const getFromArgs = () => ['--from', tarballs.path('my 包')]
const listInstalledPlugins = (home) =>
  Object.keys(JSON.parse(home.read(`${PROFILE}/package.json`)).dependencies).map((name) => name.split('/')[1])

async function runResetScenario(home) {
  const workspace = scratchRepo({ 'a.txt': 'committed' }).write({ 'a.txt': 'edited' })
  const run = await runHeadless([bash('make --version'), bash('git reset --hard'), say('Done.')], {
    home,
    workspace,
    keepProfile: true,
  })
  return { make: run.result(0), reset: run.result(1), file: workspace.read('a.txt'), workspace }
}

it("init switches presets on the real host and preserves the user's settings", async () => {
  const home = scratchHome().write({ [`${PROFILE}/cordis.patch.yml`]: USER_PATCH })
  expect(await runInit(home, '--preset', 'strict', ...getFromArgs())).toMatchObject({ exitCode: 0 })
  expect(listInstalledPlugins(home)).toEqual(listBundleNames())
  expect(await runResetScenario(home)).toMatchObject({ reset: expect.stringContaining('[belay:'), file: 'edited' })

  expect((await runInit(home, '--preset', 'unattended')).stdout).toMatch(/remove +@dsh-belay\/tier-contract/)
  expect(listInstalledPlugins(home)).toEqual(
    listBundleNames().filter((name) => name !== 'tier-contract' && name !== 'panel'),
  )
  expect(readdirSync(home.path(PROFILE, 'belay-tarballs'))).toHaveLength(listInstalledPlugins(home).length)
  const unattended = await runResetScenario(home)
  expect(unattended).toMatchObject({ make: expect.stringContaining('[belay:'), file: 'committed' })
  await belay(['undo'], { home, cwd: unattended.workspace })
  expect(unattended.workspace.read('a.txt')).toBe('edited')
  expect(await runInit(home)).toMatchObject({ stderr: '', stdout: expect.stringMatching(/^Nothing .* unattended/) })

  await runInit(home, '--preset', 'observe')
  expect(await runResetScenario(home)).toMatchObject({
    make: expect.not.stringContaining('[belay:'),
    file: 'committed',
  })

  await runInit(home, '--preset', 'recommended')
  expect(home.read(`${PROFILE}/cordis.patch.yml`)).toBe(USER_PATCH)
})

it('DSH runs a session after `dsh plugin remove` of every package', async () => {
  const home = scratchHome()
  expect(await runInit(home, '--preset', 'observe', ...getFromArgs())).toMatchObject({ exitCode: 0 })
  const names = listInstalledPlugins(home).map((name) => `@dsh-belay/${name}`)
  await runProcessOrThrow(...getDshCommand(['plugin', '--profile', 'headless', 'remove', ...names]), {
    cwd: home.dir,
    env: home.installerEnv,
  })
  expect(home.read(`${PROFILE}/package.json`)).not.toContain('@dsh-belay')
  const run = await runHeadless([bash('echo started'), say('Done.')], { home, keepProfile: true })
  expect([run.exitCode, run.result(0)]).toEqual([0, expect.stringContaining('started')])
})

it('init changes nothing in a dry run or when a prerequisite is missing', async () => {
  const home = scratchHome()
  const dry = await runInit(home, '--preset', 'observe', '--dry-run', '--json')
  expect(JSON.parse(dry.stdout)).toMatchObject({
    add: expect.arrayContaining(['core-engine', 'memory']),
    set: [{ key: 'mode', value: 'observe' }],
  })
  expect(await runInit(home, '--from', home.dir)).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('npm run tarballs'),
  })
  const programs = scratchDir()
  const runWithRestrictedPath = async () =>
    (await belay(['init', ...getFromArgs()], { home, env: { PATH: programs.dir } })).stderr
  expect(await runWithRestrictedPath()).toContain('Run: npm install --global @deepseek-ai/dsh')
  symlinkSync(DSH_BIN, programs.path('dsh'))
  symlinkSync(process.execPath, programs.path('node'))
  expect(await runWithRestrictedPath()).toContain('Run: npm install --global pnpm')
  expect(home.exists('.dsh')).toBe(false)
})
