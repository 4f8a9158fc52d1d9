import { diffLines } from 'diff/lib/diff/line.js'
import { createTwoFilesPatch, FILE_HEADERS_ONLY } from 'diff/lib/patch/create.js'
import type { ReportFile } from '../model/report.ts'
import { toRelativePath } from '../paths/paths.ts'
import { getGitMode } from '../workspace/scan/file-version.ts'
import { findBaseVersion } from './revert/file-plan.ts'
import { MAX_MERGED_BYTES } from './revert/merge-lines.ts'
import { groupChronologically } from './revert/plan.ts'
import { createEmptyPlan } from './revert/plan-revert.ts'
import type { CheckpointStore } from './store/checkpoint-store.ts'
import { type FileEntry, getChangeKind, type StoredFileVersion } from './store/manifest.ts'
import { readStoredVersions } from './store/stored-files.ts'

const DIFF_TIMEOUT_MS = 2000
const FILES_PER_BATCH = 200

/** Returns the net change of each file in `entries`, without build output and without other writers' edits in between. */
export async function computeNetChanges(
  store: CheckpointStore,
  entries: readonly FileEntry[],
  { workspace, includeDiffs }: { workspace: string; includeDiffs: boolean },
): Promise<ReportFile[]> {
  const plan = createEmptyPlan()
  const netChanges: Pick<FileEntry, 'path' | 'before' | 'after'>[] = []
  const sourceEntries = entries.filter(({ category }) => category !== 'git' && category !== 'output')
  for (const [path, changes] of groupChronologically(sourceEntries, (entry) => entry.path)) {
    const [before, after] = [await findBaseVersion({ store, plan }, changes), changes.at(-1)?.after]
    if (before?.id !== after?.id || before?.mode !== after?.mode) netChanges.push({ path, before, after })
  }
  netChanges.sort((a, b) => (a.path < b.path ? -1 : 1))
  const files: ReportFile[] = []
  for (let start = 0; start < netChanges.length; start += FILES_PER_BATCH) {
    const batch = netChanges.slice(start, start + FILES_PER_BATCH)
    const versions = batch.flatMap(({ before, after }) => [before ?? [], after ?? []].flat())
    const contents = await readStoredVersions(
      store,
      versions.filter(({ bytes }) => bytes <= MAX_MERGED_BYTES),
    )
    const readText = (version: StoredFileVersion | undefined) => {
      const content = version ? (plan.mergedContents.get(version.id) ?? contents.get(version)) : Buffer.alloc(0)
      return content?.includes(0) ? undefined : content?.toString()
    }
    for (const change of batch) {
      const path = toRelativePath(workspace, change.path)
      const texts = [readText(change.before), readText(change.after)] as const
      const parts =
        texts[0] === undefined || texts[1] === undefined
          ? undefined
          : diffLines(texts[0], texts[1], { timeout: DIFF_TIMEOUT_MS })
      const countLines = (side: 'added' | 'removed') =>
        parts?.reduce((sum, part) => sum + (part[side] ? part.count : 0), 0)
      const diff = includeDiffs ? formatFileDiff({ ...change, path }, parts ? texts : []) : undefined
      files.push({
        path,
        kind: getChangeKind(change),
        addedLines: countLines('added'),
        removedLines: countLines('removed'),
        diff,
      })
    }
  }
  return files
}

/** Formats a diff as git does, so that `git apply` accepts it. `texts` is empty if the content is not comparable. */
function formatFileDiff(
  { path, before, after }: Pick<FileEntry, 'path' | 'before' | 'after'>,
  [oldText, newText]: readonly (string | undefined)[],
): string {
  const [oldName, newName] = [before ? `a/${path}` : '/dev/null', after ? `b/${path}` : '/dev/null']
  const [oldMode, newMode] = [before, after].map((version) => version && getGitMode(version).toString(8))
  const modeLines = !oldMode
    ? `new file mode ${newMode}\n`
    : !newMode
      ? `deleted file mode ${oldMode}\n`
      : `old mode ${oldMode}\nnew mode ${newMode}\n`
  const header = `diff --git a/${path} b/${path}\n${oldMode === newMode ? '' : modeLines}`
  if (oldText === undefined || newText === undefined) return `${header}Binary files ${oldName} and ${newName} differ\n`
  if (oldText === newText) return header
  return (
    header +
    createTwoFilesPatch(oldName, newName, oldText, newText, undefined, undefined, {
      context: 3,
      headerOptions: FILE_HEADERS_ONLY,
    })
  )
}
