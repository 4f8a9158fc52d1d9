import { formatList, sha256 } from '@dsh-belay/core-engine/internal'
import type { Case } from './case.ts'
import { hashFileState, readFileState, tryHashFile, writeFileState } from './file-state.ts'
import { applySteps, listStepPaths, parsePatchSteps } from './patch-request.ts'
import type { CaseState } from './replay.ts'
import { listChangedPaths } from './repository.ts'
import type { SignedChange } from './statements.ts'

/**
 * Signs an authorization, writes the files, then signs the receipt. If a step fails or the process exits in between,
 * the files are restored.
 */
export async function applyPatch(proofCase: Case, args: unknown, session: string): Promise<SignedChange[]> {
  const { workspace } = proofCase.paths
  const steps = parsePatchSteps(args, workspace)
  const paths = listStepPaths(steps)
  const bytes = Buffer.byteLength(JSON.stringify(steps))
  const assertInScope = (state: CaseState, timestamp: number) => {
    const changes = paths.map((path) => ({ path }))
    const violation = state.scope.findPatchViolation({ at: timestamp, bytes, changes }, state.patchCount)
    if (violation) throw new Error(violation)
  }
  await rollBackInterrupted(proofCase)
  assertInScope(await proofCase.getState(), Date.now())
  const modifiedPaths = await listChangedPaths(workspace, proofCase.order.base, paths)

  const { authorization, changes } = await proofCase.withWriteLock((state) => {
    const timestamp = Date.now()
    assertInScope(state, timestamp)
    if (state.pendingPatch) throw new Error('another patch is being applied; try again')
    const before = new Map(paths.map((path) => [path, readFileState(workspace, path)]))
    const drifted = paths.filter((path) => {
      const recordedChange = state.changes.get(path)
      return recordedChange ? recordedChange.after !== hashFileState(before.get(path)) : modifiedPaths.includes(path)
    })
    if (drifted.length > 0)
      throw new Error(
        `${formatList(drifted)} changed without a receipt; the user must restore the recorded content first`,
      )
    const after = applySteps(steps, before)
    const changes = paths.map((path) => {
      const [oldFile, newFile] = [before.get(path), after.get(path)]
      for (const file of [oldFile, newFile]) if (file) proofCase.putBlob(file.content)
      return {
        path,
        before: hashFileState(oldFile),
        after: hashFileState(newFile),
        executable: (oldFile ?? newFile)?.executable ?? false,
      }
    })
    const fields = { at: timestamp, session, arguments: sha256(JSON.stringify(args)), bytes, changes }
    return { authorization: proofCase.append('authorization', fields), changes }
  })

  try {
    await proofCase.withWriteLock((state) => {
      if (state.pendingPatch?.digest !== authorization) throw new Error('another process withdrew the patch; try again')
      for (const change of changes) {
        if (tryHashFile(workspace, change.path) !== change.before)
          throw new Error(`${change.path} changed while the patch was applied`)
        writeBlobToWorkspace(proofCase, change, change.after)
      }
      proofCase.append('receipt', { at: Date.now(), authorization, applied: true })
    })
  } catch (error) {
    await rollBackInterrupted(proofCase)
    throw error
  }
  return changes
}

/** Rolls back a patch that has an authorization but no receipt. Skips files that were modified after the patch. */
export async function rollBackInterrupted(proofCase: Case): Promise<void> {
  if (!(await proofCase.getState()).pendingPatch) return
  await proofCase.withWriteLock(({ pendingPatch: open }) => {
    if (!open) return
    for (const change of open.authorization.changes) {
      if (tryHashFile(proofCase.paths.workspace, change.path) === change.after)
        writeBlobToWorkspace(proofCase, change, change.before)
    }
    proofCase.append('receipt', { at: Date.now(), authorization: open.digest, applied: false })
  })
}

function writeBlobToWorkspace(proofCase: Case, { path, executable }: SignedChange, digest: string | null): void {
  writeFileState(
    proofCase.paths.workspace,
    path,
    digest === null ? undefined : { content: proofCase.getBlob(digest), executable },
  )
}
