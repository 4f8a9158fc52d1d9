import type { CheckResult } from '../check-results.ts'
import type { Profile } from '../profile/profile.ts'
import type { Terminal } from '../terminal.ts'
import { probeProfile } from './probe.ts'

/** Probes `profiles` concurrently, each in its own scratch home. */
export async function probeProfiles(cli: Terminal, profiles: readonly Profile[]): Promise<CheckResult[]> {
  cli.showProgress('Starting DSH in a scratch directory, to test the guard…')
  const probeOne = async (profile: Profile) =>
    (await probeProfile(profile)).map((diagnostic) => ({ profile: profile.name, subject: 'probe', ...diagnostic }))
  return (await Promise.all(profiles.map(probeOne))).flat()
}
