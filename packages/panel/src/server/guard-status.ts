import type { Belay } from '@dsh-belay/core-engine/api'
import type { GuardStatus } from '../protocol.ts'

/** Without this plugin, no destructive call is blocked. */
const REQUIRED_GATE = 'causal-gate'
/** These gates are expected only if the profile has their row. */
const OPTIONAL_GATES = ['strict-gate', 'tier-contract']

/** A plugin's status section exists exactly while the plugin runs. `rowIds` includes failed and disabled rows. */
export function getGuardStatus(
  { mode, status }: Pick<Belay, 'mode' | 'status'>,
  rowIds: readonly string[],
): GuardStatus {
  const expectedGates = [REQUIRED_GATE, ...OPTIONAL_GATES.filter((gate) => rowIds.includes(`belay-${gate}`))]
  return { mode, inactiveGates: expectedGates.filter((gate) => !status.sections.some(({ id }) => id === gate)) }
}
