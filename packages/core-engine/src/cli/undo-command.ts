import type { Command } from 'commander'
import {
  formatCheckpointRows,
  formatUndoReport,
  getCheckpointKind,
  NO_CHECKPOINTS_MESSAGE,
} from '../checkpoints/revert/undo-messages.ts'
import { CheckpointStore } from '../checkpoints/store/checkpoint-store.ts'
import { type CliContext, UsageError } from './cli.ts'
import { serializeRevertReport } from './history-commands.ts'

export function registerUndoCommand(program: Command, cli: CliContext): void {
  program
    .command('undo')
    .description('restore the last loss in this workspace, or revert call ID')
    .argument('[ID]', 'a call or an earlier undo, as --list shows them')
    .option('--list', 'list the checkpoints of this workspace')
    .option('--dry-run', 'show what would change, and change nothing')
    .option('--force', 'also overwrite later work that conflicts, after saving it')
    .action(async (id: string | undefined, options: { list?: boolean; dryRun?: boolean; force?: boolean }) => {
      if (options.list && id) throw new UsageError('--list takes no ID. To preview checkpoint ID, use --dry-run.')
      const directory = cli.directories.workspace
      if (options.list) return printCheckpoints(cli, directory)
      const { undoCheckpoint } = await import('../checkpoints/revert/undo.ts')
      cli.showProgress('Restoring…')
      const report = await undoCheckpoint(cli.storage, {
        directory,
        id,
        dryRun: options.dryRun,
        force: options.force,
        via: 'belay undo',
      })
      cli.printReport({ id: report.id, summary: report.summary, ...serializeRevertReport(report) }, () =>
        formatUndoReport(report),
      )
      if (report.problems.length > 0 && !report.dryRun) throw new Error('Some paths were left as they are.')
    })
}

async function printCheckpoints(cli: CliContext, directory: string): Promise<void> {
  const store = new CheckpointStore(cli.storage)
  await (await import('../checkpoints/revert/selection.ts')).recoverInterruptedCalls(store, directory)
  const checkpoints = store.listCheckpoints({
    workspace: store.findEnclosingWorkspace(directory),
    limit: cli.json ? -1 : 50,
  })
  cli.printReport(
    checkpoints.map((checkpoint) => ({
      id: checkpoint.id,
      at: checkpoint.at,
      kind: getCheckpointKind(checkpoint),
      files: checkpoint.files,
      summary: checkpoint.summary,
    })),
    () => (checkpoints.length > 0 ? cli.formatTable(formatCheckpointRows(checkpoints)) : NO_CHECKPOINTS_MESSAGE.en),
  )
}
