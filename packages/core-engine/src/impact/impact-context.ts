import type { Effect } from '../model/effect.ts'
import type { AffectedItem } from '../model/impact.ts'
import type { Session } from '../model/session.ts'
import { wasRead } from '../workspace/scan/file-version.ts'
import type { ScannedFile, WorkspaceSnapshot } from '../workspace/scan/workspace-snapshot.ts'
import { getRecoveryStatus } from './recovery-status.ts'

/** The inputs of one impact assessment. */
export interface ImpactContext {
  effects: readonly Effect[]
  session: Session
  signal: AbortSignal
}

export function createAffectedFile(
  cause: Pick<AffectedItem, 'effect' | 'how'>,
  [name, file]: readonly [string, ScannedFile],
  snapshot: WorkspaceSnapshot,
  session: Session,
): AffectedItem {
  const { effect, how: operation } = cause
  const recoveryStatus = getRecoveryStatus(name, file, snapshot, session)
  return {
    effect,
    name,
    how: operation,
    standing: recoveryStatus,
    bytes: file.bytes,
    fingerprint: file.id,
    exceedsCheckpointLimits: !wasRead(file),
  }
}
