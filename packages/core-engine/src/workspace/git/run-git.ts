import { execFile, spawnSync } from 'node:child_process'
import { devNull } from 'node:os'
import { findExecutable } from '../../paths/executables.ts'
import { decodePath, toPathBytes } from '../path-bytes.ts'

/** Disables the git settings through which a repository could run an arbitrary program. */
const SAFE_CONFIG_OVERRIDES = ['core.fsmonitor=false', `core.hooksPath=${devNull}`, 'protocol.allow=never']
const SAFE_CONFIG_ARGUMENTS = SAFE_CONFIG_OVERRIDES.flatMap((setting) => ['-c', setting])
/** The settings that are inherited from `GIT_CONFIG_KEY_n` variables. None of them can run a program. */
const INHERITED_SETTING = /^(?:safe\.directory|core\.(?:autocrlf|eol|excludesfile)|submodule\.recurse)$/i
const TIMEOUT_MS = 60_000
const MAX_OUTPUT_BYTES = 512 * 2 ** 20

export interface GitOptions {
  input?: string | Uint8Array
  signal?: AbortSignal | undefined
  /** Treats exit code 1 as an empty result instead of a failure. */
  allowNoMatch?: boolean
  settings?: readonly (readonly [key: string, value: string])[]
}

/**
 * Runs git without hooks, fsmonitor, network access or optional index writes.
 * Filters stay enabled, so a command that compares file contents must disable them in `options.settings`.
 */
export function runGit(cwd: string, args: readonly string[], options: GitOptions = {}): Promise<Buffer> {
  const { input, signal, allowNoMatch, settings = [] } = options
  return new Promise((resolve, reject) => {
    const child = execFile(
      requireGitPath(),
      [...SAFE_CONFIG_ARGUMENTS, ...args],
      {
        cwd,
        env: buildGitEnvironment(settings),
        encoding: 'buffer',
        maxBuffer: MAX_OUTPUT_BYTES,
        timeout: TIMEOUT_MS,
        signal,
      },
      (error, stdout, stderr) => {
        if (!error || (allowNoMatch && error.code === 1)) resolve(stdout)
        else reject(new Error(`git ${args[0]} failed: ${stderr.toString().trim().split('\n')[0] || error.message}`))
      },
    )
    // Git may exit without reading stdin; the exit code reports that failure.
    child.stdin?.on('error', () => {}).end(typeof input === 'string' ? toPathBytes(input) : input)
  })
}

/** Runs git and splits its output at NUL if `args` contains `-z`, and otherwise at newlines. */
export async function readGitLines(cwd: string, args: readonly string[], options?: GitOptions): Promise<string[]> {
  const output = await runGit(cwd, args, options)
  return decodePath(output)
    .split(args.includes('-z') ? '\0' : '\n')
    .filter(Boolean)
}

/** Returns the trimmed output of a short query, or an empty string if git fails. */
export function runGitSync(cwd: string, args: readonly string[]): string {
  const options = { cwd, env: buildGitEnvironment([]), timeout: TIMEOUT_MS, encoding: 'utf8' } as const
  const gitPath = findExecutable('git')
  if (!gitPath) return ''
  const { status, stdout } = spawnSync(gitPath, [...SAFE_CONFIG_ARGUMENTS, ...args], options)
  return status === 0 ? stdout.trim() : ''
}

function listInheritedSettings(): [key: string, value: string][] {
  const { env } = process
  return Array.from({ length: Number(env.GIT_CONFIG_COUNT) }, (_, index): [string, string] => [
    env[`GIT_CONFIG_KEY_${index}`] ?? '',
    env[`GIT_CONFIG_VALUE_${index}`] ?? '',
  ]).filter(([key]) => INHERITED_SETTING.test(key))
}

function buildGitEnvironment(overrides: NonNullable<GitOptions['settings']>): NodeJS.ProcessEnv {
  const settings = [...listInheritedSettings(), ...overrides]
  // An inherited GIT_DIR or GIT_INDEX_FILE would point git at another repository.
  const inherited = Object.entries(process.env).filter(([name]) => !/^GIT_(?!CONFIG_(?:GLOBAL|.*SYSTEM)$)/.test(name))
  return {
    ...Object.fromEntries(inherited),
    ...Object.fromEntries(
      settings.flatMap(([key, value], index) => [
        [`GIT_CONFIG_KEY_${index}`, key],
        [`GIT_CONFIG_VALUE_${index}`, value],
      ]),
    ),
    GIT_CONFIG_COUNT: String(settings.length),
    GIT_OPTIONAL_LOCKS: '0',
    GIT_NO_LAZY_FETCH: '1',
    LC_ALL: 'C',
  }
}

function requireGitPath(): string {
  const path = findExecutable('git')
  if (!path) throw new Error('git is not on PATH')
  return path
}
