import { parseArgs } from 'node:util'
import type { Context } from '@deepseek-ai/cordis'
import type { SessionId } from '@deepseek-ai/dsh-session'
import { diffHistory, summarizeTurns } from '../../checkpoints/history-queries.ts'
import { createRevertMessage } from '../../checkpoints/revert/messages.ts'
import { rewindHistory } from '../../checkpoints/revert/undo.ts'
import {
  formatDiffStat,
  formatRewindReport,
  formatTurnRows,
  NO_CHANGES_MESSAGE,
  NO_TURNS_MESSAGE,
} from '../../checkpoints/revert/undo-messages.ts'
import { toHistoryFilter } from '../../cli/history-commands.ts'
import { formatMessage } from '../../messages/catalog.ts'
import { createLocalizedError } from '../../messages/errors.ts'
import { omitCredentialDiffs } from '../../report/build-report.ts'
import { redactSecrets } from '../../util/redact.ts'
import { toSingleLine, truncateText } from '../../util/text.ts'
import type { Belay, Subcommand } from './belay-service.ts'

const FILTER_USAGE = '[--turn ID | --session ID | --since TIME]'
const FILTER_OPTIONS = { turn: { type: 'string' }, session: { type: 'string' }, since: { type: 'string' } } as const
const FLAG = { type: 'boolean' } as const
const MAX_LISTED_TURNS = 20
const MAX_PATH_CHARS = 200
const MAX_DIFF_CHARS = 50_000

/** The service of DSH 0.4's web profile that forks a session. `atSeq` is the last event that the fork inherits. */
interface SessionController {
  fork(request: { sessionId: string; atSeq: number }): Promise<{ sessionId: SessionId }>
}

const splitWords = (input: string) =>
  [...input.matchAll(/"([^"]*)"|'([^']*)'|\S+/g)].map((match) => match[1] ?? match[2] ?? match[0])

export function createHistorySubcommands(ctx: Context, { storage, host }: Belay): Subcommand[] {
  const diff: Subcommand = {
    name: 'diff',
    usage: `/belay diff ${FILTER_USAGE} [--stat] [PATH…]`,
    async run(input, { places }) {
      const { values, positionals } = parseArgs({
        args: splitWords(input),
        options: { ...FILTER_OPTIONS, stat: FLAG },
        allowPositionals: true,
      })
      const files = await diffHistory(
        storage,
        toHistoryFilter(storage, places.workspace, values, positionals),
        !values.stat,
      )
      if (files.length === 0) return NO_CHANGES_MESSAGE
      if (values.stat) return formatDiffStat(files, host.getLanguage()).join('\n')
      const diffs = omitCredentialDiffs(files, places.workspace).map(({ path, diff = '' }, index) =>
        diff === files[index]?.diff ? redactSecrets(diff) : `${toSingleLine(path, MAX_PATH_CHARS)}: ${diff}\n`,
      )
      return truncateText(diffs.join(''), MAX_DIFF_CHARS)
    },
  }
  const rewind: Subcommand = {
    name: 'rewind',
    usage: `/belay rewind ${FILTER_USAGE} [--list] [--dry-run] [--force] [--fork] [PATH…]`,
    async run(input, { places }) {
      const options = { ...FILTER_OPTIONS, list: FLAG, 'dry-run': FLAG, force: FLAG, fork: FLAG }
      const { values, positionals } = parseArgs({ args: splitWords(input), options, allowPositionals: true })
      if (values.list) {
        const rows = formatTurnRows(
          await summarizeTurns(storage, places.workspace, MAX_LISTED_TURNS),
          host.getLanguage(),
        )
        return rows.map((row) => row.join('  ')).join('\n') || NO_TURNS_MESSAGE
      }
      const controller = ctx.get('sessionController') as SessionController | undefined
      if (values.fork && !controller) throw createLocalizedError(createRevertMessage('rewind.fork-unavailable'))
      const filter = toHistoryFilter(storage, places.workspace, values, positionals)
      const report = await rewindHistory(storage, {
        ...filter,
        dryRun: values['dry-run'],
        force: values.force,
        via: '/belay rewind',
      })
      const lines = formatRewindReport(report, host.getLanguage())
      if (report.problems.length > 0 && !report.dryRun) throw new Error(lines.join('\n'))
      const turn = report.firstTurn
      if (!controller || !turn?.hostEvent || report.dryRun || positionals.length > 0) return lines.join('\n')
      const fork = values.fork && (await controller.fork({ sessionId: turn.session, atSeq: turn.hostEvent - 1 }))
      // The fork inherits the queue, which holds the rewound turn's prompt and would run it again.
      if (fork) ctx.get('agents')?.get(fork.sessionId)?.inbox.clear()
      const forkLine = fork
        ? createRevertMessage('rewind.forked', { session: fork.sessionId })
        : createRevertMessage('rewind.fork-hint', { turn: turn.id })
      return [...lines, formatMessage(forkLine, host.getLanguage())].join('\n')
    },
  }
  return [diff, rewind]
}
