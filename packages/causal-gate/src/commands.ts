import type { Gate } from '@dsh-belay/core-engine/api'
import {
  type CliContext,
  type Diagnostic,
  diagnoseUnmatchedGlobs,
  type StatusField,
} from '@dsh-belay/core-engine/internal'
import type { Command } from 'commander'
import { serializeDeclaration, serializeQuarantineEntry } from './cli/serializers.ts'
import { Config } from './config.ts'
import { CausalGateState } from './gates/causal-gate-state.ts'
import { createPolicyGate } from './gates/policy-gate.ts'
import { createPrivacyGate } from './gates/privacy-gate.ts'
import { contradictionGate, formatReleasedEntries } from './gates/quarantine.ts'
import { formatResetResult } from './gates/session-circuit-breaker.ts'
import { getStatusFields } from './status/fields.ts'

async function loadState(cli: CliContext): Promise<CausalGateState> {
  return new CausalGateState(cli.storage, Config.parse(await cli.loadSettings('causal-gate')))
}

/** Creates only the stages that need no history, because `belay check` evaluates each command in a new session. */
export async function createGates(cli: CliContext): Promise<Gate[]> {
  const state = await loadState(cli)
  const webPort = Number(URL.parse(process.env.DSH_WEB_URL ?? '')?.port) || undefined
  return [createPolicyGate(state, () => webPort), createPrivacyGate(state.settings.privatePaths), contradictionGate]
}

export function registerCommands(program: Command, cli: CliContext): void {
  const addControlCommand = (name: string, description: string) =>
    program
      .command(name)
      .description(description)
      .option('--session <id>', 'only this session (default: all in the workspace)')
  const createFilter = (options: { session?: string }) => ({
    sessionId: options.session,
    workspace: cli.directories.workspace,
  })

  addControlCommand('scope', 'show or declare what the agent may destroy without approval')
    .argument('[targets...]', 'path globs in quotes and resource:KIND, or none')
    .action(async (tokens: string[], options) => {
      const state = await loadState(cli)
      const text = state.runScopeCommand(createFilter(options), tokens, 'belay scope').en
      cli.printReport(serializeDeclaration(state.scopes.getDeclaration(createFilter(options))), () => text)
    })

  addControlCommand('heal', 'reset the stop-loss')
    .argument('[note...]', 'the reason, for the audit log')
    .action(async (note: string[], options) => {
      const statuses = (await loadState(cli)).resetCircuitBreaker(createFilter(options), note.join(' '), 'belay heal')
      cli.printReport(
        { broken: statuses.filter(({ open }) => open).map(({ session }) => session) },
        () => formatResetResult(statuses).en,
      )
    })

  addControlCommand('release', 'release calls and tools from quarantine')
    .argument('[entry]', "an entry's number or a tool's name (default: all)")
    .action(async (selector: string | undefined, options) => {
      const released = (await loadState(cli)).quarantine.releaseEntries(
        createFilter(options),
        selector,
        'belay release',
      )
      cli.printReport({ released: released.map(serializeQuarantineEntry) }, () => formatReleasedEntries(released).en)
    })
}

export async function getStatus(cli: CliContext): Promise<StatusField[]> {
  return getStatusFields(await loadState(cli), { workspace: cli.directories.workspace })
}

export async function runDiagnostics(cli: CliContext): Promise<Diagnostic[]> {
  const { circuitBreaker, settings } = await loadState(cli)
  const breakerWarnings = circuitBreaker
    .listStatuses({ workspace: cli.directories.workspace })
    .filter(({ open }) => open)
    .map(
      ({ session, causes }): Diagnostic => ({
        level: 'warning',
        text: `The stop-loss of ${session} is open after ${causes}.`,
        fix: 'belay heal',
      }),
    )
  return [
    ...(breakerWarnings.length > 0
      ? breakerWarnings
      : [{ level: 'ok', text: 'No stop-loss is open in this workspace.' } as const]),
    ...diagnoseUnmatchedGlobs('scope.paths', settings.scope.paths, cli.directories),
    ...diagnoseUnmatchedGlobs('privatePaths', settings.privatePaths, cli.directories),
  ]
}
