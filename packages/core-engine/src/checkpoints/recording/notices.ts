import { formatMessage, formatNotice, limitList } from '../../messages/catalog.ts'
import type { MessageText } from '../../model/message.ts'
import { toRelativePath } from '../../paths/paths.ts'
import { toSingleLine } from '../../util/text.ts'
import { createLossMessage } from '../messages.ts'
import type { SnapshotLimits } from '../snapshot/file-capture.ts'
import type { Actor, Loss } from './actor.ts'

const MAX_PATH_CHARS = 120

/** Returns the distinct `paths`, relative to `workspace`, as a list parameter of a message. */
export function listDisplayPaths(workspace: string, paths: readonly string[]): readonly MessageText[] {
  return limitList(
    [...new Set(paths)].sort().map((path) => toSingleLine(toRelativePath(workspace, path), MAX_PATH_CHARS)),
  )
}

export function formatPaths(workspace: string, paths: readonly string[]): string {
  return formatMessage(listDisplayPaths(workspace, paths))
}

/** The user has already seen a `predicted` loss in the prompt if `isApproved`. */
export function formatLossNotices({ kind, header, losses }: Actor, isApproved: boolean): string[] {
  const { id, workspace } = header
  const command = toSingleLine(header.summary, 80)
  const formatNames = (items: readonly Loss[]) =>
    formatPaths(
      workspace,
      items.map(({ name }) => name),
    )
  const createParameters = (items: readonly Loss[]) => {
    const uncovered = items.filter(({ isCovered }) => !isCovered)
    const coverage = uncovered.length === 0 ? 'all' : uncovered.length < items.length ? 'partial' : 'none'
    const hint = createLossMessage(`undo-hint.${coverage}`, { id, names: formatNames(uncovered) })
    return { command, names: formatNames(items), hint }
  }
  const { replaced, predicted = [], unexpected = [], ambiguous } = Object.groupBy(losses, ({ cause }) => cause)
  const destroyed = isApproved ? unexpected : [...predicted, ...unexpected]
  const period = kind === 'unknown' ? 'idle' : 'call'
  return [
    replaced && formatNotice(createLossMessage('replaced-unsaved.reason', createParameters(replaced))),
    destroyed.length > 0 &&
      formatNotice(createLossMessage(`work-destroyed.reason-${period}`, createParameters(destroyed))),
    ambiguous && formatNotice(createLossMessage('work-destroyed.reason-ambiguous', createParameters(ambiguous))),
  ].filter((notice) => typeof notice === 'string')
}

export function formatLimits({ maxFileBytes, maxFiles, maxBytes }: SnapshotLimits): string {
  return formatMessage(
    createLossMessage('checkpoint-limits.exceeded', {
      fileMegabytes: maxFileBytes / 2 ** 20,
      fileCount: maxFiles,
      totalMegabytes: maxBytes / 2 ** 20,
    }),
  )
}

export function formatUncoveredNotice(workspace: string, paths: readonly string[], limits: SnapshotLimits): string {
  return formatNotice(
    createLossMessage('not-covered.reason-notice', {
      names: formatPaths(workspace, paths),
      limits: formatLimits(limits),
    }),
  )
}
