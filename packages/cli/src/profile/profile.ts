import { existsSync, readFileSync } from 'node:fs'
import { getErrorMessage, UsageError } from '@dsh-belay/core-engine/internal'
import type { PatchRow } from './patch-file.ts'

export const SCOPE = '@dsh-belay/'

interface Manifest {
  version?: string
  dependencies?: Record<string, string>
  peerDependencies?: Record<string, string>
  engines?: { dsh?: string }
  dsh?: { profile?: { bundles?: string[] } }
}

export interface InstalledPlugin {
  name: string
  /** The dependency specifier, such as `0.1.0` or `file:…`. */
  spec: string
  /** `undefined` if its files are missing. */
  version: string | undefined
  /** Whether DSH applies its patch. */
  isBundled: boolean
  /** DSH 0.4 skips the bundle unless its own version satisfies all of these. */
  hostRanges: string[]
}

export const getRowId = (plugin: string) => `belay-${plugin}`

/** Reads a DSH profile from disk with the host's precedence rules. */
export class Profile {
  readonly name: string
  readonly dir: string
  readonly patchPath: string
  /** Applies to every profile, after the profile's own patch. */
  readonly homePatchPath: string
  readonly #dshHome: string

  constructor(dshHome: string, name: string) {
    if (/^(?:\.{0,2}|node_modules)$|[\\/]/.test(name))
      throw new UsageError(`--profile: "${name}" is not a profile's name`)
    this.#dshHome = dshHome
    this.name = name
    this.dir = `${dshHome}/profiles/${name}`
    this.patchPath = `${this.dir}/cordis.patch.yml`
    this.homePatchPath = `${dshHome}/cordis.patch.yml`
  }

  /** The `--profile` option for this profile, quoted for a command line. */
  get option(): string {
    return `--profile ${/^[\w.-]+$/.test(this.name) ? this.name : JSON.stringify(this.name)}`
  }

  listPlugins(): InstalledPlugin[] {
    const { dependencies = {}, dsh } = readJson<Manifest>(`${this.dir}/package.json`) ?? {}
    return Object.entries(dependencies)
      .filter(([name]) => name.startsWith(SCOPE) && name !== `${SCOPE}cli`)
      .map(([name, spec]) => {
        const manifest = readJson<Manifest>(`${this.dir}/node_modules/${name}/package.json`)
        return {
          name: name.slice(SCOPE.length),
          spec,
          version: manifest?.version,
          isBundled: dsh?.profile?.bundles?.includes(name) ?? false,
          hostRanges: listHostRanges(manifest),
        }
      })
  }

  listBundles(): string[] {
    return readJson<Manifest>(`${this.dir}/package.json`)?.dsh?.profile?.bundles ?? []
  }

  /** Returns the `config` of the row of `plugin`. Each patch replaces the whole object, so the last one applies. */
  async readSettings(plugin: string): Promise<unknown> {
    return (await this.#readEffectiveField(plugin, 'config')) ?? undefined
  }

  /** Whether `plugin` is installed and no patch disables it. */
  async isPluginEnabled(plugin: string): Promise<boolean> {
    return (
      this.listPlugins().some(({ name }) => name === plugin) && !(await this.#readEffectiveField(plugin, 'disabled'))
    )
  }

  async #readEffectiveField(plugin: string, field: keyof PatchRow): Promise<unknown> {
    const id = getRowId(plugin)
    for (const path of [this.homePatchPath, this.patchPath]) {
      // This check lets most commands skip loading the YAML parser.
      if (!existsSync(path) || !readFileSync(path, 'utf8').includes(id)) continue
      const { PatchFile } = await import('./patch-file.ts')
      const file = new PatchFile(path)
      const row = file.listRows().findLast((row) => row.id === id && field in row)
      if (row) return file.evaluate(row[field], this.#dshHome)
    }
    return undefined
  }
}

function listHostRanges({ engines, peerDependencies = {} }: Manifest = {}): string[] {
  if (engines?.dsh !== undefined) return [engines.dsh]
  return Object.entries(peerDependencies).flatMap(([name, range]) => (name.startsWith('@deepseek-ai/dsh') ? range : []))
}

export function readJson<Content>(path: string): Content | undefined {
  if (!existsSync(path)) return undefined
  try {
    return JSON.parse(new TextDecoder().decode(readFileSync(path)))
  } catch (error) {
    throw new Error(`${path}: ${getErrorMessage(error)}`)
  }
}
