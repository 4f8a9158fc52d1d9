import { spawnSync } from 'node:child_process'
import type { ReportSource } from '@dsh-belay/core-engine/api'
import { type CliContext, type Diagnostic, getErrorMessage, type StatusField } from '@dsh-belay/core-engine/internal'
import type { Command } from 'commander'
import { Case } from './case/case.ts'
import type { CaseState } from './case/replay.ts'
import { registerExport, registerInit, registerRunTests } from './cli/case-commands.ts'
import { registerClaimsCommands } from './cli/claims-commands.ts'
import { registerAccept, registerKeygen, registerRerun, registerVerify } from './cli/delivery-commands.ts'
import { Config, PACKAGE_NAME, PLUGIN_NAME, resolveCaseDirectory } from './config.ts'
import { createEvidenceReportSource } from './reporting/report-source.ts'
import { getCaseField, getClaimFields } from './reporting/status-fields.ts'
import { EvidenceStore } from './store/evidence-store.ts'
import { resolveDoneWhen } from './turns/done-when.ts'
import { findTestCommand } from './turns/test-command.ts'

export function registerCommands(program: Command, cli: CliContext): void {
  const proof = program.command('proof').description('signed work orders, and deliveries that verify offline')
  for (const registerCommand of [
    registerKeygen,
    registerInit,
    registerRunTests,
    registerExport,
    registerVerify,
    registerRerun,
    registerAccept,
  ])
    registerCommand(proof, cli)
  registerClaimsCommands(program, cli)
}

export function createReportSource(cli: CliContext): ReportSource {
  return createEvidenceReportSource(new EvidenceStore(cli.storage))
}

export async function listSuggestions(cli: CliContext): Promise<string[]> {
  const { workspace } = cli.directories
  const isConfigured = resolveDoneWhen(Config.parse(await cli.loadSettings(PACKAGE_NAME)), cli.directories)
  const command = isConfigured ? undefined : findTestCommand(workspace)
  const setting = `doneWhen: ${JSON.stringify({ [workspace]: command })}`
  return command
    ? [
        `To have Belay run \`${command}\` whenever the agent finishes, give the row ${PLUGIN_NAME} the setting ${setting}`,
      ]
    : []
}

export async function getStatus(cli: CliContext): Promise<StatusField[]> {
  return [...getClaimFields(cli.storage), getCaseField(await loadConfiguredCase(cli))]
}

export async function runDiagnostics(cli: CliContext): Promise<Diagnostic[]> {
  const suggestions = await listSuggestions(cli)
  return [...(await diagnoseCase(cli)), ...suggestions.map((text): Diagnostic => ({ level: 'ok', text }))]
}

async function diagnoseCase(cli: CliContext): Promise<Diagnostic[]> {
  const state = await loadConfiguredCase(cli)
  if (state === undefined && Config.parse(await cli.loadSettings(PACKAGE_NAME)).proof === 'enforce') {
    const text = 'proof is "enforce", but there is no case, so DSH does not start.'
    return [{ level: 'problem', text, fix: 'Set BELAY_CASE, or the setting "case", to its directory.' }]
  }
  if (state === undefined)
    return [
      { level: 'ok', text: 'Claims are checked. Signed delivery is off: it needs a case from `belay proof init`.' },
    ]
  if (typeof state === 'string') {
    const fix = 'Point BELAY_CASE, or the setting "case", at a directory that `belay proof init` made.'
    return [{ level: 'problem', text: `The case cannot be used: ${state}`, fix }]
  }
  const hasSandbox = spawnSync('bwrap', ['--unshare-all', '--ro-bind', '/', '/', 'true']).status === 0
  return [
    { level: 'ok', text: `The case's ${state.head.length} records are valid.` },
    hasSandbox
      ? { level: 'ok', text: 'The verifier has a sandbox.' }
      : {
          level: 'warning',
          text: 'The verifier has no sandbox, so every verdict will be UNKNOWN.',
          fix: 'Install bubblewrap, on Linux.',
        },
  ]
}

/**
 * Returns the state of the profile's case, an error message if it cannot be read, or `undefined` if none is configured.
 */
async function loadConfiguredCase(cli: CliContext): Promise<CaseState | string | undefined> {
  const directory = resolveCaseDirectory(Config.parse(await cli.loadSettings(PACKAGE_NAME)), cli.directories)
  return directory && Case.withCase(directory, (proofCase) => proofCase.getState()).catch(getErrorMessage)
}
