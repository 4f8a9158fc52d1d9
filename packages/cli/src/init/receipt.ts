import { rmSync, writeFileSync } from 'node:fs'
import { type Profile, readJson } from '../profile/profile.ts'
import { type ProfileSetup, serializeSetting } from './presets.ts'

/** Records what `belay init` added to a profile. A preset change removes only these entries. */
export interface InstallReceipt extends ProfileSetup {
  preset: string
  /** The tarball directory, if the plugins were installed from one. */
  from?: string | undefined
}

/** The format of `belay-init.json`. */
interface StoredReceipt {
  format: number
  preset: string
  from?: string | undefined
  plugins: readonly string[]
  settings: readonly { row: string; key: string; value: unknown }[]
}

const FORMAT_VERSION = 1
const getReceiptPath = (profile: Profile) => `${profile.dir}/belay-init.json`

export function readReceipt(profile: Profile): InstallReceipt | undefined {
  const receipt = readJson<StoredReceipt>(getReceiptPath(profile))
  if (receipt && receipt.format !== FORMAT_VERSION)
    throw new Error(`${getReceiptPath(profile)} was written by a newer Belay. Upgrade @dsh-belay/cli.`)
  return receipt
}

export function writeReceipt(profile: Profile, { preset, from, plugins, settings }: InstallReceipt): void {
  const stored: StoredReceipt = {
    format: FORMAT_VERSION,
    preset,
    from,
    plugins,
    settings: settings.map(serializeSetting),
  }
  writeFileSync(getReceiptPath(profile), `${JSON.stringify(stored, null, 2)}\n`)
}

export function removeReceipt(profile: Profile): void {
  rmSync(getReceiptPath(profile), { force: true })
}
