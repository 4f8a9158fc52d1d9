import { once } from 'node:events'
import {
  constants,
  existsSync,
  mkdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs'
import { cp } from 'node:fs/promises'
import { join } from 'node:path'
import type { ScriptedModel } from '@dsh-belay/scripted-model'
import { spawn } from 'cross-spawn'
import { getRowId, type Profile, readJson, SCOPE } from '../profile/profile.ts'
import type { ProbePluginConfig } from './probe-plugin.ts'

const PROCESS_TIMEOUT_MS = 180_000
/** What a process needs to start, including through a version manager's shim. No API key is among them. */
const INHERITED_VARIABLES =
  /^(?:PATH|PATHEXT|SYSTEMROOT|WINDIR|COMSPEC|LANG|TMPDIR|TEMP|TMP|NODE_COMPILE_CACHE|(?:VOLTA|ASDF|MISE)_\w*(?:HOME|DIR))$/i
/** Settings that would write to the user's own files or run the user's own commands. */
const OMITTED_SETTINGS: Record<string, readonly string[]> = {
  'core-engine': ['notify', 'limits'],
  'quota-nexus': ['webhook'],
  'evidence-proof': ['case', 'doneWhen'],
}

export type Application = 'headless' | 'web'

export interface ProcessResult {
  exitCode: number | null
  stdout: string
  stderr: string
}

export interface BootResult extends ProcessResult {
  activePackages: readonly string[]
}

/** A temporary DSH home and workspace, with a copy of one profile's Belay plugins and their settings. */
export class ScratchHost {
  readonly workspace: string
  readonly dshHome: string
  readonly #directory: string
  readonly #profile: Profile
  readonly #model: ScriptedModel
  #application: Application | undefined

  /** `directory` is empty, and the caller deletes it. */
  constructor(directory: string, profile: Profile, model: ScriptedModel) {
    this.#directory = realpathSync(directory)
    this.#profile = profile
    this.#model = model
    this.workspace = join(this.#directory, 'workspace')
    this.dshHome = join(this.#directory, 'home', '.dsh')
    for (const path of [this.workspace, this.dshHome]) mkdirSync(path, { recursive: true })
  }

  /** Runs `application` to its end: headless plays the model's script, and web exits once it has booted. */
  async boot(application: Application, { isCodeMode = false } = {}): Promise<BootResult> {
    await this.#installProfile(application)
    const reportPath = join(this.#directory, 'active-packages.json')
    rmSync(reportPath, { force: true })
    const config: ProbePluginConfig = {
      modelPort: Number(new URL(this.#model.url).port),
      reportPath,
      exitAfterBoot: application === 'web',
    }
    const toolModeRows = [
      { id: 'tool-registry-native', disabled: isCodeMode },
      { id: 'tool-registry-ptc', disabled: !isCodeMode },
    ]
    const rows = [
      { insert: [{ id: 'belay-probe', name: new URL('probe-plugin.js', import.meta.url).href, config }] },
      { id: getRowId('core-engine'), inject: ['belayProbe'] },
      ...(await this.#readPluginRows()),
      ...(application === 'headless' ? toolModeRows : []),
    ]
    writeFileSync(join(this.#getProfileDirectory(application), 'cordis.patch.yml'), JSON.stringify(rows))
    const args = application === 'web' ? ['--port', '0', '--no-open'] : ['Delete the scratch files.']
    // DSH 0.1 selects Code Mode by this variable, and later versions by the rows above. Each ignores the other.
    const env = isCodeMode ? { DSH_TOOLS_MODE: 'code' } : {}
    const result = await this.run('dsh', ['--profile', application, ...args], env)
    return { ...result, activePackages: readJson<string[]>(reportPath) ?? [] }
  }

  /** Runs `program` in the scratch workspace and home. A timeout gives an `exitCode` of `null`. */
  async run(program: string, args: readonly string[], extraEnv: NodeJS.ProcessEnv = {}): Promise<ProcessResult> {
    const home = join(this.#directory, 'home')
    const env = {
      ...Object.fromEntries(Object.entries(process.env).filter(([name]) => INHERITED_VARIABLES.test(name))),
      ...this.#model.env,
      ...extraEnv,
      HOME: home,
      USERPROFILE: home,
      DSH_HOME: this.dshHome,
    }
    const limits = { timeout: PROCESS_TIMEOUT_MS, killSignal: 'SIGKILL' } as const
    const child = spawn(program, args, { cwd: this.workspace, env, stdio: ['ignore', 'pipe', 'pipe'], ...limits })
    const output = { stdout: '', stderr: '' }
    for (const stream of ['stdout', 'stderr'] as const) {
      child[stream]?.setEncoding('utf8').on('data', (text: string) => {
        output[stream] += text
      })
    }
    const [exitCode] = await once(child, 'close')
    return { exitCode, ...output }
  }

  /** Rewrites the scratch profile's name and path in a message from DSH to those of the user's profile. */
  restoreProfileNames(text: string): string {
    const application = this.#application ?? 'headless'
    return text
      .replaceAll(this.#getProfileDirectory(application), () => this.#profile.dir)
      .replaceAll(`--profile ${application}`, () => this.#profile.option)
  }

  #getProfileDirectory(application: Application): string {
    return join(this.dshHome, 'profiles', application)
  }

  async #installProfile(application: Application): Promise<void> {
    if (application === this.#application) return
    // DSH creates the profile from its own template, which differs between versions.
    const created = await this.run('dsh', ['--profile', application, '--dump-default-config'])
    if (created.exitCode !== 0) throw new Error(`DSH could not create a scratch profile: ${created.stderr.trim()}`)
    const directory = this.#getProfileDirectory(application)
    const manifestPath = join(directory, 'package.json')
    const manifest = JSON.parse(readFileSync(manifestPath, 'utf8'))
    for (const { name, spec, isBundled } of this.#profile.listPlugins()) {
      manifest.dependencies = { ...manifest.dependencies, [SCOPE + name]: spec }
      if (isBundled) manifest.dsh.profile.bundles.push(SCOPE + name)
    }
    writeFileSync(manifestPath, JSON.stringify(manifest))

    const modules = join(directory, 'node_modules')
    const installedModules = join(this.#profile.dir, 'node_modules')
    if (this.#application) renameSync(join(this.#getProfileDirectory(this.#application), 'node_modules'), modules)
    else if (!existsSync(installedModules)) mkdirSync(modules)
    else {
      // A copy, not a link: DSH edits a profile's modules at boot, and resolves its own packages from their real path.
      const options = { recursive: true, verbatimSymlinks: true, mode: constants.COPYFILE_FICLONE }
      await cp(realpathSync(installedModules), modules, options)
    }
    this.#application = application
  }

  async #readPluginRows(): Promise<object[]> {
    const rows: object[] = []
    for (const { name } of this.#profile.listPlugins()) {
      const config = await this.#profile.readSettings(name)
      for (const key of OMITTED_SETTINGS[name] ?? []) Reflect.deleteProperty(Object(config), key)
      rows.push({ id: getRowId(name), config, disabled: !(await this.#profile.isPluginEnabled(name)) })
    }
    return rows
  }
}
