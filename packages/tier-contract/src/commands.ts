import type { Gate } from '@dsh-belay/core-engine/api'
import {
  type CliContext,
  type Diagnostic,
  describePath,
  diagnoseUnmatchedGlobs,
  type StatusField,
} from '@dsh-belay/core-engine/internal'
import { Config, DEFAULT_GOVERNANCE, type Settings } from './config.ts'
import { DriftMonitor } from './governance/drift-monitor.ts'
import { GovernanceMatcher } from './governance/governance-matcher.ts'
import { getTierCounts } from './status/section.ts'
import { TierClassifier } from './tiers/classifier.ts'
import { classifyOnDisk } from './tiers/classify-on-disk.ts'
import { createTierFindings } from './tiers/findings.ts'

async function loadSettings(cli: CliContext): Promise<Settings> {
  return Config.parse(await cli.loadSettings('tier-contract'))
}

/** `belay check` executes nothing and shows no diff, so this gate only classifies the call. */
export async function createGates(cli: CliContext): Promise<Gate[]> {
  const classifier = new TierClassifier(await loadSettings(cli))
  return [
    { name: 'tier-contract', judge: async (call) => createTierFindings(await classifyOnDisk(call, classifier), call) },
  ]
}

export const hasOptInGates = true

export async function getStatus(cli: CliContext): Promise<StatusField[]> {
  return getTierCounts(cli.storage)
}

export async function runDiagnostics(cli: CliContext): Promise<Diagnostic[]> {
  const { governance, overrides } = await loadSettings(cli)
  // A pattern without a path separator matches in every directory.
  const customGlobs = governance
    .filter((glob) => !DEFAULT_GOVERNANCE.includes(glob))
    .map((glob) => (/[\\/]/.test(glob) ? glob : `**/${glob}`))
  return [
    ...(await diagnoseDrift(cli, new GovernanceMatcher(governance, cli.directories))),
    ...diagnoseUnmatchedGlobs('governance', customGlobs, cli.directories),
    ...diagnoseUnmatchedGlobs(
      'overrides',
      overrides.map(({ path }) => path),
      cli.directories,
    ),
  ]
}

async function diagnoseDrift(cli: CliContext, governance: GovernanceMatcher): Promise<Diagnostic[]> {
  const drift = await new DriftMonitor(cli.storage, cli.directories, governance).listDrift()
  if (!drift) return [{ level: 'ok', text: "No session has recorded this workspace's governance files yet." }]
  if (drift.length === 0) return [{ level: 'ok', text: 'No governance file has drifted since the last session.' }]
  return drift.map(({ path, kind, at }) => {
    const timeDescription = at
      ? `before the session of ${new Date(at).toLocaleString('sv')}`
      : 'since the last session began'
    return {
      level: 'warning',
      text: `Governance drift: ${describePath(path, cli.directories)} was ${kind} ${timeDescription}, without a Tier C approval.`,
      fix: 'Check that the change is yours. The warning ends a week after a session detects it.',
    }
  })
}
