import type { Gate } from '@dsh-belay/core-engine/api'
import {
  type CliContext,
  type Diagnostic,
  diagnoseUnmatchedGlobs,
  type StatusField,
} from '@dsh-belay/core-engine/internal'
import { getTotalCounterFields } from './store/counters.ts'

async function loadConfig(cli: CliContext) {
  const { Config } = await import('./config.ts')
  return Config.parse(await cli.loadSettings('strict-gate'))
}

/** `belay check` runs no verifier, so this gate reports the matching rule but never accepts a specification. */
export async function createGates(cli: CliContext): Promise<readonly Gate[]> {
  if ((await cli.loadSettings('strict-gate')) === undefined) return []
  const { createDryRunGate } = await import('./gates/dry-run-gate.ts')
  return [createDryRunGate(await loadConfig(cli))]
}

export async function getStatus(cli: CliContext): Promise<readonly StatusField[]> {
  return getTotalCounterFields(cli.storage)
}

export async function runDiagnostics(cli: CliContext): Promise<readonly Diagnostic[]> {
  const { diagnoseConfig } = await import('./cli/diagnostics.ts')
  const settings = await loadConfig(cli)
  const globs = settings.criticalPaths.map(({ glob }) => glob)
  return [...diagnoseConfig(settings), ...diagnoseUnmatchedGlobs('criticalPaths', globs, cli.directories)]
}
