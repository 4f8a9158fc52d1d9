import { formatMessage } from '../messages/catalog.ts'
import type { AttentionItem, ReportSource } from '../model/report.ts'
import { toRelativePath } from '../paths/paths.ts'
import type { Storage } from '../storage/storage.ts'
import { toSingleLine } from '../util/text.ts'
import { createLossMessage } from './messages.ts'
import { computeNetChanges } from './net-changes.ts'
import { listDisplayPaths } from './recording/notices.ts'
import { filterChangesInEffect } from './revert/selection.ts'
import { CheckpointStore } from './store/checkpoint-store.ts'
import { listChanges } from './store/manifest.ts'

/** Reports the changed files, the losses that are not restored, and the command that rewinds the period. */
export function createHistoryReportSource(storage: Storage): ReportSource {
  const store = new CheckpointStore(storage)
  return async ({ workspace, sessionIds, since, until, includeDiffs, omitFiles, fileFilter }) => {
    const clauses = `state IN ('settled', 'undone') AND at BETWEEN ? AND ? ${omitFiles ? "AND loss = 'unsaved'" : ''}
      AND session IN (SELECT value FROM json_each(?)) ORDER BY seq`
    const sources = store.queryCheckpoints(clauses, since, until, JSON.stringify(sessionIds)).map((checkpoint) => {
      const manifest = store.readManifest(checkpoint)
      return { checkpoint, manifest, changes: filterChangesInEffect(store, manifest) }
    })
    const losses = sources.flatMap(({ checkpoint, manifest, changes }): (AttentionItem & { at: number }) | never[] => {
      const names = listChanges(changes).flatMap((change) =>
        change.loss !== 'unsaved' ? [] : 'path' in change ? change.path : change.name || `git's ${change.type}`,
      )
      if (names.length === 0) return []
      const text = createLossMessage('loss.report', {
        names: listDisplayPaths(workspace, names),
        summary: toSingleLine(checkpoint.summary, 80),
      })
      return {
        kind: 'loss',
        at: checkpoint.at,
        text,
        command: `belay undo ${checkpoint.id}`,
        links: [{ section: 'core-engine', pane: 'checkpoints', action: 'undo', itemId: checkpoint.id }],
        failsRun: manifest.hasUnexpectedLoss,
      }
    })
    const agentSources = sources.filter(({ checkpoint }) => checkpoint.rootSession && !omitFiles)
    const files = await computeNetChanges(
      store,
      agentSources
        .flatMap(({ changes }) => changes.files)
        .filter(({ path }) => fileFilter?.(toRelativePath(workspace, path)) ?? true),
      { workspace, includeDiffs },
    )
    const [session, ...otherSessions] = new Set(agentSources.map(({ checkpoint }) => checkpoint.rootSession))
    const isWholeSession =
      otherSessions.length === 0 &&
      !store.queryCheckpoints('root_session = ? AND at < ? LIMIT 1', session ?? '', since)[0]
    const value = `belay rewind ${isWholeSession ? `--session ${session}` : `--since ${new Date(since).toISOString()}`}`
    const events = losses.map(({ at, text }) => ({ at, text: formatMessage(text), severity: 'danger' as const }))
    return {
      attention: losses.map(({ at: _at, ...item }) => item),
      events,
      files,
      facts: files.length > 0 ? [{ label: createLossMessage('loss.rewind'), value }] : [],
    }
  }
}
