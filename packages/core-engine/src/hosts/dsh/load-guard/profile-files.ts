import { type BootFailureRecord, formatFix, type LoadFailure, PACKAGE_SCOPE } from './failure.ts'

// An import would put these in a chunk shared with the plugin, which the guard must not depend on.
const fs = process.getBuiltinModule('node:fs')
const path = process.getBuiltinModule('node:path')

/** DSH 0.4 skips a bundle that is unreadable or incompatible, so it has no entry that could fail. */
export function checkSkippedBundles(profileDirectory: string, pluginsWithEntry: readonly string[]): LoadFailure[] {
  const manifest = JSON.parse(fs.readFileSync(path.join(profileDirectory, 'package.json'), 'utf8'))
  const bundles: string[] = manifest.dsh?.profile?.bundles ?? []
  const cause = 'DSH skipped its bundle: the files are missing, or this version does not support this DSH.'
  return bundles
    .filter((bundle) => bundle.startsWith(PACKAGE_SCOPE))
    .map((bundle) => bundle.slice(PACKAGE_SCOPE.length))
    .filter((plugin) => !pluginsWithEntry.includes(plugin))
    .map((plugin) => ({ plugin, kind: 'skipped', cause }))
}

export function saveBootFailures(profileDirectory: string, failures: readonly LoadFailure[]): void {
  const profile = path.basename(profileDirectory)
  const file = path.join(profileDirectory, '..', '..', 'belay', 'boot-failures', `${profile}.json`)
  const record: BootFailureRecord = {
    version: 1,
    failures: failures.map((failure) => ({ ...failure, fix: formatFix(failure, profile) })),
  }
  try {
    if (failures.length === 0) fs.rmSync(file, { force: true })
    else {
      fs.mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 })
      fs.writeFileSync(file, JSON.stringify(record), { mode: 0o600 })
    }
  } catch {
    // The failures are on stderr too, and `belay doctor` reports a store that cannot be written.
  }
}
