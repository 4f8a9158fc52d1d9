import { pathToFileURL } from 'node:url'
import { scratchDir } from '@dsh-belay/testkit'
import { expect, it } from 'vitest'
import { requireCore } from '../build/require-core.ts'

function checkVersions({ plugin, range, core }) {
  const modules = 'profiles/我的 profile/node_modules/@dsh-belay'
  const manifest = { name: '@dsh-belay/memory', version: plugin, peerDependencies: { '@dsh-belay/core-engine': range } }
  const home = scratchDir({
    [`${modules}/memory/package.json`]: JSON.stringify(manifest),
    [`${modules}/core-engine/package.json`]: JSON.stringify({ version: core }),
  })
  return requireCore(pathToFileURL(home.path(modules, 'memory/dist/index.js')).href)
}

it.each([
  { plugin: '0.1.0', range: '^0.1.0', core: '0.1.0' },
  { plugin: '0.1.0', range: '^0.1.0', core: '0.1.10' },
  { plugin: '0.1.9', range: '^0.1.9', core: '0.1.10' },
  { plugin: '1.2.0', range: '^1.2.0', core: '1.10.0' },
])('accepts core-engine $core for $range', (versions) => expect(checkVersions(versions)).resolves.toBeUndefined())

it.each([
  { plugin: '0.2.0', range: '^0.2.0', core: '0.1.0', add: 'core-engine@0.2.0' },
  { plugin: '0.1.4', range: '^0.1.3', core: '0.1.2', add: 'core-engine@0.1.4' },
  { plugin: '0.1.0', range: '^0.1.0', core: '0.10.0', add: 'memory@0.10.0' },
  { plugin: '1.0.0', range: '^1.0.0', core: '2.0.0', add: 'memory@2.0.0' },
])('suggests installing $add when core-engine $core does not satisfy $range', async ({ add, ...versions }) => {
  await expect(checkVersions(versions)).rejects.toThrow(
    `Run: dsh plugin --profile "我的 profile" add @dsh-belay/${add}`,
  )
})
