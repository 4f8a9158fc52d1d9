import type { Effect, GitRemoval, Target } from '../model/effect.ts'
import type { ToolCallContext } from '../model/gate.ts'
import type { AffectedItem, RecoveryStatus } from '../model/impact.ts'
import { isBuildOutputName } from '../paths/build-output.ts'
import { resolvePath, toRelativePath } from '../paths/paths.ts'
import { Repository } from '../workspace/git/repository.ts'
import { readGitLines } from '../workspace/git/run-git.ts'
import { tryLstat } from '../workspace/scan/file-version.ts'
import { getProvenanceTracker } from './provenance.ts'

interface RemovedFile {
  target: Exclude<Target, { kind: 'glob' }>
  recoveryStatus: RecoveryStatus
}

export function isGitRemoval(effect: Effect): boolean {
  return effect.kind === 'opaque' && effect.gitRemoves !== undefined && effect.on === undefined
}

/**
 * Returns a copy of `call` with a `delete` effect for each file that `git rm` would remove. The impact omits these
 * files because git retains them; use this in gates that check recoverable deletions too.
 */
export async function expandGitRemovals(call: ToolCallContext): Promise<ToolCallContext> {
  const effects: Effect[] = []
  const items: AffectedItem[] = [...call.impact.stakes]
  for (const effect of call.effects) {
    const removal = effect.kind === 'opaque' && isGitRemoval(effect) && effect.gitRemoves
    for (const { target, recoveryStatus } of removal ? await listRemovedFiles(removal, call) : []) {
      const deletion: Effect = { kind: 'delete', target, recursive: true, by: effect.by }
      const name = target.kind === 'path' ? target.path : target.text
      effects.push(deletion)
      items.push({
        effect: deletion,
        name,
        how: 'delete',
        standing: recoveryStatus,
        bytes: 0,
        fingerprint: recoveryStatus,
      })
    }
    if (!removal) effects.push(effect)
  }
  return { ...call, effects, impact: { ...call.impact, stakes: items } }
}

async function listRemovedFiles(
  { cwd, pathspecs }: GitRemoval,
  { session, signal, assumeUnsaved }: ToolCallContext,
): Promise<RemovedFile[]> {
  if (!cwd || !pathspecs)
    return [{ target: { kind: 'unknown', text: 'files named at run time' }, recoveryStatus: 'in-git' }]
  if (assumeUnsaved) {
    return pathspecs.map((name) => ({
      target: { kind: 'path', path: resolvePath(cwd, name) },
      recoveryStatus: 'in-git',
    }))
  }
  if (pathspecs.length === 0 || !Repository.findEnclosing(cwd)) return []
  // `git rm` does not remove a pathspec that `git ls-files` rejects.
  const entries = await readGitLines(cwd, ['ls-files', '-z', '--stage', '--', ...pathspecs], { signal }).catch(
    (error) => {
      if (/outside repository|pathspec/.test(String(error))) return []
      throw error
    },
  )
  return entries.flatMap((entry): RemovedFile | [] => {
    const [, id = '', name = ''] = /^\d+ (\w+) \d\t(.*)$/s.exec(entry) ?? []
    const path = resolvePath(cwd, `./${name}`)
    if (!tryLstat(path)) return []
    const isOutput = isBuildOutputName(toRelativePath(session.places.workspace, path))
    const recoveryStatus = getProvenanceTracker(session).isSessionContent(path, id)
      ? 'session-made'
      : isOutput
        ? 'build-output'
        : 'in-git'
    return { target: { kind: 'path', path }, recoveryStatus }
  })
}
