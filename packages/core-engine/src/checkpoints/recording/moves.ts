import { posix } from 'node:path'
import type { TrackedFile } from '../snapshot/file-tree.ts'
import type { FileDifference } from '../snapshot/workspace-tracker.ts'

/** Strongest evidence first. A rename preserves the birth time, and a move to another directory the name. */
const MOVE_KEYS: ((path: string, file: TrackedFile) => string)[] = [
  (path, { id, birthtimeMs }) => `${id} ${birthtimeMs} ${posix.basename(path)}`,
  (_, { id, birthtimeMs }) => `${id} ${birthtimeMs}`,
  (path, { id }) => `${id} ${posix.basename(path)}`,
  (_, { id }) => id,
]

/** Maps each change whose old content moved to the change that received it. A destination has at most one source. */
export function matchMoves(changes: readonly FileDifference[]): Map<FileDifference, FileDifference> {
  const contentChanges = changes.filter(({ before, after }) => before?.id !== after?.id)
  const sources = new Set(contentChanges.filter(({ before }) => before?.bytes))
  const destinations = new Set(contentChanges.filter(({ after }) => after?.bytes))
  const destinationBySource = new Map<FileDifference, FileDifference>()
  for (const getKey of sources.size > 0 && destinations.size > 0 ? MOVE_KEYS : []) {
    const destinationsByKey = Map.groupBy(destinations, ({ path, after }) => after && getKey(path, after))
    for (const source of sources) {
      const destination = destinationsByKey.get(source.before && getKey(source.path, source.before))?.pop()
      if (!destination) continue
      destinationBySource.set(source, destination)
      sources.delete(source)
      destinations.delete(destination)
    }
  }
  return destinationBySource
}
