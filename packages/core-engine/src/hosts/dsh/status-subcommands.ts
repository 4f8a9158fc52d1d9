import { formatGrantMessage, formatPendingApprovals } from '../../approvals/deferred-approval-messages.ts'
import { DeferredApprovalStore } from '../../approvals/deferred-approval-store.ts'
import { localizeMessage } from '../../messages/catalog.ts'
import type { Session } from '../../model/session.ts'
import type { ViewContext } from '../../model/status.ts'
import { createReportMessage } from '../../report/messages.ts'
import { formatTextReport } from '../../report/text-report.ts'
import { formatStatusReply } from '../../status/status-text.ts'
import type { Belay, Subcommand } from './belay-service.ts'

export function toViewContext({ id, places: directories }: Session): ViewContext {
  return { sessionId: id, workspace: directories.workspace }
}

/** Creates `/belay status`, `/belay allow` and `/belay report`. */
export function createStatusSubcommands({ host, status, storage, buildReport }: Belay): Subcommand[] {
  return [
    {
      name: 'status',
      usage: '/belay status',
      run: (_input, session) => formatStatusReply(status.sections, toViewContext(session), host.getLanguage()),
    },
    {
      name: 'allow',
      usage: '/belay allow ID | --list',
      run(input, { places: directories }) {
        const approvals = new DeferredApprovalStore(storage)
        if (!/^(?:--)?list$/i.test(input))
          return formatGrantMessage(approvals.grantApproval(input, '/belay allow'), host.getLanguage())
        const pending = approvals.listPending().filter(({ workspace }) => workspace === directories.workspace)
        return formatPendingApprovals(pending, '/belay allow', host.getLanguage())
      },
    },
    {
      name: 'report',
      usage: '/belay report',
      async run(_input, session) {
        const language = host.getLanguage()
        const report = await buildReport(session, language)
        return report
          ? formatTextReport(report, undefined, language).join('\n')
          : localizeMessage(createReportMessage('report.no-turn'))
      },
    },
  ]
}
