import type { RecoveryStatus } from '../model/impact.ts'
import type { Session } from '../model/session.ts'
import { getPathZone } from '../paths/session-directories.ts'
import { isInGitDirectory } from '../workspace/scan/workspace-scanner.ts'
import { isIndexed, type ScannedFile, type WorkspaceSnapshot } from '../workspace/scan/workspace-snapshot.ts'
import { getProvenanceTracker } from './provenance.ts'

/**
 * Returns the recovery status of a scanned file. Ignored files are `untracked` here, since only git can identify them.
 */
export function getRecoveryStatus(
  path: string,
  file: ScannedFile,
  snapshot: WorkspaceSnapshot,
  session: Session,
): RecoveryStatus {
  if (snapshot.isCommitted(path, file)) return 'in-git'
  const provenance = getProvenanceTracker(session).getProvenance(path, file.id)
  if (provenance === 'carried') return snapshot.findRepository(path) ? 'untracked' : 'outside-git'
  if (file.buildOutput) return 'build-output'
  if (provenance === 'made') return 'session-made'
  if (isIndexed(file)) return 'staged'
  return getRecoveryStatusByPath(path, snapshot, session)
}

/** Returns the recovery status of content that is not in git and that the session did not create. */
export function getRecoveryStatusByPath(path: string, snapshot: WorkspaceSnapshot, session: Session): RecoveryStatus {
  if (isInGitDirectory(path)) return path.endsWith('.lock') ? 'scratch' : 'outside-git'
  const repositorySnapshot = snapshot.findRepository(path)
  if (repositorySnapshot) return repositorySnapshot.entries.has(path) ? 'edited' : 'untracked'
  return getPathZone(path, session.places) === 'temp' ? 'scratch' : 'outside-git'
}
