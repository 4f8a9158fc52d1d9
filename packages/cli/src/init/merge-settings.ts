import { isDeepStrictEqual } from 'node:util'
import type { PatchFile } from '../profile/patch-file.ts'
import type { Setting } from './presets.ts'

export interface MergeResult {
  set: Setting[]
  unset: Setting[]
  /** Preset settings that the user's config overrides; `by` is the path of that file. */
  overruled: (Setting & { by: string })[]
  /** Settings in the file that the preset manages. */
  owned: Setting[]
}

interface PatchLayers {
  patch: PatchFile
  /** Applies after `patch`. Never edited, because other profiles share it. */
  homePatch: PatchFile
}

/** Edits `patch` in memory, replacing the `previous` preset's settings with the `requested` ones. */
export function mergeSettings(
  { patch, homePatch }: PatchLayers,
  previous: readonly Setting[],
  requested: readonly Setting[],
): MergeResult {
  const isSetIn = (file: PatchFile, { row, key, value }: Setting) => isDeepStrictEqual(file.get(row, key), value)
  const merge: MergeResult = { set: [], unset: [], overruled: [], owned: [] }
  // A setting that the user has changed since is no longer managed.
  for (const setting of previous.filter((setting) => isSetIn(patch, setting))) {
    if (requested.some((other) => isDeepStrictEqual(other, setting))) merge.owned.push(setting)
    else {
      patch.delete(setting.row, setting.key)
      merge.unset.push(setting)
    }
  }
  for (const setting of requested) {
    const effectiveFile = homePatch.hasConfig(setting.row) ? homePatch : patch
    if (isSetIn(effectiveFile, setting)) continue
    if (effectiveFile === patch && patch.get(setting.row, setting.key) === undefined) {
      patch.set(setting.row, setting.key, setting.value)
      merge.set.push(setting)
      merge.owned.push(setting)
    } else merge.overruled.push({ ...setting, by: effectiveFile.path })
  }
  return merge
}
