import { posix } from 'node:path'
import type { Command } from 'commander'
import type { HistoryFilter } from '../checkpoints/revert/selection.ts'
import type { RevertReport } from '../checkpoints/revert/undo.ts'
import {
  formatDiffStat,
  formatRewindReport,
  formatTurnRows,
  NO_CHANGES_MESSAGE,
  NO_TURNS_MESSAGE,
} from '../checkpoints/revert/undo-messages.ts'
import { CheckpointStore } from '../checkpoints/store/checkpoint-store.ts'
import { findTurn } from '../checkpoints/store/turn-store.ts'
import { resolvePath, resolveRealPath } from '../paths/paths.ts'
import type { Storage } from '../storage/storage.ts'
import { type CliContext, UsageError } from './cli.ts'
import { parseTime } from './time-option.ts'

const MAX_LISTED_TURNS = 50

export interface HistoryOptions {
  turn?: string | undefined
  session?: string | undefined
  since?: string | undefined
}

/** `since` is a TIME or a turn id. `paths` are relative to `directory`. */
export function toHistoryFilter(
  storage: Storage,
  directory: string,
  { turn, session, since }: HistoryOptions,
  paths: readonly string[],
): HistoryFilter {
  if ([turn, session, since].filter((value) => value !== undefined).length > 1)
    throw new UsageError('Pass only one of --turn, --session and --since.')
  const resolveParent = (path: string) => resolvePath(resolveRealPath(posix.dirname(path)), `./${posix.basename(path)}`)
  return {
    directory,
    turn,
    session,
    since: since === undefined ? undefined : (findTurn(new CheckpointStore(storage), since)?.at ?? parseTime(since)),
    paths: paths.map((path) => resolveParent(resolvePath(directory, path))),
  }
}

export function serializeRevertReport(report: RevertReport): object {
  return {
    workspace: report.workspace,
    dryRun: report.dryRun,
    restored: report.restored,
    removed: report.removed,
    git: report.git,
    problems: report.problems.map((error) => ({ path: error.path, why: error.reason })),
    undoId: report.undoId,
  }
}

function addHistoryCommand(program: Command, name: string, description: string): Command {
  return program
    .command(name)
    .description(description)
    .argument('[PATH...]', 'only these files or directories')
    .option('--turn <ID>', 'one turn, as `belay rewind --list` shows them (default: the last)')
    .option('--session <ID>', 'a whole session')
    .option('--since <TIME>', 'everything from a date, a time, a duration such as 8h, or a turn ID on')
}

export function registerHistoryCommands(program: Command, cli: CliContext): void {
  addHistoryCommand(program, 'diff', "show the agent's net changes as a unified diff")
    .option('--stat', 'show only the files and their line counts')
    .action(async (paths: string[], options: HistoryOptions & { stat?: boolean }) => {
      const { diffHistory } = await import('../checkpoints/history-queries.ts')
      const files = await diffHistory(
        cli.storage,
        toHistoryFilter(cli.storage, cli.directories.workspace, options, paths),
        !options.stat,
      )
      const listDiffLines = () => files.flatMap(({ diff = '' }) => diff.split('\n').slice(0, -1))
      // A patch that is redirected must keep its carriage returns and control characters.
      if (!cli.json && !options.stat && !process.stdout.isTTY)
        for (const line of listDiffLines()) await cli.writeLine(line)
      else {
        const json = files.map(({ path, kind, addedLines, removedLines, diff }) => ({
          path,
          kind,
          addedLines,
          removedLines,
          diff,
        }))
        cli.printReport(json, () =>
          files.length === 0 ? NO_CHANGES_MESSAGE.en : options.stat ? formatDiffStat(files) : listDiffLines(),
        )
      }
    })

  addHistoryCommand(program, 'rewind', "revert the agent's changes of a turn, a session or a period")
    .option('--list', 'list the turns of this workspace')
    .option('--dry-run', 'show what would change, and change nothing')
    .option('--force', 'also overwrite later work that conflicts, after saving it')
    .action(
      async (paths: string[], options: HistoryOptions & { list?: boolean; dryRun?: boolean; force?: boolean }) => {
        const filter = toHistoryFilter(cli.storage, cli.directories.workspace, options, paths)
        if (options.list) return printTurns(cli, filter)
        const { rewindHistory } = await import('../checkpoints/revert/undo.ts')
        cli.showProgress('Rewinding…')
        const report = await rewindHistory(cli.storage, {
          ...filter,
          dryRun: options.dryRun,
          force: options.force,
          via: 'belay rewind',
        })
        const json = {
          summary: report.description,
          ...serializeRevertReport(report),
          irreversible: report.irreversibleActions,
        }
        cli.printReport(json, () => formatRewindReport(report))
        if (report.problems.length > 0 && !report.dryRun) throw new Error('Some items were left as they are.')
      },
    )
}

async function printTurns(cli: CliContext, { directory, session = '', since = 0 }: HistoryFilter): Promise<void> {
  const { summarizeTurns } = await import('../checkpoints/history-queries.ts')
  const allTurns = await summarizeTurns(
    cli.storage,
    directory,
    cli.json || session || since ? Infinity : MAX_LISTED_TURNS,
  )
  const turns = allTurns.filter((turn) => turn.session.startsWith(session) && turn.at >= since)
  cli.printReport(
    turns.map((turn) => ({
      id: turn.id,
      at: turn.at,
      session: turn.session,
      files: turn.fileCount,
      rewound: turn.isRewound,
      prompt: turn.prompt,
    })),
    () => (turns.length > 0 ? cli.formatTable(formatTurnRows(turns)) : NO_TURNS_MESSAGE.en),
  )
}
