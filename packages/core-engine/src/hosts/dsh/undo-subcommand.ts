import { createRevertMessage } from '../../checkpoints/revert/messages.ts'
import { undoCheckpoint } from '../../checkpoints/revert/undo.ts'
import {
  formatCheckpointRows,
  formatUndoReport,
  NO_CHECKPOINTS_MESSAGE,
} from '../../checkpoints/revert/undo-messages.ts'
import { CheckpointStore } from '../../checkpoints/store/checkpoint-store.ts'
import { createLocalizedError } from '../../messages/errors.ts'
import type { Belay, Subcommand } from './belay-service.ts'

const USAGE = '/belay undo [ID] [--list] [--dry-run] [--force]'

export function createUndoSubcommand({ storage, host }: Belay): Subcommand {
  return {
    name: 'undo',
    usage: USAGE,
    async run(input, session) {
      const words = new Set(input.split(/\s+/).filter(Boolean))
      const [list, dryRun, force] = ['list', 'dry-run', 'force'].map(
        (flag) => words.delete(`--${flag}`) || words.delete(flag),
      )
      const [id, ...extraArguments] = words
      if (extraArguments.length > 0 || id?.startsWith('-') || (list && id))
        throw createLocalizedError(createRevertMessage('undo.usage', { usage: USAGE }))
      const directory = session.places.workspace
      if (list) {
        const rows = formatCheckpointRows(
          new CheckpointStore(storage).listCheckpoints({ workspace: directory, limit: 20 }),
          host.getLanguage(),
        )
        return rows.map((row) => row.join('  ')).join('\n') || NO_CHECKPOINTS_MESSAGE
      }
      const report = await undoCheckpoint(storage, {
        directory,
        id,
        dryRun,
        force,
        via: '/belay undo',
        session: session.id,
      })
      const text = formatUndoReport(report, host.getLanguage()).join('\n')
      if (report.problems.length > 0 && !dryRun) throw new Error(text)
      return text
    },
  }
}
