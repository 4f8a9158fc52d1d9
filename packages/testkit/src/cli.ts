import { join } from 'node:path'
import { type Home, scratchHome } from './home.ts'
import { buildPackages, getPackageDir } from './packages.ts'
import { type ProcessResult, spawnProcess } from './process.ts'
import { type ScratchDir, scratchDir, toDirectoryPath } from './scratch.ts'

export interface CliOptions {
  /** Default: a new temporary home. */
  home?: Home
  /** Default: an empty temporary directory. */
  cwd?: string | ScratchDir
  stdin?: string | Uint8Array
  env?: NodeJS.ProcessEnv
}

let buildPromise: Promise<void> | undefined

/** Runs the built `belay` command. A non-zero exit code is returned, not thrown. */
export async function belay(args: string[], options: CliOptions = {}): Promise<ProcessResult> {
  buildPromise ??= buildPackages(['cli'])
  await buildPromise
  const { home = scratchHome(), cwd = scratchDir(), stdin, env } = options
  const bin = join(getPackageDir('cli'), 'dist', 'bin.js')
  return spawnProcess(process.execPath, [bin, ...args], {
    cwd: toDirectoryPath(cwd),
    env: { ...home.env, ...env },
    stdin,
  }).exited
}
