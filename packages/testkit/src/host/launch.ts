import { join, parse } from 'node:path'
import { pathToFileURL } from 'node:url'
import type { ScriptedModel } from '@dsh-belay/scripted-model'
import { CACHE_DIR } from '../cache.ts'
import { type Home, scratchHome } from '../home.ts'
import { startModel } from '../model.ts'
import { type RunningProcess, spawnProcess } from '../process.ts'
import { type ScratchDir, scratchDir, toDirectoryPath } from '../scratch.ts'
import { getDshCommand } from './dsh.ts'
import { installProfile, type Profile } from './profile.ts'
import { configureToolMode, type ToolMode } from './tool-mode.ts'

export interface LaunchOptions {
  /** Directory names under `packages/`. Default: none, which runs DSH without plugins. */
  plugins?: string[]
  /** Config by plugin name or row id. It replaces the row's whole config. */
  config?: Record<string, object>
  /** Further rows for the host's `--patch` file. */
  patch?: object[]
  /** Plugins to load straight from a `.ts` or `.js` file. */
  pluginFiles?: (string | URL)[]
  /** Default: an empty temporary directory. */
  workspace?: string | ScratchDir
  /** Pass the home of an earlier run to reuse its sessions and state. */
  home?: Home
  /** Uses the profile already installed in `home` instead of installing `plugins`. */
  keepProfile?: boolean
  model?: ScriptedModel
  env?: NodeJS.ProcessEnv
  /** Default: `native`, on every host. */
  toolMode?: ToolMode
  /** Further command-line arguments for the profile's app, such as `--add-dir`. */
  args?: string[]
  /** The Node that runs the host. Default: the test's own. */
  nodeExecutable?: string
  /** Accepts a host that keeps running although an enabled row failed to load. */
  allowInactiveRows?: boolean
}

/** A starting host process with its home, workspace and model. */
export interface LaunchedHost {
  home: Home
  workspace: string
  model: ScriptedModel
  process: RunningProcess
}

export interface HostApp {
  profile: Profile
  args: string[]
  ipc?: boolean
}

function buildPatchRows({ plugins = [], config = {}, patch = [], pluginFiles = [] }: LaunchOptions): object[] {
  const configRows = Object.entries(config).map(([key, value]) => ({
    id: plugins.includes(key) ? `belay-${key}` : key,
    config: value,
  }))
  const fileRows = pluginFiles.map((file) => {
    const url = typeof file === 'string' ? pathToFileURL(file) : file
    return { insert: [{ id: parse(url.pathname).name, name: url.href }] }
  })
  return [...fileRows, ...configRows, ...patch]
}

/** Starts the real `dsh`, with a temporary home and a loopback model. */
export async function launchHost(app: HostApp, options: LaunchOptions): Promise<LaunchedHost> {
  const { home = scratchHome(), plugins = [] } = options
  const workspace = toDirectoryPath(options.workspace ?? scratchDir())
  const model = options.model ?? (await startModel())
  if (!options.keepProfile) await installProfile(home.dshHome, app.profile, plugins)
  const toolMode = configureToolMode(app.profile, options.toolMode ?? 'native')
  const rows = [...toolMode.rows, ...buildPatchRows(options)]
  const patchFile = scratchDir({ 'patch.yml': JSON.stringify(rows) }).path('patch.yml')
  const env = {
    ...home.env,
    ...model.env,
    ...toolMode.env,
    NODE_COMPILE_CACHE: join(CACHE_DIR, 'compiled'),
    ...options.env,
  }
  const args = ['--profile', app.profile, '--patch', patchFile, ...(options.args ?? []), ...app.args]
  const command = getDshCommand(args, options.nodeExecutable)
  return { home, workspace, model, process: spawnProcess(...command, { cwd: workspace, env, ipc: !!app.ipc }) }
}
