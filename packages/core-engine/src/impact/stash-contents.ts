import type { AffectedItem } from '../model/impact.ts'
import type { Repository } from '../workspace/git/repository.ts'
import { readGitLines } from '../workspace/git/run-git.ts'
import { scanWorkspace } from '../workspace/scan/workspace-scanner.ts'
import type { ImpactContext } from './impact-context.ts'
import { getProvenanceTracker } from './provenance.ts'

/** Each inspected stash costs one git process. */
const MAX_INSPECTED_STASHES = 5

/** Omits stashes that are already applied, and marks those that contain only the session's work as `session-made`. */
export async function inspectStashes(
  items: AffectedItem[],
  repository: Repository,
  context: ImpactContext,
): Promise<AffectedItem[]> {
  if (items.length > MAX_INSPECTED_STASHES) return items
  const { session, signal } = context
  const inspectedItems: AffectedItem[] = []
  for (const item of items) {
    const blobs = await listStashBlobs(item.fingerprint, repository, signal)
    const { files } = await scanWorkspace({ explicitPaths: blobs.map(({ path }) => path) }, session.places, signal)
    const stashOnlyBlobs = blobs.filter(({ path, id }) => files.get(path)?.id !== id)
    if (
      stashOnlyBlobs.some(({ path, id }) => !getProvenanceTracker(session).isSessionContent(path, id)) ||
      blobs.length === 0
    )
      inspectedItems.push(item)
    else if (stashOnlyBlobs.length > 0) inspectedItems.push({ ...item, standing: 'session-made' })
  }
  return inspectedItems
}

/** Lists the blobs that `stash` changes in the working tree, the index and (third parent) the untracked files. */
export async function listStashBlobs(stash: string, repository: Repository, signal?: AbortSignal) {
  const diffOptions = ['--raw', '-z', '--no-abbrev', '--no-renames', '--root', '--diff-merges=first-parent']
  const logOptions = ['--format=', '--no-show-signature', '--no-walk', '--ignore-missing']
  const commits = [stash, `${stash}^2`, `${stash}^3`]
  const fields = await readGitLines(repository.root, ['log', ...diffOptions, ...logOptions, ...commits, '--'], {
    signal,
  })
  return fields.flatMap((field, index) => {
    const id = index % 2 === 0 ? field.split(' ')[3] : undefined
    return id && /[^0]/.test(id) ? { id, path: repository.toAbsolutePath(fields[index + 1] ?? '') } : []
  })
}
