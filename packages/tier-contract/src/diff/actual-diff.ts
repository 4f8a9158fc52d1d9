import type { FileChange, ToolCallContext } from '@dsh-belay/core-engine/api'
import { describePath, formatCount } from '@dsh-belay/core-engine/internal'
import pMap from 'p-map'
import { ContentReader, createBufferContent, type FileContent, getContentKey } from './content.ts'
import { type ChangeSet, type FileDelta, mayCopySecrets } from './patch.ts'
import { MAX_DIFF_FILES, type PredictedDiff } from './predicted-diff.ts'

/** Reading from the checkpoint may spawn git, so the number of concurrent reads is limited. */
const READ_CONCURRENCY = 8

/** Whether the files on disk match the predicted `deltas`, and `changes` includes no other file. */
export function matchesPrediction({ deltas, exact }: PredictedDiff, changes: readonly FileChange[]): boolean {
  const predictedPaths = new Set(deltas.map((delta) => delta.path))
  if (!exact || !changes.every((change) => predictedPaths.has(change.path))) return false
  const reader = new ContentReader()
  return deltas.every(({ path, after }) => isSameContent(after, reader.readContent(path)))
}

function isSameContent(expected: FileContent | undefined, actual: FileContent | undefined): boolean {
  const isUnread = expected?.kind === 'large' || actual?.kind === 'large'
  return isUnread ? expected?.bytes === actual?.bytes : getContentKey(expected) === getContentKey(actual)
}

/** Reads the files that `call` is about to write. Afterwards, the content of a clean file would have to come from git. */
export function readWriteTargets({ effects }: ToolCallContext): Map<string, FileContent | undefined> {
  const reader = new ContentReader()
  const paths = effects.flatMap((effect) =>
    effect.kind === 'write' && effect.on === undefined && effect.target.kind === 'path' ? effect.target.path : [],
  )
  try {
    return new Map(paths.slice(0, MAX_DIFF_FILES).map((path) => [path, reader.readContent(path)]))
  } catch {
    return new Map()
  }
}

/** Computes the actual diff of `call` by comparing `originals`, or else the checkpoint, with the files on disk. */
export async function computeActualDiff(
  call: ToolCallContext,
  changes: readonly FileChange[],
  originals?: ReadonlyMap<string, FileContent | undefined>,
): Promise<ChangeSet> {
  const reader = new ContentReader()
  const deltas: FileDelta[] = []
  const notes =
    changes.length > MAX_DIFF_FILES ? [`${formatCount(changes.length - MAX_DIFF_FILES, 'more file')} changed`] : []
  const diffFile = async ({ path, kind, before: readOriginal }: FileChange): Promise<FileDelta | string> => {
    const name = describePath(path, call.session.places)
    const after = reader.readContent(path)
    if (kind === 'created') return after ? { path, after } : `${name}: created and removed again`
    if (after?.kind === 'large') return `${name}: large file, changed to ${formatCount(after.bytes, 'byte')}`
    const original = originals?.get(path)
    const bytes = original?.kind === 'text' ? Buffer.from(original.text) : await readOriginal()
    if (!bytes) return `${name}: ${kind}, and no checkpoint has its previous content`
    const before = createBufferContent(bytes, after?.mode)
    return getContentKey(before) === getContentKey(after) ? `${name}: permissions changed` : { path, before, after }
  }
  for (const result of await pMap(changes.slice(0, MAX_DIFF_FILES), diffFile, { concurrency: READ_CONCURRENCY })) {
    if (typeof result === 'string') notes.push(result)
    else deltas.push(result)
  }
  return { deltas, notes, withheld: mayCopySecrets(call) }
}
