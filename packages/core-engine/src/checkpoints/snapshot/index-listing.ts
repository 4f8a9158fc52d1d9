import { constants } from 'node:fs'
import { resolvePath, toRelativePath } from '../../paths/paths.ts'
import { MIN_FILES_FOR_GIT_DIFF, type Repository } from '../../workspace/git/repository.ts'
import { runGit } from '../../workspace/git/run-git.ts'
import { decodePath, toPathBytes } from '../../workspace/path-bytes.ts'
import type { GitEntry } from '../store/manifest.ts'

/** Returns the output of `git ls-files -z --stage`. Git runs only for a large, conflicted or sparse index. */
export async function readIndexListing(repository: Repository): Promise<Buffer> {
  const { root } = repository
  const { entries } = await repository.readIndex()
  const isPlain =
    entries.size < MIN_FILES_FOR_GIT_DIFF &&
    entries.values().every((entry) => entry && entry.mode !== constants.S_IFDIR)
  if (!isPlain) return runGit(root, ['ls-files', '-z', '--stage'])
  const records = [...entries].map(
    ([path, entry]) => `${entry?.mode.toString(8)} ${entry?.id} 0\t${toRelativePath(root, path)}\0`,
  )
  return toPathBytes(records.join(''))
}

/** Yields each Latin-1 name with its `index` value. Git sorts the names bytewise, so their Latin-1 forms ascend. */
function* iterateListing(listing: Buffer | undefined): Generator<{ name: string; value: string }, undefined> {
  const text = listing?.toString('latin1') ?? ''
  let record: { name: string; value: string } | undefined
  for (let start = 0; start < text.length;) {
    const [tabIndex, end] = [text.indexOf('\t', start), text.indexOf('\0', start)]
    const [value, name] = [text.slice(start, tabIndex), text.slice(tabIndex + 1, end)]
    start = end + 1
    if (record?.name === name) record.value += `\n${value}`
    else {
      if (record) yield record
      record = { name, value }
    }
  }
  if (record) yield record
}

const toAbsolutePath = (root: string, name: string) => resolvePath(root, `./${decodePath(Buffer.from(name, 'latin1'))}`)

/** Maps each of the absolute `paths` that is in the index to its `index` value. */
export async function readIndexValues(repository: Repository, paths: Iterable<string>): Promise<Map<string, string>> {
  const pathByName = new Map(
    [...paths].map((path) => [toPathBytes(toRelativePath(repository.root, path)).toString('latin1'), path]),
  )
  const values = new Map<string, string>()
  for (const { name, value } of iterateListing(await readIndexListing(repository))) {
    const path = pathByName.get(name)
    if (path !== undefined) values.set(path, value)
  }
  return values
}

export function diffIndexListings(
  root: string,
  oldListing: Buffer,
  newListing: Buffer | undefined,
): Pick<GitEntry, 'type' | 'name' | 'before' | 'after'>[] {
  const [oldRecords, newRecords] = [iterateListing(oldListing), iterateListing(newListing)]
  let [oldRecord, newRecord] = [oldRecords.next().value, newRecords.next().value]
  const differences = []
  while (oldRecord || newRecord) {
    const { name = '' } = (oldRecord && (!newRecord || oldRecord.name <= newRecord.name) ? oldRecord : newRecord) ?? {}
    const before = oldRecord?.name === name ? oldRecord.value : null
    const after = newRecord?.name === name ? newRecord.value : null
    if (before !== after) differences.push({ type: 'index' as const, name: toAbsolutePath(root, name), before, after })
    if (before !== null) oldRecord = oldRecords.next().value
    if (after !== null) newRecord = newRecords.next().value
  }
  return differences
}
