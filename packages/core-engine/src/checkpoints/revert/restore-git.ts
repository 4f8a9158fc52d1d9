import { toRelativePath } from '../../paths/paths.ts'
import { listStashes } from '../../workspace/git/refs.ts'
import { Repository } from '../../workspace/git/repository.ts'
import { runGit } from '../../workspace/git/run-git.ts'
import type { BlobStore } from '../store/blob-store.ts'
import { type GitEntry, listIndexBlobIds } from '../store/manifest.ts'
import { formatRevertText } from './messages.ts'

const REFLOG_MESSAGE = 'belay undo'

/** Sets each of `steps` to its `after`. An interruption never leaves HEAD on a deleted branch, or drops a stash. */
export async function restoreGitState(root: string, steps: readonly GitEntry[], blobs: BlobStore): Promise<void> {
  const repository = Repository.openAtRoot(root)
  if (!repository) throw new Error(formatRevertText('conflict.not-repository'))
  const { ref = [], head = [], stash = [], index = [] } = Object.groupBy(steps, ({ type }) => type)
  if (index.length > 0) await restoreIndex(repository, index, blobs)
  const updateRefs = async (commands: string[]) => {
    if (commands.length > 0)
      await runGit(root, ['update-ref', '--no-deref', '-m', REFLOG_MESSAGE, '--stdin'], { input: commands.join('') })
  }
  if (stash.some(({ after }) => !after)) await updateRefs(['delete refs/stash\n'])
  const [deletedRefs, updatedRefs] = [ref.filter(({ after }) => !after), ref.filter(({ after }) => after)]
  // `refs/heads/a/b` must be gone before `refs/heads/a` can exist, and the reverse.
  const isInTheWay = ({ name }: GitEntry) =>
    updatedRefs.some((other) => `${name}/`.startsWith(`${other.name}/`) || other.name.startsWith(`${name}/`))
  await updateRefs(deletedRefs.filter(isInTheWay).map(({ name }) => `delete ${name}\n`))
  await updateRefs(updatedRefs.map(({ name, after }) => `update ${name} ${after}\n`))
  for (const { after } of head) {
    if (after?.startsWith('refs/')) await runGit(root, ['symbolic-ref', '-m', REFLOG_MESSAGE, 'HEAD', after])
    else await updateRefs([`update HEAD ${after}\n`])
  }
  await updateRefs(deletedRefs.map(({ name }) => `delete ${name}\n`))
  for (const { after } of stash) if (after) await restoreStashes(repository, after.split('\n'))
}

/** `lines` are oldest first. Pushes the missing entries before it deletes the surplus ones. */
async function restoreStashes(repository: Repository, lines: readonly string[]): Promise<void> {
  const { root } = repository
  const current = (await listStashes(repository)).toReversed()
  let matchedCount = 0
  const surplusIndexes = current.flatMap(({ id }, index) => {
    if (!lines[matchedCount]?.startsWith(id)) return index
    matchedCount++
    return []
  })
  for (const line of lines.slice(matchedCount)) {
    const [id = '', ...words] = line.split(' ')
    await runGit(root, ['update-ref', '--create-reflog', '-m', words.join(' ') || REFLOG_MESSAGE, 'refs/stash', id])
  }
  const newestIndex = current.length + lines.length - matchedCount - 1
  for (const index of surplusIndexes)
    await runGit(root, ['reflog', 'delete', '--updateref', '--rewrite', `refs/stash@{${newestIndex - index}}`])
}

async function restoreIndex(repository: Repository, steps: readonly GitEntry[], blobs: BlobStore): Promise<void> {
  const { root } = repository
  const storedIds = steps.flatMap(({ after }) => listIndexBlobIds(after)).filter((id) => blobs.hasBlob(id))
  for (const id of await repository.findMissingObjects(storedIds))
    await runGit(root, ['hash-object', '-w', '--no-filters', '--stdin'], { input: blobs.readBlob(id) ?? '' })
  const removal = `0 ${'0'.repeat(repository.hash === 'sha1' ? 40 : 64)}`
  const records = steps.flatMap(({ name, after }) =>
    [removal, ...(after?.split('\n') ?? [])].map((line) => `${line}\t${toRelativePath(root, name)}\0`),
  )
  await runGit(root, ['update-index', '--add', '--replace', '-z', '--index-info'], {
    input: records.join(''),
    settings: await repository.getFilterOverrides(),
  })
}
