import type { Command } from 'commander'
import { formatGrantMessage, formatPendingApprovals } from '../approvals/deferred-approval-messages.ts'
import { DeferredApprovalStore } from '../approvals/deferred-approval-store.ts'
import { isWithin } from '../paths/paths.ts'
import { RunLog } from '../session/run-log.ts'
import { type CliContext, UsageError } from './cli.ts'

export function registerAllowCommand(program: Command, cli: CliContext): void {
  program
    .command('allow')
    .description('let the agent make a refused call once')
    .argument('[id]', 'the id in the refusal')
    .option('--list', "list this workspace's pending approvals, with what each would lose")
    .action((id: string | undefined, { list }: { list?: boolean }) => {
      if (list && id !== undefined) throw new UsageError('--list takes no id')
      if (list) return printPendingApprovals(cli)
      if (id === undefined) throw new UsageError("missing argument 'id'. `belay allow --list` shows the pending ones.")
      const approval = new DeferredApprovalStore(cli.storage).grantApproval(id, 'belay allow')
      const { call, workspace, summary, reason, session } = approval
      const resumeCommand = session && new RunLog(cli.storage).findResumeCommand(session)
      cli.printReport({ call, workspace, summary, reason }, () => [
        formatGrantMessage(approval),
        ...(resumeCommand ? [`To resume the session: ${resumeCommand}`] : []),
      ])
    })
}

function printPendingApprovals(cli: CliContext): void {
  const directory = cli.directories.workspace
  const pending = new DeferredApprovalStore(cli.storage).listPending()
  // A worktree of this workspace may be inside it.
  const local = pending.filter(({ workspace }) => isWithin(directory, workspace) || isWithin(workspace, directory))
  const otherWorkspaces = new Set(
    pending.filter((approval) => !local.includes(approval)).map(({ workspace }) => workspace),
  )
  cli.printReport(
    local.map(({ call, workspace, summary, reason, session, askedAt }) => ({
      call,
      workspace,
      summary,
      reason,
      session,
      at: askedAt,
    })),
    () => [
      formatPendingApprovals(local, 'belay allow'),
      ...[...otherWorkspaces].map((workspace) => `More are pending in ${workspace}.`),
    ],
  )
}
