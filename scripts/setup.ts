// `npm run setup`: builds the tarballs, installs the `belay` command globally, and runs `belay init` with them.
// It runs before the workspace is installed, so it imports no package.
import { type SpawnSyncOptions, spawnSync } from 'node:child_process'
import { accessSync, constants, globSync, mkdirSync } from 'node:fs'
import { homedir } from 'node:os'
import { delimiter, join, resolve } from 'node:path'
import { parseArgs } from 'node:util'
import { getUserPath } from './user-path.ts'

const REPO_ROOT = resolve(import.meta.dirname, '..')
const IS_WINDOWS = process.platform === 'win32'
const REQUIRED_PACKAGES = { dsh: '@deepseek-ai/dsh', pnpm: 'pnpm' }
const INIT_OPTIONS = {
  preset: { type: 'string' },
  profile: { type: 'string' },
  'no-probe': { type: 'boolean' },
} as const

const env = { ...process.env, PATH: getUserPath() }

function spawnProgram(program: string, args: string[], options: SpawnSyncOptions) {
  // On Windows, npm and the commands that it installs are batch files, which need a shell.
  return spawnSync(program, args, { env, shell: IS_WINDOWS && program !== process.execPath, ...options })
}

/** Returns `undefined` if `program` is missing or fails. It runs outside the clone, whose `packageManager` pins pnpm. */
function readOutput(program: string, ...args: string[]): string | undefined {
  const { status, stdout } = spawnProgram(program, args, { cwd: homedir() })
  return status === 0 ? stdout.toString().trim() : undefined
}

function runStep(description: string, program: string, ...args: string[]): void {
  console.error(`${description}…`)
  if (spawnProgram(program, args, { cwd: REPO_ROOT, stdio: 'inherit' }).status !== 0)
    throw new Error(`${description} failed, as shown above. Correct that, and run npm run setup again.`)
}

function getGlobalDirectories(): { bin: string; modules: string } {
  const prefix = readOutput('npm', 'prefix', '--global')
  if (!prefix) throw new Error('`npm prefix --global` failed. Check that npm is on PATH and its config is valid.')
  if (IS_WINDOWS) return { bin: prefix, modules: join(prefix, 'node_modules') }
  return { bin: join(prefix, 'bin'), modules: join(prefix, 'lib', 'node_modules') }
}

function isWritable(directory: string): boolean {
  try {
    mkdirSync(directory, { recursive: true })
    accessSync(directory, constants.W_OK)
    return true
  } catch {
    return false
  }
}

/** Throws with every unmet prerequisite, so that nothing is built or installed before a predictable failure. */
function requirePrerequisites(globalDirectories: string[]): void {
  const errors = Object.entries(REQUIRED_PACKAGES)
    .filter(([program]) => readOutput(program, '--version') === undefined)
    .map(([program, name]) => `${program} is not on PATH, or does not start. Run: npm install --global ${name}`)
  const readOnlyDirectory = globalDirectories.find((directory) => !isWritable(directory))
  if (readOnlyDirectory)
    errors.unshift(
      `npm's global directory ${readOnlyDirectory} is not writable. Run: npm config set prefix ~/.local\n` +
        "Do not use sudo, which would guard root's DSH instead of yours.",
    )
  if (errors.length > 0) throw new Error(`${errors.join('\n')}\nNothing was installed.`)
}

function runSetup(args: string[]): void {
  parseArgs({ args, options: INIT_OPTIONS })
  const { bin, modules } = getGlobalDirectories()
  requirePrerequisites([modules, bin])

  runStep('Building the packages', process.execPath, 'scripts/bootstrap.mjs', 'pack:all')
  const tarballs = globSync('dist/tarballs/*.tgz', { cwd: REPO_ROOT }).map((path) => `./${path}`)
  runStep('Installing the belay command', 'npm', 'install', '--global', '--no-audit', '--no-fund', ...tarballs)
  const cli = join(modules, '@dsh-belay', 'cli', 'dist', 'bin.js')
  runStep('Guarding DSH', process.execPath, cli, 'init', '--from', 'dist/tarballs', ...args)

  if (!env.PATH.split(delimiter).some((directory) => resolve(directory) === bin))
    console.error(`To run belay, add ${bin} to PATH.`)
}

try {
  runSetup(process.argv.slice(2))
} catch (error) {
  console.error((error as Error).message)
  process.exitCode = 1
}
