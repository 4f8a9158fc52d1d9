import { createRequire } from 'node:module'
import { PatchFile } from '../profile/patch-file.ts'
import { getRowId } from '../profile/profile.ts'

export interface Setting {
  row: string
  key: string
  value: unknown
}

/** The property names are part of the `--json` output and of `belay-init.json`. */
export const serializeSetting = ({ row, key, value }: Setting) => ({ row, key, value })

export const formatSetting = ({ row, key, value }: Setting) =>
  `${row}: ${key}: ${typeof value === 'object' ? JSON.stringify(value) : value}`

/** The plugins and settings that a preset specifies, or that `belay init` has added to a profile. */
export interface ProfileSetup {
  plugins: readonly string[]
  settings: readonly Setting[]
}

/** A preset is a patch file with one row for each plugin that it installs. */
export function readPreset(name: string): ProfileSetup {
  const path = createRequire(import.meta.url).resolve(`@dsh-belay/core-engine/profiles/${name}.patch.yml`)
  const rows = new PatchFile(path).listRows()
  return {
    plugins: rows.map(({ id = '' }) => id.slice(getRowId('').length)),
    settings: rows.flatMap(({ id = '', config }) =>
      Object.entries(config ?? {}).map(([key, value]) => ({ row: id, key, value })),
    ),
  }
}
