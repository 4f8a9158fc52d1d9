import { readdirSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { REPO_ROOT, requireProgram, scratchHome, spawnProcess } from '@dsh-belay/testkit'
import { expect, it } from 'vitest'

// `pnpm trial:upgrade` tests a successful setup. Here PATH has only node, npm and the workspace's tools.
async function runSetup(test, { prefix = 'prefix', args = [] } = {}) {
  const home = scratchHome().write({ 'bin/.keep': '', 'regular-file': '' })
  symlinkSync(process.execPath, home.path('bin/node'))
  symlinkSync(requireProgram(test, 'npm'), home.path('bin/npm'))
  const PATH = `${join(REPO_ROOT, 'node_modules/.bin')}:${home.path('bin')}`
  const env = { ...home.env, PATH, npm_config_prefix: home.path(prefix) }
  const script = join(REPO_ROOT, 'scripts/setup.ts')
  return { home, ...(await spawnProcess(process.execPath, [script, ...args], { cwd: home.dir, env }).exited) }
}

it("names both missing programs, ignores the workspace's own, and installs nothing", async (test) => {
  const { home, exitCode, stderr } = await runSetup(test)
  expect(exitCode).toBe(1)
  expect(stderr).toMatch(/^dsh is not on PATH.*--global @deepseek-ai\/dsh\npnpm is not on PATH.*--global pnpm\nNothing/)
  expect(readdirSync(home.path('prefix/lib/node_modules'))).toEqual([])
  expect(home.exists('.dsh')).toBe(false)
})

it('names a global directory that is not writable', async (test) => {
  const { home, exitCode, stderr } = await runSetup(test, { prefix: 'regular-file' })
  expect(exitCode).toBe(1)
  expect(stderr).toContain(`${home.path('regular-file/lib/node_modules')} is not writable. Run: npm config set prefix`)
})

it('rejects an unknown option before it checks or installs anything', async (test) => {
  const { home, exitCode, stderr } = await runSetup(test, { args: ['--dry-run'] })
  expect([exitCode, stderr]).toEqual([1, expect.stringContaining("Unknown option '--dry-run'")])
  expect(home.exists('prefix')).toBe(false)
})
