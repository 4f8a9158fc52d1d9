import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { readFileState, writeFileState } from '../case/file-state.ts'
import { listTreeEntries, readTreeContents } from '../case/repository.ts'
import type { SignedChange, WorkOrder } from '../case/statements.ts'

const SYMLINK_MODE = '120000'
const EXECUTABLE_MODE = '100755'

/** The work to test, from a case or from a delivery. */
export interface Candidate {
  /** A repository that has the base commit and the directories to mount. */
  workspace: string
  order: WorkOrder
  changes: readonly SignedChange[]
  getBlob(digest: string): Buffer
}

/** Writes the base commit plus `changes` to the empty `outputDirectory`. Reads nothing from the working tree. */
export async function buildCandidate(
  { workspace, order, changes, getBlob }: Candidate,
  outputDirectory: string,
): Promise<void> {
  const tree = await listTreeEntries(workspace, order.base)
  // Create symlinks last, so that no file is written through one.
  tree.sort((a, b) => Number(a.mode === SYMLINK_MODE) - Number(b.mode === SYMLINK_MODE))
  for await (const [{ path, mode }, content] of readTreeContents(workspace, tree)) {
    if (/(?:^|\/)\.\.(?:\/|$)/.test(path)) throw new Error(`the base commit holds the escaping path ${path}`)
    mkdirSync(dirname(`${outputDirectory}/${path}`), { recursive: true })
    if (mode === SYMLINK_MODE) symlinkSync(content, `${outputDirectory}/${path}`)
    else
      writeFileSync(`${outputDirectory}/${path}`, content, {
        mode: mode === EXECUTABLE_MODE ? 0o755 : 0o644,
        flag: 'wx',
      })
  }
  // Apply deletions first, because a directory may replace a file.
  for (const { path, before, after, executable } of changes.toSorted((a, b) => Number(!!a.after) - Number(!!b.after))) {
    if (
      normalizeLineEndings(readFileState(outputDirectory, path)?.content) !==
      normalizeLineEndings(before === null ? undefined : getBlob(before))
    ) {
      throw new Error(`the first receipt for ${path} does not start from the base commit`)
    }
    writeFileState(outputDirectory, path, after === null ? undefined : { content: getBlob(after), executable })
  }
}

/** Converts CRLF to LF, because a checkout may have CRLF where the blob has LF. */
function normalizeLineEndings(content: Buffer | undefined): string | undefined {
  return content?.toString('latin1').replaceAll('\r\n', '\n')
}
