import { existsSync, globSync } from 'node:fs'
import { dirname } from 'node:path'
import { Profile, SCOPE } from './profile.ts'

/** DSH creates these on first use, so a session can start in them even if they do not exist yet. */
const BUILT_IN_PROFILES = ['web', 'headless']
export const DESKTOP_PROFILE = 'desktop'

/** The profiles that `belay init` guards when `--profile` is not given. */
export function listDefaultProfiles(dshHome: string): Profile[] {
  const desktop = new Profile(dshHome, DESKTOP_PROFILE)
  const builtIn = BUILT_IN_PROFILES.map((name) => new Profile(dshHome, name))
  return existsSync(`${desktop.dir}/package.json`) ? [...builtIn, desktop] : builtIn
}

/** The default profiles, then every other profile in `dshHome`. */
export function listAllProfiles(dshHome: string): Profile[] {
  const existing = globSync('*/package.json', { cwd: `${dshHome}/profiles` }).map(dirname)
  const names = new Set([...listDefaultProfiles(dshHome).map(({ name }) => name), ...existing.sort()])
  return [...names].map((name) => new Profile(dshHome, name))
}

export function isDefaultProfile({ name }: Profile): boolean {
  return BUILT_IN_PROFILES.includes(name) || name === DESKTOP_PROFILE
}

/** The first profile that has core-engine, or `web` if none has. */
export function findGuardedProfileName(dshHome: string): string {
  const isGuarded = (profile: Profile) => existsSync(`${profile.dir}/node_modules/${SCOPE}core-engine`)
  const profile = listDefaultProfiles(dshHome).find(isGuarded) ?? listAllProfiles(dshHome).find(isGuarded)
  return profile?.name ?? 'web'
}
