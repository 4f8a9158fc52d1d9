import {
  type Diagnostic,
  isKnownTool,
  readBootFailures,
  readBootRecord,
  readServiceRequirements,
} from '@dsh-belay/core-engine/internal'
import { satisfies } from 'semver'
import type { Profile } from '../profile/profile.ts'
import { getProgramVersion, INSTALL_COMMANDS } from '../programs.ts'
import type { Terminal } from '../terminal.ts'

/** There is no upper bound: the load guard checks the host's APIs at boot. */
const MIN_HOST_VERSION = '0.1.0-rc.8'

export function checkHost(cli: Terminal): Diagnostic[] {
  const { store, home } = cli.directories
  const boot = readBootRecord(store, cli.profile)
  const pathVersion = getProgramVersion('dsh', home)
  const createMissingWarning = (program: 'dsh' | 'pnpm'): Diagnostic => ({
    level: 'warning',
    text: `${program} is not on PATH, so \`belay init\` cannot install or remove plugins.`,
    fix: INSTALL_COMMANDS[program],
  })
  const versions = new Set([pathVersion, boot?.dsh].flatMap((version) => version ?? []))
  return [
    // No version check is needed: `bin.ts` exits on an older Node.
    { level: 'ok', text: `Node ${process.versions.node}.` },
    ...[...versions].map((version) =>
      checkHostVersion(
        version,
        version === pathVersion ? 'is on PATH' : `last ran profile ${cli.profile}`,
        cli.dshProfile,
      ),
    ),
    ...(pathVersion ? [] : [createMissingWarning('dsh')]),
    ...(getProgramVersion('pnpm', home) ? [] : [createMissingWarning('pnpm')]),
  ]
}

function checkHostVersion(version: string, source: string, profile: Profile): Diagnostic {
  const isSupported = (range: string) => satisfies(version, range, { includePrerelease: true })
  if (!isSupported(`>=${MIN_HOST_VERSION}`)) {
    const text = `DSH ${version} ${source}, but Belay needs ${MIN_HOST_VERSION} or later.`
    return { level: 'problem', text, fix: INSTALL_COMMANDS.dsh }
  }
  const incompatiblePlugins = profile.listPlugins().filter(({ hostRanges }) => !hostRanges.every(isSupported))
  if (incompatiblePlugins.length === 0) return { level: 'ok', text: `DSH ${version} ${source}.` }
  const names = incompatiblePlugins.map(({ name }) => name).join(', ')
  return {
    level: 'problem',
    text: `DSH ${version} ${source}, and skips the installed ${names} as incompatible, so sessions may be unguarded.`,
    fix: `belay init ${profile.option}`,
  }
}

export function checkBootFailures({ directories, dshProfile }: Terminal): Diagnostic[] {
  const installed = dshProfile.listPlugins().map(({ name }) => name)
  return readBootFailures(directories.store, dshProfile.name)
    .filter(({ plugin }) => installed.includes(plugin))
    .map(({ plugin, cause, fix }) => ({
      level: 'problem',
      text: `${plugin} failed to load when profile ${dshProfile.name} last started: ${cause}`,
      fix: `${fix}\nThe next successful start clears this problem.`,
    }))
}

export function checkTools({ directories, profile }: Terminal): Diagnostic[] {
  const tools = readBootRecord(directories.store, profile)?.tools ?? []
  if (tools.length === 0) return []
  const unknown = tools.filter((name) => !isKnownTool(name))
  if (unknown.length === 0) return [{ level: 'ok', text: `Belay knows every tool seen in profile ${profile}.` }]
  return [
    {
      level: 'warning',
      text: `Belay does not know these tools of profile ${profile}, so it guesses their effects: ${unknown.join(', ')}.`,
      fix: "If they are DSH's own, upgrade Belay. Otherwise, add a rule for any that can destroy or send data.",
    },
  ]
}

/** Reports the optional services that were missing when the profile last started. */
export function checkServices({ directories, dshProfile }: Terminal): Diagnostic[] {
  const installed = dshProfile.listPlugins().map(({ name }) => name)
  const boot = readBootRecord(directories.store, dshProfile.name)
  if (installed.length === 0) return []
  if (!boot) {
    const prompt = dshProfile.name === 'headless' ? ' "Say hello."' : ''
    const text = `Profile ${dshProfile.name} has not started with Belay yet, so the host's services are unchecked.`
    return [{ level: 'warning', text, fix: `Start it once: dsh ${dshProfile.option}${prompt}` }]
  }
  const missingServices = installed
    .flatMap((plugin) => readServiceRequirements(dshProfile.dir, plugin))
    .filter(({ service, whenMissing }) => whenMissing && boot.missing.includes(service))
  if (missingServices.length === 0)
    return [{ level: 'ok', text: 'At its last start, the host had every service that Belay uses.' }]
  return missingServices.map(({ service, whenMissing }) => ({
    level: 'warning',
    text: `The host has no "${service}" service: ${whenMissing}.`,
    fix: 'If you want it, use a profile that has the service, such as web. Everything else works without it.',
  }))
}
