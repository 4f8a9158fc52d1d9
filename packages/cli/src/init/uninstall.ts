import { getErrorMessage } from '@dsh-belay/core-engine/internal'
import { PatchFile } from '../profile/patch-file.ts'
import { type Profile, SCOPE } from '../profile/profile.ts'
import { listAllProfiles } from '../profile/selection.ts'
import type { Terminal } from '../terminal.ts'
import { requireInstallers, runDshPlugin } from './dsh-plugin.ts'
import { mergeSettings } from './merge-settings.ts'
import { formatSetting, type Setting, serializeSetting } from './presets.ts'
import { readReceipt, removeReceipt } from './receipt.ts'
import { removeUnusedCopies } from './sources.ts'

export interface UninstallOptions {
  dryRun?: boolean
}

interface Removal {
  profile: string
  remove: string[]
  unset: Setting[]
  error?: string
}

const BELAY_SERVICE = /^(?:belay(?:[A-Z]\w*)?|causalGate)$/

/** Removes the plugins and what `belay init` added. The store and the user's own settings stay. */
export function runUninstall(cli: Terminal, { dryRun = false }: UninstallOptions): void {
  const { dshHome, home, store } = cli.directories
  const removals = (cli.hasProfileOption ? [cli.dshProfile] : listAllProfiles(dshHome))
    .map((profile): Removal => {
      try {
        return uninstallProfile(profile, { dryRun, cwd: home })
      } catch (error) {
        return { profile: profile.name, remove: [], unset: [], error: getErrorMessage(error) }
      }
    })
    .filter(({ remove, unset, error }) => remove.length + unset.length > 0 || error)

  const hasError = removals.some(({ error }) => error)
  const footer = dryRun
    ? 'This was a dry run: nothing was changed.'
    : `Restart DSH. Your own settings stay, and so does your data in ${store}.`
  cli.printReport({ dryRun, profiles: removals.map(serializeRemoval) }, () => [
    ...cli.formatTable(
      removals.flatMap(({ profile, remove, unset, error }) => [
        ...remove.map((plugin) => [profile, 'remove', SCOPE + plugin]),
        ...unset.map((setting) => [profile, 'unset', formatSetting(setting)]),
        ...(error ? [[profile, cli.colorize('danger', 'failed'), error]] : []),
      ]),
    ),
    removals.length === 0 ? 'Belay is not installed, so there is nothing to remove.' : footer,
  ])
  if (hasError) process.exitCode = 1
}

/** The property names are the `--json` format. */
function serializeRemoval({ profile, remove, unset, error }: Removal) {
  return { profile, remove, unset: unset.map(serializeSetting), error }
}

function uninstallProfile(profile: Profile, { dryRun, cwd }: { dryRun: boolean; cwd: string }): Removal {
  const remove = profile.listPlugins().map(({ name }) => name)
  const receipt = readReceipt(profile)
  if (remove.length === 0 && !receipt) return { profile: profile.name, remove, unset: [] }
  const layers = { patch: new PatchFile(profile.patchPath), homePatch: new PatchFile(profile.homePatchPath) }
  for (const file of Object.values(layers)) requireNoDependentRow(file)
  const { unset } = mergeSettings(layers, receipt?.settings ?? [], [])
  if (!dryRun) {
    if (remove.length > 0) {
      requireInstallers(cwd)
      runDshPlugin(profile, ['remove', ...remove.map((plugin) => SCOPE + plugin)], cwd)
    }
    if (unset.length > 0) layers.patch.save()
    removeReceipt(profile)
    removeUnusedCopies(profile)
  }
  return { profile: profile.name, remove, unset }
}

/** A row of the user's that imports a Belay package or injects a Belay service would stop DSH after the removal. */
function requireNoDependentRow(file: PatchFile): void {
  for (const { id, name, inject } of file.listRows().flatMap((row) => row.insert ?? { ...row, name: '' })) {
    const services = Array.isArray(inject) ? inject : Object.keys(inject ?? {})
    const dependency = name?.startsWith(SCOPE) ? name : services.find((service) => BELAY_SERVICE.test(service))
    if (dependency)
      throw new Error(`In ${file.path}, row ${id} needs ${dependency}. Remove that first, or DSH may not start.`)
  }
}
