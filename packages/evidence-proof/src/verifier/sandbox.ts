import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, statSync } from 'node:fs'
import { homedir } from 'node:os'
import { delimiter, dirname, isAbsolute } from 'node:path'
import { getErrorMessage, isWithin, resolveRealPath } from '@dsh-belay/core-engine/internal'

const MAX_OUTPUT_LENGTH = 4_000_000
/** Replaced with an empty tmpfs, which also hides the sockets of system services. */
const TEMP_DIRECTORIES = ['/tmp', '/var/tmp', '/run']
const INHERITED_VARIABLES = ['PATH', 'LANG', 'RUSTUP_HOME', 'CARGO_HOME', 'GOROOT', 'GOPATH', 'JAVA_HOME', 'PYENV_ROOT']

export interface SandboxOptions {
  /** The clean checkout. It is mounted at `workspace`, where installed dependencies expect the project. */
  copy: string
  workspace: string
  /** Workspace directories that are mounted into the sandbox. */
  mounts: readonly string[]
  /** Files and directories that the tests must not be able to read. */
  hidden: readonly string[]
}

export interface SandboxResult {
  exitCode: number
  output: string
  timedOut: boolean
  /** False if bubblewrap has no overlay support, in which case `mounts` were read-only. */
  hasWritableMounts: boolean
}

function buildMaskArguments(path: string): string[] {
  const stats = statSync(path, { throwIfNoEntry: false })
  if (stats?.isFile()) return ['--ro-bind', '/dev/null', path]
  return stats?.isDirectory() ? ['--tmpfs', path] : []
}

/** With `overlay`, `mounts` are writable and writes are discarded. Otherwise they are read-only. */
function buildBwrapArguments({ copy, workspace, mounts, hidden }: SandboxOptions, overlay: boolean): string[] {
  // A program installed in a temp directory also needs the parent of its `bin` directory.
  const programDirectories = (process.env.PATH ?? '')
    .split(delimiter)
    .filter(isAbsolute)
    .flatMap((bin) => [bin, dirname(bin)])
  const isInTempDirectory = (path: string) =>
    TEMP_DIRECTORIES.some((directory) => path !== directory && isWithin(path, directory))
  const resolveExistingPaths = (paths: readonly string[]) => [...new Set(paths.filter(existsSync).map(resolveRealPath))]
  const buildMountArguments = (directory: string) =>
    overlay ? ['--overlay-src', directory, '--tmp-overlay', directory] : ['--ro-bind', directory, directory]
  return [
    ['--unshare-all', '--die-with-parent', '--new-session', '--cap-drop', 'ALL'],
    ['--ro-bind', '/', '/', '--dev', '/dev', '--proc', '/proc'],
    ...resolveExistingPaths(TEMP_DIRECTORIES).map((directory) => ['--tmpfs', directory]),
    ...resolveExistingPaths(programDirectories)
      .filter(isInTempDirectory)
      .map((directory) => ['--ro-bind', directory, directory]),
    ...resolveExistingPaths(hidden).map(buildMaskArguments),
    ['--bind', copy, workspace, '--chdir', workspace],
    ...mounts
      .map((mount) => `${workspace}/${mount}`)
      .filter(existsSync)
      .map(buildMountArguments),
  ].flat()
}

async function runBwrap(args: readonly string[], timeoutMs: number): Promise<Omit<SandboxResult, 'hasWritableMounts'>> {
  const inherited = Object.fromEntries(INHERITED_VARIABLES.map((name) => [name, process.env[name]]))
  const caches = { XDG_CACHE_HOME: '/tmp/cache', npm_config_cache: '/tmp/npm', npm_config_update_notifier: 'false' }
  // Without `-v`, `go test` prints the same line for a package whose tests passed and one whose tests were skipped.
  const env = { ...inherited, ...caches, HOME: homedir(), CI: 'true', NO_COLOR: '1', GOFLAGS: '-v' }
  const child = spawn('bwrap', args, {
    env,
    stdio: ['ignore', 'pipe', 'pipe'],
    timeout: timeoutMs,
    killSignal: 'SIGKILL',
  })
  let output = ''
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding('utf8').on('data', (text: string) => {
      output = output.length > 2 * MAX_OUTPUT_LENGTH ? output.slice(-MAX_OUTPUT_LENGTH) + text : output + text
    })
  }
  await once(child, 'close')
  return { exitCode: child.exitCode ?? -1, output, timedOut: child.killed }
}

/**
 * Runs `command` without network access and with only `options.copy` writable. Returns an error message if there is no
 * sandbox.
 */
export async function runSandboxed(
  command: readonly string[],
  options: SandboxOptions,
  timeoutMs: number,
): Promise<SandboxResult | string> {
  let probeError = ''
  for (const overlay of [true, false]) {
    const args = [...buildBwrapArguments(options, overlay), '--']
    const probe = await runBwrap([...args, 'true'], 30_000).catch((error) => ({
      exitCode: -1,
      output: getErrorMessage(error),
    }))
    if (probe.exitCode === 0)
      return { ...(await runBwrap([...args, ...command], timeoutMs)), hasWritableMounts: overlay }
    probeError = probe.output.trim()
  }
  return `there is no sandbox to run the tests in; it needs a working bubblewrap (${probeError})`
}
