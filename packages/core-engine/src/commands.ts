import type { Command } from 'commander'
import { registerAllowCommand } from './cli/allow-command.ts'
import { registerAuditCommand } from './cli/audit-command.ts'
import type { CliContext, Diagnostic } from './cli/cli.ts'
import { registerHistoryCommands } from './cli/history-commands.ts'
import { diagnoseDeliveries, diagnoseOutbox, sendTestNotification } from './cli/notification-diagnostics.ts'
import { registerReportCommand } from './cli/report-command.ts'
import { registerUndoCommand } from './cli/undo-command.ts'
import type { CoreSettings } from './config/core-settings.ts'
import type { StatusField } from './model/status.ts'
import { listAllTargets } from './notifications/target-store.ts'
import { createModeField, getCounterFields } from './status/activity-section.ts'

export function registerCommands(program: Command, cli: CliContext): void {
  registerAllowCommand(program, cli)
  registerReportCommand(program, cli)
  registerUndoCommand(program, cli)
  registerHistoryCommands(program, cli)
  registerAuditCommand(program, cli)
}

async function loadCoreSettings(cli: CliContext): Promise<CoreSettings> {
  const { CoreConfig } = await import('./config/core-settings.ts')
  return CoreConfig.parse(await cli.loadSettings('core-engine'))
}

export async function getStatus(cli: CliContext): Promise<StatusField[]> {
  return [createModeField((await loadCoreSettings(cli)).mode), ...getCounterFields(cli.storage)]
}

export async function runDiagnostics(cli: CliContext): Promise<Diagnostic[]> {
  const { diagnoseRules } = await import('./cli/diagnostics.ts')
  // `getStatus` reports invalid settings; they must not suppress the other diagnostics.
  const settings = await loadCoreSettings(cli).catch(() => undefined)
  return [
    ...(await diagnoseRules(settings, cli.directories)),
    ...diagnoseDeliveries(cli.storage, listAllTargets(cli.storage, settings?.notify ?? [])),
  ]
}

export async function runStoreDiagnostics({ storage }: CliContext): Promise<Diagnostic[]> {
  const { diagnoseAuditLog, diagnoseCheckpoints } = await import('./cli/diagnostics.ts')
  return [diagnoseAuditLog(storage), ...diagnoseCheckpoints(storage), ...diagnoseOutbox(storage)]
}

export async function testNotifications(cli: CliContext): Promise<Diagnostic[]> {
  const targets = listAllTargets(cli.storage, (await loadCoreSettings(cli)).notify)
  if (targets.length > 0) return Promise.all(targets.map((target) => sendTestNotification(cli.storage, target)))
  const text = `Profile ${cli.profile} has no notification target.`
  return [{ level: 'warning', text, fix: 'Add one in the panel, or add `notify` to the config of belay-core-engine.' }]
}
