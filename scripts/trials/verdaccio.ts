import { once } from 'node:events'
import { type AddressInfo, createServer } from 'node:net'
import { setTimeout } from 'node:timers/promises'
import { scratchDir, spawnProcess, TOOL_ENV } from '@dsh-belay/testkit'
import { createCommandRunner } from './trial.ts'

const VERDACCIO = 'verdaccio@6.10.4'
const POLL_MS = 200

async function findFreePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1')
  await once(server, 'listening')
  const { port } = server.address() as AddressInfo
  await once(server.close(), 'close')
  return port
}

/**
 * Starts a loopback registry that never proxies `@dsh-belay/*`. The returned `env` makes it the only registry of npm
 * and pnpm.
 */
export async function startRegistry(): Promise<{ url: string; env: NodeJS.ProcessEnv }> {
  const dir = scratchDir({ 'package.json': '{}' })
  const run = createCommandRunner(dir.dir, TOOL_ENV)
  await run('pnpm', 'add', VERDACCIO)
  const address = `127.0.0.1:${await findFreePort()}`
  const url = `http://${address}/`
  const config = {
    storage: dir.path('storage'),
    listen: address,
    web: { enable: false },
    log: { type: 'stdout', level: 'error' },
    uplinks: { upstream: { url: await run('pnpm', 'config', 'get', 'registry'), cache: false } },
    packages: { '@dsh-belay/*': { access: '$all', publish: '$all' }, '**': { access: '$all', proxy: 'upstream' } },
  }
  dir.write({
    'config.yaml': JSON.stringify(config),
    npmrc: `registry=${url}\n@dsh-belay:registry=${url}\n//${address}/:_authToken=anyone\n`,
  })
  const bin = dir.path('node_modules/verdaccio/bin/verdaccio')
  const { child, output } = spawnProcess(process.execPath, [bin, '--config', 'config.yaml'], {
    cwd: dir.dir,
    env: TOOL_ENV,
  })
  while (!(await fetch(`${url}-/ping`).catch(() => undefined))?.ok) {
    if (child.exitCode !== null) throw new Error(`Verdaccio did not start:\n${output.stdout}${output.stderr}`)
    await setTimeout(POLL_MS)
  }
  const env = {
    npm_config_userconfig: dir.path('npmrc'),
    NPM_CONFIG_USERCONFIG: dir.path('npmrc'),
    npm_config_registry: url,
    NPM_CONFIG_REGISTRY: url,
    npm_config_cache: dir.path('npm-cache'),
    pnpm_config_registry: url,
    pnpm_config_cache_dir: dir.path('pnpm-cache'),
    pnpm_config_prefer_offline: 'false',
  }
  return { url, env }
}
