// Installs the workspace, which brings its own pnpm, then runs one script with it.
import './require-node.mjs'
import { spawnSync } from 'node:child_process'
import { createRequire } from 'node:module'
import { delimiter, dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'

const root = dirname(dirname(fileURLToPath(import.meta.url)))
const { packageManager } = createRequire(import.meta.url)('../package.json')
const env = {
  ...process.env,
  PATH: `${join(root, 'node_modules', '.bin')}${delimiter}${process.env.PATH}`,
  TURBO_TELEMETRY_DISABLED: '1',
}

function run(program, args) {
  const { status } = spawnSync(program, args, { cwd: root, env, stdio: 'inherit', shell: process.platform === 'win32' })
  if (status !== 0) process.exit(status ?? 1)
}

console.error('Installing the workspace…')
run('npx', ['--yes', packageManager, 'install', '--frozen-lockfile', '--loglevel=error'])
run('pnpm', ['--silent', 'run', ...process.argv.slice(2)])
