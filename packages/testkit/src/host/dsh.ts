import { execFileSync } from 'node:child_process'
import { realpathSync } from 'node:fs'
import { createRequire, findPackageJSON } from 'node:module'
import { dirname, join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { TELEMETRY_DISABLED_ENV } from '@dsh-belay/scripted-model'
import semver from 'semver'
import which from 'which'
import { CACHE_DIR } from '../cache.ts'
import type { Skippable } from '../programs.ts'

const require = createRequire(import.meta.url)

/** The entry script of the DSH release that the workspace installs. */
const WORKSPACE_DSH_BIN = join(dirname(require.resolve('@deepseek-ai/dsh/package.json')), 'lib/bin.js')

function resolveDshExecutable(name = process.env.BELAY_TEST_DSH): string {
  if (!name) return WORKSPACE_DSH_BIN
  const path = which.sync(name, { nothrow: true })
  if (!path) throw new Error(`testkit: BELAY_TEST_DSH=${name} is not an executable file or a command on PATH`)
  return realpathSync(path)
}

/** The executable of the host under test: `BELAY_TEST_DSH`, or else the workspace's DSH. */
export const DSH_BIN = resolveDshExecutable()

/** False for a launcher, such as a shell script, which selects its own Node. */
const IS_DSH_NODE_SCRIPT = /\.[cm]?js$/.test(DSH_BIN)

/** The program and arguments that run the host under test with `args`. */
export function getDshCommand(args: string[], nodeExecutable = process.execPath): [string, string[]] {
  return IS_DSH_NODE_SCRIPT ? [nodeExecutable, [DSH_BIN, ...args]] : [DSH_BIN, args]
}

function readDshVersion(): string {
  const manifestPath = IS_DSH_NODE_SCRIPT && findPackageJSON(pathToFileURL(DSH_BIN))
  if (manifestPath) return require(manifestPath).version
  const env = { ...process.env, ...TELEMETRY_DISABLED_ENV, DSH_HOME: join(CACHE_DIR, 'version-home') }
  return execFileSync(...getDshCommand(['--version']), { env, encoding: 'utf8' }).trim()
}

export const DSH_VERSION = readDshVersion()

/** For each feature, the range of tested DSH versions that have it. */
const FEATURE_RANGES = {
  'add-dir': '>=0.4.0-0',
  'anthropic-messages': '>=0.4.0-0',
  apply_patch: '>=0.4.0-0',
  'code-mode-default': '>=0.4.1-0',
  'file-intents': '>=0.4.0-0',
  'headless-resume': '>=0.4.0-0',
  'mixed-tool-mode': '<0.4.0-0',
  'optional-rows': '>=0.4.0-0',
  'page-slots': '>=0.4.0-0',
  'profile-scoped-imports': '>=0.4.0-0',
  'remote-hosts': '>=0.4.0-0',
  'session-fork': '>=0.4.0-0',
  'sign-in': '>=0.4.0-0',
  'tool-batches': '>=0.4.0-0',
  'tool-registries': '>=0.4.0-0',
  worktrees: '>=0.4.0-0',
}

export type HostFeature = keyof typeof FEATURE_RANGES

export function hasHostFeature(feature: HostFeature): boolean {
  return semver.satisfies(DSH_VERSION, FEATURE_RANGES[feature], { includePrerelease: true })
}

/** Skips `test` if the host under test lacks `feature`. Unlike a missing program, that is no failure in CI. */
export function requireHostFeature(test: Skippable, feature: HostFeature): void {
  if (!hasHostFeature(feature)) test.skip(`DSH ${DSH_VERSION} lacks ${feature}; set BELAY_TEST_DSH to a host with it`)
}
