import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { isWithin, resolveRealPath, sha256, UsageError } from '@dsh-belay/core-engine/internal'
import type { Case } from '../case/case.ts'
import { signEnvelope } from '../case/envelope.ts'
import { createSubject, toStatement, type Verdict } from '../case/statements.ts'
import { BLOBS_DIRECTORY, LOG_FILE, listBlobDigests, MANIFEST_FILE, SUMMARY_FILE } from './layout.ts'
import { renderSummary } from './summary.ts'

export interface ExportedCase {
  /** The directory that was written. */
  delivery: string
  verdict: Verdict
  reason: string
}

/** Exports the current state of the case, regardless of its verdict. The output directory is created atomically. */
export async function exportCase(proofCase: Case, outputDirectory?: string): Promise<ExportedCase> {
  const state = await proofCase.getState()
  const covers = state.head
  const delivery = resolveRealPath(outputDirectory ?? `${proofCase.directory}-delivery-${covers.length}`)
  if (existsSync(delivery)) throw new UsageError(`${delivery} already exists`)
  if (isWithin(delivery, proofCase.paths.workspace)) {
    throw new UsageError(`${delivery} is inside the workspace, where it would count as a change without a receipt`)
  }
  mkdirSync(dirname(delivery), { recursive: true })
  const tempDirectory = mkdtempSync(`${delivery}.partial-`)
  try {
    const writeDeliveryFile = (name: string, content: string | Buffer) => {
      mkdirSync(dirname(join(tempDirectory, name)), { recursive: true })
      writeFileSync(join(tempDirectory, name), content)
      return createSubject(name, sha256(content))
    }
    const subjects = [
      writeDeliveryFile(LOG_FILE, `${proofCase.readLines(0, covers.length).join('\n')}\n`),
      writeDeliveryFile(SUMMARY_FILE, renderSummary(state)),
      ...listBlobDigests(state).map((digest) =>
        writeDeliveryFile(`${BLOBS_DIRECTORY}/${digest}`, proofCase.getBlob(digest)),
      ),
    ]
    writeDeliveryFile(
      MANIFEST_FILE,
      `${signEnvelope(toStatement('manifest', subjects, { covers }), proofCase.recorderKey)}\n`,
    )
    renameSync(tempDirectory, delivery)
  } finally {
    rmSync(tempDirectory, { recursive: true, force: true })
  }
  return { delivery, ...state.outcome }
}
