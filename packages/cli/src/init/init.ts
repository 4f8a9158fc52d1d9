import { resolve } from 'node:path'
import { getErrorMessage } from '@dsh-belay/core-engine/internal'
import isNewerVersion from 'semver/functions/gt.js'
import { type CheckResult, formatChecks, serializeCheck } from '../check-results.ts'
import { listInstalledPackages } from '../packages.ts'
import { probeProfiles } from '../probe/probe-profiles.ts'
import { PatchFile } from '../profile/patch-file.ts'
import { type Profile, SCOPE } from '../profile/profile.ts'
import { listDefaultProfiles } from '../profile/selection.ts'
import type { Terminal } from '../terminal.ts'
import { VERSION } from '../version.ts'
import { requireInstallers, runDshPlugin } from './dsh-plugin.ts'
import { type MergeResult, mergeSettings } from './merge-settings.ts'
import { formatSetting, readPreset, serializeSetting } from './presets.ts'
import { type InstallReceipt, readReceipt, writeReceipt } from './receipt.ts'
import {
  createRegistrySource,
  createTarballSource,
  hasTarballs,
  type PluginSource,
  removeUnusedCopies,
} from './sources.ts'
import { describeUnattendedSettings } from './unattended-summary.ts'

export interface InitOptions {
  preset?: string
  from?: string
  dryRun?: boolean
  probe?: boolean
}

interface InstallPlan {
  profile: Profile
  add: PluginSource[]
  remove: string[]
  receipt: Omit<InstallReceipt, 'settings'>
  /** Rereads the patch file, because DSH creates it with the profile. */
  editPatch(): MergeResult & { patch: PatchFile }
}

type Changes = ReturnType<typeof describeChanges>

const HOST_LIMIT =
  'If a Belay plugin cannot load, DSH stops. DSH 0.4 cannot be stopped if all of the Belay packages are ' +
  'deleted from a profile: `belay doctor` reports that.'

export async function runInit(cli: Terminal, { dryRun = false, probe = true, ...options }: InitOptions): Promise<void> {
  const { dshHome, home } = cli.directories
  const profiles = cli.hasProfileOption ? [cli.dshProfile] : listDefaultProfiles(dshHome)
  const sharedFrom = profiles.map(findSavedTarballDirectory).find(Boolean)
  const plans = profiles.map((profile) => createInstallPlan(profile, options, sharedFrom))
  // Computed first, so that an uneditable patch file aborts before anything is installed.
  const changes = plans.map((plan) => describeChanges(plan, dryRun))
  if (!dryRun && plans.some(({ add, remove }) => add.length + remove.length > 0)) requireInstallers(home)

  const errors: string[] = []
  const installedPlans = plans.filter((plan) => {
    try {
      if (!dryRun) applyInstallPlan(plan, home)
      return true
    } catch (error) {
      // The other profiles are still installed, so that one failure does not leave them unguarded.
      errors.push(getErrorMessage(error))
      return false
    }
  })
  const installedProfiles = installedPlans.map(({ profile }) => profile)
  const applied = changes.filter(({ profile }) => installedProfiles.some(({ name }) => name === profile))
  if (applied.length > 0) {
    const checks = probe && !dryRun ? await probeProfiles(cli, installedProfiles) : []
    const suggestions = await listSuggestions(cli, installedProfiles)
    const serialized = applied.map(serializeChanges)
    cli.printReport({ ...serialized[0], profiles: serialized, checks: checks.map(serializeCheck) }, () => [
      ...applied.flatMap((change) => formatChanges(cli, change)),
      ...formatFooter(cli, checks, dryRun),
      ...suggestions,
    ])
    if (checks.some(({ level }) => level === 'problem')) errors.push('The probe found a problem, as shown above.')
  }
  if (errors.length > 0) throw new Error(errors.join('\n'))
}

function describeChanges({ profile, add, remove, receipt, editPatch }: InstallPlan, dryRun: boolean) {
  const { set, unset, overruled, patch } = editPatch()
  const notes =
    receipt.preset === 'unattended' ? describeUnattendedSettings(patch, new PatchFile(profile.homePatchPath)) : []
  const plugins = add.map(({ plugin }) => plugin)
  return { profile: profile.name, preset: receipt.preset, dryRun, add: plugins, remove, set, unset, overruled, notes }
}

/** The property names are the `--json` format. */
function serializeChanges(changes: Changes) {
  return {
    profile: changes.profile,
    preset: changes.preset,
    dryRun: changes.dryRun,
    add: changes.add,
    remove: changes.remove,
    set: changes.set.map(serializeSetting),
    unset: changes.unset.map(serializeSetting),
    overruled: changes.overruled.map((setting) => ({ ...serializeSetting(setting), by: setting.by })),
  }
}

function formatChanges(cli: Terminal, changes: Changes) {
  const { profile, preset, dryRun, add, remove, set, unset, overruled, notes } = changes
  const isChanged = [add, remove, set, unset].some((list) => list.length > 0)
  const summary = dryRun
    ? `Profile ${profile} would have the ${preset} preset.`
    : `Profile ${profile} has the ${preset} preset. Restart it if it is running.`
  return [
    ...cli.formatTable([
      ...add.map((plugin) => ['install', `${SCOPE}${plugin} ${VERSION}`]),
      ...remove.map((plugin) => ['remove', SCOPE + plugin]),
      ...unset.map((setting) => ['unset', formatSetting(setting)]),
      ...set.map((setting) => ['set', formatSetting(setting)]),
      ...overruled.map(({ by, ...setting }) => [
        cli.colorize('warning', 'not set'),
        `${formatSetting(setting)}, because your own config in ${by} is kept`,
      ]),
    ]),
    isChanged ? summary : `Nothing to change for the ${preset} preset in profile ${profile}.`,
    ...notes.map((note) => `  ${note}`),
  ]
}

/** A suggestion is optional, so an invalid config yields none. `belay doctor` reports that error. */
async function listSuggestions(cli: Terminal, profiles: readonly Profile[]): Promise<string[]> {
  const suggestions: string[] = []
  for (const profile of profiles) {
    const profileCli = cli.forProfile(profile.name)
    for (const { load } of listInstalledPackages(profile))
      suggestions.push(...((await (await load()).listSuggestions?.(profileCli).catch(() => [])) ?? []))
    profileCli.close()
  }
  return [...new Set(suggestions)]
}

function formatFooter(cli: Terminal, checks: readonly CheckResult[], dryRun: boolean): string[] {
  return dryRun ? ['This was a dry run: nothing was changed.'] : [HOST_LIMIT, ...formatChecks(cli, checks)]
}

function findSavedTarballDirectory(profile: Profile): string | undefined {
  const from = readReceipt(profile)?.from
  return from && hasTarballs(from) ? from : undefined
}

/** `sharedFrom` is another profile's tarball directory. It applies to a profile that `belay init` has not set up yet. */
function createInstallPlan(profile: Profile, options: InitOptions, sharedFrom: string | undefined): InstallPlan {
  const previous = readReceipt(profile)
  const preset = options.preset ?? previous?.preset ?? 'recommended'
  const requested = readPreset(preset)
  const savedDirectory = previous ? findSavedTarballDirectory(profile) : sharedFrom
  const from = options.from === undefined ? savedDirectory : resolve(options.from)

  const installed = new Map(profile.listPlugins().map((plugin) => [plugin.name, plugin]))
  for (const { name, version = VERSION } of installed.values()) {
    if (isNewerVersion(version, VERSION))
      throw new Error(`${name} ${version} is newer than this command. Run: npm install --global ${SCOPE}cli@${version}`)
  }
  const isManaged = (plugin: string) => !installed.has(plugin) || previous?.plugins.includes(plugin)
  const remove = [...installed.keys()].filter((plugin) => isManaged(plugin) && !requested.plugins.includes(plugin))
  // Plugins that the user added are kept, and upgraded to the same version as the rest.
  const kept = [...new Set([...requested.plugins, ...installed.keys()])].filter((plugin) => !remove.includes(plugin))
  const add = kept
    .map((plugin) => (from ? createTarballSource(plugin, from) : createRegistrySource(plugin)))
    .filter((source) => {
      const present = installed.get(source.plugin)
      return !present?.isBundled || !source.isSatisfiedBy(present)
    })
  return {
    profile,
    add,
    remove,
    receipt: { preset, from, plugins: kept.filter(isManaged) },
    editPatch() {
      const layers = { patch: new PatchFile(profile.patchPath), homePatch: new PatchFile(profile.homePatchPath) }
      return { ...mergeSettings(layers, previous?.settings ?? [], requested.settings), patch: layers.patch }
    },
  }
}

function applyInstallPlan({ profile, add, remove, receipt, editPatch }: InstallPlan, cwd: string): void {
  const runPluginCommand = (args: readonly string[], advice?: string) => runDshPlugin(profile, args, cwd, advice)
  for (const source of add) source.prepare?.(profile)
  if (add.length > 0) {
    const advice = receipt.from ? '' : ' To install from tarballs instead, pass --from DIRECTORY.'
    runPluginCommand(['add', ...add.map(({ argument }) => argument)], advice)
  }
  const { patch, set, unset, owned: settings } = editPatch()
  if (set.length + unset.length > 0) patch.save()
  if (remove.length > 0) {
    // Keep `remove` in the receipt, so that a later run retries if the removal fails.
    writeReceipt(profile, { ...receipt, settings, plugins: [...receipt.plugins, ...remove] })
    runPluginCommand(['remove', ...remove.map((plugin) => SCOPE + plugin)])
  }
  writeReceipt(profile, { ...receipt, settings })
  removeUnusedCopies(profile)
}
