import { formatMessage, localizeMessage } from '../../messages/catalog.ts'
import { recognizeMessage } from '../../messages/recognize.ts'
import type { Language, Message, MessageText } from '../../model/message.ts'
import type { ReportFile } from '../../model/report.ts'
import { toRelativePath } from '../../paths/paths.ts'
import { toSingleLine } from '../../util/text.ts'
import type { Checkpoint } from '../store/checkpoint-store.ts'
import type { StoredTurn } from '../store/turn-store.ts'
import { createRevertMessage } from './messages.ts'
import type { RevertReport, RewindReport, UndoReport } from './undo.ts'

const MAX_LINES = 40
const MAX_LINE_CHARS = 200
const REMOVED_SUFFIX = ' (removed)'

type RevertOperation = 'undo' | 'rewind'

function listRevertLines(report: RevertReport, operation: RevertOperation, subject: MessageText): Message[] {
  const { workspace, dryRun, undoId } = report
  const formatPath = (path: string) => toSingleLine(toRelativePath(workspace, path), MAX_LINE_CHARS)
  // A file's line also stands for its index entry.
  const omittedItems = new Set(
    [...report.restored, ...report.removed].map((path) => `${toRelativePath(workspace, path)} (in the index)`),
  )
  const steps = [
    ...report.restored.map((path) => createRevertMessage('revert.restore', { item: formatPath(path) })),
    ...report.removed.map((path) => createRevertMessage('revert.remove', { item: formatPath(path) })),
    ...report.git
      .filter((item) => !omittedItems.has(item))
      .map((item) =>
        createRevertMessage(item.endsWith(REMOVED_SUFFIX) ? 'revert.remove' : 'revert.restore', {
          item: recognizeMessage(toSingleLine(item.replace(REMOVED_SUFFIX, ''), MAX_LINE_CHARS), 'git-item.'),
        }),
      ),
  ]
  const errorLines = report.problems.map(({ path, reason }) =>
    createRevertMessage('revert.left', { path: formatPath(path), reason: recognizeMessage(reason, 'conflict.') }),
  )
  if (steps.length + errorLines.length === 0 && !undoId) return [createRevertMessage('revert.nothing', { subject })]
  const result = dryRun ? 'planned' : errorLines.length > 0 ? 'partial' : 'done'
  return [
    createRevertMessage(`${operation}.${result}`, { subject }),
    ...truncateLines(steps),
    ...truncateLines(errorLines),
    ...(undoId ? [createRevertMessage(`${operation}.revert`, { id: undoId })] : []),
  ]
}

export function formatUndoReport(report: UndoReport, language: Language = 'en'): string[] {
  const subject = `${report.id} (${toSingleLine(report.summary, 80)})`
  return listRevertLines(report, 'undo', subject).map((line) => formatMessage(line, language))
}

export function formatRewindReport(report: RewindReport, language: Language = 'en'): string[] {
  const actionLines = truncateLines(report.irreversibleActions.map((action) => `  ${action}`))
  return [
    ...listRevertLines(report, 'rewind', recognizeMessage(report.description, 'selection.')),
    ...(actionLines.length > 0 ? [createRevertMessage('rewind.irreversible'), ...actionLines] : []),
  ].map((line) => formatMessage(line, language))
}

export const NO_TURNS_MESSAGE = localizeMessage(createRevertMessage('rewind.no-turns'))
export const NO_CHANGES_MESSAGE = localizeMessage(createRevertMessage('rewind.no-changes'))
export const NO_CHECKPOINTS_MESSAGE = localizeMessage(createRevertMessage('undo.no-checkpoints'))

export function formatTurnRows(
  turns: readonly (StoredTurn & { fileCount: number; isRewound: boolean })[],
  language: Language = 'en',
): string[][] {
  return turns.map(({ id, at, session, fileCount, isRewound, prompt }) => [
    id,
    new Date(at).toLocaleString('sv'),
    session,
    formatMessage(
      isRewound
        ? createRevertMessage('checkpoint-kind.rewound')
        : createRevertMessage('revert.files', { count: fileCount }),
      language,
    ),
    toSingleLine(prompt, 60),
  ])
}

export function formatDiffStat(files: readonly ReportFile[], language: Language = 'en'): string[] {
  const translate = (message: Message) => formatMessage(message, language)
  const sumLines = (side: 'addedLines' | 'removedLines') => files.reduce((sum, file) => sum + (file[side] ?? 0), 0)
  const lines = `+${sumLines('addedLines')} -${sumLines('removedLines')}`
  return [
    ...files.map(({ kind, path, addedLines, removedLines }) => {
      const counts =
        addedLines === undefined
          ? translate(createRevertMessage('revert.no-line-counts'))
          : `+${addedLines} -${removedLines}`
      const kindLabel = translate(createRevertMessage(`change-kind.${kind}`))
      return `${kindLabel.padEnd(8)}  ${toSingleLine(path, MAX_LINE_CHARS)}  ${counts}`
    }),
    translate(createRevertMessage('revert.diff-total', { count: files.length, lines })),
  ]
}

function truncateLines<Line>(lines: readonly Line[]): readonly (Line | Message)[] {
  if (lines.length <= MAX_LINES) return lines
  return [...lines.slice(0, MAX_LINES), createRevertMessage('revert.more', { count: lines.length - MAX_LINES })]
}

export type CheckpointKind = 'loss' | 'deletion' | 'edit' | 'unfinished' | 'undone' | 'undo'

export function getCheckpointKind({ state, loss }: Checkpoint): CheckpointKind {
  if (state !== 'settled') return state === 'open' ? 'unfinished' : state === 'undoing' ? 'undo' : state
  return loss === 'unsaved' ? 'loss' : loss ? 'deletion' : 'edit'
}

export function formatCheckpointRows(checkpoints: readonly Checkpoint[], language: Language = 'en'): string[][] {
  return checkpoints.map((checkpoint) => [
    checkpoint.id,
    // The `sv` locale formats local time as 2027-01-04 20:30:00.
    new Date(checkpoint.at).toLocaleString('sv'),
    formatMessage(createRevertMessage(`checkpoint-kind.${getCheckpointKind(checkpoint)}`), language),
    formatMessage(createRevertMessage('revert.files', { count: checkpoint.files }), language),
    toSingleLine(checkpoint.summary, 80),
  ])
}
