import { getOrCreate } from '@dsh-belay/core-engine/internal'
import { spawnSync } from 'cross-spawn'

const VERSION_TIMEOUT_MS = 30_000

/** The install command of each program that `belay init` requires. */
export const INSTALL_COMMANDS = { dsh: 'npm install --global @deepseek-ai/dsh', pnpm: 'npm install --global pnpm' }

export type Program = keyof typeof INSTALL_COMMANDS

const versionCache = new Map<Program, string | undefined>()

/** Returns `undefined` if `program` is not on PATH or fails. */
export function getProgramVersion(program: Program, cwd: string): string | undefined {
  return getOrCreate(versionCache, program, () => {
    const { status, stdout } = spawnSync(program, ['--version'], { cwd, encoding: 'utf8', timeout: VERSION_TIMEOUT_MS })
    return status === 0 ? stdout.trim() : undefined
  })
}

/** Redirects the output to stderr, so that stdout contains only `--json` output. Returns whether `dsh` succeeded. */
export function runDsh(args: readonly string[], cwd: string): boolean {
  return spawnSync('dsh', args, { cwd, stdio: ['inherit', process.stderr, process.stderr] }).status === 0
}
