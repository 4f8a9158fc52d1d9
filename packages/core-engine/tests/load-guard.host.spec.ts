import { cpSync, realpathSync, renameSync, rmSync } from 'node:fs'
import { bash, belay, runHeadless, say, scratchDir, startHost, startWeb } from '@dsh-belay/testkit'
import { expect, it } from 'vitest'

const plugins = ['core-engine', 'causal-gate']
const PROFILE = '.dsh/profiles/headless'
const MODULES = `${PROFILE}/node_modules/@dsh-belay`
const STOPPED = 'DSH was stopped, because a Belay plugin could not load'

async function runDeletion(options) {
  const workspace = scratchDir({ 'notes.md': 'only copy' })
  const run = await runHeadless([bash('rm notes.md'), say('Done.')], { workspace, ...options })
  return { ...run, requestCount: run.model.requests.length, hasFile: workspace.exists('notes.md') }
}

/** A home whose installed packages are private copies, so that a test can damage them. */
async function createInstalledHome() {
  const { home } = await runHeadless([], { plugins })
  const modules = home.path(PROFILE, 'node_modules')
  cpSync(realpathSync(modules), home.path('copy'), { recursive: true, verbatimSymlinks: true })
  rmSync(modules, { recursive: true })
  renameSync(home.path('copy'), modules)
  return home
}

it('stops DSH on a wrong setting, and doctor reports it until the next successful boot', async () => {
  const failed = await runDeletion({ plugins, config: { 'causal-gate': { privatePath: [] } } })
  expect(failed).toMatchObject({ exitCode: 1, requestCount: 0, hasFile: true })
  expect(failed.stderr).toMatch(/DSH was stopped.*privatePath.*Fix: Correct the config of belay-causal-gate/s)
  const { home } = failed
  const runDoctor = async () => (await belay(['doctor', '--profile', 'headless'], { home })).stdout
  expect(await runDoctor()).toMatch(/problem.*causal-gate failed to load.*privatePath/s)

  expect(await runDeletion({ plugins, home })).toMatchObject({ exitCode: 0, hasFile: true })
  expect(await runDoctor()).not.toContain('failed to load')
})

it('stops DSH web on a wrong setting of core-engine', async () => {
  await expect(startWeb({ plugins, config: { 'core-engine': { mode: 'of' } } })).rejects.toThrow(
    /exited \(1\).*DSH was stopped.*core-engine.*mode/s,
  )
})

it('stops DSH when files are damaged or missing', async () => {
  const home = await createInstalledHome()
  home.write({ [`${MODULES}/causal-gate/dist/index.js`]: "import { removed } from 'node:fs'" })
  const damaged = await runDeletion({ home, keepProfile: true })
  expect(damaged).toMatchObject({ exitCode: 1, requestCount: 0, hasFile: true })
  expect(damaged.stderr).toMatch(/causal-gate: .*export named 'removed'.*Fix: .*belay init --profile headless/s)

  rmSync(home.path(MODULES, 'causal-gate'), { recursive: true })
  const skipped = await runDeletion({ home, keepProfile: true })
  expect(skipped).toMatchObject({ exitCode: 1, requestCount: 0, stderr: expect.stringContaining('causal-gate') })
})

it('stops DSH when no load guard starts', async () => {
  const patch = plugins.map((plugin) => ({ id: `belay-${plugin}-load-guard`, disabled: true }))
  const run = await runDeletion({ plugins, patch })
  expect(run).toMatchObject({ exitCode: 1, requestCount: 0, stderr: expect.stringContaining('agent-loop') })
})

it('stops DSH without core-engine, even if the user has replaced the inject list of agent-loop', async () => {
  const run = await runDeletion({ plugins: ['causal-gate'], patch: [{ id: 'agent-loop', inject: [] }] })
  expect(run).toMatchObject({ exitCode: 1, requestCount: 0, hasFile: true })
  expect(run.stderr).toMatch(/DSH was stopped.*Run: dsh plugin --profile headless add @dsh-belay\/core-engine@/s)
})

it('stops DSH when a host API is missing', async () => {
  const source = `export const inject = ['approval']
export function apply(ctx) { ctx.approval.overrideOf = undefined }`
  const pluginFiles = [scratchDir({ 'remove-api.mjs': source }).path('remove-api.mjs')]
  const run = await runDeletion({ plugins, pluginFiles })
  expect(run).toMatchObject({ exitCode: 1, requestCount: 0 })
  expect(run.stderr).toMatch(/lacks the APIs that it needs: approval\.overrideOf.*Fix: Upgrade Belay/s)
})

it('respects a disabled row, unless an enabled plugin needs it', async () => {
  const disable = (...names) => ({ plugins, patch: names.map((name) => ({ id: `belay-${name}`, disabled: true })) })
  expect(await runDeletion(disable(...plugins))).toMatchObject({ exitCode: 0, hasFile: false })
  expect(await runDeletion(disable('core-engine'))).toMatchObject({
    exitCode: 1,
    hasFile: true,
    stderr: expect.stringContaining(STOPPED),
  })
})

it('never runs a call unguarded after a failed live reload, and recovers', async () => {
  const workspace = scratchDir({ 'notes.md': 'only copy' })
  const host = await startHost({ plugins, workspace })
  const deletion = [bash('rm notes.md'), say('Done.')]
  await host.evaluate(async (ctx) => {
    const entry = [...ctx.loader.entries()].find(({ options }) => options.id === 'belay-causal-gate')
    await entry.update({ config: { privatePath: [] } }).catch(() => {})
  })
  await host.run(deletion)
  expect(workspace.exists('notes.md')).toBe(true)

  const unloadDuringStep = async () => {
    await host.unload('belay-core-engine')
    return deletion[0]
  }
  const stopped = await host.run([unloadDuringStep, say('Done.')])
  expect(JSON.stringify(stopped.end)).toContain('Belay stopped the turn')
  expect(workspace.exists('notes.md')).toBe(true)

  await host.evaluate(async (ctx) => {
    const entry = [...ctx.loader.entries()].find(({ options }) => options.id === 'belay-causal-gate')
    await entry.update({ config: {} })
  })
  await host.load('belay-core-engine')
  expect((await host.run(deletion)).result(0)).toMatch(/\[belay:.*notes\.md/s)

  const isListed = await host.evaluate(async (ctx) => {
    await ctx.loader.create({ id: 'belay-missing', name: '@dsh-belay/missing' }).catch(() => {})
    return [...ctx.loader.entries()].some(({ options }) => options.id === 'belay-missing')
  })
  // DSH 0.1 removes a new row that cannot be imported, and DSH 0.4 keeps it.
  expect(JSON.stringify((await host.run([say('Done.')])).end).includes('Belay stopped the turn')).toBe(isListed)
})
