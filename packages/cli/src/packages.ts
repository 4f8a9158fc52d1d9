import type { CliEntry } from '@dsh-belay/core-engine/internal'
import type { Profile } from './profile/profile.ts'

export interface BelayPackage {
  name: string
  /** The top-level commands that it registers. Only the package that a command needs is loaded. */
  commands: readonly string[]
  /** Whether it exports `createReportSource`. `belay report` does not load the other packages. */
  hasReportSource?: boolean
  /** Whether it exports `createGates`. `belay check` does not load the other packages. */
  hasGates?: boolean
  load(): Promise<CliEntry>
}

export const PACKAGES: readonly BelayPackage[] = [
  {
    name: 'core-engine',
    commands: ['allow', 'audit', 'report', 'undo', 'diff', 'rewind'],
    load: () => import('@dsh-belay/core-engine/commands'),
  },
  {
    name: 'causal-gate',
    hasGates: true,
    commands: ['scope', 'heal', 'release'],
    load: () => import('@dsh-belay/causal-gate/commands'),
  },
  { name: 'strict-gate', hasGates: true, commands: [], load: () => import('@dsh-belay/strict-gate/commands') },
  { name: 'tier-contract', hasGates: true, commands: [], load: () => import('@dsh-belay/tier-contract/commands') },
  { name: 'memory', hasGates: true, commands: ['memory', 'skills'], load: () => import('@dsh-belay/memory/commands') },
  {
    name: 'evidence-proof',
    hasReportSource: true,
    commands: ['proof', 'claims'],
    load: () => import('@dsh-belay/evidence-proof/commands'),
  },
  {
    name: 'quota-nexus',
    hasReportSource: true,
    commands: ['quota'],
    load: () => import('@dsh-belay/quota-nexus/commands'),
  },
  { name: 'panel', commands: [], load: async () => ({}) },
]

export function listInstalledPackages(profile: Profile): BelayPackage[] {
  const installed = profile.listPlugins()
  return PACKAGES.filter(({ name }) => installed.some((plugin) => plugin.name === name))
}
