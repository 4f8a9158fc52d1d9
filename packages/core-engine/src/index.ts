import type { Context } from '@deepseek-ai/cordis'
import type { CoreSettings } from './config/core-settings.ts'
import type { Belay } from './hosts/dsh/belay-service.ts'
import { createService } from './hosts/dsh/create-service.ts'
import { describeExternalDelegation } from './hosts/dsh/delegation.ts'
import { createHistorySubcommands } from './hosts/dsh/history-subcommands.ts'
import { createStatusSubcommands, toViewContext } from './hosts/dsh/status-subcommands.ts'
import { createUndoSubcommand } from './hosts/dsh/undo-subcommand.ts'
import { createActivitySection } from './status/activity-section.ts'
import { createCheckpointsPane } from './status/checkpoints-pane.ts'
import { CONTROLS_SECTION_ID, createControlsSection } from './status/controls-section.ts'
import { IntegrityMonitor } from './status/integrity-monitor.ts'
import { formatStatusText } from './status/status-text.ts'
import { createTimelinePane } from './status/timeline-pane.ts'

declare module '@deepseek-ai/cordis' {
  interface Context {
    belay: Belay
  }
}

export { CoreConfig as Config } from './config/core-settings.ts'
export const name = 'belay-core-engine'
export const inject = ['tools']

export function apply(ctx: Context, settings: CoreSettings): void {
  const { belay } = createService(ctx, settings)
  describeExternalDelegation(ctx, belay)
  const { storage, status } = belay

  const notifyChanged = () => status.changed('core-engine')
  const integrityMonitor = new IntegrityMonitor(storage.ledger, notifyChanged)
  ctx.effect(() => () => integrityMonitor.stop())
  status.add(
    createActivitySection({ storage, mode: belay.mode, integrityMonitor }, [
      createTimelinePane(storage, status),
      createCheckpointsPane(storage),
    ]),
  )
  status.add(createControlsSection(storage, settings.notify))
  storage.ledger.onAppend(notifyChanged)
  storage.ledger.onAppend(() => status.changed(CONTROLS_SECTION_ID))
  ctx.on('tools/result', () => void notifyChanged())
  belay.addTool({
    name: 'belay_status',
    description: "State of Belay's gates.",
    run: (_args, session) => formatStatusText(status.sections, toViewContext(session)),
  })
  for (const subcommand of [
    ...createStatusSubcommands(belay),
    createUndoSubcommand(belay),
    ...createHistorySubcommands(ctx, belay),
  ])
    belay.addSubcommand(subcommand)
  ctx.provide('belay', belay)
}
