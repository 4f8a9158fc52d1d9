import { ConfigError } from '@dsh-belay/core-engine/config'
import { type Diagnostic, formatCount, getErrorMessage, NewerSchemaError } from '@dsh-belay/core-engine/internal'
import { type CheckResult, formatChecks, serializeCheck } from '../check-results.ts'
import { type BelayPackage, listInstalledPackages } from '../packages.ts'
import type { Profile } from '../profile/profile.ts'
import { listAllProfiles } from '../profile/selection.ts'
import type { Terminal } from '../terminal.ts'
import { checkBootFailures, checkHost, checkServices, checkTools } from './host-checks.ts'
import { checkPlugins, checkRows } from './profile-checks.ts'
import { checkStore } from './store-checks.ts'

export interface DoctorOptions {
  probe?: boolean
  notify?: boolean
}

type Check = (cli: Terminal) => readonly Diagnostic[] | Promise<readonly Diagnostic[]>

export async function runDoctor(cli: Terminal, { probe = false, notify = false }: DoctorOptions): Promise<void> {
  // Resolved outside the checks, so that an invalid `--profile` is a usage error.
  const profiles = cli.hasProfileOption ? [cli.dshProfile] : listAllProfiles(cli.directories.dshHome)
  const checks: CheckResult[] = []
  const checkedStores = new Set<string>()
  for (const { name: profile } of profiles) {
    const profileCli = cli.forProfile(profile)
    for (const [subject, check] of listChecks(profileCli, {
      isExplicit: cli.hasProfileOption,
      notify,
      checkedStores,
    })) {
      cli.showProgress(`Checking ${profile}: ${subject}…`)
      const diagnostics = await Promise.resolve(profileCli)
        .then(check)
        .catch((error) => [toDiagnostic(error, profileCli)])
      // An unreadable patch file fails every check that reads it, and the profiles share the host and the store.
      const isNew = ({ text, fix }: Diagnostic) => !checks.some((other) => other.text === text && other.fix === fix)
      checks.push(...diagnostics.filter(isNew).map((diagnostic) => ({ profile, subject, ...diagnostic })))
    }
    profileCli.close()
  }
  if (probe) {
    const { probeProfiles } = await import('../probe/probe-profiles.ts')
    checks.push(...(await probeProfiles(cli, profiles.filter(hasPlugins))))
  }

  const countLevel = (expected: Diagnostic['level']) => checks.filter(({ level }) => level === expected).length
  const names = profiles.map(({ name }) => name)
  const scope = `${names.length > 1 ? 'profiles' : 'profile'} ${names.join(', ')}`
  cli.printReport({ profile: cli.profile, profiles: names, checks: checks.map(serializeCheck) }, () => [
    ...formatChecks(cli, checks),
    `${formatCount(countLevel('problem'), 'problem')} and ${formatCount(countLevel('warning'), 'warning')} in ${scope}.`,
  ])
  if (countLevel('problem') > 0) process.exitCode = 1
}

function hasPlugins(profile: Profile): boolean {
  try {
    return profile.listPlugins().length > 0
  } catch {
    // `checkPlugins` has reported the unreadable manifest.
    return false
  }
}

function* listChecks(
  cli: Terminal,
  { isExplicit, notify, checkedStores }: { isExplicit: boolean; notify: boolean; checkedStores: Set<string> },
): Generator<[subject: string, check: Check]> {
  // A check of stored data takes seconds on a large store, and has the same result in every profile.
  function* listStoreCheck(subject: string, check: Check): Generator<[subject: string, check: Check]> {
    if (!checkedStores.has(subject)) yield [subject, check]
    checkedStores.add(subject)
  }
  yield ['host', checkHost]
  yield ['host', checkServices]
  yield ['host', checkTools]
  yield ['plugins', checkBootFailures]
  yield ['plugins', () => checkPlugins(cli, isExplicit)]
  yield ['rows', checkRows]
  yield* listStoreCheck('storage', checkStore)
  let packages: readonly BelayPackage[] = []
  try {
    packages = listInstalledPackages(cli.dshProfile)
  } catch {
    // An earlier check has reported this error.
  }
  for (const { name, load } of packages) {
    // It runs first, because a delivered test message clears the target's recorded failures.
    if (notify) yield [name, async () => (await (await load()).testNotifications?.(cli)) ?? []]
    yield [name, async () => (await (await load()).runDiagnostics?.(cli)) ?? []]
    yield* listStoreCheck(name, async () => (await (await load()).runStoreDiagnostics?.(cli)) ?? [])
    // Reading the status opens the package's database, which detects a newer schema.
    yield [name, async () => (await load()).getStatus?.(cli).then(() => []) ?? []]
  }
}

function toDiagnostic(error: unknown, { dshProfile, directories }: Terminal): Diagnostic {
  const text = getErrorMessage(error)
  const createProblem = (fix: string): Diagnostic => ({ level: 'problem', text, fix })
  if (error instanceof ConfigError)
    return createProblem(`Correct it in ${dshProfile.patchPath}. Until then DSH does not start.`)
  if (error instanceof NewerSchemaError) return createProblem('npm install --global @dsh-belay/cli, then belay init')
  if ([dshProfile.dir, dshProfile.homePatchPath].some((path) => text.startsWith(path)))
    return createProblem('Correct that file.')
  return createProblem(`If storage has a problem above, fix that first. The data is in ${directories.store}.`)
}
