import type { CaseState } from '../case/replay.ts'

export const LOG_FILE = 'log.jsonl'
export const SUMMARY_FILE = 'summary.html'
export const MANIFEST_FILE = 'manifest.dsse.json'
export const ACCEPTANCE_FILE = 'acceptance.dsse.json'
export const BLOBS_DIRECTORY = 'blobs'

/** Lists the blobs of a delivery: the initial and final content of each changed file, without intermediate versions. */
export function listBlobDigests(state: CaseState): string[] {
  return [...new Set(state.netChanges.flatMap(({ before, after }) => [before ?? [], after ?? []].flat()))].sort()
}
