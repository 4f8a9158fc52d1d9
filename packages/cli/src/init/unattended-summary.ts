import { formatCount } from '@dsh-belay/core-engine/internal'
import type { PatchFile } from '../profile/patch-file.ts'

/** Describes the limits and the notification targets that apply in a profile once `patch` is saved. */
export function describeUnattendedSettings(patch: PatchFile, homePatch: PatchFile): string[] {
  const readSetting = (row: string, key: string) => (homePatch.hasConfig(row) ? homePatch : patch).get(row, key)
  const { minutes } = Object(readSetting('belay-core-engine', 'limits'))
  const { session: budget } = Object(readSetting('belay-quota-nexus', 'budgets'))
  const currency = readSetting('belay-quota-nexus', 'currency') ?? 'USD'
  const targetCount = [readSetting('belay-core-engine', 'notify') ?? []].flat().length
  return [
    minutes ? `A turn stops after ${minutes} minutes (limits.minutes).` : 'No time limit is set (limits.minutes).',
    budget
      ? `A session stops at ${budget} ${currency}. To change that, run: belay quota budget --session N`
      : 'The config sets no session budget. To set one, run: belay quota budget --session N',
    targetCount > 0
      ? `Notifications go to ${formatCount(targetCount, 'target')}. To test them, run: belay doctor --notify`
      : `No notification target is set, so nothing will reach you during a run. Add \`notify\` to belay-core-engine in ${patch.path}`,
  ]
}
